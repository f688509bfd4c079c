//! Makes values of the package's own types: by a constructor, by a builder, or field by field.

use super::arguments::{CallWriter, DEEPEST, Scope, parts, text};
use super::survey::{Form, Function, Reach, Receiver, Type};
use super::template::{Code, Piece};

/// How many of each sort one value gets.
const MOST_MAKERS: usize = 2;
const MOST_STEPS: usize = 12;
const MOST_FORMS: usize = 8;
/// A template has only so many holes, and an enum's plain variants need none.
const MOST_HOLES_IN_A_VARIANT: usize = 4;

impl<'a> CallWriter<'a> {
    /// What must follow a call to give a value of this type, if anything can.
    pub fn unwrapping(&self, function: &Function, wanted: &Type) -> Option<&'static str> {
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
        self.deeper(|| Some(self.with_steps(Code::choice(self.makers(wanted))?, wanted)))
    }

    pub fn with_steps(&self, value: Code, wanted: &'a Type) -> Code {
        let is_step = |it: &Function| {
            it.receiver() == Receiver::Owned && self.unwrapping(it, wanted) == Some("")
        };
        self.followed(value, wanted, &is_step, Piece::Step)
    }

    /// The value, followed by any of the public methods that are `chosen`.
    fn followed(
        &self,
        value: Code,
        of: &'a Type,
        chosen: &dyn Fn(&Function) -> bool,
        piece: fn(Code, Code) -> Piece,
    ) -> Code {
        let is_open = |it: &&Function| it.is_inherent() && it.definition.reach == Reach::Public;
        let steps = self.members(of).filter(is_open).filter(|it| chosen(it));
        let steps = steps.filter(|_| self.depth.get() <= DEEPEST);
        let steps = steps.filter_map(|it| self.attempt(|| self.method(it)));
        (steps.take(MOST_STEPS)).fold(value, |value, step| piece(value, step).into())
    }

    /// Whether it takes `&mut self` and gives it back.
    pub fn is_setting(&self, method: &Function, owner: &Type) -> bool {
        method.receiver() == Receiver::Mutable
            && matches!(method.result(), Some(syn::Type::Reference(_)))
            && self.returned_type(method) == Some((owner, ""))
    }

    /// A value from a builder: another type, which has settings and a method that gives this one.
    pub fn built(&self, wanted: &'a Type) -> Option<Code> {
        let ends = self.survey.functions.iter().filter(|it| {
            let is_open = it.is_inherent() && it.definition.reach == Reach::Public;
            is_open && it.is_callable() && it.receiver() != Receiver::None
        });
        let mut ends = ends.filter_map(|it| Some((it, self.unwrapping(it, wanted)?)));
        ends.find_map(|(end, unwrap)| {
            let builder = self.owner_of(end).filter(|it| *it != wanted)?;
            let mut members = self.members(builder);
            let has_settings = members.any(|it| self.is_setting(it, builder));
            if !has_settings && end.name() != "build" {
                return None;
            }
            self.attempt(|| {
                let is_setting = |it: &Function| self.is_setting(it, builder);
                let value =
                    self.followed(self.made(builder)?, builder, &is_setting, Piece::Setting);
                Some(value + self.method(end)? + unwrap)
            })
        })
    }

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
        let mut made: Vec<Code> = Vec::new();
        for (maker, unwrap) in self.constructors(wanted) {
            let is_conditional =
                maker.definition.conditions.len() > wanted.definition.conditions.len();
            if made.len() == MOST_MAKERS || (self.is_hidden(maker) && !made.is_empty()) {
                break;
            } else if !is_conditional {
                made.extend(self.construct(maker, unwrap, wanted));
            }
        }
        made.extend(self.built(wanted));
        let is_plain_data = wanted
            .forms
            .iter()
            .all(|it| it.definition.reach >= wanted.definition.reach);
        if made.is_empty() && (is_plain_data || !wanted.has("Default")) {
            made = self.forms(wanted);
        }
        if made.is_empty() && wanted.has("Default") {
            made.extend(
                self.instance(wanted)
                    .map(|it| format!("{it}::default()").into()),
            );
        }
        made
    }

    fn is_hidden(&self, function: &Function) -> bool {
        !self.survey.module_of(function).is_for_tests && function.definition.reach != Reach::Public
    }

    /// Each with what must follow its call. The tests' own helpers come first, then what is public,
    /// then what takes text or items.
    pub fn constructors(&self, wanted: &'a Type) -> Vec<(&'a Function, &'static str)> {
        let takes_itself = |it: &Function| {
            let module = self.survey.module_of(it);
            let mut inputs = it.signature.inputs.iter().map(|it| module.source(it));
            inputs.any(|it| it.contains("Self") || it.contains(&wanted.definition.name))
        };
        let is_iterator = self.implements(wanted, "Iterator").is_some();
        let mut makers: Vec<_> = (self.survey.functions.iter())
            .filter(|it| it.is_callable() && it.receiver() == Receiver::None)
            .filter(|it| {
                matches!(
                    it.of_trait(),
                    None | Some("FromStr" | "From" | "FromIterator" | "Default")
                )
            })
            .filter_map(|it| Some((it, self.unwrapping(it, wanted)?)))
            .filter(|(it, _)| !takes_itself(it))
            // An iterator's default is empty, and so shows nothing of its methods.
            .filter(|(it, _)| !(is_iterator && it.of_trait() == Some("Default")))
            .collect();
        let is_helper = |it: &Function| self.survey.module_of(it).is_for_tests;
        makers.sort_by_key(|(it, _)| {
            let inputs = self.survey.module_of(it).source(&it.signature.inputs);
            let takes_items = ["str", "Vec<", "&["].iter().any(|it| inputs.contains(it));
            let collects = it.of_trait() == Some("FromIterator");
            let takes_text = inputs.contains("str");
            (
                !is_helper(it),
                self.is_hidden(it),
                it.definition.conditions.len(),
                !takes_text,
                !collects,
                !takes_items,
                it.of_trait().is_some(),
            )
        });
        makers
    }

    pub fn construct(&self, maker: &'a Function, unwrap: &str, wanted: &'a Type) -> Option<Code> {
        self.attempt(|| match maker.of_trait() {
            Some("FromStr") => {
                Some(text() + format!(".parse::<{}>(){unwrap}", self.instance(wanted)?))
            }
            _ => Some(self.call_with(maker, self.arguments(maker))? + unwrap),
        })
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
