//! Item paths, which keep the ids of `A::new` and `B::new` apart.

use crate::model::shape::last_name;
use crate::protocol::Point;
use crate::tokens::{spell, template};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::{quote, ToTokens};
use syn::{Item, ItemImpl, Type};

/// An item's part in the paths of the items inside it.
#[derive(Clone)]
pub struct Segment {
    /// As ids and reports have it, such as `<Stack<T> as Display>`.
    pub text: String,
    /// The names that a user may choose it by. An impl has its type's and its trait's.
    pub names: Vec<String>,
    pub is_module: bool,
}

impl Segment {
    pub fn named(name: &impl ToString) -> Segment {
        let name = template::as_written(&name.to_string());
        Segment {
            text: name.clone(),
            names: vec![name],
            is_module: false,
        }
    }

    pub fn module(name: &impl ToString) -> Segment {
        Segment {
            is_module: true,
            ..Segment::named(name)
        }
    }

    pub fn of(item: &Item) -> Option<Segment> {
        match item {
            Item::Fn(function) => Some(Segment::named(&function.sig.ident)),
            Item::Mod(module) => Some(Segment::module(&module.ident)),
            Item::Trait(definition) => Some(Segment::named(&definition.ident)),
            Item::Const(constant) => Some(Segment::named(&constant.ident)),
            Item::Static(constant) => Some(Segment::named(&constant.ident)),
            Item::Impl(block) => Some(Segment::of_impl(block)),
            _ => None,
        }
    }

    fn of_impl(
        ItemImpl {
            self_ty, trait_, ..
        }: &ItemImpl,
    ) -> Segment {
        let written = match trait_ {
            Some((name, _)) => quote!(<#self_ty as #name>),
            None => self_ty.to_token_stream(),
        };
        let trait_name = trait_.as_ref().map(|(name, _)| last_name(name));
        Segment {
            text: template::as_written(&spell(written)),
            names: type_name(self_ty).into_iter().chain(trait_name).collect(),
            is_module: false,
        }
    }
}

fn type_name(written: &Type) -> Option<String> {
    match written {
        Type::Path(name) => Some(last_name(&name.path)),
        Type::Reference(reference) => type_name(&reference.elem),
        _ => None,
    }
}

/// The path of the items round a position in a file. An attribute is given only its own item.
pub fn path_at(file: &str, at: Point) -> Vec<Segment> {
    let marked = with_marker(file, at).parse().ok();
    marked.and_then(path_to_marker).unwrap_or_default()
}

const MARKER: &str = "__mutagen_is_here";

fn with_marker(text: &str, at: Point) -> String {
    let mut lines: Vec<String> = text
        .trim_start_matches('\u{feff}')
        .lines()
        .map(String::from)
        .collect();
    if let Some(line) = lines.get_mut((at.line as usize).saturating_sub(1)) {
        let offset = line
            .char_indices()
            .nth((at.column as usize).saturating_sub(1))
            .map_or(line.len(), |(offset, _)| offset);
        line.insert_str(offset, &format!(" {MARKER} "));
    }
    lines.join("\n")
}

fn path_to_marker(tokens: TokenStream) -> Option<Vec<Segment>> {
    let mut header = Vec::new();
    for tree in tokens {
        match &tree {
            TokenTree::Ident(name) if name == MARKER => return Some(Vec::new()),
            TokenTree::Punct(punct) if punct.as_char() == ';' => header.clear(),
            TokenTree::Group(group) => match (path_to_marker(group.stream()), group.delimiter()) {
                (Some(inner), Delimiter::Brace) => {
                    return Some(name_of(&header).into_iter().chain(inner).collect())
                }
                (Some(inner), _) => return Some(inner),
                (None, Delimiter::Brace) => header.clear(),
                (None, _) => header.push(tree),
            },
            _ => header.push(tree),
        }
    }
    None
}

/// The tokens since the last item may begin with inner attributes, so this tries each later start too.
fn name_of(header: &[TokenTree]) -> Option<Segment> {
    (0..header.len())
        .map(|start| &header[start..])
        .find_map(|header| {
            let item = syn::parse2(quote!(#(#header)* {}))
                .or_else(|_| syn::parse2(quote!(#(#header)* {};)));
            Segment::of(&item.ok()?)
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The path at the `@` of a file.
    fn path(file: &str) -> String {
        let (before, _) = file.trim_start_matches('\u{feff}').split_once('@').unwrap();
        let lines = Vec::from_iter(before.split('\n'));
        let at = Point {
            line: lines.len() as u32,
            column: lines.last().unwrap().chars().count() as u32 + 1,
        };
        let segments = path_at(&file.replace('@', ""), at).into_iter();
        Vec::from_iter(segments.map(|segment| segment.text)).join("::")
    }

    #[test]
    fn a_position_has_the_path_of_the_items_round_it() {
        for (file, expected) in [
            ("@fn f() {}", ""),
            ("mod a {}@", ""),
            ("\u{feff}mod é {@}", "é"),
            (
                "use a; mod b {} mod c {\n#![a]\npub(crate) trait T {@\n} }",
                "c::T",
            ),
            (
                "impl<T> a::Tr for S<T,> { fn f(a: T) { g({ @ }) } }",
                "<S<T> as a::Tr>::f",
            ),
            ("const A: T = { static B: T = { @ }; };", "A::B"),
            ("mod a { @ ", ""),
        ] {
            assert_eq!(path(file), expected, "{file}");
        }
    }

    #[test]
    fn an_impl_answers_to_its_type_and_its_trait() {
        let segment = |item| Segment::of(&syn::parse_str(item).unwrap()).unwrap();
        assert_eq!(segment("impl a::Tr for &b::S<T> {}").names, ["S", "Tr"]);
        assert_eq!(segment("impl Tr for [T] {}").names, ["Tr"]);
        assert_eq!(segment("fn f() {}").names, ["f"]);
        let kinds = ["mod m {}", "impl S {}", "fn f() {}"].map(|item| segment(item).is_module);
        assert_eq!(kinds, [true, false, false]);
    }
}
