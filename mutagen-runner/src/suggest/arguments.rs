//! Writes calls whose arguments are made from their written types, with holes for the plain values.

use super::engine::protocol::Value;
use super::generics::traits;
use super::survey::{Definition, Function, Survey, Type};
use super::template::{Code, Literal, Piece};
use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap};
use syn::{FnArg, GenericArgument, PathArguments};

/// How deeply calls that make arguments are nested.
pub const DEEPEST: usize = 2;
/// The types whose values are written with an operator.
const WITH_OPERATORS: [&str; 3] = ["Range", "RangeInclusive", "SystemTime"];
pub const INTEGERS: &[&str] = &[
    "u8", "u16", "u32", "u64", "u128", "usize", "i8", "i16", "i32", "i64", "i128", "isize",
];

/// Writes code for one test module.
pub struct CallWriter<'a> {
    pub survey: &'a Survey,
    pub home: usize,
    pub depth: Cell<usize>,
    /// The items that the code so far names.
    pub used: RefCell<Vec<&'a Definition>>,
    pub imports: RefCell<BTreeSet<(String, String)>>,
    /// Where values of several types would do, which is being written, and how many there are.
    pub flavour: Cell<usize>,
    pub flavours: Cell<usize>,
    /// A type that wraps a writer gets one that fills up, so that its writes can fail.
    pub has_small_writer: bool,
    /// The name and the type arguments that have been chosen for each type.
    pub instances: RefCell<HashMap<*const Type, (&'a Definition, String)>>,
}

/// Where a type is written: in a signature, or else in a field.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub module: usize,
    pub function: Option<&'a Function>,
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
    pub fn bounds_of(self, name: &str) -> Option<Vec<&'a syn::Path>> {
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

pub fn parts_of_path(path: &syn::Path) -> Option<(String, Vec<&syn::Type>)> {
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

pub fn bytes() -> Code {
    hole(Literal::Bytes, Value::Text("abc".into()))
}

pub fn integer() -> Code {
    hole(Literal::Integer(String::new()), Value::Integer(5))
}

/// One whose type rustc could not infer.
pub fn integer_of(of_type: &str) -> Code {
    hole(Literal::Integer(of_type.into()), Value::Integer(5))
}

pub fn float() -> Code {
    hole(Literal::Float(String::new()), Value::Float(5.0))
}

fn collected(item: Code) -> Code {
    Code::from(Piece::List(item, ["vec![", "]"])) + ".into_iter().collect()"
}

fn duration() -> Code {
    let whole = Code::from("std::time::Duration::from_secs(") + integer() + ")";
    let exact = Code::from("std::time::Duration::new") + Code::arguments([integer(), integer()]);
    Piece::Choice(vec![whole, exact], 0).into()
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
}

impl<'a> CallWriter<'a> {
    pub fn new(survey: &'a Survey, home: usize) -> Self {
        CallWriter {
            survey,
            home,
            depth: Cell::new(0),
            used: RefCell::default(),
            imports: RefCell::default(),
            flavour: Cell::new(0),
            flavours: Cell::new(1),
            has_small_writer: false,
            instances: RefCell::default(),
        }
    }

    /// Which of this many forms to write now. The others get templates of their own.
    pub fn flavour(&self, count: usize) -> usize {
        self.flavours.set(self.flavours.get().max(count));
        self.flavour.get() % count
    }

    pub fn import(&self, path: &str, sign: &str) {
        self.imports.borrow_mut().insert((path.into(), sign.into()));
    }

    /// Brings in the trait of a function that is called by this name, unless it is in scope.
    pub fn import_trait(&self, function: &Function, called: &str) {
        let Some(name) = function.of_trait() else {
            return;
        };
        let krate = &self.survey.crates[self.survey.modules[self.home].krate];
        let own = self.survey.type_named(name, function.definition.module);
        let path = match (own, name) {
            (Some(own), _) => self.path(&own.definition),
            (_, "FromIterator" | "TryFrom") if krate.edition >= cargo_metadata::Edition::E2021 => {
                None
            }
            (_, "FromIterator") => Some("std::iter::FromIterator".into()),
            (_, "TryFrom") => Some("std::convert::TryFrom".into()),
            (_, "Write") if ["write_str", "write_char"].contains(&called) => {
                Some("std::fmt::Write".into())
            }
            (_, "Write" | "Read" | "BufRead" | "Seek") => Some(format!("std::io::{name}")),
            (_, "Error") => Some("std::error::Error".into()),
            (_, "Hasher") => Some("std::hash::Hasher".into()),
            _ => None,
        };
        if let Some(path) = path.filter(|it| it.contains("::")) {
            self.import(&path, &format!("{called}("));
        }
    }

    pub fn owner_of(&self, function: &Function) -> Option<&'a Type> {
        let owner = function.owner.as_ref()?;
        self.survey.type_named(&owner.name, owner.module)
    }

    pub fn is_of_own_trait(&self, function: &Function) -> bool {
        let own = |name| self.survey.type_named(name, function.definition.module);
        function.of_trait().and_then(own).is_some()
    }

    /// A value of another crate's type, for a method that one of the package's traits gives it.
    pub fn extended(&self, method: &Function) -> Option<Code> {
        let owner = method.owner.as_ref()?;
        let value = match &owner.written {
            _ if INTEGERS.contains(&&*owner.name) => integer_of(&owner.name),
            slice @ syn::Type::Slice(_) => self.slice(slice, method.into())?,
            syn::Type::Reference(it) => self.value(&it.elem, method.into())?,
            other => self.value(other, method.into())?,
        };
        Some(match value.is_borrowed() {
            true => Code::from("(") + value + ")",
            false => value,
        })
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
    pub fn call_with(&self, function: &'a Function, arguments: Option<Vec<Code>>) -> Option<Code> {
        self.import_trait(function, function.name());
        let path = match &function.owner {
            None => self.path(&function.definition)?,
            Some(_) => {
                let owner = self.instance(self.owner_of(function)?)?;
                format!("{owner}::{}", self.member(function)?)
            }
        };
        Some(Code::from(path) + Code::arguments(arguments?) + function.awaiting())
    }

    pub fn method(&self, function: &'a Function) -> Option<Code> {
        let name = format!(".{}", self.member(function)?);
        Some(Code::from(name) + Code::arguments(self.arguments(function)?) + function.awaiting())
    }

    pub fn member(&self, function: &'a Function) -> Option<&'a str> {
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
        match written {
            syn::Type::Reference(it) => match (&*it.elem, it.mutability) {
                (inner, Some(_)) => Some(Code::from("&mut ") + value(inner)?),
                (inner, _) if parts(inner).is_some_and(|it| it.0 == "str") => Some(text()),
                (inner @ syn::Type::Slice(_), _) => self.slice(inner, within),
                (inner, _) if parts(inner).is_some_and(|it| WITH_OPERATORS.contains(&&*it.0)) => {
                    Some(Code::from("&(") + value(inner)? + ")")
                }
                (inner, _) => Some(Code::from("&") + value(inner)?),
            },
            // Only behind `&mut`. What is to be filled matters by its length alone.
            syn::Type::Slice(it) => Some(match parts(&it.elem) {
                Some((name, _)) if ["u8", "usize"].contains(&&*name) => {
                    Piece::Buffer("0".into()).into()
                }
                _ => Piece::List(value(&it.elem)?, ["vec![", "]"]).into(),
            }),
            syn::Type::Array(it) => {
                let length = self.survey.modules[within.module].source(&it.len).parse();
                let length = Some(length.unwrap_or(2)).filter(|it| *it <= 8)?;
                Some(Code::from("[") + Code::list(vec![value(&it.elem)?; length]) + "]")
            }
            syn::Type::Tuple(it) if it.elems.len() != 1 => {
                let all: Option<Vec<_>> = it.elems.iter().map(value).collect();
                Some(Code::arguments(all?))
            }
            syn::Type::Paren(it) => value(&it.elem),
            syn::Type::ImplTrait(it) => self.bounded(&traits(&it.bounds), within),
            syn::Type::TraitObject(it) => self.bounded(&traits(&it.bounds), within),
            _ => self.named(written, within),
        }
    }

    /// A shared reference to a slice of this type.
    pub fn slice(&self, written: &syn::Type, within: Scope) -> Option<Code> {
        let syn::Type::Slice(syn::TypeSlice { elem, .. }) = written else {
            return None;
        };
        let is_free = within.function.is_some_and(|it| it.owner.is_none());
        // The argument of `from` or the like chooses the `impl`, so an array will not do.
        let is_exact = within.function.is_some_and(|it| it.of_trait().is_some());
        Some(match parts(elem) {
            Some((name, _)) if name == "u8" || is_free && within.bounds_of(&name).is_some() => {
                let is_conversion = within
                    .function
                    .is_some_and(|it| it.name().ends_with("from"));
                if is_conversion {
                    Code::from("&") + bytes() + "[..]"
                } else {
                    bytes()
                }
            }
            _ => Piece::List(
                self.value(elem, within)?,
                ["&[", if is_exact { "][..]" } else { "]" }],
            )
            .into(),
        })
    }

    fn named(&self, written: &syn::Type, within: Scope) -> Option<Code> {
        let (name, arguments) = parts(written)?;
        if let Some(bounds) = within.bounds_of(&name) {
            return self.deeper(|| self.bounded(&bounds, within));
        } else if name != "u8" && self.is_number(written, within) {
            return Some(integer());
        } else if let Some(own) = self.own_type(written, within) {
            return self.made(own);
        } else if let Some((module, meant)) = self.survey.aliases.get(&name) {
            let within = Scope {
                module: *module,
                function: None,
            };
            return self.deeper(|| self.value(meant, within));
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
                "u8" if self.survey.modules[within.module].text.contains("b'") => {
                    hole(Literal::Byte, Value::Integer(b'a'.into()))
                }
                name if INTEGERS.contains(&name) => integer(),
                "f32" | "f64" => float(),
                "bool" => Code::truth(false),
                "char" => hole(Literal::Char, Value::Integer(b'a'.into())),
                "str" => text(),
                "String" => text() + ".to_string()",
                "Cow" => text() + ".into()",
                "Vec" => Piece::List(first()?, ["vec![", "]"]).into(),
                "Box" => Code::from("Box::new(") + first()? + ")",
                "Rc" => Code::from("std::rc::Rc::new(") + first()? + ")",
                "Arc" => Code::from("std::sync::Arc::new(") + first()? + ")",
                "VecDeque" | "HashSet" | "BTreeSet" => collected(first()?),
                "HashMap" | "BTreeMap" => {
                    let second = self.value(arguments.get(1)?, within)?;
                    collected(Code::arguments([first()?, second]))
                }
                "Option" => {
                    let some = self.attempt(first).map(|it| Code::from("Some(") + it + ")");
                    Code::choice(["None".into()].into_iter().chain(some).collect())?
                }
                "Range" => first()? + ".." + first()?,
                "RangeInclusive" => first()? + "..=" + first()?,
                "RangeFrom" => first()? + "..",
                "RangeTo" => Code::from("..") + first()?,
                "RangeFull" => "..".into(),
                "NonZeroUsize" | "NonZeroU32" | "NonZeroU64" => {
                    Code::from(format!("std::num::{name}::new(")) + integer() + ").unwrap()"
                }
                "Duration" => duration(),
                "SystemTime" => Code::from("std::time::UNIX_EPOCH + ") + duration(),
                _ => return None,
            },
        )
    }

    pub fn own_type(&self, written: &syn::Type, within: Scope) -> Option<&'a Type> {
        match parts(written)?.0.as_str() {
            "Self" => self.owner_of(within.function?),
            name => self.survey.type_named(name, within.module),
        }
    }

    pub fn deeper(&self, make: impl FnOnce() -> Option<Code>) -> Option<Code> {
        let depth = self.depth.replace(self.depth.get() + 1);
        let code = (depth <= DEEPEST).then(make).flatten();
        self.depth.set(depth);
        code
    }
}
