//! Decides which mutants are compiled in and how, and describes them all.

use crate::expand::captures;
use crate::expand::guards::{default, Guards, Layout, Switch};
use crate::model::cfg::Conditions;
use crate::model::edit::Edit;
use crate::model::facts::Facts;
use crate::model::mutation::{Guard, Mutation, Tier};
use crate::model::shape;
use crate::model::site::Node;
use crate::parse::nodes::{Placed, Setting};
use crate::protocol::{Evidence, Mutant, Proviso, Request, Risk, Withdrawals};
use crate::tokens::{start_of, Extent, Landmarks};
use crate::validate::find::Found;
use crate::validate::ids::Id;
use proc_macro2::Span;
use quote::ToTokens;
use std::collections::BTreeMap;
use syn::Expr;

/// Every mutant of a hoisted constant copies all of it. One with more mutants than this is a table.
const MOST_HOISTED: usize = 24;

pub struct Planner<'a, 'code> {
    pub nodes: &'a [Placed<'code>],
    pub facts: &'a Facts,
    pub request: &'a Request,
    pub withdrawals: &'a Withdrawals,
    /// Without these nothing can be withdrawn, so only what compiles by construction is planted.
    pub landmarks: Option<&'a mut Landmarks>,
    /// Whether there is a runner to judge mutants that have no guard.
    pub can_rebuild: bool,
    /// It is a `const fn` that loses its `const`.
    pub was_const: bool,
    pub guards: Guards,
    pub listed: Vec<(Conditions, Mutant)>,
    /// How many mutants only the runner could have had.
    pub left_out: usize,
}

impl Planner<'_, '_> {
    pub fn plan(&mut self, mutants: impl Iterator<Item = (Found, Id)>) {
        let mut by_host = BTreeMap::<(usize, bool), Vec<_>>::new();
        let (last_resort, mutants): (Vec<_>, Vec<_>) =
            mutants.partition(|(found, _)| matches!(found.mutation.guard, Guard::Panic));
        for (mut found, id) in mutants {
            let edit = &found.mutation.edit;
            if self.was_const && captures::may_drop_a_parameter(edit, &self.nodes[0], self.facts) {
                self.list_unguarded(&found, id);
                continue;
            }
            let key = self.host(&mut found);
            by_host.entry(key).or_default().push((found, id));
        }
        for ((host, is_hoisted), mutants) in by_host {
            let is_call = |(found, _): &(Found, Id)| self.nodes[found.node].is_in_foreign_macro;
            let is_table =
                is_hoisted && mutants.len() > MOST_HOISTED && !mutants.iter().any(is_call);
            if self.runs(&self.nodes[host]) && !is_table {
                self.guard(host, mutants);
            } else {
                mutants
                    .into_iter()
                    .for_each(|(found, id)| self.list_unguarded(&found, id));
            }
        }
        if !last_resort.is_empty()
            && self.can_rebuild
            && self.runs(&self.nodes[0])
            && self.is_bare()
        {
            self.guard(0, last_resort);
        }
        for placed in self.nodes {
            let is_loop = matches!(
                placed.node,
                Node::Expr(Expr::While(_) | Expr::ForLoop(_) | Expr::Loop(_))
            );
            if is_loop && self.runs(placed) {
                let sees_flags = !placed.is_in_foreign_macro;
                self.guards.loops.insert(placed.node.id(), sees_flags);
            }
        }
    }

    /// The node that a mutant's guard goes round, and whether that holds code that must stay whole.
    fn host(&self, Found { node, mutation, .. }: &mut Found) -> (usize, bool) {
        let placed = &self.nodes[*node];
        match (placed.setting, placed.node) {
            (Setting::Hoisted { host, tier }, _) => {
                mutation.hoist(tier);
                (host, true)
            }
            (_, Node::Expr(expr))
                if mutation.guard.binds_operands() && shape::may_regroup(expr) =>
            {
                mutation.hoist(Tier::Checked);
                (*node, false)
            }
            (_, Node::Pattern(_)) if mutation.guard.copies() => {
                let mut outer = std::iter::successors(placed.parent, |&at| self.nodes[at].parent);
                let choice = outer.find(|&at| matches!(self.nodes[at].node, Node::Expr(_)));
                (choice.expect("a pattern is in an expression"), false)
            }
            _ => (*node, false),
        }
    }

    /// Whether the function may be left with no mutant in it.
    fn is_bare(&self) -> bool {
        !self.listed.iter().any(|(conditions, mutant)| {
            *conditions == self.nodes[0].conditions
                && mutant.proviso == Proviso::Nothing
                && self.guards.ids.contains(&mutant.id)
        })
    }

    /// Whether generated code can run at a node.
    fn runs(&self, placed: &Placed) -> bool {
        placed.setting == Setting::Runtime && !self.withdrawals.is_left_alone
    }

    fn list_unguarded(&mut self, found: &Found, id: Id) {
        match self.can_rebuild {
            true => self.list(found, id, &found.mutation.edit.target).risk = Risk::Constant,
            false => self.left_out += 1,
        }
    }

    fn guard(&mut self, index: usize, mutants: Vec<(Found, Id)>) {
        let host = &self.nodes[index];
        let mut runtime = self.guards.runtime.clone();
        runtime.is_detached = host.is_in_foreign_macro;
        let code = host.node.guarded_code();
        let extent = Extent::of(&code);
        let is_checked = self.landmarks.is_some();
        let is_unwatched = |(_, id): &(Found, Id)| self.withdrawals.unwatched.contains(&id.text);
        let is_watched = is_checked && !mutants.iter().any(is_unwatched);
        let mut switches = Vec::new();
        for (found, id) in mutants {
            let Mutation {
                edit, guard, tier, ..
            } = &found.mutation;
            let is_whole = self.request.captures_whole_variables;
            let lost = captures::lost(edit, self.nodes, index, self.facts, is_whole);
            if !is_checked && (*tier > Tier::Primitive || !lost.is_empty()) {
                self.left_out += 1;
                continue;
            }
            let may_soften = host.conditions == self.nodes[0].conditions
                && self.landmarks.as_ref().is_some_and(|it| !it.are_spent());
            let mut proviso = match guard {
                Guard::Panic => Proviso::IsAlone,
                _ => Proviso::Nothing,
            };
            let mut take_landmark = || Some(self.landmarks.as_mut()?.take_near(&extent));
            let landmark = take_landmark();
            let capture_landmark = lost.first().and_then(|_| take_landmark());
            let is_apart = self.withdrawals.apart.contains(&id.text);
            if is_apart {
                self.set_apart(edit, &id, landmark);
            } else if !self.withdrawals.mutants.contains(&id.text) {
                let guard = match guard {
                    Guard::Compare(_) if !is_watched => Guard::Replace,
                    Guard::Assign(_) if is_checked => Guard::Replace,
                    other => other.clone(),
                };
                let Guards {
                    ids,
                    copied_captures,
                    ..
                } = &mut self.guards;
                let mut switch = Switch::new(&runtime, ids.len(), guard, edit, &code, landmark);
                if may_soften && default::soften(&mut switch) {
                    proviso = Proviso::HasDefault;
                }
                switches.push(switch);
                ids.push(id.text.clone());
                for (closure, place) in lost {
                    let check = capture_landmark.map(|landmark| (place, landmark));
                    copied_captures.entry(closure).or_default().extend(check);
                }
            }
            let listed = self.list(&found, id, &extent);
            listed.proviso = proviso;
            listed.landmark = landmark.map(start_of);
            listed.capture_landmark = capture_landmark.map(start_of);
            if is_apart {
                listed.evidence = Evidence::Reach;
            }
        }
        if !switches.is_empty() {
            let layout = match host.node {
                Node::Expr(expr) => Layout::of(expr, host.role),
                _ => Layout::Branches,
            };
            let guarded = self.guards.hosts.entry(host.node.id());
            guarded.or_insert((layout, Vec::new())).1.extend(switches);
        }
    }

    /// The copy has no other mutant in it, so rustc's word on it is that on the plain edit.
    fn set_apart(&mut self, edit: &Edit, id: &Id, landmark: Option<Span>) {
        let (body, guards) = (self.nodes[0].node, &mut self.guards);
        let (index, code) = (guards.ids.len(), body.to_token_stream());
        let guard = Guard::Replace;
        let switch = Switch::new(&guards.runtime, index, guard, edit, &code, landmark);
        guards.ids.push(id.text.clone());
        let guarded = guards.hosts.entry(body.id());
        let (_, switches) = guarded.or_insert((Layout::Branches, Vec::new()));
        // Before any parameter is bound again.
        switches.insert(0, switch);
    }

    fn list(&mut self, found: &Found, id: Id, host: &Extent) -> &mut Mutant {
        let Found {
            node,
            operator,
            mutation,
            ..
        } = found;
        let placed = &self.nodes[*node];
        let own = placed.is_in_foreign_macro.then(|| Extent::of(&placed.node));
        let site = mutation.site.as_ref().or(own.as_ref()).unwrap_or(host);
        let mutant = Mutant {
            id: id.text,
            operator: operator.name.to_owned(),
            twins: id.twins,
            target: mutation.edit.target.region(),
            pieces: mutation.edit.listed_pieces(),
            risk: mutation.risk(),
            proviso: Proviso::Nothing,
            host: host.region(),
            acts_on_entry: matches!(placed.node, Node::Body(_)),
            landmark: None,
            capture_landmark: None,
            evidence: mutation.evidence,
            probe: mutation.probe.clone(),
            site: site.region(),
            advice: operator.advice.to_owned(),
        };
        let index = self.listed.len();
        self.listed.push((placed.conditions.clone(), mutant));
        &mut self.listed[index].1
    }
}
