//! Decides what became of each piece of chosen or changed code.
//!
//! The pieces come from the source alone. One is judged only if the build reports it, and is left
//! alone only for a reason that the source gave beforehand. Whatever else happened fails the run.

use super::left_out::LeftOut;
use super::unexamined::{Unexamined, What};
use super::{MutantResult, Report};
use crate::model::mutant::Mutant;
use crate::model::piece::{
    Class, Compiled, Excuses, Intent, Part, Piece, Presence, Reason, Reported,
};
use crate::model::verdict::{Cause, Status};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// All that a score does not speak of. It is that of a whole run, and so the same in every shard.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Account {
    pub unexamined: Unexamined,
    pub left_out: LeftOut,
    /// The chosen code, or what a diff changes of it, is more than comments and declarations.
    pub has_code: bool,
}

impl Account {
    /// `compiled` is `None` until a build has ended. `judged` are the mutants that get a verdict.
    pub fn of<'a>(
        pieces: &[Piece],
        compiled: Option<&Compiled>,
        judged: impl IntoIterator<Item = &'a Mutant>,
    ) -> Account {
        let mut reports = HashMap::<_, Vec<&Reported>>::new();
        for function in compiled.iter().flat_map(|it| &it.functions) {
            let namesakes = reports.entry(key(&function.part)).or_default();
            namesakes.push(function);
        }
        let mut account = Account::default();
        for piece in pieces {
            let Part { file, line, .. } = &piece.part;
            let mut own = reports.get(&key(&piece.part)).cloned().unwrap_or_default();
            own.retain(|it| it.part.lines().contains(line));
            let reason = match (&piece.intent, compiled) {
                (Intent::LeaveOut(Reason::NoCrate), Some(it)) if it.included.contains(file) => {
                    Some(Reason::NoModule)
                }
                (Intent::LeaveOut(reason), _) => Some(*reason),
                (Intent::Mutate(_), None) => Some(Reason::Interrupted),
                (Intent::Mutate(excuses), Some(compiled)) if own.is_empty() => {
                    Some(why_unreported(excuses, file, compiled))
                }
                (Intent::Mutate(excuses), _) => account.examine(&own, excuses),
            };
            if let Some(reason) = reason {
                account.left_out.add(piece.part.clone(), reason);
            }
            if reason.is_none_or(|reason| reason.class() != Class::Unchosen) {
                account.has_code |= piece.changed_lines.as_ref().is_none_or(|it| !it.is_empty());
                for &line in piece.changed_lines.iter().flatten() {
                    account.unexamined.add(file, line, What::ChangedLine);
                }
            }
        }
        for file in compiled.iter().flat_map(|it| &it.included) {
            if !pieces.iter().any(|piece| piece.part.file == *file) {
                account.left_out.add(Part::whole(file), Reason::Included);
            }
        }
        account.unexamined.clear_by(judged);
        account
    }

    /// Notes what is not examined in a function that the macro has seen.
    fn examine(&mut self, reports: &[&Reported], excuses: &Excuses) -> Option<Reason> {
        match reports.iter().map(|it| it.presence).max()? {
            Presence::CompiledOut => return Some(Reason::CompiledOut),
            Presence::Unexpanded => return Some(Reason::Unexpanded),
            Presence::Compiled => {}
        }
        let compiled = || {
            reports
                .iter()
                .filter(|it| it.presence == Presence::Compiled)
        };
        for function in compiled() {
            let Part {
                file, line, name, ..
            } = &function.part;
            if let Some(path) = name.clone().filter(|_| function.has_statements) {
                self.unexamined.add(file, *line, What::Function(path));
            }
            for (line, name) in &function.unread_calls {
                let call = What::MacroCall(name.clone());
                self.unexamined.add(file, *line, call);
            }
            for &line in &function.unsafe_blocks {
                let block = Part::new(file, line..=line, None);
                self.left_out.add(block, Reason::Unsafe);
            }
        }
        // Each mutant is in the tally, and a function with none is unexamined.
        let is_counted = compiled().any(|it| it.has_mutants || it.has_statements);
        (!is_counted).then(|| excuses.rule.unwrap_or(Reason::NoMutant))
    }

    /// Of the shards of a run, or of runs with other features, targets or packages.
    pub fn joined(parts: &[&Report]) -> Account {
        let mut all = Account::default();
        for Report { run, .. } in parts {
            all.has_code |= run.account.has_code;
            all.unexamined.0.extend(run.account.unexamined.0.clone());
            all.left_out.0.extend(run.account.left_out.0.clone());
        }
        for part in parts {
            let judged = part.results.iter().filter(|MutantResult { verdict, .. }| {
                verdict.status != Status::CompileError && verdict.cause != Some(Cause::NeedsRebuild)
            });
            all.unexamined.clear_by(judged.map(|it| &it.mutant));

            let files = HashMap::<_, _>::from_iter(part.by_file());
            // A run that was interrupted might have judged the code otherwise.
            all.left_out.0.retain(|omission| {
                let mut results = files
                    .get(&*omission.part.file)
                    .copied()
                    .into_iter()
                    .flatten();
                omission.reason == Reason::Interrupted
                    || part.run.account.left_out.0.contains(omission)
                    || !results.any(|it| {
                        omission
                            .part
                            .lines()
                            .contains(&it.mutant.location.start.line)
                    })
            });
        }
        all
    }

    /// With code between backticks.
    pub fn sentences(&self) -> Vec<String> {
        [self.unexamined.sentences(), self.left_out.sentences()].concat()
    }
}

/// The file and the last name.
fn key(part: &Part) -> (&str, Option<&str>) {
    let name = part.name.as_ref().and_then(|path| path.rsplit("::").next());
    (&part.file, name)
}

fn why_unreported(excuses: &Excuses, file: &str, compiled: &Compiled) -> Reason {
    let is_read = compiled.files.contains(file);
    if !is_read && !compiled.crate_roots.contains(&excuses.crate_root) {
        excuses.if_unbuilt
    } else if excuses.is_conditional || excuses.is_file_conditional && !is_read {
        Reason::CompiledOut
    } else {
        let rule = excuses.rule.filter(|_| is_read);
        rule.unwrap_or(Reason::Unexplained)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::sample::{self, FILE};

    const NAME: &str = "free_shipping";

    fn piece(change: impl FnOnce(&mut Excuses)) -> Piece {
        let mut excuses = Excuses {
            crate_root: "root.rs".into(),
            if_unbuilt: Reason::NotBuilt,
            is_file_conditional: false,
            is_conditional: false,
            rule: None,
            is_in_macro: false,
        };
        change(&mut excuses);
        Piece {
            part: Part::new(FILE, 1..=3, Some(NAME)),
            changed_lines: None,
            intent: Intent::Mutate(excuses),
        }
    }

    fn reported(presence: Presence) -> Reported {
        Reported {
            part: Part::new(FILE, 1..=3, Some(NAME)),
            presence,
            has_statements: true,
            has_mutants: true,
            unread_calls: Vec::new(),
            unsafe_blocks: Vec::new(),
        }
    }

    fn built(files: &[&str], functions: Vec<Reported>) -> Compiled {
        Compiled {
            crate_roots: ["root.rs".into()].into(),
            files: files.iter().map(|file| file.to_string()).collect(),
            functions,
            ..Compiled::default()
        }
    }

    fn reasons(piece: Piece, compiled: Option<&Compiled>) -> Vec<Reason> {
        let left_out = Account::of(&[piece], compiled, []).left_out;
        left_out.0.iter().map(|it| it.reason).collect()
    }

    #[test]
    fn a_function_with_a_mutant_to_judge_leaves_nothing_to_tell() {
        let report = sample::survivor(FILE, sample::TEXT, ">=", ">");
        let compiled = built(&[FILE], vec![reported(Presence::Compiled)]);
        let account = Account::of(&[piece(|_| {})], Some(&compiled), report.mutants());
        assert!(account.has_code && account.sentences().is_empty());

        let unjudged = Account::of(&[piece(|_| {})], Some(&compiled), []);
        assert_eq!(unjudged.unexamined.0.len(), 1);
    }

    #[test]
    fn a_function_that_the_build_does_not_report_is_missed() {
        let namesake = Reported {
            part: Part::new(FILE, 5..=7, Some(NAME)),
            ..reported(Presence::Compiled)
        };
        for (compiled, reason) in [
            (None, Reason::Interrupted),
            (Some(Compiled::default()), Reason::NotBuilt),
            (Some(built(&[], vec![])), Reason::Unexplained),
            (Some(built(&[FILE], vec![namesake])), Reason::Unexplained),
        ] {
            assert_eq!(reasons(piece(|_| {}), compiled.as_ref()), [reason]);
            assert_eq!(reason.class(), Class::Missed);
        }
    }

    #[test]
    fn a_cfg_excuses_only_what_it_can_have_removed() {
        let in_file = || piece(|it| it.is_conditional = true);
        let over_file = || piece(|it| it.is_file_conditional = true);
        let (read, unread) = (built(&[FILE], vec![]), built(&[], vec![]));
        for (piece, compiled, reason) in [
            (in_file(), &read, Reason::CompiledOut),
            (over_file(), &unread, Reason::CompiledOut),
            (over_file(), &read, Reason::Unexplained),
            (in_file(), &Compiled::default(), Reason::NotBuilt),
        ] {
            assert_eq!(reasons(piece, Some(compiled)), [reason]);
        }
    }

    #[test]
    fn a_function_is_compiled_if_any_build_of_its_crate_has_it() {
        let of = |builds: &[Presence]| {
            let reports = builds.iter().copied().map(reported).collect();
            reasons(piece(|_| {}), Some(&built(&[FILE], reports)))
        };
        assert_eq!(of(&[Presence::CompiledOut]), [Reason::CompiledOut]);
        assert_eq!(of(&[Presence::Unexpanded]), [Reason::Unexpanded]);
        assert_eq!(of(&[Presence::CompiledOut, Presence::Compiled]), []);
    }

    #[test]
    fn what_a_rule_leaves_alone_is_counted() {
        let bare = || Reported {
            has_statements: false,
            has_mutants: false,
            ..reported(Presence::Compiled)
        };
        let with_block = Reported {
            unsafe_blocks: vec![2],
            ..reported(Presence::Compiled)
        };
        for (rule, reports, reason) in [
            (Some(Reason::Noise), vec![bare()], Reason::Noise),
            (Some(Reason::Unparsed), vec![], Reason::Unparsed),
            (None, vec![bare()], Reason::NoMutant),
            (None, vec![with_block], Reason::Unsafe),
        ] {
            let (piece, compiled) = (piece(|it| it.rule = rule), built(&[FILE], reports));
            assert_eq!(reasons(piece, Some(&compiled)), [reason]);
        }
    }

    #[test]
    fn a_diff_has_code_only_where_it_changes_a_line_of_chosen_code() {
        let has_code = |lines: &[u32], reason| {
            let piece = Piece {
                changed_lines: Some(lines.to_vec()),
                intent: Intent::LeaveOut(reason),
                ..piece(|_| {})
            };
            Account::of(&[piece], None, []).has_code
        };
        assert!(has_code(&[2], Reason::Macro));
        assert!(!has_code(&[], Reason::Macro) && !has_code(&[2], Reason::Skipped));
    }

    #[test]
    fn joined_runs_leave_out_only_what_none_of_them_had_mutants_in() {
        let judging = sample::survivor(FILE, sample::TEXT, ">=", ">");
        let mut other = Report::default();
        let left_out = &mut other.run.account.left_out;
        left_out.add(Part::new(FILE, 1..=3, None), Reason::NotBuilt);
        left_out.add(Part::new(FILE, 1..=3, None), Reason::Interrupted);
        left_out.add(Part::new(FILE, 5..=7, None), Reason::CompiledOut);
        let joined = Account::joined(&[&judging, &other]).left_out.0;
        assert!((joined.iter().map(|it| it.reason)).eq([Reason::Interrupted, Reason::CompiledOut]));

        other.run.account.has_code = true;
        let shard = Report {
            run: other.run.clone(),
            ..judging
        };
        assert_eq!(Account::joined(&[&shard, &other]), other.run.account);
    }

    #[test]
    fn a_file_that_no_module_leads_to_is_counted_unless_it_has_changed() {
        let compiled = Compiled {
            included: ["data.rs".into()].into(),
            ..built(&[FILE], vec![reported(Presence::Compiled)])
        };
        let changed = Piece {
            part: Part::whole("data.rs"),
            changed_lines: Some(vec![1]),
            intent: Intent::LeaveOut(Reason::NoCrate),
        };
        assert_eq!(reasons(piece(|_| {}), Some(&compiled)), [Reason::Included]);
        assert_eq!(reasons(changed, Some(&compiled)), [Reason::NoModule]);
    }
}
