//! Makes templates that call a function directly, whether or not a test does.

use super::arguments::{CallWriter, parts, text};
use super::engine::protocol::{Rank, Role};
use super::generics::failing_writer;
use super::naming::snake_case;
use super::survey::{Definition, Function, Impl, Reach, Receiver, Type};
use super::template::{Code, Template};
use syn::FnArg;

/// An iterator may never end. A test leaves this out where it has fewer items.
pub const FIRST_ITEMS: &str = ".take(20)";
pub const COLLECT: &str = ".collect::<Vec<_>>()";
const ANY_ORDER: [&str; 3] = [
    "arbitrary order",
    "unspecified order",
    "no particular order",
];
const OPERATORS: [(&str, &str); 10] = [
    ("Add", "+"),
    ("Sub", "-"),
    ("Mul", "*"),
    ("Div", "/"),
    ("Rem", "%"),
    ("BitAnd", "&"),
    ("BitOr", "|"),
    ("BitXor", "^"),
    ("Shl", "<<"),
    ("Shr", ">>"),
];

/// An expression, with the statements before it.
#[derive(Clone, Default)]
pub struct Call {
    pub setup: Code,
    pub code: Code,
    pub is_compound: bool,
    /// The methods in it, for a test's name.
    pub name: String,
    pub penalty: Rank,
    /// It needs the variable that it starts from to be `mut`.
    pub changes: bool,
}

impl Call {
    pub fn on(variable: &str) -> Call {
        Code::from(variable).into()
    }
}

impl From<Code> for Call {
    fn from(code: Code) -> Call {
        Call {
            code,
            ..Call::default()
        }
    }
}

impl<'a> CallWriter<'a> {
    pub fn templates(&self, function: &'a Function) -> Vec<Template> {
        let owner = self.owner_of(function);
        let make = || match (function.of_trait(), owner) {
            _ if !function.is_callable() => None,
            (Some("Display"), Some(owner)) => self.formats(owner, function),
            (Some("FromStr"), Some(owner)) => Some(vec![of(
                text() + format!(".parse::<{}>()", self.instance(owner)?)
            )]),
            (_, Some(owner)) if function.receiver() != Receiver::None => {
                Some(self.looks(&self.made(owner)?.into(), function))
            }
            (Some(_), None) => {
                let is_method = function.receiver() != Receiver::None;
                let value = (is_method && self.is_of_own_trait(function)).then_some(function);
                Some(self.looks(&self.extended(value?)?.into(), function))
            }
            _ => {
                let call = |arguments| Some(Call::from(self.call_with(function, arguments)?));
                Some(self.results(function, &call))
            }
        };
        self.each(function, || make().unwrap_or_default())
    }

    /// What `make` gives in each flavour of the arguments, as templates of this function.
    pub fn each(&self, function: &'a Function, make: impl Fn() -> Vec<Template>) -> Vec<Template> {
        let mut all = Vec::new();
        self.flavours.set(1);
        while self.flavour.get() < self.flavours.get() {
            all.extend(self.stamped(|| {
                self.used.borrow_mut().push(&function.definition);
                make()
            }));
            self.flavour.set(self.flavour.get() + 1);
        }
        self.flavour.set(0);
        let may_panic =
            function.says(&["panic"]) || matches!(function.of_trait(), Some("Index" | "IndexMut"));
        for template in &mut all {
            template.may_panic = may_panic;
            template.layout = template.layout.take().map(|_| function.name().into());
        }
        // A call with no result has nothing else to show.
        all.retain(|it| may_panic || !it.is_statement);
        all
    }

    /// Gives the templates their home, and what follows from the items that they name.
    pub fn stamped(&self, make: impl FnOnce() -> Vec<Template>) -> Vec<Template> {
        self.used.take();
        let mut all = make();
        let (used, imports) = (self.used.take(), self.imports.take());
        let is_public = |item: &&Definition| {
            let is_member = item.reach == Reach::Public && !self.is_free(item);
            let is_helper = self.survey.modules[item.module].is_for_tests;
            is_member || is_helper || self.survey.export(item).is_some()
        };
        let is_private = !all.is_empty() && !used.iter().all(is_public);
        let functions = self.survey.functions.iter().enumerate();
        let called =
            functions.filter(|(_, it)| used.iter().any(|used| std::ptr::eq(*used, &it.definition)));
        let called: Vec<_> = called.map(|(index, _)| index).collect();
        let is_unordered = called
            .iter()
            .any(|it| self.has_any_order(&self.survey.functions[*it]));
        for call in &mut all {
            call.layout = (is_unordered && !call.subject.0.is_empty()).then(|| call.name.clone());
            call.methods = (call.role == Role::Whole).then(|| called.clone());
            (call.home, call.imports) = (self.home, imports.clone());
            call.rank = call.rank.and(Rank::PRIVATE.only_if(is_private));
            call.conditions = used.iter().flat_map(|it| it.conditions.clone()).collect();
            call.conditions.sort();
            call.conditions.dedup();
        }
        all
    }

    /// Whether its documentation promises no order. `into_iter` has that of its type's `iter`.
    fn has_any_order(&self, function: &Function) -> bool {
        let iterated = self
            .owner_of(function)
            .filter(|_| function.name() == "into_iter");
        let mut members = iterated.into_iter().flat_map(|it| self.members(it));
        let documented = members.find(|it| it.name() == "iter").unwrap_or(function);
        documented.says(&ANY_ORDER)
    }

    /// Whether it is named by a path of its own, and not through a type.
    fn is_free(&self, item: &Definition) -> bool {
        let mut members = self.survey.functions.iter().filter(|it| it.owner.is_some());
        !members.any(|it| std::ptr::eq(&it.definition, item))
    }

    pub fn implements(&self, of: &Type, name: &str) -> Option<&'a Impl> {
        self.survey.impls.iter().find(|it| {
            it.of_trait == name
                && it.of_type == of.definition.name
                && self.survey.type_named(&it.of_type, it.module) == Some(of)
        })
    }

    /// The package's type that a function gives, and what must follow the call to come to it.
    pub fn returned_type(&self, function: &Function) -> Option<(&'a Type, &'static str)> {
        let (mut written, mut unwrapping) = (function.result()?, "");
        loop {
            if let syn::Type::Reference(it) = written {
                written = &it.elem;
                continue;
            }
            let (name, arguments) = parts(written)?;
            let mut associated = function.owner.iter().flat_map(|it| &it.associated);
            let is_associated = self
                .survey
                .module_of(function)
                .source(written)
                .starts_with("Self::");
            if let Some(own) = self
                .own_type(written, function.into())
                .filter(|_| !is_associated)
            {
                return Some((own, unwrapping));
            } else if unwrapping.is_empty() && (name == "Option" || name.ends_with("Result")) {
                (written, unwrapping) = (*arguments.first()?, ".unwrap()");
            } else {
                let (_, meant) = associated.find(|it| is_associated && it.0 == name)?;
                return Some((self.own_type(meant, function.into())?, unwrapping));
            }
        }
    }

    fn gives_iterator(&self, function: &Function) -> bool {
        let module = self.survey.module_of(function);
        let written = function.result().map_or("", |it| module.source(it));
        match self.returned_type(function) {
            Some((own, unwrap)) => unwrap.is_empty() && self.implements(own, "Iterator").is_some(),
            None => {
                written.contains("Iterator<")
                    || written.contains("Iter<")
                    || written.ends_with("IntoIter")
            }
        }
    }

    /// A call that is made for its effect, as the compiler's lints would have it.
    pub fn statement(&self, call: Code, function: &Function) -> Code {
        let result = function.result().and_then(parts).map(|it| it.0);
        let own = self.returned_type(function).map(|it| it.0);
        let is_fallible =
            result.is_some_and(|it| it.ends_with("Result")) && self.own_result(function).is_none();
        let must_be_used = function.has("must_use") || own.is_some_and(|it| it.has("must_use"));
        match function.of_trait() {
            Some("Read") => Code::from("let _ = ") + call + ";\n",
            _ if is_fallible => call + ".unwrap();\n",
            _ if must_be_used || own.is_none() && self.gives_iterator(function) => {
                Code::from("let _ = ") + call + ";\n"
            }
            _ => call + ";\n",
        }
    }

    fn own_result(&self, function: &Function) -> Option<&'a Type> {
        self.own_type(function.result()?, function.into())
    }

    /// All that can be asserted of a method's call on this receiver.
    pub fn looks(&self, receiver: &Call, method: &'a Function) -> Vec<Template> {
        self.results(method, &|arguments| {
            self.applied_with(receiver, method, arguments)
        })
    }

    /// A call's result, and what it has put in each argument that it may change.
    fn results(
        &self,
        function: &'a Function,
        call: &dyn Fn(Option<Vec<Code>>) -> Option<Call>,
    ) -> Vec<Template> {
        let arguments = self.arguments(function);
        let Some(mut whole) = call(arguments.clone()) else {
            return Vec::new();
        };
        let is_statement = function.result().is_none() && function.of_trait() != Some("Hash");
        if self.gives_iterator(function) {
            whole.code = whole.code + FIRST_ITEMS + COLLECT;
        }
        let mut all = vec![Template {
            is_statement,
            ..whole.into()
        }];
        let typed = function.signature.inputs.iter().filter_map(|it| match it {
            FnArg::Typed(it) => Some(it),
            FnArg::Receiver(_) => None,
        });
        let is_fmt = matches!(function.of_trait(), Some("Debug" | "Display" | "Hash"));
        for (at, parameter) in typed.enumerate().filter(|_| !is_fmt) {
            let Some(mut arguments) = arguments.clone() else {
                break;
            };
            let Some((value, shown)) = self.output(&parameter.ty, function) else {
                continue;
            };
            arguments[at] = "&mut out".into();
            let Some(call) = call(Some(arguments)) else {
                continue;
            };
            let start = Code::from("let mut out = ") + value + ";\n";
            all.push(Template {
                setup: call.setup.clone() + start + self.statement(call.code.clone(), function),
                subject: shown.into(),
                is_compound: shown.starts_with('&'),
                name: format!("{}_output", function.name()),
                ..call.into()
            });
        }
        all
    }

    /// For a parameter that the function may fill, a first value, and how `out` is then looked at.
    fn output(&self, written: &syn::Type, function: &Function) -> Option<(Code, &'static str)> {
        let inner = match written {
            syn::Type::Reference(it) => it.mutability.map(|_| &*it.elem)?,
            // A reference to a writer is one too.
            _ => written,
        };
        let value = self.attempt(|| self.value(inner, function.into()))?;
        let is_writer = matches!(value.text(), Some("Vec::new()" | "String::new()"));
        let is_lent = !std::ptr::eq(inner, written) && !value.is_borrowed();
        let shown = if matches!(inner, syn::Type::Slice(_)) {
            "&out[..]"
        } else {
            "out"
        };
        (is_writer || is_lent).then_some((value, shown))
    }

    pub fn applied(&self, receiver: &Call, method: &'a Function) -> Option<Call> {
        self.applied_with(receiver, method, self.arguments(method))
    }

    /// A method's call as people write it, which for many traits is not by its name.
    fn applied_with(
        &self,
        receiver: &Call,
        method: &'a Function,
        arguments: Option<Vec<Code>>,
    ) -> Option<Call> {
        let (mut call, mut value) = (receiver.clone(), receiver.code.clone());
        if method.of_trait() == Some("IntoIterator") && !method.borrowing().is_empty() {
            value = Code::from(format!("({}", method.borrowing())) + value + ")";
        }
        let of_trait = method.of_trait().unwrap_or_default();
        let only = || arguments.clone()?.pop();
        let operator = OPERATORS
            .iter()
            .find(|it| it.0 == of_trait.trim_end_matches("Assign"));
        call.changes |= receiver.name.is_empty() && method.receiver() == Receiver::Mutable;
        call.code = match (of_trait, method.name()) {
            ("Drop" | "DerefMut", _) => return None,
            ("Debug", _) => return Some(call.debugged()),
            ("Display", _) => value + ".to_string()",
            ("Index" | "IndexMut", _) => {
                let index = only()?;
                call.is_compound = self
                    .survey
                    .module_of(method)
                    .source(&method.signature.inputs)
                    .contains("Range");
                Code::from(if call.is_compound { "&" } else { "" }) + value + "[" + index + "]"
            }
            ("Deref", _) => {
                call.is_compound = true;
                Code::from("&*") + value
            }
            ("PartialEq", "eq") => {
                call.is_compound = true;
                value + " == " + only()?.unborrowed()
            }
            ("Hash", _) => {
                self.import("std::hash::BuildHasher", "hash_one");
                call.is_compound = true;
                call.setup =
                    call.setup + "let state = std::collections::hash_map::RandomState::new();\n";
                let other = self.made(self.owner_of(method)?)?;
                Code::from("state.hash_one(") + value + ") == state.hash_one(" + other + ")"
            }
            _ if operator.is_some() => {
                let sign = if of_trait.ends_with("Assign") {
                    "="
                } else {
                    ""
                };
                call.is_compound = true;
                value + format!(" {}{sign} ", operator?.1) + only()?
            }
            (_, name) => {
                let name = if (of_trait, name) == ("Write", "write") {
                    "write_all"
                } else {
                    name
                };
                self.import_trait(method, name);
                self.member(method)?;
                value + format!(".{name}") + Code::arguments(arguments?) + method.awaiting()
            }
        };
        let lent = method.borrowing().replace('&', "borrowed ");
        call.name = snake_case(&format!("{} {lent} {}", receiver.name, method.name()));
        Some(call)
    }

    /// In each format that its code may tell apart, and to a writer that fails.
    fn formats(&self, owner: &'a Type, function: &Function) -> Option<Vec<Template>> {
        let (value, code) = (self.made(owner)?, &self.survey.module_of(function).text);
        let mut formats = Vec::new();
        if [".width()", ".pad("].iter().any(|it| code.contains(it)) {
            formats.extend(["{:24}", "{:>24}", "{:*^24}"]);
        }
        formats.extend(code.contains(".alternate()").then_some("{:#}"));
        formats.extend(code.contains(".precision()").then_some("{:.2}"));
        let formatted = |it| Code::from(format!("format!({it:?}, ")) + value.clone() + ")";
        let mut all = Vec::from_iter(formats.into_iter().map(formatted));
        if code[function.range()].contains("?;") {
            self.import("std::io::Write", "write!(");
            all.push(
                Code::from("write!(")
                    + failing_writer()
                    + ", \"{}\", "
                    + value.clone()
                    + ").is_err()",
            );
        }
        let special = all.into_iter().map(|it| Template {
            rank: Rank::DETOUR,
            ..of(it)
        });
        Some([of(value)].into_iter().chain(special).collect())
    }
}

pub fn of(subject: Code) -> Template {
    Template {
        subject,
        ..Template::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::suggest::engine::protocol::{Kind, Rank, SUBJECT, Value};
    use crate::suggest::survey::Survey;

    /// The rank of each template of the last function, and its code with the last of each choice.
    fn calls(source: &str) -> Vec<(Rank, String)> {
        let mut survey = Survey::example(&[("src/lib.rs", source)]);
        let home = survey.add_missing_test_modules()[0];
        let all = CallWriter::new(&survey, home).templates(survey.functions.last().unwrap());
        let written = |template: &Template| {
            let draft = template.draft();
            let last = |(kind, seed)| match kind {
                Kind::Choice(last) => Value::Integer(last.min(1).into()),
                _ => seed,
            };
            let input = draft
                .kinds
                .into_iter()
                .zip(draft.seed)
                .map(last)
                .collect::<Vec<_>>();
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
                Rank::PRIVATE,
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
        assert_eq!(calls(source), [(Rank::BEST, expected.into())]);
    }

    #[test]
    fn a_type_with_no_constructor_is_written_field_by_field() {
        let source =
            "pub struct Item { pub price: u32, pub offer: Offer } pub enum Offer { Off(u8) }
            pub async fn cost(item: &Item) -> u32 {}";
        let expected = "cost(&Item { price: 5, offer: Offer::Off(5) }).await";
        assert_eq!(calls(source), [(Rank::BEST, expected.into())]);
    }

    #[test]
    fn a_writer_is_read_afterwards_and_is_made_to_fail() {
        let all = calls("pub fn greet<W: Write>(to: &mut W) -> io::Result<()> {}");
        assert_eq!(
            Vec::from_iter(all.iter().map(|it| &it.1)),
            [
                "greet(&mut Vec::new())",
                "let mut out = Vec::new();\ngreet(&mut out).unwrap();\nout",
                "greet(&mut &mut [0u8; 1][..])"
            ]
        );
    }

    #[test]
    fn an_order_that_is_documented_as_arbitrary_is_a_layout() {
        let source = "/// All of them, in arbitrary\n/// order.\npub fn all() -> Vec<u8> {} pub fn sorted() -> Vec<u8> {}";
        let survey = Survey::example(&[("src/lib.rs", source)]);
        let layout = |at: usize| {
            CallWriter::new(&survey, 0).templates(&survey.functions[at])[0]
                .layout
                .clone()
        };
        assert_eq!([0, 1].map(layout), [Some("all".into()), None]);
    }

    #[test]
    fn a_literal_has_its_type_where_that_cannot_be_inferred() {
        let source = "pub fn f(a: impl Into<u64>, b: &[&[u8]]) -> u8 {}";
        assert_eq!(
            calls(source),
            [(Rank::BEST, r#"f(5u64, &[&b"abc"[..]])"#.into())]
        );
    }

    #[test]
    fn a_trait_s_own_methods_are_called_on_each_type_that_has_it() {
        let source = "type Width = u16; impl Pad for str {}
            pub trait Pad { fn pad(&self, to: Width) -> String {} }";
        assert_eq!(calls(source), [(Rank::BEST, r#""".pad(5)"#.into())]);
        let source = "pub trait Pad {} impl Pad for str {} pub trait Fill {}
            impl<T: Pad + ?Sized> Fill for T { fn fill(&self) -> String {} }";
        assert_eq!(calls(source), [(Rank::BEST, r#""".fill()"#.into())]);
    }

    #[test]
    fn a_function_in_a_macro_is_called_under_the_conditions_of_that_macro() {
        let source = "macro_rules! on_unix { ($($it:item)*) => { $(#[cfg(unix)] $it)* } }
            on_unix! { pub fn f() -> u8 {} } pub fn g() -> u8 {}";
        let survey = Survey::example(&[("src/lib.rs", source)]);
        let conditions = |at: usize| {
            let all = CallWriter::new(&survey, 0).templates(&survey.functions[at]);
            all[0].conditions.concat()
        };
        assert_eq!([0, 1].map(conditions), ["#[cfg(unix)]", ""]);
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
