//! Makes templates that call a function directly, with arguments made from its written types.

use super::engine::protocol::{PRIVATE_PENALTY, Value};
use super::survey::{Definition, Function, Reach, Survey, Type};
use super::template::{Code, Literal, Piece, Template};
use std::cell::{Cell, RefCell};
use syn::{FnArg, GenericArgument, PathArguments, ReturnType, TypeParamBound};

/// How deeply calls that make arguments are nested, and how many of each sort one value gets.
const DEEPEST: usize = 2;
const MOST_MAKERS: usize = 2;
const MOST_STEPS: usize = 8;
const MOST_CHANGES: usize = 4;
const INTEGERS: &[&str] = &[
    "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize",
];

/// Writes code for one test module.
pub struct Maker<'a> {
    survey: &'a Survey,
    home: usize,
    depth: Cell<usize>,
    /// The items that the code so far names.
    used: RefCell<Vec<&'a Definition>>,
}

/// A type's last name, and its type arguments.
fn parts(written: &syn::Type) -> Option<(String, Vec<&syn::Type>)> {
    match written {
        syn::Type::Path(it) => parts_of_path(&it.path),
        _ => None,
    }
}

fn parts_of_path(path: &syn::Path) -> Option<(String, Vec<&syn::Type>)> {
    let (last, mut types) = (path.segments.last()?, Vec::new());
    if let PathArguments::AngleBracketed(arguments) = &last.arguments {
        for argument in &arguments.args {
            match argument {
                GenericArgument::Type(it) => types.push(it),
                GenericArgument::AssocType(it) => types.push(&it.ty),
                _ => {}
            }
        }
    }
    Some((last.ident.to_string(), types))
}

fn hole(literal: Literal, seed: Value) -> Code {
    Piece::Literal(literal, seed).into()
}

fn text() -> Code {
    hole(Literal::Text, Value::Text(String::new()))
}

fn integer() -> Code {
    hole(Literal::Integer(String::new()), Value::Integer(5))
}

fn duration() -> Code {
    Code::from("std::time::Duration::new") + Code::arguments([integer(), integer()])
}

#[derive(PartialEq)]
enum Receiver {
    None,
    Owned,
    Shared,
    Mutable,
}

impl Function {
    fn receiver(&self) -> Receiver {
        match self.signature.receiver().map(|it| &it.kind) {
            None => Receiver::None,
            Some(syn::ReceiverKind::Reference(_, _, None)) => Receiver::Shared,
            Some(syn::ReceiverKind::Reference(..)) => Receiver::Mutable,
            Some(_) => Receiver::Owned,
        }
    }

    fn result(&self) -> Option<&syn::Type> {
        match &self.signature.output {
            ReturnType::Type(_, it) => Some(it),
            ReturnType::Default => None,
        }
    }

    fn is_callable(&self) -> bool {
        let is_safe = !matches!(self.signature.safety, syn::Safety::Unsafe(_));
        is_safe
            && self.signature.asyncness.is_none()
            && !self.has("deprecated")
            && !self.has("test")
    }

    /// The bounds of a type parameter, if there is one of this name.
    fn bounds_of(&self, name: &str) -> Option<Vec<&TypeParamBound>> {
        let outer = self.owner.iter().map(|it| &it.generics);
        let all = || outer.clone().chain([&self.signature.generics]);
        let declared = all()
            .flat_map(|it| it.type_params())
            .find(|it| it.ident == name)?;
        let mut bounds = Vec::from_iter(&declared.bounds);
        for predicate in all()
            .flat_map(|it| &it.where_clause)
            .flat_map(|it| &it.predicates)
        {
            if let syn::WherePredicate::Type(it) = predicate
                && parts(&it.bounded_ty).is_some_and(|(bounded, _)| bounded == name)
            {
                bounds.extend(&it.bounds);
            }
        }
        Some(bounds)
    }
}

impl<'a> Maker<'a> {
    pub fn new(survey: &'a Survey, home: usize) -> Self {
        Maker {
            survey,
            home,
            depth: Cell::new(0),
            used: RefCell::default(),
        }
    }

    pub fn templates(&self, function: &'a Function) -> Vec<Template> {
        let owner = self.owner_of(function);
        let mut calls = match (function.of_trait(), owner) {
            _ if !function.is_callable() => None,
            (Some(name), Some(owner)) => self.through_trait(name, owner, function),
            (Some(_), None) => None,
            (None, _) => self.directly(function).map(|call| vec![call]),
        }
        .unwrap_or_default();
        let used = self.used.take();
        let is_public = |item: &&Definition| {
            let is_member = item.reach == Reach::Public && !self.is_free(item);
            let is_helper = self.survey.modules[item.module].is_for_tests;
            is_member || is_helper || self.survey.export(item).is_some()
        };
        let rank = if used.iter().all(is_public) {
            0
        } else {
            PRIVATE_PENALTY
        };
        for call in &mut calls {
            (call.home, call.rank) = (self.home, rank);
            let all = used.iter().copied().chain([&function.definition]);
            call.conditions = all.flat_map(|it| it.conditions.clone()).collect();
        }
        calls
    }

    /// Whether it is named by a path of its own, and not through a type.
    fn is_free(&self, item: &Definition) -> bool {
        let mut members = self.survey.functions.iter().filter(|it| it.owner.is_some());
        !members.any(|it| std::ptr::eq(&it.definition, item))
    }

    fn owner_of(&self, function: &Function) -> Option<&'a Type> {
        let name = &function.owner.as_ref()?.name;
        self.survey.type_named(name, function.definition.module)
    }

    fn members(&self, owner: &'a Type) -> impl Iterator<Item = &'a Function> {
        self.survey.functions.iter().filter(move |it| {
            it.owner
                .as_ref()
                .is_some_and(|it| it.name == owner.definition.name)
                && self.owner_of(it).is_some_and(|it| std::ptr::eq(it, owner))
                && it.is_callable()
                && self.survey.can_see(self.home, &it.definition)
        })
    }

    fn path(&self, item: &'a Definition) -> Option<String> {
        let path = self.survey.path_to(item, self.home)?;
        self.used.borrow_mut().push(item);
        Some(path)
    }

    /// Forgets the items of code that could not be finished.
    fn attempt(&self, make: impl FnOnce() -> Option<Code>) -> Option<Code> {
        let before = self.used.borrow().len();
        make().or_else(|| {
            self.used.borrow_mut().truncate(before);
            None
        })
    }

    fn directly(&self, function: &'a Function) -> Option<Template> {
        let is_iterator = |it| {
            self.survey
                .module_of(function)
                .source(it)
                .contains("Iterator<")
        };
        let collect = match function.result().is_some_and(is_iterator) {
            true => ".take(20).collect::<Vec<_>>()",
            false => "",
        };
        if function.receiver() == Receiver::None {
            function.result()?;
            return Some(of(self.call(function)? + collect));
        }
        let owner = self.owner_of(function)?;
        let (value, call) = (self.made(owner)?, self.method(function)?);
        let variable = super::naming::snake_case(&owner.definition.name);
        let change = |it: &'a Function| {
            let is_fallible = it
                .result()
                .and_then(parts)
                .is_some_and(|it| it.0 == "Result");
            let end = if is_fallible { ".unwrap();" } else { ";" };
            let call = self.attempt(|| self.method(it))?;
            Some(Piece::Optional(Code::from(&*variable) + call + end))
        };
        let changers = self.members(owner).filter(|it| {
            let is_fit = it.definition.reach >= function.definition.reach;
            it.receiver() == Receiver::Mutable && it.of_trait().is_none() && is_fit
        });
        let changes: Vec<_> = changers.filter_map(change).take(MOST_CHANGES).collect();
        function.result()?;
        if changes.is_empty() {
            return Some(of(value + call + collect));
        }
        let start = Code::from(format!("let mut {variable} = ")) + value + ";\n";
        Some(Template {
            setup: start + Code(changes.clone()) + Code(changes),
            ..of(Code::from(variable) + call + collect)
        })
    }

    fn through_trait(
        &self,
        name: &str,
        owner: &'a Type,
        it: &'a Function,
    ) -> Option<Vec<Template>> {
        let value = || self.made(owner);
        let subject = match (name, it.name()) {
            ("Display", _) => {
                let (value, code) = (value()?, &self.survey.module_of(it).text);
                let mut formats = Vec::new();
                if [".width()", ".pad("].iter().any(|it| code.contains(it)) {
                    formats.extend(["{:24}", "{:>24}", "{:*^24}"]);
                }
                formats.extend(code.contains(".alternate()").then_some("{:#}"));
                formats.extend(code.contains(".precision()").then_some("{:.2}"));
                let formatted = |it| Code::from(format!("format!({it:?}, ")) + value.clone() + ")";
                let all = formats.into_iter().map(formatted).chain([value.clone()]);
                return Some(all.map(of).collect());
            }
            ("Debug", _) => Code::from("format!(\"{:?}\", ") + value()? + ")",
            ("Ord", "cmp") | ("PartialOrd", "partial_cmp") | ("PartialEq", "eq") => {
                value()? + format!(".{}(&", it.name()) + value()? + ")"
            }
            ("Clone", "clone") => value()? + ".clone()",
            ("Iterator", "next") => value()? + ".take(20).collect::<Vec<_>>()",
            ("FromStr", _) => text() + format!(".parse::<{}>()", self.path(&owner.definition)?),
            ("From" | "Default" | "FromIterator" | "TryFrom", _) => self.call(it)?,
            _ => {
                let own = self.survey.type_named(name, it.definition.module)?;
                let borrow = match it.receiver() {
                    Receiver::None => return None,
                    Receiver::Owned => "",
                    Receiver::Shared => "&",
                    Receiver::Mutable => "&mut ",
                };
                let all = [vec![Code::from(borrow) + value()?], self.arguments(it)?].concat();
                let path = self.path(&own.definition)?;
                Code::from(format!("{path}::{}", it.name())) + Code::arguments(all)
            }
        };
        Some(vec![of(subject)])
    }

    /// A call of a function that takes no `self`.
    fn call(&self, function: &'a Function) -> Option<Code> {
        let path = match &function.owner {
            None => self.path(&function.definition)?,
            Some(_) => {
                let owner = self.path(&self.owner_of(function)?.definition)?;
                format!("{owner}::{}", self.member(function)?)
            }
        };
        Some(Code::from(path) + Code::arguments(self.arguments(function)?))
    }

    fn method(&self, function: &'a Function) -> Option<Code> {
        let name = format!(".{}", self.member(function)?);
        Some(Code::from(name) + Code::arguments(self.arguments(function)?))
    }

    fn member(&self, function: &'a Function) -> Option<&'a str> {
        self.used.borrow_mut().push(&function.definition);
        (self.survey.can_see(self.home, &function.definition)).then(|| function.name())
    }

    fn arguments(&self, function: &Function) -> Option<Vec<Code>> {
        let typed = function.signature.inputs.iter().filter_map(|it| match it {
            FnArg::Typed(it) => Some(self.value(&it.ty, function)),
            FnArg::Receiver(_) => None,
        });
        typed.collect()
    }

    /// An expression of a type that is written in the signature of `within`.
    pub fn value(&self, written: &syn::Type, within: &Function) -> Option<Code> {
        let value = |it| self.value(it, within);
        let is_byte = |it| match parts(it) {
            Some((name, _)) => name == "u8" || within.bounds_of(&name).is_some(),
            None => false,
        };
        match written {
            syn::Type::Reference(it) => match (&*it.elem, it.mutability) {
                (inner, Some(_)) => Some(Code::from("&mut ") + value(inner)?),
                (inner, _) if parts(inner).is_some_and(|it| it.0 == "str") => Some(text()),
                (syn::Type::Slice(it), _) if is_byte(&it.elem) => {
                    Some(hole(Literal::Bytes, Value::Text("abc".into())))
                }
                (syn::Type::Slice(it), _) => {
                    Some(Piece::List(value(&it.elem)?, ["&[", "]"]).into())
                }
                (inner, _) => Some(Code::from("&") + value(inner)?),
            },
            syn::Type::Slice(it) => Some(Piece::List(value(&it.elem)?, ["vec![", "]"]).into()),
            syn::Type::Tuple(it) if it.elems.len() != 1 => {
                let all: Option<Vec<_>> = it.elems.iter().map(value).collect();
                Some(Code::arguments(all?))
            }
            syn::Type::ImplTrait(it) => self.bounded(Vec::from_iter(&it.bounds), within),
            _ => self.named(written, within),
        }
    }

    fn named(&self, written: &syn::Type, within: &Function) -> Option<Code> {
        let (name, arguments) = parts(written)?;
        if let Some(bounds) = within.bounds_of(&name) {
            return self.deeper(|| self.bounded(bounds, within));
        } else if let Some(own) = self.own_type(written, within) {
            return self.made(own);
        }
        let imports = &self.survey.module_of(within).imports;
        let import = imports.iter().find(|it| it.name.as_ref() == Some(&name));
        let first = || self.value(arguments.first()?, within);
        Some(
            match import
                .and_then(|it| it.path.last())
                .unwrap_or(&name)
                .as_str()
            {
                name if INTEGERS.contains(&name) => integer(),
                "f32" | "f64" => hole(Literal::Float(String::new()), Value::Float(5.0)),
                "bool" => Code::truth(false),
                "char" => hole(Literal::Char, Value::Integer(b'a'.into())),
                "str" => text(),
                "String" => text() + ".to_string()",
                "Cow" => text() + ".into()",
                "Vec" => Piece::List(first()?, ["vec![", "]"]).into(),
                "Box" => Code::from("Box::new(") + first()? + ")",
                "Option" => {
                    let some = self.attempt(first).map(|it| Code::from("Some(") + it + ")");
                    Code::choice(["None".into()].into_iter().chain(some).collect())?
                }
                "Range" => first()? + ".." + first()?,
                "Duration" => duration(),
                "SystemTime" => Code::from("std::time::UNIX_EPOCH + ") + duration(),
                _ => return None,
            },
        )
    }

    /// A value of some type that has these bounds.
    fn bounded(&self, bounds: Vec<&TypeParamBound>, within: &Function) -> Option<Code> {
        for bound in bounds {
            let TypeParamBound::Trait(bound) = bound else {
                continue;
            };
            let (name, arguments) = parts_of_path(&bound.path)?;
            let first = || self.value(arguments.first()?, within);
            return match name.as_str() {
                "Into" | "AsRef" | "Borrow" => first(),
                "IntoIterator" => Some(Piece::List(first()?, ["vec![", "]"]).into()),
                "Iterator" => {
                    Some(Code::from(Piece::List(first()?, ["vec![", "]"])) + ".into_iter()")
                }
                "Write" => Some("Vec::new()".into()),
                "Display" | "ToString" => Some(text()),
                "Clone" | "Copy" | "Debug" | "Default" | "Eq" | "Hash" | "Ord" | "PartialEq"
                | "PartialOrd" | "Send" | "Sized" | "Sync" => continue,
                _ => None,
            };
        }
        Some(integer())
    }

    fn own_type(&self, written: &syn::Type, within: &Function) -> Option<&'a Type> {
        match parts(written)?.0.as_str() {
            "Self" => self.owner_of(within),
            name => self.survey.type_named(name, within.definition.module),
        }
    }

    fn deeper(&self, make: impl FnOnce() -> Option<Code>) -> Option<Code> {
        let depth = self.depth.replace(self.depth.get() + 1);
        let code = (depth <= DEEPEST).then(make).flatten();
        self.depth.set(depth);
        code
    }

    /// What must follow a call to give a value of this type, if anything can.
    fn unwrapping(&self, function: &Function, wanted: &Type) -> Option<&'static str> {
        let is_wanted = |it| {
            parts(it).is_some_and(|(name, _)| name == "Self" || name == wanted.definition.name)
                && (self.own_type(it, function)).is_some_and(|it| std::ptr::eq(it, wanted))
        };
        let result = function.result()?;
        let (name, arguments) = parts(result)?;
        let is_fallible = name == "Option" || name.ends_with("Result");
        match is_wanted(result) {
            true => Some(""),
            false => (is_fallible && is_wanted(arguments.first()?)).then_some(".unwrap()"),
        }
    }

    /// A value of one of the package's types, with any of its builder's methods applied.
    fn made(&self, wanted: &'a Type) -> Option<Code> {
        self.deeper(|| {
            let mut value = Code::choice(self.makers(wanted))?;
            let is_step = |it: &&Function| {
                it.receiver() == Receiver::Owned
                    && it.of_trait().is_none()
                    && it.definition.reach == Reach::Public
                    && self.unwrapping(it, wanted) == Some("")
            };
            let steps = self.members(wanted).filter(is_step);
            let steps = steps.filter(|_| self.depth.get() <= DEEPEST);
            for step in steps
                .filter_map(|it| self.attempt(|| self.method(it)))
                .take(MOST_STEPS)
            {
                value = Piece::Step(value, step).into();
            }
            Some(value)
        })
    }

    /// The tests' own helpers are preferred, then what is public, then what takes text.
    fn makers(&self, wanted: &'a Type) -> Vec<Code> {
        if !wanted.unit_variants.is_empty() {
            let path = self.path(&wanted.definition);
            let variant = |it| Some(format!("{}::{it}", path.as_ref()?).into());
            return wanted.unit_variants.iter().filter_map(variant).collect();
        }
        let takes_itself = |it: &Function| {
            let module = self.survey.module_of(it);
            let mut inputs = it.signature.inputs.iter().map(|it| module.source(it));
            inputs.any(|it| it.contains("Self") || it.contains(&wanted.definition.name))
        };
        let mut makers: Vec<_> = (self.survey.functions.iter())
            .filter(|it| it.is_callable() && it.receiver() == Receiver::None)
            .filter(|it| matches!(it.of_trait(), None | Some("FromStr" | "From" | "Default")))
            .filter_map(|it| Some((it, self.unwrapping(it, wanted)?)))
            .filter(|(it, _)| {
                !takes_itself(it)
                    && it.definition.conditions.len() <= wanted.definition.conditions.len()
            })
            .collect();
        let is_helper = |it: &Function| self.survey.module_of(it).is_for_tests;
        let is_hidden = |it: &Function| !is_helper(it) && it.definition.reach != Reach::Public;
        makers.sort_by_key(|(it, _)| {
            let takes_text = self
                .survey
                .module_of(it)
                .source(&it.signature.inputs)
                .contains("str");
            (
                !is_helper(it),
                is_hidden(it),
                !takes_text,
                it.of_trait().is_some(),
            )
        });
        let mut made: Vec<Code> = Vec::new();
        for (maker, unwrap) in makers {
            if made.len() == MOST_MAKERS || (is_hidden(maker) && !made.is_empty()) {
                break;
            }
            made.extend(self.attempt(|| match maker.of_trait() {
                Some("FromStr") => {
                    Some(text() + format!(".parse::<{}>(){unwrap}", self.path(&wanted.definition)?))
                }
                _ => Some(self.call(maker)? + unwrap),
            }));
        }
        if made.is_empty() && wanted.derives_default {
            made.extend(
                self.path(&wanted.definition)
                    .map(|it| format!("{it}::default()").into()),
            );
        }
        made
    }
}

fn of(subject: Code) -> Template {
    Template {
        subject,
        ..Template::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::suggest::engine::protocol::{Kind, Rank, SUBJECT};

    /// The rank of each template of the last function, and its code with the last of each choice.
    fn calls(source: &str) -> Vec<(Rank, String)> {
        let mut survey = Survey::example(&[("src/lib.rs", source)]);
        let home = survey.add_missing_test_modules()[0];
        let all = Maker::new(&survey, home).templates(survey.functions.last().unwrap());
        let written = |template: &Template| {
            let draft = template.draft();
            let last = |(kind, seed)| match kind {
                Kind::Choice(last) => Value::Integer(last.min(1).into()),
                _ => seed,
            };
            let input = draft.kinds.into_iter().zip(draft.seed).map(last).collect();
            (template.rank, template.written(&input, SUBJECT))
        };
        all.iter().map(written).collect()
    }

    #[test]
    fn plain_parameters_get_literals_and_a_private_function_ranks_lower() {
        assert_eq!(
            calls(
                "fn f<T: Eq>(a: &[T], b: Option<(f32, char)>, c: &[&str], d: impl AsRef<str>) -> u8 {}"
            ),
            [(
                PRIVATE_PENALTY,
                r#"f(b"abc", Some((5.0, 'a')), &[""], "")"#.into()
            )]
        );
    }

    #[test]
    fn a_type_of_the_package_is_made_by_its_constructor_and_builder() {
        let source = "pub struct Cart; pub enum Tax { Low, High } impl Cart {
            pub fn open(name: &str) -> Option<Self> {} pub fn tax(self, tax: Tax) -> Cart {}
            pub fn total(&self) -> u8 {} }";
        let expected = r#"Cart::open("").unwrap().tax(Tax::High).total()"#;
        assert_eq!(calls(source), [(0, expected.into())]);
    }

    #[test]
    fn what_is_unsafe_or_has_no_result_or_takes_an_unknown_type_is_not_called() {
        for source in [
            "unsafe fn f() -> u8 {}",
            "fn f(n: u8) {}",
            "fn f(it: Socket) -> u8 {}",
        ] {
            assert_eq!(calls(source), []);
        }
    }
}
