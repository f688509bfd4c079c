//! Splitting a run into shards, and joining their reports.

use super::{Report, Run, Shard};
use crate::error::{Error, Result, fault};
use crate::mutant::MutantId;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::str::FromStr;

impl Shard {
    /// Goes by the id alone, so that every machine splits alike.
    pub fn holds(self, id: &MutantId) -> bool {
        u64::from_str_radix(&id.0, 16).unwrap_or(0) % self.count == self.index
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Shard, String> {
        let numbers = text
            .split_once('/')
            .and_then(|(k, n)| k.trim().parse().ok().zip(n.trim().parse().ok()));
        match numbers {
            None => Err("expected K/N, such as 0/4 for the first of four shards".into()),
            Some((_, 0)) => Err("the number of shards must be at least 1".into()),
            Some((index, count)) if index < count => Ok(Shard { index, count }),
            Some((_, count)) => Err(format!(
                "shards count from 0, so they run from 0/{count} to {}/{count}",
                count - 1
            )),
        }
    }
}

impl Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

/// Joins all the shards of a run, each with the path it was read from, into the report of the whole run.
pub fn merge(mut parts: Vec<(PathBuf, Report)>) -> Result<Report> {
    check_every_shard_once(&parts)?;
    check_same_sources(&parts)?;
    parts.sort_by_key(|(_, part)| part.run.shard.map(|shard| shard.index));

    let first = &parts[0].1.run;
    let run = Run {
        arguments: without_shard(&first.arguments),
        digest: first.digest.clone(),
        ..Run::default()
    };
    let mut whole = Report {
        run,
        ..Report::default()
    };
    for (_, part) in parts {
        whole.sources.extend(part.sources);
        whole.outcomes.extend(part.outcomes);
        whole.run.notices.extend(part.run.notices);
        whole.run.stale.extend(part.run.stale);
        whole.run.seconds.build += part.run.seconds.build;
        whole.run.seconds.clean_run += part.run.seconds.clean_run;
        whole.run.seconds.trials += part.run.seconds.trials;
    }
    whole.outcomes.sort_by_cached_key(|it| {
        (
            it.mutant.file.clone(),
            it.mutant.location,
            it.mutant.id.clone(),
        )
    });
    drop_repeats(&mut whole.run.notices);
    drop_repeats(&mut whole.run.stale);
    Ok(whole)
}

fn check_every_shard_once(parts: &[(PathBuf, Report)]) -> Result<()> {
    let shard_of = |(path, part): &(PathBuf, Report)| {
        let shard = part.run.shard.filter(|shard| shard.index < shard.count);
        shard.ok_or_else(|| {
            fault!(
                "cannot merge {}: it is not the report of a run with --shard",
                path.display()
            )
        })
    };
    let first = parts
        .first()
        .ok_or_else(|| fault!("there are no shards to merge"))?;
    let count = shard_of(first)?.count;
    let mut paths = BTreeMap::new();
    for part in parts {
        let shard = shard_of(part)?;
        if shard.count != count {
            return Err(clash(
                &first.0,
                &part.0,
                format!("one is of {count} shards, the other of {}", shard.count),
            ));
        }
        if let Some(earlier) = paths.insert(shard.index, &part.0) {
            return Err(clash(earlier, &part.0, format!("both are shard {shard}")));
        }
    }
    let Some(index) = (0..count).find(|index| !paths.contains_key(index)) else {
        return Ok(());
    };
    let missing = match count - paths.len() as u64 - 1 {
        0 => format!("shard {} is", Shard { index, count }),
        others => format!("shard {} and {others} more are", Shard { index, count }),
    };
    let given: Vec<_> = paths
        .values()
        .map(|path| path.display().to_string())
        .collect();
    Err(fault!(
        "cannot merge {}: {missing} missing",
        given.join(", ")
    ))
}

fn check_same_sources(parts: &[(PathBuf, Report)]) -> Result<()> {
    let (first_path, first) = &parts[0];
    let mut sources = BTreeMap::new();
    for (path, part) in parts {
        for (file, source) in &part.sources {
            if let Some((earlier, known)) = sources.insert(file, (path, source))
                && known != source
            {
                return Err(clash(
                    earlier,
                    path,
                    format!("their sources differ in {file}"),
                ));
            }
        }
        if part.run.digest != first.run.digest {
            return Err(clash(
                first_path,
                path,
                "they ran on different sources, or chose different mutants",
            ));
        }
    }
    Ok(())
}

fn clash(one: &Path, other: &Path, cause: impl Display) -> Error {
    fault!(
        "cannot merge {} with {}: {cause}",
        one.display(),
        other.display()
    )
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
    use crate::mutant::Mutant;
    use crate::report::{Outcome, Seconds};
    use crate::source::{Location, Position, Source};
    use crate::verdict::{Status, Verdict};

    fn words(text: &str) -> Vec<String> {
        text.split(' ').map(String::from).collect()
    }

    fn outcome((file, line, id): (&str, u32, u64)) -> Outcome {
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
        Outcome {
            mutant,
            verdict: Verdict::new(Status::Killed, "a test failed"),
            debt: false,
        }
    }

    fn report(arguments: &str, shard: Option<Shard>, seconds: f64) -> Report {
        let mut outcomes = [
            ("a.rs", 1, 0xa),
            ("a.rs", 2, 0x1),
            ("a.rs", 2, 0x3),
            ("b.rs", 1, 0x0),
        ]
        .map(outcome)
        .to_vec();
        outcomes.retain(|outcome| shard.is_none_or(|shard| shard.holds(&outcome.mutant.id)));
        let sources = outcomes
            .iter()
            .map(|it| (it.mutant.file.clone(), Source::new("1\n2\n".into())))
            .collect();
        let run = Run {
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
        };
        Report {
            sources,
            outcomes,
            run,
        }
    }

    fn parts(shards: &str) -> Vec<(PathBuf, Report)> {
        let part = |shard: &str| report(&format!("--shard {shard} --all"), shard.parse().ok(), 1.0);
        shards
            .split(' ')
            .zip('a'..)
            .map(|(shard, path)| (path.to_string().into(), part(shard)))
            .collect()
    }

    fn refusal(parts: Vec<(PathBuf, Report)>) -> String {
        merge(parts).unwrap_err().to_string()
    }

    #[test]
    fn a_shard_is_k_of_n_counted_from_zero() {
        assert_eq!("3/4".parse::<Shard>().unwrap().to_string(), "3/4");
        for (text, advice) in [
            ("4/4", "0/4 to 3/4"),
            ("0/0", "at least 1"),
            ("2", "K/N"),
            ("-1/4", "K/N"),
        ] {
            assert!(
                text.parse::<Shard>().unwrap_err().contains(advice),
                "{text}"
            );
        }
    }

    #[test]
    fn merged_shards_equal_one_run_even_when_one_is_empty() {
        let parts = parts("2/3 0/3 1/3");
        assert_eq!(
            parts
                .iter()
                .map(|(_, part)| part.outcomes.len())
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
    fn anything_but_every_shard_once_is_refused() {
        assert_eq!(refusal(Vec::new()), "there are no shards to merge");
        for (shards, expected) in [
            (
                "0/2 whole",
                "cannot merge b: it is not the report of a run with --shard",
            ),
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
}
