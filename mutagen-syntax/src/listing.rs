//! Ids, and the text that describes mutants to the runner.
//!
//! A listing is lines of fields with tabs between. Extents read `LINE:COLUMN-LINE:COLUMN`.
//!
//! ```text
//! function FILE PATH EXTENT DIGEST
//! mutant   ID OPERATOR TWINS NATURE EVIDENCE NODE LANDMARK SIDES TARGET PIECE...
//! absent   ID...
//! unseen   FILE LINE
//! ```
//!
//! Each piece of the replacement is `=TEXT` or `@EXTENT`. The runner's `listing.rs` reads this.

use crate::cfg::Conditions;
use crate::edit::Piece;
use crate::mutation::{Evidence, Guard, Mutation, Tier};
use crate::tokens::{Digest, Extent, Point};
use proc_macro2::{Span, TokenStream};
use std::collections::HashMap;
use std::fmt::Write;

/// Gives ids, telling twins apart by their order.
#[derive(Default)]
pub struct Ids(HashMap<Digest, usize>);

impl Ids {
    pub fn next(&mut self, family: Digest) -> String {
        let seen = self.0.entry(family).or_default();
        *seen += 1;
        family.text(&seen.to_string()).to_string()
    }
}

/// The mutants of one function or constant.
pub struct Table {
    file: String,
    path: String,
    extent: Extent,
    /// Changes with any change to the code.
    pub digest: String,
    pub mutants: Vec<Listed>,
}

pub struct Listed {
    pub id: String,
    pub operator: &'static str,
    /// What it shares with its twins.
    pub twinship: Digest,
    pub mutation: Mutation,
    pub conditions: Conditions,
    /// The code that its guard wraps, or `None` where there can be no guard.
    pub host: Option<Extent>,
    pub landmark: Option<Span>,
}

impl Table {
    pub fn new(file: String, path: String, code: TokenStream) -> Self {
        let digest = Digest::EMPTY
            .text(&file)
            .text(&path)
            .text(&code.to_string())
            .to_string();
        Table {
            file,
            path,
            extent: Extent::of(&code),
            digest,
            mutants: Vec::new(),
        }
    }

    /// What the ids of its mutants begin from.
    pub fn identity(&self) -> Digest {
        Digest::EMPTY.text(&self.file).text(&self.path)
    }

    /// The mutants in runs that stand under the same `cfg`s.
    pub fn by_conditions(&self) -> impl Iterator<Item = (&Conditions, Vec<&Listed>)> {
        let mut groups: Vec<(String, Vec<&Listed>)> = Vec::new();
        for mutant in &self.mutants {
            let is_plain = mutant.conditions.are_unconditional();
            let key = if is_plain {
                String::new()
            } else {
                mutant.conditions.predicate().to_string()
            };
            match groups.iter_mut().find(|(other, _)| *other == key) {
                Some((_, group)) => group.push(mutant),
                None => groups.push((key, vec![mutant])),
            }
        }
        groups
            .into_iter()
            .map(|(_, group)| (&group[0].conditions, group))
    }

    pub fn describe(&self, mutants: &[&Listed], ids: &Ids) -> String {
        let Table { extent, digest, .. } = self;
        let mut text = format!(
            "function\t{}\t{}\t{extent}\t{digest}\n",
            escape(&self.file),
            escape(&self.path)
        );
        for Listed {
            id,
            operator,
            twinship,
            mutation,
            host,
            landmark,
            ..
        } in mutants
        {
            let Mutation { edit, sides, .. } = mutation;
            let (twins, nature, evidence) = (
                ids.0[twinship],
                nature(mutation, host.is_some()),
                evidence(mutation),
            );
            let host = host.as_ref().unwrap_or(&edit.target);
            let landmark = landmark
                .map(|span| Point::start_of(span).to_string())
                .unwrap_or_default();
            let sides = sides
                .as_ref()
                .map(|(left, right)| format!("{left} {right}"))
                .unwrap_or_default();
            let target = &edit.target;
            _ = write!(
                text,
                "mutant\t{id}\t{operator}\t{twins}\t{nature}\t{evidence}\t{host}\t{landmark}\t{sides}\t{target}"
            );
            for piece in &edit.pieces {
                _ = match piece {
                    Piece::Text(piece) => write!(text, "\t={}", escape(piece)),
                    Piece::Code(code) => write!(text, "\t@{}", Extent::of(code)),
                };
            }
            text.push('\n');
        }
        text
    }
}

fn nature(mutation: &Mutation, is_guarded: bool) -> &'static str {
    match (&mutation.guard, mutation.tier) {
        _ if !is_guarded => "constant",
        (Guard::Compare(_), _) => "comparison",
        (_, Tier::Safe) => "safe",
        (_, Tier::Primitive | Tier::Checked) => "checked",
        (_, Tier::Flow) => "flow",
    }
}

fn evidence(mutation: &Mutation) -> &'static str {
    match mutation.evidence {
        Evidence::Reach => "reach",
        Evidence::Differs => "differs",
        Evidence::Values => "values",
        Evidence::Proof => "proof",
    }
}

fn escape(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\t', "%09")
        .replace('\n', "%0A")
        .replace('\r', "%0D")
}

/// Speaks to the runner, which reads rustc's output. It needs the listing before there is a binary to ask, in order
/// to withdraw what does not compile.
pub fn announce(listing: &str) {
    print!(
        "{}",
        listing
            .lines()
            .map(|line| format!("\nmutagen\t{line}\n"))
            .collect::<String>()
    );
}

pub fn announce_absent(ids: &str) {
    announce(&format!("absent\t{}", ids.replace(' ', "\t")));
}

pub fn announce_unseen(mark: Span) {
    announce(&format!(
        "unseen\t{}\t{}",
        escape(&mark.unwrap().file()),
        Point::start_of(mark).line
    ));
}
