//! What an operator finds: an edit, and how to compile it in beside the original.

use crate::model::edit::Edit;
use crate::protocol::{Evidence, Probe, Risk};
use crate::tokens::Extent;
use proc_macro2::TokenStream;
use quote::ToTokens;

pub struct Mutation {
    pub edit: Edit,
    pub guard: Guard,
    pub tier: Tier,
    pub evidence: Evidence,
    /// Tells it from the operator's other mutants at the site. It goes into the id.
    pub label: String,
    /// The tokens that its id depends on, if not those of the whole node.
    pub subject: Option<TokenStream>,
    pub probe: Probe,
    /// The code that an explanation speaks of, if not all that the guard wraps.
    pub site: Option<Extent>,
    pub series: Series,
}

/// Twins are numbered within a series. Mutants of a kind or in a place that a release did not have
/// go in a later one, so that they renumber none of its mutants.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Series {
    #[default]
    First,
    Second,
    Third,
}

/// How the mutant is switched on.
#[derive(Clone)]
pub enum Guard {
    /// An edited copy of the node runs in its place. This suits any edit that keeps the node's type.
    Replace,
    /// As `Replace`, round a `?`, of which it records whether it ever meets an error.
    Attempt,
    /// The value is tested against the edited pattern.
    Pattern,
    /// The pattern no longer matches the variant with this path.
    Exclude(TokenStream),
    /// The statement, branch or arm does not run.
    Skip,
    /// The condition has this value.
    Force(bool),
    /// The node's result is negated.
    Negate,
    /// `&&` and `||` change places.
    Logic,
    /// The operands are bound once, and given to this operator. An empty one keeps the operand as it is.
    Operator(&'static str),
    /// As `Operator`, with borrowed operands.
    Compare(&'static str),
    /// An assignment uses this operator.
    Assign(&'static str),
    /// The function returns this at once.
    Return(String),
    /// The function panics at once. This is planted only where nothing else is.
    Panic,
    /// On entry, a parameter is bound again, with this pattern, to this value.
    Rebind { name: syn::PatIdent, value: String },
}

impl Guard {
    /// Whether it takes an operator's expression apart.
    pub fn binds_operands(&self) -> bool {
        use Guard::{Assign, Compare, Logic, Negate, Operator};
        matches!(self, Negate | Logic | Operator(_) | Compare(_) | Assign(_))
    }

    /// Whether it may hold a copy of its node.
    pub fn copies(&self) -> bool {
        matches!(self, Guard::Replace | Guard::Attempt | Guard::Assign(_))
    }
}

/// What could make rustc reject the mutant. Plain `cargo test` gets only the first three, since it
/// can withdraw nothing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    /// The edit always compiles.
    Safe,
    /// It compiles, going by the types that are written. The runner still asks rustc.
    Written,
    /// The types may lack the operator. The runner asks rustc; without it the mutant applies to primitives only.
    Primitive,
    /// The edit always compiles, but its guard may not.
    Fragile,
    /// The edit may not compile.
    Checked,
    /// As `Checked`, and it changes what is moved or initialised, so the error may show elsewhere in the function.
    Flow,
}

impl Mutation {
    pub fn new(edit: Edit, guard: Guard, tier: Tier) -> Self {
        Mutation {
            label: edit.label(),
            edit,
            guard,
            tier,
            evidence: Evidence::Reach,
            subject: None,
            probe: Probe::Results,
            site: None,
            series: Series::First,
        }
    }

    /// The usual kind: the edited node takes the place of the original, if rustc agrees.
    pub fn checked(edit: Edit) -> Self {
        Mutation::new(edit, Guard::Replace, Tier::Checked)
    }

    /// As [`Mutation::checked`], unless the written types show that it compiles.
    pub fn checked_unless(is_known: bool, edit: Edit) -> Self {
        let tier = if is_known {
            Tier::Written
        } else {
            Tier::Checked
        };
        Mutation::new(edit, Guard::Replace, tier)
    }

    /// One literal for another of its type.
    pub fn literal(edit: Edit) -> Self {
        Mutation::new(edit, Guard::Replace, Tier::Safe).giving(Evidence::Differs)
    }

    /// An edit that changes only what happens when a `?` meets an error.
    pub fn on_error(edit: Edit, attempt: &syn::ExprTry) -> Self {
        let mutation = Mutation::new(edit, Guard::Attempt, Tier::Checked).giving(Evidence::Proof);
        mutation.probing(Probe::Errors).speaking_of(&attempt.expr)
    }

    pub fn giving(self, evidence: Evidence) -> Self {
        Mutation { evidence, ..self }
    }

    pub fn probing(self, probe: Probe) -> Self {
        Mutation { probe, ..self }
    }

    pub fn speaking_of(self, site: &impl ToTokens) -> Self {
        let site = Some(Extent::of(site));
        Mutation { site, ..self }
    }

    /// Makes it an edited copy of some larger node.
    pub fn hoist(&mut self, least: Tier) {
        self.guard = Guard::Replace;
        self.tier = self.tier.max(least);
    }

    pub fn risk(&self) -> Risk {
        match (&self.guard, self.tier) {
            (Guard::Compare(_), _) => Risk::Comparison,
            (_, Tier::Safe | Tier::Fragile) => Risk::Safe,
            (_, Tier::Written | Tier::Primitive | Tier::Checked) => Risk::Checked,
            (_, Tier::Flow) => Risk::Flow,
        }
    }

    pub fn in_series(self, series: Series) -> Self {
        Mutation { series, ..self }
    }

    pub fn labelled(self, label: impl Into<String>) -> Self {
        Mutation {
            label: label.into(),
            ..self
        }
    }

    pub fn about(self, subject: impl ToTokens) -> Self {
        Mutation {
            subject: Some(subject.into_token_stream()),
            ..self
        }
    }
}
