//! Goes through a package's files, and says of each piece of code whether it is to be mutated.

use super::choice::Choice;
use super::diff::Changes;
use super::functions::{Function, Skip};
use super::generated::is_generated;
use super::outline::{Anchor, File};
use super::requests::may_hide_another;
use super::{PackageChoice, Task, is_product, sources};
use crate::model::piece::{Excuses, Intent, Part, Piece, Reason};
use crate::system::files::canonical;
use cargo_metadata::Target;
use std::collections::BTreeMap;
use std::path::Path;

/// One package, with the choices that hold for it.
pub struct Chooser<'a> {
    pub task: &'a Task<'a>,
    pub want: &'a PackageChoice<'a>,
    pub choices: &'a [Choice],
    pub files: &'a BTreeMap<String, File>,
}

impl<'a> Chooser<'a> {
    /// Adds a file's pieces, and gives the functions to mutate in each of its items.
    pub fn choose(
        &self,
        name: &str,
        pieces: &mut Vec<Piece>,
    ) -> Vec<(&'a Anchor, Vec<&'a Function>)> {
        let (file, mut chosen) = (&self.files[name], Vec::new());
        let aside = self.why_aside(name, file.source.text());
        let is_whole = self.covers(name);
        let is_changed = |lines| self.task.changes.map(|it| it.touches(name, lines));
        let mut add = |part: Part, lines: &[u32], intent| {
            let is_about_file = matches!(intent, Intent::LeaveOut(it) if Some(it) == aside);
            pieces.extend((!lines.is_empty()).then(|| Piece {
                part: if is_about_file {
                    Part::whole(name)
                } else {
                    part
                },
                changed_lines: self.task.changes.map(|it| changed(it, name, lines)),
                intent,
            }));
        };
        for item in &file.items {
            let mut functions = Vec::new();
            for function in item.functions.iter().chain(&item.skipped) {
                let holds = |choice: &Choice| choice.holds_for(function, name);
                let is_chosen = self.choices.iter().any(holds);
                let counts = is_changed(function.lines.clone()).unwrap_or(is_chosen);
                if !counts || function.skip == Some(Skip::Test) {
                    continue;
                }
                let is_named = |it: &Choice| holds(it) && it.singles_out(&file.module, name);
                let reason = match aside {
                    _ if function.skip.is_some() => Some(Reason::Skipped),
                    Some(Reason::Excluded) => aside,
                    _ if !is_chosen => Some(Reason::NotChosen),
                    Some(_) if !self.choices.iter().any(is_named) => aside,
                    _ if self.want.passed_over.is_some() => self.want.passed_over,
                    _ => may_hide_another(item, file, self.files).then_some(Reason::Macro),
                };
                let intent = reason.map_or_else(
                    || Intent::Mutate(self.excuses(function, item, file)),
                    Intent::LeaveOut,
                );
                let part = Part::new(name, function.lines.clone(), Some(&function.key.name));
                add(part, &function.code_lines, intent);
                functions.extend(reason.is_none().then_some(function));
            }
            for (called, lines) in item.unread.iter().filter(|_| is_whole) {
                let extent = lines[0]..=lines[lines.len() - 1];
                if is_changed(extent.clone()) != Some(false) {
                    let reason = aside.or(self.want.passed_over).unwrap_or(Reason::Macro);
                    let part = Part::new(name, extent, Some(&format!("{called}!")));
                    add(part, lines, Intent::LeaveOut(reason));
                }
            }
            chosen.extend((!functions.is_empty()).then_some((item, functions)));
        }
        chosen
    }

    /// Whether the choices take in everything in a file.
    pub fn covers(&self, name: &str) -> bool {
        let module = self.files.get(name).map_or(&[][..], |file| &file.module);
        self.choices.iter().any(|it| it.covers(module, name))
    }

    pub fn why_aside(&self, name: &str, text: &str) -> Option<Reason> {
        match self.want.excludes(name) {
            true => Some(Reason::Excluded),
            false => is_generated(text).then_some(Reason::Generated),
        }
    }

    fn excuses(&self, function: &Function, item: &Anchor, file: &File) -> Excuses {
        let target = &self.want.package.targets[file.target];
        let is_lifted = |rule: &Reason| *rule == Reason::Unsafe && self.task.mutates_unsafe;
        Excuses {
            crate_root: target.src_path.clone().into(),
            if_unbuilt: if self.task.names_targets {
                Reason::OtherTarget
            } else if !target.required_features.is_empty() {
                Reason::CompiledOut
            } else {
                Reason::NotBuilt
            },
            is_file_conditional: file.is_conditional,
            is_conditional: item.is_conditional,
            rule: function.rule.filter(|rule| !is_lifted(rule)),
            is_in_macro: item.defines.is_some(),
        }
    }

    /// Why a changed file of the package, which none of its modules leads to, has no mutants.
    /// `None` for test code.
    pub fn why_stray(&self, name: &str, root: &Path) -> Option<Reason> {
        let path = root.join(name);
        let targets = || self.want.package.targets.iter();
        let source = |target: &Target| canonical(&target.src_path).unwrap_or_default();
        // How deep the root of a crate lies, if the file is that root or lies beside or below it.
        let nearness = |target: &&Target| {
            let source = source(target);
            let is_below = source.parent().is_some_and(|it| path.starts_with(it));
            let is_near = source == path || is_below && !target.is_custom_build();
            is_near.then(|| (source == path, source.iter().count(), is_product(target)))
        };
        let nearest = targets()
            .filter(|it| nearness(it).is_some())
            .max_by_key(nearness);
        let is_among_tests = ["tests", "examples", "benches"]
            .iter()
            .any(|it| path.starts_with(self.want.directory.join(it)));
        match nearest {
            Some(target) if target.is_custom_build() => Some(Reason::NoCrate),
            _ if is_among_tests => None,
            Some(target) if !is_product(target) => None,
            Some(_) if !self.covers(name) => Some(Reason::NotChosen),
            Some(_) => self.want.passed_over.or(Some(Reason::NoModule)),
            None => Some(Reason::NoCrate),
        }
    }
}

/// The piece for a changed file that is no module of any library or binary, if the change is to code.
pub fn stray(name: &str, root: &Path, owners: &[Chooser], changes: &Changes) -> Option<Piece> {
    let path = root.join(name);
    let text = String::from_utf8_lossy(&std::fs::read(&path).ok()?).into_owned();
    let owners = owners
        .iter()
        .filter(|it| path.starts_with(&it.want.directory));
    let reason = match owners.max_by_key(|it| &it.want.directory) {
        Some(owner) => {
            let reason = owner.why_stray(name, root)?;
            owner.why_aside(name, &text).unwrap_or(reason)
        }
        None => Reason::NoCrate,
    };
    let code = |text| sources::tokens(text).to_string();
    (code(&text) != code(changes.old_text(name).unwrap_or_default())).then(|| Piece {
        part: Part::whole(name),
        changed_lines: Some(Vec::new()),
        intent: Intent::LeaveOut(reason),
    })
}

fn changed(changes: &Changes, file: &str, lines: &[u32]) -> Vec<u32> {
    let is_changed = |line: &u32| changes.touches(file, *line..=*line);
    lines.iter().copied().filter(is_changed).collect()
}
