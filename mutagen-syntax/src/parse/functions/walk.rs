//! The walk through items.

use super::function::{Code, Function, Surroundings};
use super::marks::{self, Marks};
use super::path::Segment;
use crate::model::shape::{self, last_name};
use proc_macro2::{Span, TokenStream};
use std::mem;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, Expr, Ident, ImplItem, Item, Macro, Signature, TraitItem};

/// Is told what the walk finds, skipped code included.
pub trait Visitor {
    /// What it keeps about a function while the functions inside that one are visited.
    type Entered;

    fn enter(&mut self, function: &mut Function, here: &Surroundings) -> Self::Entered;

    fn leave(&mut self, _: &mut Function, _: Self::Entered) {}

    /// Whether to look into the definitions of macros, and the statics that macros declare.
    fn enters_macros(&self) -> bool {
        true
    }

    /// The line of a `mutate`.
    fn mark(&mut self, _line: u32) {}

    /// A macro in the place of items, or a part of a macro's rule, that the walk cannot read.
    fn unread_macro(&mut self, _name: &Ident, _code: &TokenStream, _: &Surroundings) {}
}

/// Each mark that it passes is disarmed.
pub fn walk(item: &mut Item, here: Surroundings, visitor: &mut impl Visitor) {
    Walk { visitor, here }.visit_item_mut(item);
}

pub(super) struct Walk<'a, V> {
    pub visitor: &'a mut V,
    pub here: Surroundings,
}

impl<V: Visitor> Walk<'_, V> {
    /// Steps into an item. Put the result back in `here` to step out.
    pub fn step_in(
        &mut self,
        segment: Option<Segment>,
        attributes: &mut [Attribute],
    ) -> Surroundings {
        let marks = Marks::of(attributes);
        if let Some(line) = marks.line {
            self.visitor.mark(line);
            for attribute in attributes.iter_mut() {
                marks::disarm(&mut attribute.meta);
            }
        }
        let mut inner = self.here.under(attributes, marks);
        inner.path.extend(segment);
        mem::replace(&mut self.here, inner)
    }

    /// Walks a part of a body, whose `cfg`s hold for the items in it too.
    fn under(&mut self, mut attributes: Vec<Attribute>, walk: impl FnOnce(&mut Self)) {
        if attributes.is_empty() {
            return walk(self);
        }
        let outer = self.step_in(None, &mut attributes);
        walk(self);
        self.here = outer;
    }

    pub fn function(&mut self, attributes: &mut [Attribute], name: &Ident, end: Span, code: Code) {
        let outer = self.step_in(Some(Segment::named(name)), attributes);
        let mut function = Function {
            name,
            attributes,
            end,
            code,
        };
        let entered = self.visitor.enter(&mut function, &self.here);
        match &mut function.code {
            Code::Body(_, block) | Code::Rule(block) => self.visit_block_mut(block),
            Code::Constant(value) | Code::Lazy(value) => self.visit_expr_mut(value),
        }
        self.visitor.leave(&mut function, entered);
        self.here = outer;
    }

    pub fn body(
        &mut self,
        attributes: &mut [Attribute],
        signature: &mut Signature,
        body: &mut Block,
    ) {
        let (name, end) = (signature.ident.clone(), body.brace_token.span.close());
        self.function(attributes, &name, end, Code::Body(signature, body));
    }
}

impl<V: Visitor> VisitMut for Walk<'_, V> {
    fn visit_item_mut(&mut self, item: &mut Item) {
        let segment = Segment::of(item);
        let outer = match item {
            Item::Fn(item) => return self.body(&mut item.attrs, &mut item.sig, &mut item.block),
            Item::Const(syn::ItemConst {
                attrs,
                ident,
                expr,
                semi_token,
                ..
            })
            | Item::Static(syn::ItemStatic {
                attrs,
                ident,
                expr,
                semi_token,
                ..
            }) => {
                return self.function(attrs, ident, semi_token.span, Code::Constant(expr));
            }
            Item::Macro(item) => {
                return self.macro_call(&mut item.attrs, &mut item.mac, item.ident.as_ref());
            }
            Item::Mod(item) => self.step_in(segment, &mut item.attrs),
            Item::Trait(item) => self.step_in(segment, &mut item.attrs),
            Item::Impl(item) => {
                let outer = self.step_in(segment, &mut item.attrs);
                let mut traits = item.trait_.iter();
                self.here.is_in_debug_impl |= traits.any(|(name, _)| last_name(name) == "Debug");
                outer
            }
            _ => return,
        };
        visit_mut::visit_item_mut(self, item);
        self.here = outer;
    }

    fn visit_impl_item_mut(&mut self, item: &mut ImplItem) {
        match item {
            ImplItem::Fn(item) => self.body(&mut item.attrs, &mut item.sig, &mut item.block),
            ImplItem::Const(item) => {
                let code = Code::Constant(&mut item.expr);
                self.function(&mut item.attrs, &item.ident, item.semi_token.span, code);
            }
            ImplItem::Macro(item) => self.macro_call(&mut item.attrs, &mut item.mac, None),
            _ => {}
        }
    }

    fn visit_trait_item_mut(&mut self, item: &mut TraitItem) {
        match item {
            TraitItem::Fn(item) => {
                if let Some(body) = &mut item.default {
                    self.body(&mut item.attrs, &mut item.sig, body);
                }
            }
            TraitItem::Const(item) => {
                if let Some((_, value)) = &mut item.default {
                    let code = Code::Constant(value);
                    self.function(&mut item.attrs, &item.ident, item.semi_token.span, code);
                }
            }
            _ => {}
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let attributes = shape::outer_attributes(expr).to_vec();
        self.under(attributes, |walk| visit_mut::visit_expr_mut(walk, expr));
    }

    fn visit_macro_mut(&mut self, call: &mut Macro) {
        self.statics(call);
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        self.under(local.attrs.clone(), |walk| {
            visit_mut::visit_local_mut(walk, local)
        });
    }

    fn visit_arm_mut(&mut self, arm: &mut syn::Arm) {
        self.under(arm.attrs.clone(), |walk| {
            visit_mut::visit_arm_mut(walk, arm)
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tokens::start_of;

    /// A line for each thing that the walk tells of.
    #[derive(Default)]
    struct Told(Vec<String>);

    impl Visitor for Told {
        type Entered = ();

        fn enter(&mut self, function: &mut Function, here: &Surroundings) {
            let path = here.path_text();
            let marked = if here.is_marked { " marked" } else { "" };
            let (line, code) = (function.key().line, function.code.tokens());
            self.0.push(format!("{line} {path}{marked} {code}"));
        }

        fn mark(&mut self, line: u32) {
            self.0.push(format!("{line} mark"));
        }

        fn unread_macro(&mut self, name: &Ident, code: &TokenStream, _: &Surroundings) {
            self.0
                .push(format!("{} {name}! {code}", start_of(name.span()).line));
        }
    }

    fn told(item: &str) -> Vec<String> {
        let mut told = Told::default();
        walk(
            &mut syn::parse_str(item).unwrap(),
            Surroundings::default(),
            &mut told,
        );
        told.0
    }

    #[test]
    fn a_mark_holds_for_all_that_is_in_its_item_and_no_further() {
        assert_eq!(
            told("mod m {\n#[mutate] impl S { #[inline] fn f() { a } }\nconst A: T = b; }"),
            ["2 mark", "2 m::S::f marked { a }", "3 m::A b"]
        );
    }

    #[test]
    fn a_macro_in_the_place_of_an_item_is_told_of_unless_it_declares_statics() {
        assert_eq!(
            told("impl S { m::own!(static A: T = a); thread_local!(a); lazy_static!(static ref B: T = b); }"),
            ["1 own! static A : T = a", "1 thread_local! a", "1 S::B b"]
        );
    }

    #[test]
    fn each_rule_is_a_function_on_its_own_line_less_what_does_not_parse() {
        let rules = "macro_rules! m {\n($a:tt) => { a };\n() => { b;\n@\nc; } }\n";
        assert_eq!(
            told(&format!("mod n {{ {rules} fn f() {{}} }}")),
            [
                "2 n::m { a }",
                "4 m! @ c ;",
                "3 n::m { b ; @ c ; }",
                "6 n::f { }"
            ]
        );
    }
}
