//! Chooses concrete types for type parameters, and values for what only bounds describe.

use super::arguments::{
    CallWriter, INTEGERS, Scope, bytes, float, integer, integer_of, parts, parts_of_path, text,
};
use super::survey::{Definition, Function, Type};
use super::template::{Code, Piece};
use std::collections::BTreeMap;
use syn::{GenericParam, Generics, PathArguments, TypeParamBound};

/// `i32` has them all.
const ORDINARY: &[&str] = &[
    "Clone",
    "Copy",
    "Debug",
    "Default",
    "Display",
    "Eq",
    "Hash",
    "Ord",
    "PartialEq",
    "PartialOrd",
    "Send",
    "Sized",
    "Sync",
    "Unpin",
];

/// The traits that bound a type parameter, if these declare one of this name.
fn bounds_in<'a>(all: &[&'a Generics], name: &str) -> Option<Vec<&'a syn::Path>> {
    let mut declared = all.iter().flat_map(|it| it.type_params());
    let mut bounds = Vec::from_iter(&declared.find(|it| it.ident == name)?.bounds);
    let clauses = all.iter().flat_map(|it| &it.where_clause);
    for predicate in clauses.flat_map(|it| &it.predicates) {
        if let syn::WherePredicate::Type(it) = predicate
            && parts(&it.bounded_ty).is_some_and(|(bounded, _)| bounded == name)
        {
            bounds.extend(&it.bounds);
        }
    }
    Some(traits(bounds))
}

pub fn traits<'a>(bounds: impl IntoIterator<Item = &'a TypeParamBound>) -> Vec<&'a syn::Path> {
    let path = |bound: &'a _| match bound {
        TypeParamBound::Trait(it) => Some(&it.path),
        _ => None,
    };
    bounds.into_iter().filter_map(path).collect()
}

/// The first that an integer may lack.
fn special<'a>(bounds: &[&'a syn::Path]) -> Option<&'a syn::Path> {
    let is_special =
        |it: &&syn::Path| parts_of_path(it).is_some_and(|it| !ORDINARY.contains(&&*it.0));
    bounds.iter().copied().find(is_special)
}

impl Function {
    pub fn bounds_of(&self, name: &str) -> Option<Vec<&syn::Path>> {
        let outer = self.owner.iter().map(|it| &it.generics);
        bounds_in(
            &Vec::from_iter(outer.chain([&self.signature.generics])),
            name,
        )
    }
}

impl<'a> CallWriter<'a> {
    /// A type's path with its arguments, as an expression needs them: `Stack::<i32>`.
    pub fn instance(&self, of: &'a Type) -> Option<String> {
        let (item, arguments) = self.chosen(of);
        let path = self.path(item)?;
        Some(match arguments.is_empty() {
            true => path,
            false => format!("{path}::<{arguments}>"),
        })
    }

    /// The type or an alias of it, and the arguments of that, which are empty if it needs none.
    pub fn chosen(&self, of: &'a Type) -> (&'a Definition, String) {
        let mut known = self.instances.borrow_mut();
        known
            .entry(of)
            .or_insert_with(|| self.type_arguments(of))
            .clone()
    }

    fn type_arguments(&self, of: &'a Type) -> (&'a Definition, String) {
        let argument = |parameter: &GenericParam| match parameter {
            GenericParam::Type(it) if it.default.is_none() => Some(self.type_for(&it.ident, of)),
            GenericParam::Const(it) if it.default.is_none() => Some(Some("3")),
            _ => None,
        };
        let all = Vec::from_iter(of.generics.params.iter().filter_map(argument));
        let is_unusual = all.contains(&None);
        let usual = is_unusual.then(|| self.usual_arguments(of)).flatten();
        let mut shorthands = self
            .survey
            .shorthands
            .iter()
            .filter(|_| is_unusual && usual.is_none());
        if let Some(it) = shorthands.find(|it| it.of_type == of.definition.name) {
            return (&it.definition, vec!["i32"; it.parameters].join(", "));
        }
        // An integer meets many bounds that are not known here, such as those of arithmetic.
        let guessed = || Vec::from_iter(all.iter().map(|it| it.unwrap_or("i32"))).join(", ");
        (&of.definition, usual.unwrap_or_else(guessed))
    }

    /// It goes by the bounds in the type's definition, and in its own `impl`s.
    fn type_for(&self, parameter: &syn::Ident, of: &'a Type) -> Option<&'static str> {
        let members = self.members(of).filter(|it| it.is_inherent());
        let impls = members.filter_map(|it| Some(&it.owner.as_ref()?.generics));
        let all = [&of.generics].into_iter().chain(impls);
        let bounds = all.filter_map(|it| bounds_in(&[it], &parameter.to_string()));
        let Some(bound) = special(&Vec::from_iter(bounds.flatten())) else {
            return Some("i32");
        };
        match parts_of_path(bound)?.0.as_str() {
            "Write" if self.is_of_text(bound, of.definition.module) => Some("String"),
            "Write" if self.has_small_writer => Some("std::io::Cursor<Box<[u8]>>"),
            "Write" => Some("Vec<u8>"),
            "Read" | "BufRead" => Some("&[u8]"),
            "Float" => Some("f64"),
            "BuildHasher" => Some("std::collections::hash_map::RandomState"),
            _ => None,
        }
    }

    /// The arguments that the package's code and documentation give it most, of those that name
    /// only integers.
    fn usual_arguments(&self, of: &Type) -> Option<String> {
        let mut counts = BTreeMap::<_, usize>::new();
        let files = self.survey.modules.iter().filter(|it| it.depth == 0);
        for after in files.flat_map(|it| it.text.split(&*of.definition.name).skip(1)) {
            let opened = after.trim_start_matches("::").strip_prefix('<');
            let Some((arguments, _)) = opened.and_then(|it| it.split_once('>')) else {
                continue;
            };
            let arguments = arguments.replace('_', "i32");
            let mut words = arguments.split(|it: char| !it.is_alphanumeric());
            let is_plain =
                |it: &str| INTEGERS.contains(&it) || it.chars().all(|it| it.is_ascii_digit());
            if words.all(is_plain) {
                *counts.entry(arguments).or_default() += 1;
            }
        }
        let usual = counts.into_iter().max_by_key(|(_, count)| *count);
        usual.map(|it| it.0)
    }

    /// Whether a `Write` in this module is that of `fmt`.
    pub fn is_of_text(&self, bound: &syn::Path, module: usize) -> bool {
        let mut imports = self.survey.modules[module].imports.iter();
        match bound.segments.len() {
            1 => imports.any(|it| it.path.ends_with(&["fmt".into(), "Write".into()])),
            _ => bound.segments.iter().any(|it| it.ident == "fmt"),
        }
    }

    /// A value of some type that has these bounds. A wrong guess only fails to compile.
    pub fn bounded(&self, bounds: &[&syn::Path], within: Scope) -> Option<Code> {
        let Some(bound) = special(bounds) else {
            return Some(integer());
        };
        let (name, arguments) = parts_of_path(bound)?;
        let first = || self.value(arguments.first()?, within);
        let list = || Some(Code::from(Piece::List(first()?, ["vec![", "]"])));
        match name.as_str() {
            "AsRef" if matches!(arguments.first(), Some(syn::Type::Slice(_))) => {
                Some(self.slice(arguments.first()?, within)?)
            }
            "Into" | "AsRef" | "Borrow" => match parts(arguments.first()?) {
                Some((name, _)) if INTEGERS.contains(&&*name) => Some(integer_of(&name)),
                _ => first(),
            },
            "IntoIterator" => list(),
            "Iterator" => Some(list()? + ".into_iter()"),
            "ToString" => Some(text()),
            "Float" => Some(float()),
            "BuildHasher" => Some("Default::default()".into()),
            "Write" if self.is_of_text(bound, within.module) => Some("String::new()".into()),
            "Write" if self.has_small_writer => Some(
                Code::from("std::io::Cursor::new(Box::from(&")
                    + Piece::Buffer("0u8".into())
                    + "[..]))",
            ),
            // A write to a full slice fails.
            "Write" if self.flavour(2) == 1 => Some(failing_writer()),
            "Write" => Some("Vec::new()".into()),
            "Read" | "BufRead" => Some(Code::from("&") + bytes() + "[..]"),
            "RangeBounds" => Some(match self.flavour(4) {
                0 => first()? + ".." + first()?,
                1 => first()? + "..=" + first()?,
                2 => first()? + "..",
                _ => {
                    let start = Code::from("(std::ops::Bound::Excluded(") + first()?;
                    start + "), std::ops::Bound::Unbounded)"
                }
            }),
            "Fn" | "FnMut" | "FnOnce" => self.closure(&bound.segments.last()?.arguments, within),
            _ => {
                let mut own = self.survey.impls.iter().filter(|it| it.of_trait == name);
                let made = own.find_map(|it| {
                    self.survey.type_named(&name, within.module)?;
                    match self.survey.type_named(&it.of_type, it.module) {
                        Some(implementor) => self.attempt(|| self.made(implementor)),
                        None => (it.of_type == "str").then(text),
                    }
                });
                Some(made.unwrap_or_else(integer))
            }
        }
    }

    /// Its flavours each go by another of its parameters, or by none.
    fn closure(&self, signature: &PathArguments, within: Scope) -> Option<Code> {
        let PathArguments::Parenthesized(signature) = signature else {
            return None;
        };
        // For each parameter that is a number, the stars that give its value.
        let stars = |mut written: &syn::Type| {
            let mut stars = String::new();
            while let syn::Type::Reference(it) = written {
                (written, stars) = (&it.elem, stars + "*");
            }
            self.is_number(written, within).then_some(stars)
        };
        let inputs = Vec::from_iter(signature.inputs.iter().map(|it| stars(&it.ty)));
        let numbers = Vec::from_iter((0..inputs.len()).filter(|it| inputs[*it].is_some()));
        let result = match &signature.output {
            syn::ReturnType::Type(_, it) => Some(&**it),
            syn::ReturnType::Default => None,
        };
        let kind = result.and_then(parts).map(|it| it.0).unwrap_or_default();
        let number =
            |name: &str, at: usize| format!("{}{name}", inputs[at].as_deref().unwrap_or(""));
        let half = inputs.len() / 2;
        let (named, body) = match (result, kind.as_str(), &numbers[..]) {
            (None, ..) => (vec![], "{}".into()),
            (_, "Ordering", [only]) => (vec![*only], Code::from("a.cmp(&") + integer() + ")"),
            (_, "Ordering", [0, ..]) => (vec![0, half], "b.cmp(a)".into()),
            (_, "bool", [_, ..]) => match numbers.get(self.flavour(numbers.len().min(2) + 1)) {
                Some(&at) if self.flavour.get() < 2 => {
                    (vec![at], Code::from(number("a", at)) + " > " + integer())
                }
                _ => (vec![], Code::truth(true)),
            },
            (Some(result), _, [at, ..]) if self.is_number(result, within) => {
                (vec![*at], format!("{} + 1", number("a", *at)).into())
            }
            (Some(result), ..) => (vec![], self.value(result, within)?),
        };
        let name = |at| {
            named
                .iter()
                .position(|it| *it == at)
                .map_or("_", |it| ["a", "b"][it])
        };
        let names = Vec::from_iter((0..inputs.len()).map(name));
        Some(Code::from(format!("|{}| ", names.join(", "))) + body)
    }

    /// Whether it is an integer, or a parameter for which one is chosen, or an item of one.
    pub fn is_number(&self, written: &syn::Type, within: Scope) -> bool {
        let syn::Type::Path(syn::TypePath { path, qself, .. }) = written else {
            return false;
        };
        let first = path.segments.first().map(|it| it.ident.to_string());
        let first = first.unwrap_or_default();
        match within.bounds_of(&first) {
            Some(bounds) => path.segments.len() > 1 || special(&bounds).is_none(),
            None => qself.is_some() || INTEGERS.contains(&&*first),
        }
    }
}

pub fn failing_writer() -> Code {
    Code::from("&mut ") + Piece::Buffer("0u8".into()) + "[..]"
}
