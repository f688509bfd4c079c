//! `cargo mutagen accept`.

use super::args::AcceptArgs;
use super::console;
use crate::accepted::{self, Acceptance, Accepted};
use crate::config::workspace::Workspace;
use crate::model::error::{Exit, Result, fault};
use crate::model::mutant::Mutant;
use crate::model::verdict::Status;
use crate::report::terminal::printable;
use crate::report::{self, MutantResult, Report};
use crate::select::is_product;
use crate::wording::counted;

pub fn accept(args: &AcceptArgs) -> Result<Exit> {
    let (workspace, reports) = args.last.open()?;
    let (last, mut accepted) = (&reports[0], Accepted::load(&workspace.root)?);
    let (mut done, mut dropped) = (Vec::new(), String::new());

    let moved = record_moves(&mut accepted, last);
    if moved > 0 {
        done.push(format!("updated {moved} moved"));
    }
    if args.prune {
        let removed = prune(&mut accepted, last);
        done.push(format!("removed {} stale", removed.len()));
        // A reason took thought, and may suit the mutant that took this one's place.
        let has_reason = |entry: &&accepted::Entry| entry.acceptance != Acceptance::Debt;
        dropped.extend(
            removed
                .iter()
                .filter(has_reason)
                .map(|it| format!("Removed: {it}\n")),
        );
    }
    if args.existing {
        let undetected = last.results.iter().filter(|result| result.is_undetected());
        for MutantResult { mutant, .. } in undetected.clone() {
            accepted.insert(mutant, last.source_of(mutant), Acceptance::Debt);
        }
        done.push(format!(
            "recorded {} as known debt",
            counted(undetected.count(), "mutant")
        ));
    }
    if let Some(reason) = &args.reason {
        let (mut harmless, mut waived) = (0, 0);
        for id in &args.last.current_ids(&args.ids, &workspace, &reports)? {
            let (report, found) = report::find(&reports, id)?;
            for result in found.results() {
                let acceptance = acceptance(result, reason.clone(), &workspace)?;
                match acceptance {
                    Acceptance::Elsewhere { .. } => waived += 1,
                    _ => harmless += 1,
                }
                accepted.insert(&result.mutant, report.source_of(&result.mutant), acceptance);
            }
        }
        let [some, others] = [harmless, waived].map(|count| counted(count, "mutant"));
        done.extend((harmless > 0).then(|| format!("accepted {some} as harmless")));
        done.extend((waived > 0).then(|| format!("waived {others} for the light harness only")));
    }

    // The newest comes last, and so has the last word.
    for report in reports.iter().rev() {
        accepted.take_fingerprints(report.mutants(), &report.sources);
    }
    accepted.save(&workspace.root)?;
    let (file, done) = (accepted::FILE_NAME, done.join(", "));
    console::print(&printable(&format!("{dropped}{file}: {done}\n")));
    Ok(Exit::Success)
}

fn record_moves(accepted: &mut Accepted, report: &Report) -> usize {
    let mut moves = Vec::new();
    for (old, new) in &report.run.moved {
        // An earlier `accept` may have recorded it.
        let mutant = report.mutants().find(|mutant| mutant.id == *new);
        let mutant = mutant.filter(|mutant| accepted.get(mutant).is_none());
        moves.extend(mutant.map(|mutant| (old.clone(), mutant)));
    }
    accepted.apply_moves(&moves)
}

fn prune(accepted: &mut Accepted, report: &Report) -> Vec<accepted::Entry> {
    // An entry that was stale for its twins may have been accepted again since the run.
    let mutants: Vec<Mutant> = report.mutants().cloned().collect();
    let unmatched = accepted.unmatched(&mutants).into_iter();
    let mut ids: Vec<_> = unmatched.map(|entry| entry.id.clone()).collect();
    ids.retain(|id| report.run.stale.contains(id));
    ids.iter().filter_map(|id| accepted.remove(id)).collect()
}

fn acceptance(result: &MutantResult, reason: String, workspace: &Workspace) -> Result<Acceptance> {
    let (id, status) = (&result.mutant.id, result.verdict.status);
    if status.is_detected() && is_detected_from_outside(result, workspace) {
        Ok(Acceptance::Elsewhere { reason })
    } else if status.is_detected() || status == Status::CompileError {
        Err(fault!(
            "the status of {id} is {status}, so there is nothing to accept"
        ))
    } else {
        Ok(Acceptance::Harmless { reason })
    }
}

/// Whether the test that detected it is other than a unit test of its own package.
fn is_detected_from_outside(result: &MutantResult, workspace: &Workspace) -> bool {
    let Some(test) = result.verdict.tests.first() else {
        return false;
    };
    let in_brackets = test
        .rsplit_once(" (")
        .and_then(|(_, suite)| suite.strip_suffix(')'));
    let owner = workspace.owner(&result.mutant.file).into_iter();
    let mut crates = owner
        .flat_map(|package| &package.targets)
        .filter(|it| is_product(it));
    !crates.any(|target| target.src_path.ends_with(in_brackets.unwrap_or(test)))
}
