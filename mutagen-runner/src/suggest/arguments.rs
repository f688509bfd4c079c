//! Writes calls whose arguments are made from their written types, with holes for the plain values.

use super::engine::protocol::Value;
use super::survey::{Definition, Form, Function, Reach, Receiver, Survey, Type};
use super::template::{Code, Literal, Piece};
use std::cell::{Cell, RefCell};
use syn::{FnArg, GenericArgument, PathArguments, TypeParamBound};

/// How deeply calls that make arguments are nested, and how many of each sort one value gets.
const DEEPEST: usize = 2;
const MOST_MAKERS: usize = 2;
const MOST_STEPS: usize = 8;
const MOST_FORMS: usize = 8;
/// A template has only so many holes, and an enum's plain variants need none.
const MOST_HOLES_IN_A_VARIANT: usize = 4;
const INTEGERS: &[&str] = &[
    "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize",
];

/// Writes code for one test module.
pub struct CallWriter<'a> {
    pub survey: &'a Survey,
    pub home: usize,
    depth: Cell<usize>,
    /// The items that the code so far names.
    pub used: RefCell<Vec<&'a Definition>>,
}

/// Where a type is written: in a signature, or else in a field.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    module: usize,
    function: Option<&'a Function>,
}

impl<'a> From<&'a Function> for Scope<'a> {
    fn from(function: &'a Function) -> Self {
        Scope {
            module: function.definition.module,
            function: Some(function),
        }
    }
}

impl<'a> Scope<'a> {
    fn bounds_of(self, name: &str) -> Option<Vec<&'a TypeParamBound>> {
        self.function?.bounds_of(name)
    }
}

/// A type's last name, and its type arguments.
pub fn parts(written: &syn::Type) -> Option<(String, Vec<&syn::Type>)> {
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

pub fn text() -> Code {
    hole(Literal::Text, Value::Text(String::new()))
}

fn integer() -> Code {
    hole(Literal::Integer(String::new()), Value::Integer(5))
}

fn duration() -> Code {
    Code::from("std::time::Duration::new") + Code::arguments([integer(), integer()])
}

impl Function {
    pub fn is_callable(&self) -> bool {
        let is_safe = !matches!(self.signature.safety, syn::Safety::Unsafe(_));
        is_safe && !self.has("deprecated") && !self.is_test()
    }

    /// What must follow a call of it.
    pub fn awaiting(&self) -> &'static str {
        self.signature.asyncness.map_or("", |_| ".await")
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

impl<'a> CallWriter<'a> {
    pub fn new(survey: &'a Survey, home: usize) -> Self {
        CallWriter {
            survey,
            home,
            depth: Cell::new(0),
            used: RefCell::default(),
        }
    }

    pub fn owner_of(&self, function: &Function) -> Option<&'a Type> {
        let name = &function.owner.as_ref()?.name;
        self.survey.type_named(name, function.definition.module)
    }

    pub fn members(&self, owner: &'a Type) -> impl Iterator<Item = &'a Function> {
        self.survey.functions.iter().filter(move |it| {
            it.owner
                .as_ref()
                .is_some_and(|it| it.name == owner.definition.name)
                && self.owner_of(it).is_some_and(|it| std::ptr::eq(it, owner))
                && it.is_callable()
                && self.survey.can_see(self.home, &it.definition)
        })
    }

    pub fn path(&self, item: &'a Definition) -> Option<String> {
        let path = self.survey.path_to(item, self.home)?;
        self.used.borrow_mut().push(item);
        Some(path)
    }

    /// Forgets the items of code that could not be finished.
    pub fn attempt(&self, make: impl FnOnce() -> Option<Code>) -> Option<Code> {
        let before = self.used.borrow().len();
        make().or_else(|| {
            self.used.borrow_mut().truncate(before);
            None
        })
    }

    /// A call of a function that takes no `self`.
    pub fn call(&self, function: &'a Function) -> Option<Code> {
        let path = match &function.owner {
            None => self.path(&function.definition)?,
            Some(_) => {
                let owner = self.path(&self.owner_of(function)?.definition)?;
                format!("{owner}::{}", self.member(function)?)
            }
        };
        Some(Code::from(path) + Code::arguments(self.arguments(function)?) + function.awaiting())
    }

    pub fn method(&self, function: &'a Function) -> Option<Code> {
        let name = format!(".{}", self.member(function)?);
        Some(Code::from(name) + Code::arguments(self.arguments(function)?) + function.awaiting())
    }

    fn member(&self, function: &'a Function) -> Option<&'a str> {
        self.used.borrow_mut().push(&function.definition);
        (self.survey.can_see(self.home, &function.definition)).then(|| function.name())
    }

    pub fn arguments(&self, function: &Function) -> Option<Vec<Code>> {
        let typed = function.signature.inputs.iter().filter_map(|it| match it {
            FnArg::Typed(it) => Some(self.value(&it.ty, function.into())),
            FnArg::Receiver(_) => None,
        });
        typed.collect()
    }

    /// An expression of this type.
    pub fn value(&self, written: &syn::Type, within: Scope) -> Option<Code> {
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

    fn named(&self, written: &syn::Type, within: Scope) -> Option<Code> {
        let (name, arguments) = parts(written)?;
        if let Some(bounds) = within.bounds_of(&name) {
            return self.deeper(|| self.bounded(bounds, within));
        } else if let Some(own) = self.own_type(written, within) {
            return self.made(own);
        }
        let imports = &self.survey.modules[within.module].imports;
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
    fn bounded(&self, bounds: Vec<&TypeParamBound>, within: Scope) -> Option<Code> {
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

    fn own_type(&self, written: &syn::Type, within: Scope) -> Option<&'a Type> {
        match parts(written)?.0.as_str() {
            "Self" => self.owner_of(within.function?),
            name => self.survey.type_named(name, within.module),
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
                && (self.own_type(it, function.into())).is_some_and(|it| std::ptr::eq(it, wanted))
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
    pub fn made(&self, wanted: &'a Type) -> Option<Code> {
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
            let units = wanted.unit_variants.iter().filter_map(variant);
            let is_small = |it: &Code| it.holes() <= MOST_HOLES_IN_A_VARIANT;
            return units
                .chain(self.forms(wanted).into_iter().filter(is_small))
                .collect();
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
        let is_plain_data = wanted
            .forms
            .iter()
            .all(|it| it.definition.reach >= wanted.definition.reach);
        if made.is_empty() && (is_plain_data || !wanted.derives_default) {
            made = self.forms(wanted);
        }
        if made.is_empty() && wanted.derives_default {
            made.extend(
                self.path(&wanted.definition)
                    .map(|it| format!("{it}::default()").into()),
            );
        }
        made
    }

    /// Values that are written field by field.
    fn forms(&self, wanted: &'a Type) -> Vec<Code> {
        let forms = wanted
            .forms
            .iter()
            .filter(|it| self.survey.can_see(self.home, &it.definition));
        let written = forms.filter_map(|form| self.attempt(|| self.form(wanted, form)));
        written.take(MOST_FORMS).collect()
    }

    fn form(&self, wanted: &'a Type, form: &'a Form) -> Option<Code> {
        self.used.borrow_mut().push(&form.definition);
        let mut code = Code::from(self.path(&wanted.definition)?);
        if let Some(variant) = &form.variant {
            code = code + format!("::{variant}");
        }
        let within = Scope {
            module: form.definition.module,
            function: None,
        };
        let fields = form.fields.iter().map(|field| {
            let name = field.ident.as_ref().map(|name| format!("{name}: "));
            Some(Code::from(name.unwrap_or_default()) + self.value(&field.ty, within)?)
        });
        let fields = fields.collect::<Option<Vec<_>>>()?;
        Some(match form.fields {
            syn::Fields::Named(_) => code + " { " + Code::list(fields) + " }",
            syn::Fields::Unnamed(_) => code + Code::arguments(fields),
            syn::Fields::Unit => code,
        })
    }
}
