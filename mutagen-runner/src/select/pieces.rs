//! Goes through a package's files, and says of each piece of code whether it is to be mutated.

use super::choice::Choice;
use super::diff::Changes;
use super::functions::{Function, Skip};
use super::generated::is_generated;
use super::member::Member;
use super::outline::{Anchor, File};
use super::requests::{Chosen, may_hide_another};
use super::{Selection, is_product};
use crate::config::Config;
use crate::index::SourceFile;
use crate::model::event::Notice;
use crate::model::piece::{Excuses, Intent, Part, Piece, Reason};
use crate::system::digest::digest;
use crate::system::files::canonical;
use cargo_metadata::Target;
use std::collections::{BTreeMap, HashSet};

/// One package, with the choices that hold for it.
pub struct Chooser<'a> {
    pub config: &'a Config<'a>,
    pub member: &'a Member<'a>,
    pub choices: &'a [Choice],
}

impl<'a> Chooser<'a> {
    pub fn files(&self) -> &'a BTreeMap<String, File> {
        &self.member.product().files
    }

    /// `taken` are the files that have been chosen from, since two packages may share one.
    pub fn choose(&self, taken: &mut HashSet<&'a String>, selection: &mut Selection) -> Chosen<'a> {
        let (mut items, is_selected) = (Vec::new(), self.member.want.passed_over.is_none());
        for (name, file) in self.files() {
            if is_selected {
                selection.text = digest((selection.text, name, file.content.text()));
                selection.outlined.insert(name.clone());
            }
            if is_selected && Choice::Marked.may_hold_in(file) {
                let marks = file.outline().marks.iter();
                selection
                    .marks
                    .extend(marks.map(|&line| (name.clone(), line)));
            }
            let is_due = match self.config.scope.changes() {
                Some(changes) => changes.touches(name, 1..=u32::MAX),
                None => self.choices.iter().any(|it| it.may_hold_in(file)),
            };
            if !is_due || taken.contains(name) {
                continue;
            }
            if is_selected && self.covers(name) && self.why_aside(&file.content).is_none() {
                selection.has_whole_file = true;
                let notice = describe_blind_spots(name, &file.outline().blind_spots);
                selection.notices.extend(notice);
            }
            for (item, functions) in self.choose_in(file, &mut selection.pieces) {
                taken.insert(name);
                items.push((name, item, functions));
            }
        }
        let outside = self
            .member
            .product()
            .outside
            .iter()
            .filter_map(|it| it.file_name());
        for name in outside
            .filter(|_| is_selected)
            .map(|it| it.to_string_lossy())
        {
            let notice = Notice::OutsideWorkspace {
                file: name.to_string(),
            };
            selection.notices.push(notice);
            let is_chosen = self.covers(&name) && self.config.scope.changes().is_none();
            selection.pieces.extend(is_chosen.then(|| Piece {
                part: Part::whole(&name),
                changed_lines: None,
                intent: Intent::LeaveOut(Reason::OutsideWorkspace),
            }));
        }
        Chosen {
            package: self.member.want.package,
            files: self.files(),
            items,
        }
    }

    /// Adds a file's pieces, and gives the functions to mutate in each of its items.
    fn choose_in(
        &self,
        file: &'a File,
        pieces: &mut Vec<Piece>,
    ) -> Vec<(&'a Anchor, Vec<&'a Function>)> {
        let (name, mut chosen) = (&file.content.name, Vec::new());
        let (aside, passed_over) = (self.why_aside(&file.content), self.member.want.passed_over);
        let is_whole = self.covers(name);
        let is_changed = |lines| {
            self.config
                .scope
                .changes()
                .map(|it| it.touches(name, lines))
        };
        let mut add = |part: Part, lines: &[u32], intent| {
            let is_about_file = matches!(intent, Intent::LeaveOut(it) if Some(it) == aside);
            pieces.extend((!lines.is_empty()).then(|| {
                Piece {
                    part: if is_about_file {
                        Part::whole(name)
                    } else {
                        part
                    },
                    changed_lines: self
                        .config
                        .scope
                        .changes()
                        .map(|it| changed(it, name, lines)),
                    intent,
                }
            }));
        };
        for item in &file.outline().items {
            let mut functions = Vec::new();
            for function in &item.functions {
                let holds = |choice: &Choice| choice.holds_for(function, name);
                let is_chosen = self.choices.iter().any(holds);
                let counts = is_changed(function.lines.clone()).unwrap_or(is_chosen);
                if !counts || function.skip == Some(Skip::Test) {
                    continue;
                }
                let is_named = |it: &Choice| holds(it) && it.singles_out(&file.place.module, name);
                let reason = match aside {
                    _ if function.skip.is_some() => Some(Reason::Skipped),
                    Some(Reason::Excluded) => aside,
                    _ if !is_chosen => Some(Reason::NotChosen),
                    Some(_) if !self.choices.iter().any(is_named) => aside,
                    _ if passed_over.is_some() => passed_over,
                    _ => may_hide_another(item, file, self.files()).then_some(Reason::Macro),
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
                    let reason = aside.or(passed_over).unwrap_or(Reason::Macro);
                    let part = Part::new(name, extent, Some(&format!("{called}!")));
                    add(part, lines, Intent::LeaveOut(reason));
                }
            }
            chosen.extend((!functions.is_empty()).then_some((item, functions)));
        }
        chosen
    }

    /// Whether the choices take in everything in a file.
    fn covers(&self, name: &str) -> bool {
        let module = self
            .files()
            .get(name)
            .map_or(&[][..], |it| &it.place.module);
        self.choices.iter().any(|it| it.covers(module, name))
    }

    fn why_aside(&self, file: &SourceFile) -> Option<Reason> {
        match self.member.want.excludes(&file.name) {
            true => Some(Reason::Excluded),
            false => is_generated(file.text()).then_some(Reason::Generated),
        }
    }

    fn excuses(&self, function: &Function, item: &Anchor, file: &File) -> Excuses {
        let target = &self.member.want.package.targets[file.target];
        let is_lifted = |rule: &Reason| *rule == Reason::Unsafe && self.config.rules.mutate_unsafe;
        Excuses {
            crate_root: target.src_path.clone().into(),
            if_unbuilt: if !self.config.args.cargo.targets().is_empty() {
                Reason::OtherTarget
            } else if !target.required_features.is_empty() {
                Reason::CompiledOut
            } else {
                Reason::NotBuilt
            },
            is_file_conditional: file.place.is_conditional,
            is_conditional: item.place.is_conditional,
            rule: function.rule.filter(|rule| !is_lifted(rule)),
            is_in_macro: item.defines.is_some(),
        }
    }

    /// Why a changed file of the package, which none of its modules leads to, has no mutants.
    /// `None` for test code.
    fn why_stray(&self, name: &str) -> Option<Reason> {
        let (member, path) = (self.member, self.config.workspace.root.join(name));
        let is_beside = |target: &Target| {
            let source = canonical(&target.src_path).unwrap_or_default();
            is_product(target) && source.parent().is_some_and(|it| path.starts_with(it))
        };
        let is_among_sources = member.want.package.targets.iter().any(is_beside);
        if member.has_among_tests(name) {
            None
        } else if !is_among_sources || member.has_in(name, Target::is_custom_build) {
            Some(Reason::NoCrate)
        } else if !self.covers(name) {
            Some(Reason::NotChosen)
        } else {
            member.want.passed_over.or(Some(Reason::NoModule))
        }
    }
}

/// The piece for a changed file that is no module of any library or binary, if the change is to code.
pub fn stray(file: &SourceFile, choosers: &[Chooser], changes: &Changes) -> Option<Piece> {
    let owners = choosers.iter().filter(|it| it.member.holds(&file.name));
    let reason = match owners.max_by_key(|it| &it.member.want.directory) {
        Some(owner) => {
            let reason = owner.why_stray(&file.name)?;
            owner.why_aside(file).unwrap_or(reason)
        }
        None => Reason::NoCrate,
    };
    let old = SourceFile::of(changes.old_text(&file.name).unwrap_or_default());
    let is_same = file.tokens().to_string() == old.tokens().to_string() && file.check().is_ok();
    (!is_same).then(|| Piece {
        part: Part::whole(&file.name),
        changed_lines: Some(Vec::new()),
        intent: Intent::LeaveOut(reason),
    })
}

/// One notice for a file, however many there are.
fn describe_blind_spots(file: &str, spots: &[(u32, String)]) -> Option<Notice> {
    let mut seen = HashSet::new();
    let distinct = spots.iter().filter(|(_, name)| seen.insert(name));
    let (file, calls) = (file.to_owned(), Vec::from_iter(distinct.cloned()));
    (!calls.is_empty()).then_some(Notice::BlindSpots { file, calls })
}

fn changed(changes: &Changes, file: &str, lines: &[u32]) -> Vec<u32> {
    let is_changed = |line: &u32| changes.touches(file, *line..=*line);
    lines.iter().copied().filter(is_changed).collect()
}
