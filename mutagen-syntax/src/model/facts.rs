//! What can be told about a function without types: its signature, and how its variables were declared.

use crate::model::shape::last_name;
use crate::model::shape::{self, peel};
use crate::protocol::Point;
use crate::tokens::{names_in, spell, start_of};
use quote::ToTokens;
use std::collections::HashSet;
use syn::visit::{self, Visit};
use syn::{
    AttrStyle, Attribute, Block, Expr, FnArg, Ident, Lit, Local, Pat, PatType, ReturnType,
    Signature, Type,
};

#[derive(Default)]
pub struct Facts {
    /// `None` for a constant's initialiser.
    pub signature: Option<Signature>,
    /// The body is one expression, with no branches.
    pub is_one_expression: bool,
    pub has_inner_attributes: bool,
    /// The name of the type that `Self` stands for.
    pub owner: Option<String>,
    /// Variables with a written type, in order, and that type.
    pub typed: Vec<(Ident, String)>,
    /// Every word in the body.
    pub names: HashSet<String>,
    /// Variables that are declared first and initialised later.
    pub uninitialised: HashSet<String>,
    /// Every variable, with the position after which its name means it.
    bindings: Vec<(String, Point)>,
    /// Variables whose type comes from how they are used.
    inferred: HashSet<String>,
    /// Variables that begin as a bare number. They fall back to `i32` or `f64`, which matters only to a method call.
    numbers: HashSet<String>,
    receivers: HashSet<String>,
}

/// What a written type looks like.
pub enum Kind<'a> {
    Bool,
    Integer,
    Float,
    Option,
    /// With the type of its value, which `fmt::Result` leaves out.
    Result(Option<&'a Type>),
    Other,
}

impl Kind<'_> {
    pub fn of(written: &Type) -> Kind<'_> {
        let Type::Path(syn::TypePath { path, .. }) = written else {
            return Kind::Other;
        };
        let last = &path.segments[path.segments.len() - 1];
        let name = last.ident.to_string();
        let is_width = |bits: &str| ["8", "16", "32", "64", "128", "size"].contains(&bits);
        match (name.as_str(), &last.arguments) {
            ("bool", _) => Kind::Bool,
            ("f32" | "f64", _) => Kind::Float,
            ("Option", _) => Kind::Option,
            ("Result", syn::PathArguments::AngleBracketed(list)) => {
                Kind::Result(list.args.iter().find_map(|argument| match argument {
                    syn::GenericArgument::Type(value) => Some(value),
                    _ => None,
                }))
            }
            ("Result", _) => Kind::Result(None),
            _ if name.strip_prefix(['i', 'u']).is_some_and(is_width) => Kind::Integer,
            _ => Kind::Other,
        }
    }

    /// What to write before and after a value of this kind to get another.
    pub fn perturbation(&self) -> Option<(&'static str, &'static str)> {
        match self {
            Kind::Bool => Some(("!", "")),
            Kind::Integer => Some(("", " + 1")),
            Kind::Float => Some(("", " + 1.0")),
            _ => None,
        }
    }
}

impl Facts {
    pub fn of(attributes: &[Attribute], signature: &Signature, body: &Block) -> Facts {
        let mut facts = Facts {
            signature: Some(signature.clone()),
            names: names_in(body),
            ..Facts::default()
        };
        facts.has_inner_attributes = attributes
            .iter()
            .any(|attribute| matches!(attribute.style, AttrStyle::Inner(_)));
        let branches = |only: &Expr| matches!(only, Expr::If(_) | Expr::Match(_) | Expr::Loop(_));
        facts.is_one_expression =
            matches!(&body.stmts[..], [syn::Stmt::Expr(only, _)] if !branches(only));
        facts.visit_signature(signature);
        facts.extend(vec![body]);
        facts
    }

    /// Takes in the variables of more statements.
    pub fn extend(&mut self, blocks: Vec<&Block>) {
        for block in blocks {
            self.visit_block(block);
            let called = self.numbers.intersection(&self.receivers);
            self.inferred.extend(called.cloned());
        }
    }

    pub fn of_statements(block: &Block) -> Facts {
        let mut facts = Facts {
            names: names_in(block),
            ..Facts::default()
        };
        facts.visit_block(block);
        facts
    }

    /// `None` for `()`.
    pub fn output(&self) -> Option<&Type> {
        match &self.signature.as_ref()?.output {
            ReturnType::Type(_, output) => match &**output {
                Type::Tuple(unit) if unit.elems.is_empty() => None,
                other => Some(other),
            },
            ReturnType::Default => None,
        }
    }

    pub fn parameters(&self) -> impl Iterator<Item = &PatType> {
        self.signature
            .iter()
            .flat_map(|signature| &signature.inputs)
            .filter_map(|input| match input {
                FnArg::Typed(parameter) => Some(parameter),
                FnArg::Receiver(_) => None,
            })
    }

    /// Whether deleting this code could leave rustc unable to infer a type. A guard keeps the code, and so would
    /// compile where the reported edit does not.
    pub fn may_fix_a_type(&self, code: &impl ToTokens) -> bool {
        !self.inferred.is_empty() && !self.inferred.is_disjoint(&names_in(code))
    }

    /// Where the variable was bound that a name at this position most likely means.
    pub fn binding_of(&self, name: &str, used: Point) -> Option<Point> {
        let named = self.bindings.iter().filter(|(other, _)| other == name);
        named.map(|(_, at)| *at).filter(|at| *at <= used).max()
    }

    /// The type that is written for the only variable of this name.
    pub fn written_type(&self, name: &str) -> Option<&str> {
        let namesakes = self.bindings.iter().filter(|(other, _)| other == name);
        let (_, written) = self.typed.iter().find(|(other, _)| other == name)?;
        (namesakes.count() == 1).then_some(written)
    }

    /// False if every variable of this name is written to be a reference or a primitive.
    pub fn may_need_drop(&self, name: &str) -> bool {
        let is_plain = |written: &str| {
            let is_primitive = |parsed: Type| Kind::of(&parsed).perturbation().is_some();
            written.starts_with('&') || syn::parse_str(written).is_ok_and(is_primitive)
        };
        let plain = self
            .typed
            .iter()
            .filter(|(other, written)| other == name && is_plain(written));
        plain.count()
            < self
                .bindings
                .iter()
                .filter(|(other, _)| other == name)
                .count()
    }

    fn leaves_type_open(&self, value: &Expr) -> bool {
        const OPEN_CALLS: &[&str] = &[
            "new",
            "default",
            "channel",
            "sync_channel",
            "unbounded",
            "uninit",
            "empty",
        ];
        const OPEN_METHODS: &[&str] = &[
            "collect", "parse", "into", "try_into", "sum", "product", "unzip",
        ];
        let any_open =
            |values: Vec<&Expr>| values.into_iter().any(|value| self.leaves_type_open(value));
        match peel(value) {
            Expr::Path(path) => path.path.is_ident("None") || self.may_fix_a_type(path),
            Expr::Call(call) => shape::callee(call).is_some_and(|path| {
                let name = last_name(path);
                let is_open = OPEN_CALLS.contains(&name.as_str()) && call.args.is_empty()
                    || name.starts_with("with_");
                let is_closed = path
                    .segments
                    .iter()
                    .any(|part| !part.arguments.is_none() || part.ident == "String");
                !is_closed
                    && (is_open
                        || name == "Ok"
                        || name == "Err"
                        || any_open(call.args.iter().collect()))
            }),
            Expr::MethodCall(call) => {
                call.turbofish.is_none() && OPEN_METHODS.iter().any(|name| call.method == name)
                    || self.leaves_type_open(&call.receiver)
            }
            Expr::Macro(call) => shape::std_macro(&call.mac).is_some_and(|name| name == "vec"),
            Expr::Closure(closure) => closure
                .inputs
                .iter()
                .any(|input| !matches!(input, Pat::Type(_))),
            Expr::Tuple(tuple) => any_open(tuple.elems.iter().collect()),
            Expr::Array(array) => array.elems.is_empty() || any_open(array.elems.iter().collect()),
            Expr::Struct(value) => any_open(value.fields.iter().map(|field| &field.expr).collect()),
            Expr::Repeat(repeat) => {
                is_bare_number(&repeat.expr) || self.leaves_type_open(&repeat.expr)
            }
            Expr::Reference(reference) => self.leaves_type_open(&reference.expr),
            Expr::Try(attempt) => self.leaves_type_open(&attempt.expr),
            _ => false,
        }
    }
}

fn is_bare_number(value: &Expr) -> bool {
    match peel(value) {
        Expr::Lit(value) => {
            matches!(value.lit, Lit::Int(_) | Lit::Float(_)) && value.lit.suffix().is_empty()
        }
        Expr::Unary(negated) => is_bare_number(&negated.expr),
        Expr::Tuple(tuple) => tuple.elems.iter().any(is_bare_number),
        _ => false,
    }
}

impl Visit<'_> for Facts {
    fn visit_local(&mut self, local: &Local) {
        let (pattern, written) = match &local.pat {
            Pat::Type(typed) => (&*typed.pat, Some(&typed.ty)),
            pattern => (pattern, None),
        };
        let names = || {
            names_in(pattern)
                .into_iter()
                .filter(|name| !["mut", "ref", "_", "Some", "Ok"].contains(&&**name))
        };
        let value = local.init.as_ref().map(|init| &*init.expr);
        if value.is_none() {
            self.uninitialised.extend(names());
        }
        let is_partly_written = written.is_none_or(|written| names_in(written).contains("_"));
        if is_partly_written
            && value
                .is_none_or(|value| self.leaves_type_open(value) && !is_collected(value, written))
        {
            self.inferred.extend(names());
        } else if written.is_none() && value.is_some_and(is_bare_number) {
            self.numbers.extend(names());
        }
        let before = self.bindings.len();
        self.visit_pat(&local.pat);
        // In its own initialiser, a name still means the variable before.
        for (_, at) in &mut self.bindings[before..] {
            *at = start_of(local.semi_token.span);
        }
        local
            .init
            .iter()
            .for_each(|init| self.visit_local_init(init));
    }

    fn visit_pat_type(&mut self, typed: &PatType) {
        if let Pat::Ident(name) = &*typed.pat {
            self.typed
                .push((name.ident.clone(), spell(typed.ty.to_token_stream())));
        }
        self.visit_pat(&typed.pat);
    }

    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        let name = &pattern.ident;
        self.bindings
            .push((name.to_string(), start_of(name.span())));
        visit::visit_pat_ident(self, pattern);
    }

    /// One that is a reference owns nothing, and so is left out.
    fn visit_receiver(&mut self, receiver: &syn::Receiver) {
        if !spell(receiver.to_token_stream()).contains('&') {
            self.bindings
                .push(("self".to_owned(), start_of(receiver.self_token.span)));
        }
    }

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        if let Expr::Path(path) = peel(&call.receiver) {
            self.receivers.insert(last_name(&path.path));
        }
        visit::visit_expr_method_call(self, call);
    }

    fn visit_item(&mut self, _: &syn::Item) {}
}

/// `let v: Vec<_> = items.collect()` is settled by the items.
fn is_collected<T>(value: &Expr, written: Option<T>) -> bool {
    written.is_some() && matches!(peel(value), Expr::MethodCall(call) if call.method == "collect")
}

#[cfg(test)]
mod tests {
    use super::*;
    use quote::quote;

    fn facts(function: &str) -> Facts {
        let function: syn::ItemFn = syn::parse_str(function).unwrap();
        Facts::of(&function.attrs, &function.sig, &function.block)
    }

    /// Each list has ` ¦ ` between bodies that declare `x`.
    #[track_caller]
    fn infers(open: &str, settled: &str) {
        for (list, expected) in [(open, true), (settled, false)] {
            for body in list.split(" ¦ ") {
                let facts = facts(&format!("fn f() {{ {body}; }}"));
                assert_eq!(facts.may_fix_a_type(&quote!(g(x))), expected, "{body}");
            }
        }
    }

    #[test]
    fn a_call_that_could_give_many_types_leaves_the_type_open() {
        for name in "new default channel sync_channel unbounded uninit empty".split(' ') {
            infers(
                &format!("let x = T::{name}()"),
                &format!("let x = T::{name}(a)"),
            );
        }
        for name in "collect parse into try_into sum product unzip".split(' ') {
            infers(
                &format!("let x = a.{name}().g()?"),
                &format!("let x = a.{name}::<T>()?"),
            );
        }
        infers(
            "let x = T::with_size(1) ¦ let x = Ok(a) ¦ let x = Err(a) ¦ let x = g(a, None)",
            "let x = g() ¦ let x = String::new() ¦ let x = Vec::<T>::new() ¦ let x = a.g()",
        );
    }

    #[test]
    fn an_open_part_leaves_the_whole_open() {
        infers(
            "let x ¦ let x = vec![] ¦ let x = |a: T, b| a ¦ let x = (a, None) ¦ let x = [] ¦ \
             let x = [None] ¦ let x = S { a: None } ¦ let x = [0; 2] ¦ let x = [None; 2] ¦ \
             let x = &None ¦ let a = None; let x = a ¦ let Some(mut x) = None",
            r#"let x = format!("") ¦ let x = |a: T| a ¦ let x = (a, b) ¦ let x = [a] ¦ let x = S { a }"#,
        );
        infers(
            "let x = None",
            "let x = [a; 2] ¦ let x = &a ¦ let x = a + b ¦ let a = None ¦ fn g() { let x; }",
        );
        let patterns = facts("fn f() { let Some(Ok((mut a, ref b, _))) = None; }");
        assert!(!patterns.may_fix_a_type(&quote!(Some Ok mut ref _)));
    }

    #[test]
    fn a_written_type_settles_it_unless_it_has_a_hole() {
        infers(
            "let x: Vec<_> = Vec::new() ¦ let x: Vec<_> = a.into()",
            "let x: T = None ¦ let x: Vec<_> = a.collect()",
        );
    }

    #[test]
    fn a_bare_number_is_open_only_if_a_method_is_called_on_it() {
        infers(
            "let x = 1; x.g() ¦ let x = -1.0; a.h(x.g()) ¦ let x = (a, 1); x.g()",
            "let x = 1 ¦ let x = 1u8; x.g() ¦ let x = 'a'; x.g() ¦ let x = -a; x.g() ¦ \
             let x: u8 = 1; x.g()",
        );
    }

    #[test]
    fn a_name_means_the_latest_variable_whose_statement_has_ended() {
        let facts = facts("fn f(a: T) {\nlet a =\na;\n}");
        let bound = |line, column| {
            facts
                .binding_of("a", Point { line, column })
                .map(|at| at.line)
        };
        assert_eq!(
            [bound(1, 1), bound(3, 1), bound(3, 2)],
            [None, Some(1), Some(3)]
        );
    }

    #[test]
    fn references_and_primitives_need_no_drop() {
        let facts =
            facts("fn f(self, a: &T, b: i128, c: T, d: u8) { let d = g(); let e @ f = h(); }");
        let needs = ["self", "a", "b", "c", "d", "f"].map(|name| facts.may_need_drop(name));
        assert_eq!(needs, [true, false, false, true, true, true]);
        assert!(!self::facts("fn f(&self) {}").may_need_drop("self"));
    }

    #[test]
    fn every_primitive_number_is_known() {
        for name in "u8 i16 u32 i64 u128 isize".split(' ') {
            assert!(
                matches!(Kind::of(&syn::parse_str(name).unwrap()), Kind::Integer),
                "{name}"
            );
        }
        assert!(matches!(Kind::of(&syn::parse_quote!(unit)), Kind::Other));
    }
}
