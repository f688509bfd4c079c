//! Joins reports: the shards of a run, and runs with different features or targets.

use super::{Account, MutantResult, OtherRun, Report, RunInfo, Shard};
use crate::model::error::{Error, Result, fault};
use crate::model::mutant::MutantId;
use crate::model::verdict::{Cause, Status};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::path::{Path, PathBuf};

/// A report, and the path that it was read from.
pub type Part = (PathBuf, Report);

/// Each mutant gets the best verdict that any part has for it.
pub fn merge(mut parts: Vec<Part>) -> Result<Report> {
    check_same_sources(&parts)?;
    check_no_shard_is_missing(&parts)?;
    parts.sort_by_key(|(_, part)| part.run.shard.map(|shard| shard.index));
    let (_, first) = parts
        .first()
        .ok_or(fault!("there are no reports to merge"))?;
    let mut run = RunInfo {
        arguments: without_shard(&first.run.arguments),
        digest: first.run.digest.clone(),
        ..RunInfo::default()
    };

    let mut sources = BTreeMap::new();
    let mut best = BTreeMap::<MutantId, (&MutantResult, &RunInfo)>::new();
    for (_, part) in &parts {
        for result in &part.results {
            let known = best.entry(result.mutant.id.clone());
            let known = known.or_insert((result, &part.run));
            if rank(result) < rank(known.0) {
                *known = (result, &part.run);
            }
        }
        sources.extend(part.sources.clone());
        run.notices.extend(part.run.notices.clone());
        run.stale.extend(part.run.stale.clone());
        run.moved.extend(part.run.moved.clone());
        run.weakened.extend(part.run.weakened.clone());
        run.seconds.build += part.run.seconds.build;
        run.seconds.clean_run += part.run.seconds.clean_run;
        run.seconds.trials += part.run.seconds.trials;
    }
    drop_repeats(&mut run.notices);
    drop_repeats(&mut run.stale);
    run.other_runs = other_runs(best.values().copied(), &run);
    let results = best.into_values().map(|(result, _)| result);
    let results = Vec::from_iter(results.cloned());
    run.account = Account::joined(&Vec::from_iter(parts.iter().map(|(_, part)| part)));
    Ok(Report::new(sources, results, run))
}

/// Lower wins. A mutant that one run left unjudged stays so, since that run might have detected it.
fn rank(result: &MutantResult) -> impl Ord + use<> {
    let verdict = &result.verdict;
    let status = match verdict.status {
        Status::Killed | Status::Timeout => 0,
        Status::Ignored => 1,
        Status::Pending if verdict.cause == Some(Cause::NeedsRebuild) => 5,
        Status::RuntimeError | Status::Pending => 2,
        Status::Survived => 3,
        Status::NoCoverage => 4,
        Status::CompileError => 6,
    };
    // That a value never changed is true only if it is true of every run.
    (status, verdict.cause)
}

/// `replay` must build as the run did in which a mutant went undetected.
fn other_runs<'a>(
    results: impl Iterator<Item = (&'a MutantResult, &'a RunInfo)>,
    whole: &RunInfo,
) -> Vec<OtherRun> {
    let mut by_arguments = BTreeMap::<_, Vec<_>>::new();
    for (result, run) in results.filter(|(result, _)| result.is_undetected()) {
        let id = &result.mutant.id;
        let arguments = without_shard(run.arguments_for(id));
        by_arguments.entry(arguments).or_default().push(id.clone());
    }
    by_arguments.remove(&whole.arguments);
    let other = |(arguments, mutants)| OtherRun { arguments, mutants };
    by_arguments.into_iter().map(other).collect()
}

/// Line endings may differ, as they do between checkouts on Windows and elsewhere.
fn check_same_sources(parts: &[Part]) -> Result<()> {
    let mut sources = BTreeMap::new();
    for (path, part) in parts {
        for (file, source) in &part.sources {
            if let Some((earlier, known)) = sources.insert(file, (path, source))
                && known.text().lines().ne(source.text().lines())
            {
                return Err(clash(
                    earlier,
                    path,
                    format!("their sources differ in {file}"),
                ));
            }
        }
    }
    Ok(())
}

/// The shards of one run have the same digest and count. Runs on two machines may have too, so
/// each shard may come more than once, if all do.
fn check_no_shard_is_missing(parts: &[Part]) -> Result<()> {
    let mut runs = BTreeMap::<_, BTreeMap<u64, Vec<&Path>>>::new();
    for (path, part) in parts {
        if let Some(Shard { index, count }) = part.run.shard {
            let run = runs.entry((count, &part.run.digest)).or_default();
            run.entry(index).or_default().push(path);
        }
    }
    let mut incomplete = Vec::new();
    for (&(count, _), shards) in &runs {
        let Some(index) = (0..count).find(|index| !shards.contains_key(index)) else {
            check_equally_often(shards, count)?;
            continue;
        };
        let paths: Vec<&Path> = shards.values().flatten().copied().collect();
        let others = count.saturating_sub(shards.len() as u64 + 1);
        incomplete.push((Shard { index, count }, others, paths));
    }
    match &incomplete[..] {
        [] => Ok(()),
        [(shard, others, paths)] => {
            let paths: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
            let missing = match others {
                0 => format!("shard {shard} is"),
                _ => format!("shard {shard} and {others} more are"),
            };
            Err(fault!(
                "cannot merge {}: {missing} missing",
                paths.join(", ")
            ))
        }
        [(one, _, ones), (other, _, others), ..] => {
            let cause = match one.count == other.count {
                true => "they ran on different sources, or chose different mutants".to_owned(),
                false => format!(
                    "one is of {} shards, the other of {}",
                    one.count, other.count
                ),
            };
            Err(clash(ones[0], others[0], cause))
        }
    }
}

fn check_equally_often(shards: &BTreeMap<u64, Vec<&Path>>, count: u64) -> Result<()> {
    let fewest = shards.values().map(Vec::len).min().unwrap_or_default();
    match shards.iter().find(|(_, paths)| paths.len() > fewest) {
        None => Ok(()),
        Some((&index, paths)) => {
            let shard = Shard { index, count };
            Err(clash(
                paths[0],
                paths[fewest],
                format!("both are shard {shard}"),
            ))
        }
    }
}

fn clash(one: &Path, other: &Path, cause: impl Display) -> Error {
    let (one, other) = (one.display(), other.display());
    fault!("cannot merge {one} with {other}: {cause}")
}

fn without_shard(arguments: &[String]) -> Vec<String> {
    let mut arguments = arguments.to_vec();
    // What follows `--` belongs to the tests.
    let mut own = arguments.iter().take_while(|argument| *argument != "--");
    if let Some(at) =
        own.position(|argument| argument == "--shard" || argument.starts_with("--shard="))
    {
        let length = if arguments[at] == "--shard" { 2 } else { 1 };
        arguments.drain(at..arguments.len().min(at + length));
    }
    arguments
}

fn drop_repeats<T: Ord + Clone>(items: &mut Vec<T>) {
    let mut seen = BTreeSet::new();
    items.retain(|item| seen.insert(item.clone()));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::mutant::Mutant;
    use crate::model::source::{Location, Position, Source};
    use crate::model::verdict::Status::*;
    use crate::model::verdict::Verdict;
    use crate::report::{Seconds, sample, unexamined::What};

    fn words(text: &str) -> Vec<String> {
        text.split(' ').map(String::from).collect()
    }

    fn result((file, line, id): (&str, u32, u64)) -> MutantResult {
        let at = Position { line, column: 1 };
        let mutant = Mutant {
            id: MutantId(format!("{id:012x}")),
            file: file.into(),
            function: "f".into(),
            operator: "literal".into(),
            location: Location { start: at, end: at },
            replacement: "0".into(),
            twins: 1,
        };
        MutantResult {
            mutant,
            verdict: Verdict::new(Status::Killed, "a test failed"),
            debt: false,
        }
    }

    fn report(arguments: &str, shard: Option<Shard>, seconds: f64) -> Report {
        let mut results = [
            ("a.rs", 1, 0xa),
            ("a.rs", 2, 0x1),
            ("a.rs", 2, 0x3),
            ("b.rs", 1, 0x0),
        ]
        .map(result)
        .to_vec();
        results.retain(|result| shard.is_none_or(|shard| shard.holds(&result.mutant.id)));
        let sources = results
            .iter()
            .map(|it| (it.mutant.file.clone(), Source::new("1\n2\n".into())))
            .collect();
        let run = RunInfo {
            arguments: words(arguments),
            notices: words("unsafe flaky"),
            stale: vec![MutantId("00000000000f".into())],
            shard,
            digest: "digest".into(),
            seconds: Seconds {
                build: seconds,
                clean_run: 2.0 * seconds,
                trials: 3.0 * seconds,
            },
            ..RunInfo::default()
        };
        Report::new(sources, results, run)
    }

    fn parts(shards: &str) -> Vec<(PathBuf, Report)> {
        let part = |shard: &str| report(&format!("--shard {shard} --all"), shard.parse().ok(), 1.0);
        shards
            .split(' ')
            .zip('a'..)
            .map(|(shard, path)| (path.to_string().into(), part(shard)))
            .collect()
    }

    #[test]
    fn a_line_stays_unexamined_unless_some_run_judged_a_mutant_on_it() {
        let [mut one, mut other] =
            ["--since main", "--since main -F x"].map(|it| report(it, None, 1.0));
        one.results.clear();
        other.results[0].verdict.status = CompileError;
        for line in [1, 2] {
            one.run
                .account
                .unexamined
                .add("a.rs", line, What::ChangedLine);
        }
        let merged = merge(vec![("a".into(), one), ("b".into(), other)]).unwrap();
        assert!(
            merged
                .run
                .account
                .unexamined
                .0
                .iter()
                .map(|it| it.line)
                .eq([1])
        );
    }

    fn refusal(parts: Vec<(PathBuf, Report)>) -> String {
        merge(parts).unwrap_err().to_string()
    }

    #[test]
    fn merged_shards_equal_one_run_even_when_one_is_empty() {
        let parts = parts("2/3 0/3 1/3");
        assert_eq!(
            parts
                .iter()
                .map(|(_, part)| part.results.len())
                .collect::<Vec<_>>(),
            [0, 2, 2]
        );
        assert_eq!(merge(parts).unwrap(), report("--all", None, 3.0));
    }

    #[test]
    fn the_shard_flag_is_dropped_but_not_from_the_tests_arguments() {
        assert_eq!(
            without_shard(&words("--all --shard=0/2 --lib")),
            words("--all --lib")
        );
        assert_eq!(
            without_shard(&words("--all -- --shard 0/2")),
            words("--all -- --shard 0/2")
        );
    }

    #[test]
    fn a_missing_or_repeated_shard_is_refused() {
        assert_eq!(refusal(Vec::new()), "there are no reports to merge");
        for (shards, expected) in [
            ("0/2 whole", "cannot merge a: shard 1/2 is missing"),
            (
                "0/2 1/3",
                "cannot merge a with b: one is of 2 shards, the other of 3",
            ),
            ("0/2 1/2 0/2", "cannot merge a with c: both are shard 0/2"),
            ("0/3 2/3", "cannot merge a, b: shard 1/3 is missing"),
            ("1/4", "cannot merge a: shard 0/4 and 2 more are missing"),
        ] {
            assert_eq!(refusal(parts(shards)), expected);
        }
    }

    #[test]
    fn shards_of_different_sources_are_refused() {
        let mut parts = parts("0/2 1/2");
        parts[1].1.run.digest = "other".into();
        assert!(
            refusal(parts.clone())
                .starts_with("cannot merge a with b: they ran on different sources")
        );
        parts[1]
            .1
            .sources
            .insert("a.rs".into(), Source::new("edited".into()));
        assert_eq!(
            refusal(parts),
            "cannot merge a with b: their sources differ in a.rs"
        );
    }

    #[test]
    fn two_whole_sets_of_shards_are_two_runs() {
        let joined = merge(parts("0/2 1/2 1/2 0/2")).unwrap();
        assert_eq!(joined, report("--all", None, 4.0));
    }

    #[test]
    fn of_two_runs_a_mutant_gets_the_better_verdict_and_that_runs_arguments() {
        let plain = [Survived, Killed, NoCoverage, Survived, CompileError];
        let featured = [
            Timeout,
            Survived,
            Survived,
            RuntimeError,
            NoCoverage,
            Survived,
        ];
        let [plain, mut featured] = [&plain[..], &featured].map(sample::with_statuses);
        featured.run.arguments = words("--all-features");
        let crlf = Source::new(sample::TEXT.replace('\n', "\r\n"));
        featured.sources.insert(sample::FILE.into(), crlf);

        let joined = merge(vec![("a".into(), plain), ("b".into(), featured)]).unwrap();
        let statuses: Vec<_> = joined.results.iter().map(|it| it.verdict.status).collect();
        assert_eq!(
            statuses,
            [
                Timeout,
                Killed,
                Survived,
                RuntimeError,
                NoCoverage,
                Survived
            ]
        );
        assert_eq!(joined.run.arguments_for(&sample::id(5)), ["--all-features"]);
        assert!(joined.run.arguments_for(&sample::id(1)).is_empty());
    }
}
