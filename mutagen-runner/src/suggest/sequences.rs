//! Makes the parts of sequences: calls that make a value with state, change it, and look at it.
//!
//! Each part is compiled alone, so one that rustc rejects costs no other.

use super::arguments::{CallWriter, parts};
use super::engine::protocol::{Rank, Role};
use super::from_signatures::{Call, of};
use super::naming::snake_case;
use super::survey::{Function, Reach, Receiver, Type};
use super::template::{Code, Piece, Template};

/// Of the methods that give a view of one type, so many are followed by each of its methods.
const MOST_WAYS_TO_A_VIEW: usize = 2;
/// How many getters show what a method has returned.
const MOST_GETTERS: usize = 3;
/// What lets a method that takes `&self` change its value.
const CELLS: [&str; 4] = ["Cell<", "Mutex<", "RwLock<", "Atomic"];

/// In how many calls a function may lead to a mutant, if it may.
pub type Distance<'a> = &'a dyn Fn(&Function) -> Option<usize>;

/// A template, after how little it promises.
pub type Part = (usize, Template);

/// What a method returns, if that is one of the package's types: an iterator, an entry, a slice.
struct View<'a> {
    of: &'a Type,
    source: &'a Function,
    /// What must follow the call.
    unwrapping: &'static str,
    /// The enum and the variant that it is inside.
    variant: Option<(&'a Type, &'a str)>,
}

pub struct Family<'a, 'b> {
    pub writer: &'b CallWriter<'a>,
    pub owner: &'a Type,
    pub number: u64,
    pub distance: Distance<'b>,
}

impl<'a> CallWriter<'a> {
    /// Its methods, but for those that could leave it as no caller can.
    fn methods(&self, owner: &'a Type) -> impl Iterator<Item = &'a Function> {
        let least = match self.survey.export(&owner.definition) {
            Some(_) => Reach::Public,
            None => Reach::Module,
        };
        let is_open = move |it: &&Function| it.definition.reach >= least;
        (self.members(owner).filter(is_open)).filter(|it| it.receiver() != Receiver::None)
    }

    /// Whether it has state: some method changes it, and is no builder's setting.
    pub fn has_state(&self, owner: &'a Type) -> bool {
        self.methods(owner).any(|it| {
            let is_own = matches!(
                it.of_trait(),
                None | Some("Write" | "Read" | "Extend" | "Hasher")
            ) || self.is_of_own_trait(it);
            is_own && self.may_change(it, owner) && !self.is_setting(it, owner)
        })
    }

    /// A method with no result is there for its effect, even if it takes `&self`.
    fn may_change(&self, method: &Function, owner: &Type) -> bool {
        let is_unit = |it: &&syn::Type| matches!(it, syn::Type::Tuple(it) if it.elems.is_empty());
        let gives_nothing =
            |it| parts(it).is_some_and(|(_, inner)| inner.first().is_some_and(is_unit));
        let module = &self.survey.modules[owner.definition.module];
        let mut fields = owner.forms.iter().map(|it| module.source(&it.fields));
        match method.receiver() {
            Receiver::Mutable => true,
            Receiver::Shared if method.is_inherent() => {
                method.result().is_none_or(gives_nothing)
                    || fields.any(|it| CELLS.iter().any(|cell| it.contains(cell)))
            }
            _ => false,
        }
    }
}

impl<'a> Family<'a, '_> {
    /// Empty if no value can be made.
    pub fn parts(&self) -> Vec<Part> {
        let (writer, owner) = (self.writer, self.owner);
        let mut all = Vec::from_iter(self.starts().into_iter().map(|it| (0, it)));
        let Some(instance) = writer.instance(owner).filter(|_| !all.is_empty()) else {
            return Vec::new();
        };
        let mut ways = Vec::<&Type>::new();
        let mut methods = Vec::from_iter(writer.methods(owner));
        methods.sort_by_key(|it| it.signature.inputs.len());
        for method in methods {
            let distance = (self.distance)(method);
            let direct = writer.each(method, || {
                self.uses(Call::on(&self.variable()), method, owner)
            });
            all.extend(
                direct
                    .into_iter()
                    .map(|it| (distance.map_or(2, |it| it.min(2)), it)),
            );
            for view in self.views(method) {
                let is_first =
                    ways.iter().filter(|it| **it == view.of).count() < MOST_WAYS_TO_A_VIEW;
                ways.push(view.of);
                all.extend(self.through(&view, is_first && view.of != owner));
            }
        }
        if owner.has("Debug") {
            let look = || vec![self.look(Call::on(&self.variable()).debugged().into())];
            all.extend(writer.stamped(look).into_iter().map(|it| (2, it)));
        }
        for (_, part) in &mut all {
            part.variable = Some((self.variable(), instance.clone()));
        }
        all
    }

    fn variable(&self) -> String {
        let name = snake_case(&self.writer.chosen(self.owner).0.name);
        let last = name.rsplit('_').next().unwrap_or_default();
        let is_free =
            |it: &&str| syn::parse_str::<syn::Ident>(it).is_ok() && !["char", "str"].contains(it);
        [last, &name]
            .into_iter()
            .find(is_free)
            .unwrap_or("value")
            .to_owned()
    }

    /// By each constructor, and as an argument would be made, which knows of builders too.
    fn starts(&self) -> Vec<Template> {
        let (writer, owner) = (self.writer, self.owner);
        let start = |name: &str, value: Option<Code>| {
            Vec::from_iter(value.map(|value| Template {
                setup: Code::from(format!("let mut {} = ", self.variable())) + value + ";\n",
                role: Role::Start(self.number),
                name: name.to_owned(),
                ..Template::default()
            }))
        };
        let mut all = Vec::new();
        for (maker, unwrap) in writer.constructors(owner) {
            if maker.owner.is_some() && maker.definition.reach >= owner.definition.reach {
                let value =
                    || Some(writer.with_steps(writer.construct(maker, unwrap, owner)?, owner));
                all.extend(writer.each(maker, || start(maker.name(), value())));
            }
        }
        let mut others = writer.stamped(|| start("build", writer.built(owner)));
        if all.is_empty() && others.is_empty() {
            others = writer.stamped(|| start("new", writer.made(owner)));
        }
        all.extend(others);
        all
    }

    fn look(&self, template: Template) -> Template {
        let role = Role::Look(self.number);
        Template { role, ..template }
    }

    /// The looks at a method's result, and the change that it makes, if any.
    fn uses(&self, receiver: Call, method: &'a Function, of_type: &'a Type) -> Vec<Template> {
        let writer = self.writer;
        let looks = writer.looks(&receiver, method).into_iter();
        let mut all = Vec::from_iter(looks.map(|it| self.look(it)));
        let (name, is_direct) = (self.variable(), receiver.name.is_empty());
        all.extend(self.room_after(method).filter(|_| is_direct));
        let gives_itself = writer.unwrapping(method, self.owner) == Some("");
        let Some(call) = writer.applied(&receiver, method) else {
            return all;
        };
        let statement = match method.receiver() {
            // A builder's setting, which belongs with the constructor.
            Receiver::Owned if gives_itself && method.is_inherent() => return all,
            Receiver::Owned | Receiver::Shared if is_direct && gives_itself => {
                Code::from(format!("let mut {name} = ")) + call.code + ";\n"
            }
            _ if method.of_trait() == Some("IndexMut") => {
                call.code + " = " + super::arguments::integer() + ";\n"
            }
            _ if is_direct && writer.may_change(method, of_type) => {
                writer.statement(call.code, method)
            }
            Receiver::Owned | Receiver::Mutable if !is_direct && receiver.changes => {
                writer.statement(call.code, method)
            }
            _ => return all,
        };
        all.push(Template {
            setup: call.setup + statement,
            role: Role::Change(self.number),
            name: call.name,
            changes: call.changes || gives_itself,
            ..Template::default()
        });
        all
    }

    /// The look at what `reserve` promises by convention, since an exact capacity is not pinned.
    fn room_after(&self, method: &Function) -> Option<Template> {
        let (name, reserve) = (self.variable(), method.name());
        let is_reserve = reserve
            .trim_start_matches("try_")
            .trim_end_matches("_exact")
            == "reserve";
        let call = format!("{name}.{reserve}(additional)").into();
        let start = Code::from("let additional = ") + super::arguments::integer() + ";\n";
        is_reserve.then(|| {
            self.look(Template {
                setup: start + self.writer.statement(call, method),
                name: reserve.to_owned(),
                is_compound: true,
                changes: true,
                ..of(format!("{name}.capacity() >= {name}.len() + additional").into())
            })
        })
    }

    fn views(&self, source: &'a Function) -> Vec<View<'a>> {
        // `iter` gives what `(&it).into_iter()` does, and reads better.
        let returned = self.writer.returned_type(source);
        let Some((of, unwrapping)) = returned.filter(|_| source.borrowing().is_empty()) else {
            return Vec::new();
        };
        let view = |of, variant| View {
            of,
            source,
            unwrapping,
            variant,
        };
        let inside = of.forms.iter().filter_map(|form| {
            let field = form.fields.iter().next().filter(|it| it.ident.is_none())?;
            let inner = self
                .writer
                .survey
                .type_named(&parts(&field.ty)?.0, form.definition.module)?;
            Some(view(inner, Some((of, form.variant.as_deref()?))))
        });
        [view(of, None)].into_iter().chain(inside).collect()
    }

    /// The view as the receiver of a method, which may need it to be `mut`.
    fn opened(&self, view: &View<'a>, is_mutable: bool) -> Option<Call> {
        let mut call = self
            .writer
            .applied(&Call::on(&self.variable()), view.source)?;
        call.code = match call.is_compound {
            true => Code::from("(") + call.code + ")",
            false => call.code,
        } + view.unwrapping;
        call.is_compound = false;
        if let Some((whole, variant)) = view.variant {
            let (path, name) = (self.writer.path(&whole.definition)?, snake_case(variant));
            let pattern = format!(
                "{path}::{variant}({}{name})",
                if is_mutable { "mut " } else { "" }
            );
            call.setup =
                Code::from(format!("let {pattern} = ")) + call.code + " else { unreachable!() };\n";
            (call.code, call.name) = (name.clone().into(), format!("{name}_{}", call.name));
        }
        Some(call)
    }

    /// An iterator of which some items have been taken, from either end.
    fn advanced(&self, view: &View<'a>) -> Option<Call> {
        let mut call = self
            .opened(view, false)
            .filter(|_| view.variant.is_none())?;
        let mut ends = vec![Code::from("iter.next()")];
        if self
            .writer
            .implements(view.of, "DoubleEndedIterator")
            .is_some()
        {
            ends.push("iter.next_back()".into());
        }
        let step = Code::choice(ends)? + ";";
        call.setup = Code::from("let mut iter = ") + call.code + ";\n" + step.clone() + "\n";
        call.setup = call.setup + Piece::Optional(step);
        (call.code, call.name) = ("iter".into(), format!("partly_used_{}", call.name));
        Some(call)
    }

    /// Getters show what the source did. With `is_explored`, the view's own code is sought too.
    fn through(&self, view: &View<'a>, is_explored: bool) -> Vec<Part> {
        let (writer, mut all, mut getters) = (self.writer, Vec::new(), 0);
        let iterator = writer.implements(view.of, "Iterator");
        for method in writer.methods(view.of) {
            let is_getter = method.is_inherent()
                && method.receiver() == Receiver::Shared
                && method.signature.inputs.len() == 1
                && iterator.is_none()
                && (getters < MOST_GETTERS || method.name() == "iter");
            getters += usize::from(is_getter);
            let own = (self.distance)(method).filter(|_| is_explored);
            let source = (self.distance)(view.source).filter(|_| is_getter);
            let Some(distance) = own.into_iter().chain(source).min() else {
                continue;
            };
            let uses = || {
                let opened = self.opened(view, method.receiver() == Receiver::Mutable);
                let mut uses = opened.map_or(Vec::new(), |it| self.uses(it, method, view.of));
                if let Some(advanced) = self.advanced(view).filter(|_| iterator.is_some()) {
                    uses.extend(
                        writer
                            .looks(&advanced, method)
                            .into_iter()
                            .map(|it| self.look(it)),
                    );
                }
                // An iterator changes what it came from only as it is dropped.
                let is_idle = iterator.is_some() && writer.implements(view.of, "Drop").is_none();
                uses.retain(|it| !(is_idle && it.role == Role::Change(self.number)));
                uses
            };
            all.extend(
                writer
                    .each(method, uses)
                    .into_iter()
                    .map(|it| (1 + 2 * distance, it)),
            );
        }
        // A macro may have written methods that the survey cannot see.
        let unseen = iterator.filter(|it| it.has_macros && is_explored).is_some();
        let standard = [
            "size_hint()",
            "count()",
            "nth(1)",
            "last()",
            "next_back()",
            "len()",
        ];
        for method in standard.into_iter().filter(|_| unseen) {
            let look = |mut call: Call| {
                call.name = snake_case(&format!("{} {}", call.name, method.replace('1', "")));
                call.code = call.code + format!(".{method}");
                self.look(call.into())
            };
            let looks = writer.stamped(|| Vec::from_iter(self.opened(view, true).map(look)));
            all.extend(looks.into_iter().map(|it| (4, it)));
        }
        all
    }
}

impl Call {
    pub fn debugged(self) -> Call {
        Call {
            code: Code::from("format!(\"{:?}\", ") + self.code + ")",
            name: snake_case(&format!("{} debug", self.name)),
            penalty: Rank::DEBUG,
            ..self
        }
    }
}

impl From<Call> for Template {
    fn from(call: Call) -> Template {
        Template {
            setup: call.setup,
            is_compound: call.is_compound,
            name: call.name,
            rank: call.penalty,
            changes: call.changes,
            ..of(call.code)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::suggest::engine::protocol::SUBJECT;
    use crate::suggest::survey::Survey;

    /// Each part of the first type's sequences, with its seed.
    fn written(source: &str) -> Vec<String> {
        let mut survey = Survey::example(&[("src/lib.rs", source)]);
        let home = survey.add_missing_test_modules()[0];
        let family = Family {
            writer: &CallWriter::new(&survey, home),
            owner: &survey.types[0],
            number: 0,
            distance: &|_| Some(0),
        };
        assert!(family.writer.has_state(family.owner));
        let write = |(_, it): Part| it.written(&it.draft().seed, SUBJECT).trim().to_owned();
        family.parts().into_iter().map(write).collect()
    }

    #[track_caller]
    fn assert_has(source: &str, expected: &[&str]) {
        let all = written(source);
        for part in expected {
            assert!(all.contains(&part.to_string()), "{part} is not in {all:#?}");
        }
    }

    #[test]
    fn a_generic_collection_is_made_changed_and_seen_through_its_views() {
        let source = "pub struct BigBag<T, S = X>(Y); pub struct Iter<'a, T>(Y);
            pub enum Entry<'a, T> { Held(Held<'a, T>) } pub struct Held<'a, T>(Y);
            impl<T: Ord> BigBag<T> { pub fn new() -> Self {} fn hidden(&mut self) {}
                pub fn retain<F: FnMut(usize, &mut T) -> bool>(&mut self, f: F) {}
                pub fn cut(&mut self, r: impl RangeBounds<usize>) -> Result<u8, E> {}
                pub fn iter(&self) -> Iter<'_, T> {} pub fn entry(&mut self, t: T) -> Entry<'_, T> {} }
            impl<T> Iterator for Iter<'_, T> { fn size_hint(&self) -> (usize, Option<usize>) {} }
            impl<'a, T> IntoIterator for &'a BigBag<T> { fn into_iter(self) -> Iter<'a, T> {} }
            impl<T> Held<'_, T> { pub fn remove(self) -> T {} }";
        assert_has(
            source,
            &[
                "let mut bag = BigBag::<i32>::new();",
                "bag.retain(|_, a| *a > 5);",
                "bag.cut(5..=5).unwrap();",
                "bag.iter().take(20).collect::<Vec<_>>()",
                "(&bag).into_iter().take(20).collect::<Vec<_>>()",
                "let mut iter = bag.iter();\niter.next();\niter.next();\niter.size_hint()",
                "let Entry::Held(held) = bag.entry(5) else { unreachable!() };\nheld.remove();",
            ],
        );
        assert!(!written(source).concat().contains("hidden"));
    }

    #[test]
    fn a_value_comes_from_its_builder_and_what_it_writes_is_looked_at() {
        let source = "pub struct Coder(X); #[derive(Default)] pub struct Setup(X);
            impl Setup { pub fn quick(&mut self, yes: bool) -> &mut Self {} pub fn build(&self) -> Coder {} }
            impl Coder { pub fn code(&mut self, out: &mut [u8]) -> usize {} }";
        let output = "let mut out = [0; 8];\ncoder.code(&mut out);\n&out[..]";
        let start = "let mut coder = Setup::default().build();";
        assert_has(source, &[start, "coder.code(&mut [0; 8])", output]);
    }

    #[test]
    fn a_type_whose_parameter_needs_a_type_of_the_package_goes_by_its_alias() {
        let source = "pub struct Table<T, S: Store<T>>(S); pub type Map<T> = Table<T, Chained<T>>;
            impl<T, S: Store<T>> Table<T, S> { pub fn new() -> Self {} pub fn add(&mut self, it: T) {} }";
        assert_has(source, &["let mut map = Map::<i32>::new();", "map.add(5);"]);
    }

    #[test]
    fn a_parameter_with_a_bound_of_the_package_gets_the_type_that_is_usual_there() {
        let source = "/// `Row::<[_; 4]>`, `Row<[i32; 4]>` or `Row<[u8; 1]>`.
            pub struct Row<A: Array>(A);
            impl<A: Array> Row<A> { pub fn new() -> Self {} pub fn push(&mut self, it: A::Item) {} }";
        assert_has(
            source,
            &["let mut row = Row::<[i32; 4]>::new();", "row.push(5);"],
        );
    }
}
