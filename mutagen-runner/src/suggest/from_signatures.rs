//! Makes templates that call a function directly, whether or not a test does.

use super::arguments::{CallWriter, parts, text};
use super::engine::protocol::PRIVATE_PENALTY;
use super::survey::{Definition, Function, Reach, Receiver, Type};
use super::template::{Code, Piece, Template};
use super::test_names::snake_case;

/// How many of a type's methods may change a value before it is read, and how many may read it.
const MOST_CHANGERS: usize = 4;
const MOST_READERS: usize = 4;

impl Function {
    /// A method with no result is there for its effect, even if it takes `&self`.
    fn may_change(&self) -> bool {
        let is_unit = |it: &&syn::Type| matches!(it, syn::Type::Tuple(it) if it.elems.is_empty());
        let gives_nothing =
            |it| parts(it).is_some_and(|(_, inner)| inner.first().is_some_and(is_unit));
        match self.receiver() {
            Receiver::Mutable => true,
            Receiver::Shared => self.result().is_none_or(gives_nothing),
            Receiver::None | Receiver::Owned => false,
        }
    }
}

impl<'a> CallWriter<'a> {
    pub fn templates(&self, function: &'a Function) -> Vec<Template> {
        let owner = self.owner_of(function);
        let mut calls = match (function.of_trait(), owner) {
            _ if !function.is_callable() => None,
            (Some(name), Some(owner)) => self.through_trait(name, owner, function),
            (Some(_), None) => None,
            (None, Some(owner)) if function.receiver() != Receiver::None => {
                self.on_value(owner, function)
            }
            (None, _) => self
                .observed(self.call(function), function)
                .map(|it| vec![of(it)]),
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
        let functions = self.survey.functions.iter().enumerate();
        let called =
            functions.filter(|(_, it)| used.iter().any(|used| std::ptr::eq(*used, &it.definition)));
        let called: Vec<_> = called.map(|(index, _)| index).collect();
        for call in &mut calls {
            call.methods = Some(called.clone());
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

    /// The call with a result that can be asserted, if the function has any.
    fn observed(&self, call: Option<Code>, function: &Function) -> Option<Code> {
        let result = self.survey.module_of(function).source(function.result()?);
        Some(match result.contains("Iterator<") {
            true => call? + ".take(20).collect::<Vec<_>>()",
            false => call?,
        })
    }

    /// A method is called on a new value, and on one that other methods have changed. If it changes
    /// the value itself, the methods that read show what it did.
    fn on_value(&self, owner: &'a Type, method: &'a Function) -> Option<Vec<Template>> {
        let (value, variable) = (self.made(owner)?, snake_case(&owner.definition.name));
        let siblings = || {
            self.members(owner).filter(|it| {
                let is_as_visible = it.definition.reach >= method.definition.reach;
                it.is_inherent() && is_as_visible && !std::ptr::eq(*it, method)
            })
        };
        let read = |it| self.attempt(|| self.observed(self.method(it), it));
        let change = |it: &'a Function| {
            let is_fallible = it
                .result()
                .and_then(parts)
                .is_some_and(|it| it.0 == "Result");
            let end = if is_fallible { ".unwrap();" } else { ";" };
            let call = self.attempt(|| self.method(it))?;
            Some(Piece::Optional(Code::from(&*variable) + call + end))
        };

        let mut readings = Vec::from_iter(read(method));
        let mut templates =
            Vec::from_iter(readings.iter().map(|it| of(value.clone() + it.clone())));
        let mut changes = Vec::new();
        if method.may_change() {
            changes.push(change(method)?);
            let readers =
                siblings().filter(|it| it.receiver() != Receiver::None && !it.may_change());
            readings.extend(readers.filter_map(read).take(MOST_READERS));
        }
        let others = siblings().filter(|it| it.may_change()).filter_map(change);
        changes.extend(others.take(MOST_CHANGERS - changes.len()));
        if !changes.is_empty() {
            let start = Code::from(format!("let mut {variable} = ")) + value + ";\n";
            let setup = start + Code(changes.clone()) + Code(changes);
            templates.extend(readings.into_iter().map(|reading| Template {
                setup: setup.clone(),
                ..of(Code::from(&*variable) + reading)
            }));
        }
        Some(templates)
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
                let all = [value.clone()]
                    .into_iter()
                    .chain(formats.into_iter().map(formatted));
                return Some(all.map(of).collect());
            }
            ("Debug", _) => Code::from("format!(\"{:?}\", ") + value()? + ")",
            ("Ord", "cmp") | ("PartialOrd", "partial_cmp") => {
                value()? + format!(".{}(&", it.name()) + value()? + ")"
            }
            ("PartialEq", "eq") => {
                let comparison = of(value()? + " == " + value()?);
                return Some(vec![Template {
                    is_compound: true,
                    ..comparison
                }]);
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
                Code::from(format!("{path}::{}", it.name())) + Code::arguments(all) + it.awaiting()
            }
        };
        Some(vec![of(subject)])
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
    fn a_type_with_no_constructor_is_written_field_by_field() {
        let source =
            "pub struct Item { pub price: u32, pub offer: Offer } pub enum Offer { Off(u8) }
            pub async fn cost(item: &Item) -> u32 {}";
        let expected = "cost(&Item { price: 5, offer: Offer::Off(5) }).await";
        assert_eq!(calls(source), [(0, expected.into())]);
    }

    #[test]
    fn a_change_is_seen_through_the_methods_that_read() {
        let source = "#[derive(Default)] pub struct Log(Lines); impl Log {
            pub fn len(&self) -> usize {} pub fn push(&self, n: u8) {} }";
        let expected = "let mut log = Log::default();\nlog.push(5);\nlog.push(5);\nlog.len()";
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
