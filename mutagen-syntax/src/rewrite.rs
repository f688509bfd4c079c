//! Runs the stages over each function of one item. It reads no file and prints nothing.

use crate::expand::announce::Announcer;
use crate::expand::guards::{idle, Guards, Runtime};
use crate::expand::plan::Planner;
use crate::model::facts::Facts;
use crate::model::mutation::Series;
use crate::model::shape;
use crate::model::site::{Node, Role};
use crate::operators;
use crate::parse::functions::{
    self, Code, Definition, EntryProbe, Function, Segment, Surroundings, Visitor,
};
use crate::parse::macros::Opened;
use crate::parse::nodes::{Lister, Placed, Setting};
use crate::protocol::{self, Instructions, Omitted, Reason, Record, Request};
use crate::tokens::{names_in, start_of, template, Digest, Extent, Landmarks};
use crate::validate::find::{self, Found};
use crate::validate::ids::{Id, Ids};
use crate::validate::noise::{self, Filter};
use proc_macro2::TokenStream;
use quote::quote;
use syn::visit_mut::VisitMut;
use syn::{Expr, ExprMacro, Stmt};

/// Who compiles the result.
#[derive(Clone, Copy, PartialEq)]
pub enum Build {
    /// Plain `cargo test`. Every function is mutated, and the listing goes into the registry.
    Plain,
    /// The runner, which withdraws what rustc rejects.
    Runner,
}

pub struct Job<'a> {
    pub build: Build,
    pub request: &'a Request,
    pub instructions: &'a Instructions,
    pub runtime: Runtime,
}

pub struct Rewritten {
    pub code: TokenStream,
    pub records: Vec<Record>,
}

pub fn rewrite(job: &Job, code: TokenStream) -> Rewritten {
    // Code that does not parse is half typed, and rustc will say so.
    let Ok(mut item) = syn::parse2::<syn::Item>(code.clone()) else {
        let records = Vec::new();
        return Rewritten { code, records };
    };
    let mut rewriter = Rewriter {
        job,
        ids: Ids::default(),
        landmarks: match job.build {
            Build::Plain => None,
            Build::Runner => Some(Landmarks::among(code)),
        },
        announcer: Announcer::new(&job.runtime, job.build == Build::Plain),
    };
    let mut here = Surroundings::at(job.request.scope.iter().map(Segment::named).collect());
    here.operators = job.request.operators.clone();
    functions::walk(&mut item, here, &mut rewriter);
    let Announcer {
        records, siblings, ..
    } = rewriter.announcer;
    Rewritten {
        code: quote!(#item #siblings),
        records,
    }
}

struct Rewriter<'a> {
    job: &'a Job<'a>,
    ids: Ids,
    landmarks: Option<Landmarks>,
    announcer: Announcer<'a>,
}

/// Guards are planned on the code as written, and go in once the functions inside it have theirs.
impl Visitor for Rewriter<'_> {
    type Entered = Option<(Guards, Opened, Option<EntryProbe>)>;

    fn enter(&mut self, function: &mut Function, here: &Surroundings) -> Self::Entered {
        let Job {
            request,
            instructions,
            ..
        } = self.job;
        let is_plain = self.job.build == Build::Plain;
        let is_chosen = is_plain || request.chosen.contains(&function.key());
        if here.is_skipped || !is_chosen || function.is_naked() {
            return None;
        }
        let probe = EntryProbe::take(&mut function.code);
        let (mut header, written) = describe(function, request, here);
        let mut all = instructions.withdrawals.iter();
        let withdrawals = all.find(|(digest, _)| *digest == header.digest);
        let withdrawals = withdrawals
            .map(|(_, found)| found.clone())
            .unwrap_or_default();
        header.assumes_run_time = request.unevaluated.contains(&function.key())
            && !(withdrawals.is_evaluated || withdrawals.is_left_alone);
        let mut facts = facts(function, here);
        let was_const = match &mut function.code {
            Code::Body(signature, _) if header.assumes_run_time => {
                signature.constness.take().is_some()
            }
            _ => false,
        };
        header.can_be_copied = can_be_copied(&function.code, &facts);
        let is_all_noise = noise::is_all_noise(function, here, instructions);
        if is_all_noise && is_plain {
            return None;
        }
        header.has_statements &= !is_all_noise;

        let declaring = &request.declarations.declaring_macros;
        let mut macros = Opened::new(declaring, here.definition.is_some());
        match &mut function.code {
            Code::Body(_, block) | Code::Rule(block) => macros.visit_block_mut(block),
            Code::Constant(value) | Code::Lazy(value) => macros.visit_expr_mut(value),
        }
        facts.extend(macros.branches());
        let is_unevaluated = header.assumes_run_time;
        let nodes = match is_all_noise {
            true => Vec::new(),
            false => list_nodes(&function.code, &facts, &macros, here, is_unevaluated),
        };
        let mut found = self.find(&nodes, &facts, here);
        // Another attribute may have added code, which is in no file.
        found.retain(|found| !is_plain || found.mutation.edit.target.is_written_in(&written));
        let mutants = self.name_and_filter(found, &nodes, &facts, &header);

        // Other crates expand an exported macro, and their errors cannot withdraw its mutants.
        let is_exported = here.definition.as_ref().is_some_and(|it| it.is_exported);
        let runtime = match &here.definition {
            Some(definition) => self.job.runtime.in_macro(definition, &header.digest),
            None => self.job.runtime.clone(),
        };
        let mut planner = Planner {
            nodes: &nodes,
            facts: &facts,
            request,
            withdrawals: &withdrawals,
            landmarks: self.landmarks.as_mut().filter(|_| !is_exported),
            can_rebuild: !is_plain,
            was_const,
            guards: Guards::new(runtime),
            listed: Vec::new(),
            left_out: 0,
        };
        planner.plan(mutants.into_iter());
        let Planner {
            mut guards,
            listed,
            left_out,
            ..
        } = planner;
        header.left_out = left_out;
        // Lints would speak twice in a plain build, and a macro's fragments may hold anything.
        if !is_plain && here.definition.is_none() && header.can_be_copied {
            let (count, has_loops) = (guards.ids.len(), !guards.loops.is_empty());
            guards.has_idle_copy = idle::is_wanted(function, count, nodes.len(), has_loops);
        }
        // The harness has mutants to show whether any test calls the other functions.
        header.tells_of_calls = is_plain
            && listed.is_empty()
            && header.has_statements
            && facts.signature.iter().all(|it| it.constness.is_none());
        guards.entry = match &probe {
            Some(probe) => guards.has_table().then(|| probe.key.clone()),
            None => header.tells_of_calls.then(|| header.digest.clone()),
        };
        header.awaits_expansion = here.definition.is_some() && !is_exported && guards.has_table();
        let digest = header.digest.clone();
        guards.registration = self.announcer.function(header, &here.conditions, listed);
        for (rank, placed) in self.filter(&facts).audible(&nodes).into_iter().enumerate() {
            if let Some((line, reason)) = omitted(placed, &macros, instructions) {
                let id = format!("{digest}-{rank}");
                self.announcer
                    .omitted(&placed.conditions, Omitted { id, line, reason });
            }
        }
        drop(nodes);
        Some((guards, macros, probe))
    }

    fn enters_macros(&self) -> bool {
        self.job.build == Build::Runner
    }

    fn leave(&mut self, function: &mut Function, entered: Self::Entered) {
        if let Some((guards, macros, probe)) = entered {
            let unused = probe.filter(|_| guards.entry.is_none());
            guards.write(&mut function.code, macros);
            if let Some(probe) = unused {
                probe.put_back(&mut function.code);
            }
        }
    }
}

impl<'a> Rewriter<'a> {
    fn filter(&self, facts: &Facts) -> Filter<'a> {
        Filter::new(
            self.job.instructions,
            &self.job.request.declarations.false_hints,
            facts,
        )
    }

    fn find(&self, nodes: &[Placed], facts: &Facts, here: &Surroundings) -> Vec<Found> {
        let Job {
            request,
            instructions,
            ..
        } = self.job;
        let choices = [&here.operators, &instructions.operators];
        let chosen = Vec::from_iter(operators::ALL.iter().filter(|it| it.is_chosen_by(&choices)));
        let mut found = find::mutants(nodes, facts, &chosen, instructions, &request.declarations);
        if let Some(Definition { name, .. }) = &here.definition {
            // Copies of a macro's call to itself would multiply at each level.
            let recurses =
                |found: &Found| names_in(&nodes[found.node].node).contains(&name.to_string());
            found.retain(|found| !(found.mutation.guard.copies() && recurses(found)));
        }
        found
    }

    /// Noise is dropped partly before naming and partly after, so that no id depends on the version.
    fn name_and_filter(
        &mut self,
        found: Vec<Found>,
        nodes: &[Placed],
        facts: &Facts,
        header: &protocol::Function,
    ) -> Vec<(Found, Id)> {
        let was_noise = Filter::first_released(self.job.instructions, facts).judge(&found, nodes);
        let is_noise = self.filter(facts).judge(&found, nodes);
        let is_const = facts
            .signature
            .as_ref()
            .is_some_and(|it| it.constness.is_some());
        let (mut named, mut wanted) = (Vec::new(), Vec::new());
        for ((mut found, was_noise), is_noise) in found.into_iter().zip(was_noise).zip(is_noise) {
            if !(was_noise && is_noise) {
                if was_noise {
                    found.mutation.series = found.mutation.series.max(Series::Second);
                }
                wanted.push(!is_noise && !noise::is_futile(&found, nodes, is_const));
                named.push(found);
            }
        }
        let ids = self.ids.assign(&header.file, &header.path, &named, nodes);
        let all = named.into_iter().zip(ids).zip(wanted);
        all.filter_map(|(mutant, is_wanted)| is_wanted.then_some(mutant))
            .collect()
    }
}

/// The line of a node that has no mutants in it, and why, if that is worth a word.
fn omitted(placed: &Placed, macros: &Opened, wanted: &Instructions) -> Option<(u32, Reason)> {
    match placed.node {
        Node::Expr(Expr::Unsafe(block)) if !wanted.mutate_unsafe => {
            Some((start_of(block.unsafe_token.span).line, Reason::Unsafe))
        }
        Node::Expr(Expr::Macro(ExprMacro { mac: call, .. })) if macros.is_unread(call) => {
            let name = &call.path.segments.last()?.ident;
            let reason = Reason::Unread(template::as_written(&name.to_string()));
            Some((start_of(name.span()).line, reason))
        }
        _ => None,
    }
}

/// A function's record, and the extent of the code in it that may be mutated.
fn describe(
    function: &Function,
    request: &Request,
    here: &Surroundings,
) -> (protocol::Function, Extent) {
    let (name, file) = (function.name, &request.file);
    let (whole, code) = match &function.code {
        Code::Body(signature, body) => (quote!(#signature #body), Extent::of(body)),
        Code::Rule(body) => (quote!(#body), Extent::of(body)),
        Code::Constant(value) | Code::Lazy(value) => (quote!(#name #value), Extent::of(value)),
    };
    let path = here.path_text();
    let digest = Digest::EMPTY
        .text(file)
        .text(&path)
        .text(&whole.to_string());
    let digest = digest.text(here.definition.as_ref().map_or("", |_| &request.callers));
    let region = Extent::of(&whole).region();
    let marks = function
        .attributes
        .iter()
        .map(|it| start_of(it.pound_token.span));
    let header = protocol::Function {
        file: file.to_owned(),
        path,
        region,
        head: marks.fold(region.start, Ord::min),
        digest: digest.to_string(),
        has_statements: matches!(&function.code, Code::Body(_, body) if !body.stmts.is_empty()),
        tells_of_calls: false,
        left_out: 0,
        awaits_expansion: false,
        assumes_run_time: false,
        can_be_copied: false,
    };
    (header, code)
}

/// A hidden result type can be defined only once, and so can an `impl`, a symbol or an exported macro.
fn can_be_copied(code: &Code, facts: &Facts) -> bool {
    let Code::Body(signature, _) = code else {
        return false;
    };
    let unique = ["impl", "no_mangle", "export_name", "macro_export"];
    signature.constness.is_none()
        && !names_in(&signature.output).contains("impl")
        && !unique.iter().any(|name| facts.names.contains(*name))
}

fn facts(function: &Function, here: &Surroundings) -> Facts {
    let mut facts = match &function.code {
        Code::Body(signature, body) => Facts::of(function.attributes, signature, body),
        Code::Rule(body) => Facts::of_statements(body),
        Code::Constant(_) | Code::Lazy(_) => Facts::default(),
    };
    let parent = here.path.iter().rev().nth(1);
    facts.owner = parent.and_then(|parent| parent.names.first().cloned());
    facts
}

fn list_nodes<'a>(
    code: &'a Code,
    facts: &Facts,
    macros: &'a Opened,
    here: &Surroundings,
    is_unevaluated: bool,
) -> Vec<Placed<'a>> {
    let runs = match code {
        Code::Body(signature, _) => signature.constness.is_none(),
        Code::Constant(_) => false,
        Code::Lazy(_) => true,
        // A constant may be wanted as a literal or as a pattern.
        Code::Rule(body) => {
            is_unevaluated
                && !matches!(&body.stmts[..], [Stmt::Expr(only, None)] if shape::is_constant(only))
        }
    };
    let setting = if runs {
        Setting::Runtime
    } else {
        Setting::CompileTime
    };
    let lister = Lister::new(macros, setting, here.conditions.clone(), here.series);
    match code {
        Code::Body(_, body) if facts.output().is_some() => lister.body(body, Role::Result),
        Code::Body(_, body) => lister.body(body, Role::Statement(None)),
        Code::Rule(body) => lister.rule(body),
        Code::Constant(value) | Code::Lazy(value) => lister.value(value),
    }
}

#[cfg(test)]
mod tests;
