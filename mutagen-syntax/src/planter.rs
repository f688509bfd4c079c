//! Asks the operators about a node, gives their mutations ids, and decides which are compiled in.

use crate::facts::Facts;
use crate::guards::{self, Planted};
use crate::items::Expansion;
use crate::listing::{Listed, Table};
use crate::mutation::{Evidence, Guard, Mutation, Tier};
use crate::operators::{self, Operator};
use crate::orders::{Build, Rulings};
use crate::site::{Node, Role, Site};
use crate::tokens::{Digest, Extent};
use proc_macro2::{Span, TokenStream};
use quote::{quote, ToTokens};
use syn::Expr;

/// The mutants of one function or constant, as they are found.
pub struct Planter<'e, 'a> {
    pub expansion: &'e mut Expansion<'a>,
    pub facts: Facts,
    /// The function's body, or the constant's value.
    code: Extent,
    table: Table,
    rulings: Rulings,
    operators: Vec<&'static Operator>,
    /// The ids of the mutants that are compiled in, in the order that guards count them.
    guarded: Vec<String>,
}

/// A mutation with its id, not yet given a guard.
pub struct Found {
    id: String,
    operator: &'static str,
    twinship: Digest,
    pub mutation: Mutation,
}

impl<'e, 'a> Planter<'e, 'a> {
    pub fn new(expansion: &'e mut Expansion<'a>, table: Table, facts: Facts, code: Extent) -> Self {
        let is_allowed = |operator: &&Operator| {
            expansion
                .here
                .choice
                .as_ref()
                .is_some_and(|choice| choice.allow_together(&expansion.orders.choice, operator))
        };
        let operators = operators::ALL.iter().filter(is_allowed).collect();
        let rulings = expansion
            .orders
            .rulings
            .get(&table.digest)
            .cloned()
            .unwrap_or_default();
        Planter {
            expansion,
            facts,
            code,
            table,
            rulings,
            operators,
            guarded: Vec::new(),
        }
    }

    pub fn is_left_alone(&self) -> bool {
        self.rulings.is_left_alone
    }

    pub fn guard_count(&self) -> usize {
        self.guarded.len()
    }

    /// `parent` stands for the code round the node. A bare `0` or `break` would otherwise be the twin of every other.
    pub fn find(
        &mut self,
        node: Node,
        role: Role,
        has_attributes: bool,
        parent: Digest,
    ) -> Vec<Found> {
        let orders = self.expansion.orders;
        let site = Site {
            node,
            role,
            has_attributes,
            function: &self.facts,
            orders,
        };
        let mut found = Vec::new();
        for operator in &self.operators {
            for mut mutation in (operator.find)(&site) {
                // Another literal in a comparison need not change its result.
                if mutation.evidence == Evidence::Differs && role.is_compared() {
                    mutation.evidence = Evidence::Reach;
                }
                if orders.build == Build::Plain && !mutation.edit.target.is_written_in(&self.code) {
                    continue;
                }
                let twinship = self
                    .table
                    .identity()
                    .text(operator.name)
                    .text(&mutation.label);
                let twinship = match (&mutation.subject, node) {
                    (Some(subject), _) => twinship.code(subject),
                    (None, Node::Body(block) | Node::Branch(block, _)) => twinship.code(block),
                    (None, Node::Arm(arm, _)) => twinship.code(arm),
                    (
                        None,
                        Node::Expr(leaf @ (Expr::Lit(_) | Expr::Break(_) | Expr::Continue(_))),
                    ) => twinship.text(&parent.to_string()).code(leaf),
                    (None, Node::Expr(expr)) => twinship.code(expr),
                };
                found.push(Found {
                    id: self.expansion.ids.next(twinship),
                    operator: operator.name,
                    twinship,
                    mutation,
                });
            }
        }
        found
    }

    /// Lists mutants that no guard can hold. Each needs a build of its own, which only the runner can do.
    pub fn list_unguarded(&mut self, found: Vec<Found>) {
        if self.expansion.orders.build == Build::Runner {
            found
                .into_iter()
                .for_each(|found| self.list(found, None, None));
        }
    }

    /// Lists mutants whose guards go round `host`, and returns those to compile in.
    pub fn plant(&mut self, mut found: Vec<Found>, host: &impl ToTokens) -> Vec<Planted> {
        let orders = self.expansion.orders;
        found.retain(|found| {
            orders.build == Build::Runner || found.mutation.tier <= Tier::Primitive
        });
        if found.is_empty() {
            return Vec::new();
        }
        let host = host.to_token_stream();
        let extent = Extent::of(&host);
        let is_watched = orders.build == Build::Runner
            && !found
                .iter()
                .any(|found| self.rulings.unwatched.contains(&found.id));
        let mut planted = Vec::new();
        for found in found {
            let landmark = self
                .expansion
                .landmarks
                .as_mut()
                .map(|landmarks| landmarks.take_near(&extent));
            if !self.rulings.withdrawn.contains(&found.id) {
                let guard = match &found.mutation.guard {
                    Guard::Compare(_) if !is_watched => Guard::Replace,
                    Guard::Assign(_) if orders.build == Build::Runner => Guard::Replace,
                    other => other.clone(),
                };
                let mut mutant = Planted::new(self.guarded.len(), guard, extent.clone(), landmark);
                mutant.copy_if_needed(&found.mutation.edit, &host);
                planted.push(mutant);
                self.guarded.push(found.id.clone());
            }
            self.list(found, Some(extent.clone()), landmark);
        }
        planted
    }

    fn list(
        &mut self,
        Found {
            id,
            operator,
            twinship,
            mutation,
        }: Found,
        host: Option<Extent>,
        landmark: Option<Span>,
    ) {
        let conditions = self.expansion.here.conditions.clone();
        self.table.mutants.push(Listed {
            id,
            operator,
            twinship,
            mutation,
            conditions,
            host,
            landmark,
        });
    }

    /// The items that the guards need, if there are any guards.
    pub fn finish(self) -> Option<TokenStream> {
        let registration = self.expansion.list(&self.table);
        let table = guards::table(&self.guarded.concat());
        (!self.guarded.is_empty()).then(|| quote!(#table #registration))
    }
}
