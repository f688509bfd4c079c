//! Finds the functions and constants in an item, and what could choose each.

use super::attributes::Attributes;
use super::limits::DEEPEST_EXPRESSION;
use proc_macro2::{Span, TokenStream, TokenTree};
use std::ops::{Range, RangeInclusive};
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Attribute, Block, Ident, ImplItem, Item, TraitItem, Type};

pub struct Function {
    /// How the overlay names it to the macro.
    pub key: String,
    pub lines: RangeInclusive<u32>,
    /// From the crate's name on. A method's has its type, and may be named by its trait instead.
    pub path: Vec<Segment>,
    /// How many of the segments are modules.
    pub modules: usize,
    pub is_marked: bool,
}

/// The names that one part of a path answers to.
pub type Segment = Vec<String>;

#[derive(Default)]
pub struct Contents {
    pub functions: Vec<Function>,
    /// The line of every mark, even in code that is left alone.
    pub marks: Vec<u32>,
    /// The bytes of function bodies and test code, on which no other function's types depend.
    pub private: Vec<Range<usize>>,
    /// The line and name of each macro call that may make functions.
    pub macros: Vec<(u32, String)>,
    pub is_too_deep: bool,
}

pub fn within(item: &Item, module: &[String]) -> Contents {
    let here = Here {
        path: module.iter().map(|name| vec![name.clone()]).collect(),
        modules: module.len(),
        ..Here::default()
    };
    let mut finder = Finder {
        found: Contents::default(),
        here,
        depth: 0,
    };
    finder.visit_item(item);
    finder.found
}

/// The functions of an item that does not parse, as far as its words tell.
pub fn guess(code: &TokenStream, module: &[String]) -> Vec<Function> {
    fn words(code: TokenStream) -> Vec<Ident> {
        let inside = |tree| match tree {
            TokenTree::Group(group) => words(group.stream()),
            TokenTree::Ident(word) => vec![word],
            _ => Vec::new(),
        };
        code.into_iter().flat_map(inside).collect()
    }
    let (words, span) = (words(code.clone()), code.span());
    // Among the words before its first function are the names of an impl's type and trait.
    let header: Segment = words
        .iter()
        .map(Ident::to_string)
        .take_while(|word| word != "fn")
        .collect();
    let parent = header
        .iter()
        .any(|word| ["impl", "trait", "mod"].contains(&word.as_str()))
        .then_some(header);
    let function = |name: &Ident| Function {
        key: format!("{}:{name}", name.span().start().line),
        lines: span.start().line as u32..=span.end().line as u32,
        path: module
            .iter()
            .map(|name| vec![name.clone()])
            .chain(parent.clone())
            .chain([vec![name.to_string()]])
            .collect(),
        modules: module.len(),
        is_marked: words.iter().any(|word| word == "mutate"),
    };
    let is_keyword_and_name = |pair: &&[Ident]| pair[0] == "fn";
    words
        .windows(2)
        .filter(is_keyword_and_name)
        .map(|pair| function(&pair[1]))
        .collect()
}

struct Finder {
    found: Contents,
    here: Here,
    depth: usize,
}

#[derive(Clone, Default)]
struct Here {
    path: Vec<Segment>,
    modules: usize,
    is_marked: bool,
    is_skipped: bool,
}

impl Finder {
    fn enter(&mut self, segment: Segment, attributes: &[Attribute], walk: impl FnOnce(&mut Self)) {
        let (outer, attributes) = (self.here.clone(), Attributes::of(attributes));
        self.here.path.push(segment);
        self.here.is_marked |= attributes.mark.is_some();
        self.here.is_skipped |= attributes.is_skipped;
        self.found
            .marks
            .extend(attributes.mark.map(|(line, _)| line));
        walk(self);
        self.here = outer;
    }

    fn add(&mut self, name: &Ident, end: Span) {
        let (
            Here {
                path,
                modules,
                is_marked,
                is_skipped,
            },
            line,
        ) = (self.here.clone(), name.span().start().line as u32);
        let function = Function {
            key: format!("{line}:{name}"),
            lines: line..=end.end().line as u32,
            path,
            modules,
            is_marked,
        };
        self.found
            .functions
            .extend((!is_skipped).then_some(function));
    }

    fn function(&mut self, attributes: &[Attribute], name: &Ident, body: &Block) {
        self.enter(vec![name.to_string()], attributes, |finder| {
            finder.add(name, body.brace_token.span.close());
            finder
                .found
                .private
                .push(body.brace_token.span.join().byte_range());
            finder.visit_block(body);
        });
    }

    fn constant(
        &mut self,
        attributes: &[Attribute],
        name: &Ident,
        value: &syn::Expr,
        end: &syn::Token![;],
    ) {
        self.enter(vec![name.to_string()], attributes, |finder| {
            finder.add(name, end.span);
            finder.visit_expr(value);
        });
    }

    fn macro_call(&mut self, attributes: &[Attribute], call: &syn::Macro, defined: Option<&Ident>) {
        let name = &call.path.segments[call.path.segments.len() - 1].ident;
        let may_make_code = name == "include"
            || call
                .tokens
                .to_string()
                .split([' ', '\n', '{'])
                .any(|word| word == "fn" || word == "mod");
        if may_make_code && !self.here.is_skipped && !Attributes::of(attributes).is_skipped {
            self.found.macros.push((
                name.span().start().line as u32,
                defined.unwrap_or(name).to_string(),
            ));
        }
    }
}

impl Visit<'_> for Finder {
    fn visit_item(&mut self, item: &Item) {
        let inside = |finder: &mut Self| {
            if finder.here.is_skipped {
                finder.found.private.push(item.span().byte_range());
            }
            finder.here.modules += usize::from(matches!(item, Item::Mod(_)));
            visit::visit_item(finder, item);
        };
        match item {
            Item::Fn(item) => self.function(&item.attrs, &item.sig.ident, &item.block),
            Item::Const(item) => {
                self.constant(&item.attrs, &item.ident, &item.expr, &item.semi_token)
            }
            Item::Static(item) => {
                self.constant(&item.attrs, &item.ident, &item.expr, &item.semi_token)
            }
            Item::Macro(item) => self.macro_call(&item.attrs, &item.mac, item.ident.as_ref()),
            Item::Mod(item) => self.enter(vec![item.ident.to_string()], &item.attrs, inside),
            Item::Trait(item) => self.enter(vec![item.ident.to_string()], &item.attrs, inside),
            Item::Impl(item) => {
                let names = [
                    type_name(&item.self_ty),
                    item.trait_.as_ref().and_then(|(name, _)| last_name(name)),
                ];
                self.enter(names.into_iter().flatten().collect(), &item.attrs, inside);
            }
            _ => {}
        }
    }

    fn visit_impl_item(&mut self, item: &ImplItem) {
        match item {
            ImplItem::Fn(item) => self.function(&item.attrs, &item.sig.ident, &item.block),
            ImplItem::Const(item) => {
                self.constant(&item.attrs, &item.ident, &item.expr, &item.semi_token)
            }
            ImplItem::Macro(item) => self.macro_call(&item.attrs, &item.mac, None),
            _ => {}
        }
    }

    fn visit_trait_item(&mut self, item: &TraitItem) {
        match item {
            TraitItem::Fn(syn::TraitItemFn {
                attrs,
                sig,
                default: Some(body),
                ..
            }) => self.function(attrs, &sig.ident, body),
            TraitItem::Const(syn::TraitItemConst {
                attrs,
                ident,
                default: Some((_, value)),
                semi_token,
                ..
            }) => {
                self.constant(attrs, ident, value, semi_token);
            }
            _ => {}
        }
    }

    fn visit_expr(&mut self, expr: &syn::Expr) {
        self.depth += 1;
        self.found.is_too_deep |= self.depth > DEEPEST_EXPRESSION;
        visit::visit_expr(self, expr);
        self.depth -= 1;
    }
}

fn last_name(path: &syn::Path) -> Option<String> {
    path.segments
        .last()
        .map(|segment| segment.ident.to_string())
}

fn type_name(written: &Type) -> Option<String> {
    match written {
        Type::Path(name) => last_name(&name.path),
        Type::Reference(reference) => type_name(&reference.elem),
        _ => None,
    }
}
