//! Runs the passes over each function of one item. It reads no file and prints nothing.

use crate::cfg::Conditions;
use crate::facts::Facts;
use crate::functions::{self, Code, Function, Segment, Surroundings, Visitor};
use crate::guards::{Guards, Runtime};
use crate::ids::Ids;
use crate::macros::Opened;
use crate::nodes::{Lister, Placed, Setting};
use crate::plan::Planner;
use crate::protocol::{self, encode, Instructions, Mutant, Record, Request, Withdrawals};
use crate::site::Role;
use crate::tokens::{Digest, Extent, Landmarks};
use crate::{find, noise, operators};
use proc_macro2::TokenStream;
use quote::quote;
use syn::visit_mut::VisitMut;

/// Who compiles the result.
#[derive(Clone, Copy)]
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
        records: Vec::new(),
        siblings: TokenStream::new(),
    };
    let mut here = Surroundings::at(job.request.scope.iter().map(Segment::named).collect());
    here.operators = job.request.operators.clone();
    functions::walk(&mut item, here, &mut rewriter);
    let Rewriter {
        records, siblings, ..
    } = rewriter;
    Rewritten {
        code: quote!(#item #siblings),
        records,
    }
}

struct Rewriter<'a> {
    job: &'a Job<'a>,
    ids: Ids,
    landmarks: Option<Landmarks>,
    records: Vec<Record>,
    /// Items to put after the rewritten one.
    siblings: TokenStream,
}

/// Guards are planned on the code as written, and go in once the functions inside it have theirs.
impl Visitor for Rewriter<'_> {
    type Entered = Option<(Guards, Opened)>;

    fn enter(&mut self, function: &mut Function, here: &Surroundings) -> Self::Entered {
        let Job {
            build,
            request,
            instructions,
            runtime,
        } = self.job;
        let is_plain = matches!(build, Build::Plain);
        let is_chosen = is_plain || request.chosen.contains(&function.key());
        if !is_chosen || here.is_skipped || noise::is_all_noise(function, here, instructions) {
            return None;
        }
        let (header, written) = describe(function, &request.file, here);
        let facts = match &function.code {
            Code::Body(signature, body) => Facts::of(function.attributes, signature, body),
            Code::Constant(_) => Facts::default(),
        };
        let macros = open_macros(&mut function.code);
        let nodes = list_nodes(&function.code, &facts, &macros, here);

        let choices = [&here.operators, &instructions.operators];
        let operators = operators::ALL
            .iter()
            .filter(|each| each.is_chosen_by(&choices));
        let mut found = find::mutants(&nodes, &facts, &Vec::from_iter(operators), instructions);
        // Another attribute may have added code, which is in no file.
        found.retain(|found| !is_plain || found.mutation.edit.target.is_written_in(&written));
        noise::filter(&mut found, &nodes, instructions);
        let ids = self.ids.assign(&header.file, &header.path, &found, &nodes);

        let mut withdrawals = instructions.withdrawals.iter();
        let withdrawals = withdrawals.find(|(digest, _)| *digest == header.digest);
        let none = Withdrawals::default();
        let mut planner = Planner {
            nodes: &nodes,
            facts: &facts,
            request,
            withdrawals: withdrawals.map_or(&none, |(_, withdrawals)| withdrawals),
            landmarks: self.landmarks.as_mut(),
            guards: Guards::new(runtime.clone()),
            listed: Vec::new(),
        };
        planner.plan(found.into_iter().zip(ids));
        let Planner {
            mut guards, listed, ..
        } = planner;
        guards.registration = self.announce(header, listed);
        drop(nodes);
        Some((guards, macros))
    }

    fn leave(&mut self, function: &mut Function, entered: Self::Entered) {
        if let Some((guards, macros)) = entered {
            guards.write(&mut function.code, macros);
        }
    }
}

impl Rewriter<'_> {
    /// Records a function's mutants. Only rustc knows which `cfg`s hold, so under each one goes a
    /// registry entry, which is returned, or under its negation word that the mutants are absent.
    fn announce(
        &mut self,
        header: protocol::Function,
        listed: Vec<(Conditions, Mutant)>,
    ) -> TokenStream {
        let runtime = &self.job.runtime.path;
        let mut registration = TokenStream::new();
        for (conditions, mutants) in by_conditions(listed) {
            let predicate = conditions.predicate();
            let ids = mutants.iter().map(|mutant| mutant.id.clone()).collect();
            let mut records = vec![Record::Function(header.clone())];
            records.extend(mutants.into_iter().map(Record::Mutant));
            if matches!(self.job.build, Build::Plain) {
                let text: String = records.iter().map(|record| encode(record) + "\n").collect();
                registration.extend(
                    quote!(#[cfg(#predicate)] #runtime::submit! { #runtime::Listing(#text) }),
                );
            } else if !conditions.are_unconditional() {
                let absent = encode(&Record::Absent(ids));
                self.siblings
                    .extend(quote!(#[cfg(not(#predicate))] #runtime::absent!(#absent);));
            }
            self.records.extend(records);
        }
        registration
    }
}

fn by_conditions(listed: Vec<(Conditions, Mutant)>) -> Vec<(Conditions, Vec<Mutant>)> {
    let mut groups: Vec<(Conditions, Vec<Mutant>)> = Vec::new();
    for (conditions, mutant) in listed {
        match groups.iter_mut().find(|(other, _)| *other == conditions) {
            Some((_, group)) => group.push(mutant),
            None => groups.push((conditions, vec![mutant])),
        }
    }
    groups
}

/// A function's record, and the extent of the code in it that may be mutated.
fn describe(function: &Function, file: &str, here: &Surroundings) -> (protocol::Function, Extent) {
    let name = function.name;
    let (whole, code) = match &function.code {
        Code::Body(signature, body) => (quote!(#signature #body), Extent::of(body)),
        Code::Constant(value) => (quote!(#name #value), Extent::of(value)),
    };
    let segments: Vec<&str> = here.path.iter().map(|segment| &*segment.text).collect();
    let path = segments.join("::");
    let digest = Digest::EMPTY
        .text(file)
        .text(&path)
        .text(&whole.to_string());
    let header = protocol::Function {
        file: file.to_owned(),
        path,
        region: Extent::of(&whole).region(),
        digest: digest.to_string(),
    };
    (header, code)
}

fn open_macros(code: &mut Code) -> Opened {
    let mut macros = Opened::default();
    match code {
        Code::Body(_, body) => macros.visit_block_mut(body),
        Code::Constant(value) => macros.visit_expr_mut(value),
    }
    macros
}

fn list_nodes<'a>(
    code: &'a Code,
    facts: &Facts,
    macros: &'a Opened,
    here: &Surroundings,
) -> Vec<Placed<'a>> {
    let lister = |setting| Lister::new(macros, setting, here.conditions.clone());
    let role = facts
        .output()
        .map_or(Role::Statement(None), |_| Role::Result);
    match code {
        Code::Body(signature, body) if signature.constness.is_some() => {
            lister(Setting::CompileTime).body(body, role)
        }
        Code::Body(_, body) => lister(Setting::Runtime).body(body, role),
        Code::Constant(value) => lister(Setting::CompileTime).value(value),
    }
}
