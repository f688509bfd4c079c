//! The words for a run's events.

use super::counted;
use crate::accepted::FILE_NAME as LIST;
use crate::model::event::{Notice, Refusal, Stage, Trouble};
use std::fmt::{self, Display};
use std::path::Path;

impl Display for Stage<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&match *self {
            Stage::Waiting => "Waiting for another run in this workspace".into(),
            Stage::BuildingRuntime => "Building mutagen's runtime, once for this toolchain".into(),
            Stage::Building => "Building with mutants".into(),
            Stage::BuildingDoctests { of } => format!("Building the doctests of {of}"),
            Stage::BuildingOptimised => {
                "Building again, optimised, since the tests are slow".into()
            }
            Stage::BuildingPlain => "Building with no mutant".into(),
            Stage::Rebuilding { number, of, mutant } => {
                format!(
                    "Rebuilding for {number} of {}: {}",
                    counted(of, "mutant"),
                    mutant.place()
                )
            }
            Stage::CheckingPlainly => "Checking whether plain `cargo test` fails too".into(),
            Stage::Trying(name) => format!("Trying {name}"),
            Stage::CheckingWithNoMutant => "Checking with no mutant".into(),
            Stage::Fetching => "Fetching dependencies".into(),
            Stage::Resuming => "Resuming the last run".into(),
            Stage::Recording { .. } => "Running the tests with no mutant".into(),
            Stage::Judging { mutants } => format!("Judging {}", counted(mutants, "mutant")),
            Stage::Appraising { .. } => "Finding what each test detects".into(),
            Stage::JudgingBase => "Finding what the changed tests used to detect".into(),
            Stage::JudgingOldKills => "Checking that today's tests detect the same".into(),
            Stage::BuildingSearch => "Building the search".into(),
            Stage::BuildingCalls(calls) => format!("Building {} to vary", counted(calls, "call")),
            Stage::Searching { mutants, .. } => {
                format!(
                    "Searching for inputs that tell {} apart",
                    counted(mutants, "mutant")
                )
            }
            Stage::Verifying { tests } => format!("Verifying {}", counted(tests, "test")),
        })
    }
}

impl Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Refusal::Write(path) => write!(f, "it may not write to {}", path.display()),
            Refusal::Privileges(path) => {
                write!(f, "{} gets no privileges under confinement", path.display())
            }
        }
    }
}

impl Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.advice() {
            Some(advice) => write!(f, "{}. {advice}", self.finding()),
            None => f.write_str(&self.finding()),
        }
    }
}

impl Notice {
    pub fn finding(&self) -> String {
        match self {
            Notice::Test(test, trouble) => format!("{test} {}", describe(trouble)),
            Notice::Unconfined => "nothing confines writes on this system, so a mutant can change or delete any file of yours".into(),
            Notice::MutantsSettingsUnread => ".cargo/mutants.toml is not read. mutagen's settings go under \
                [package.metadata.mutagen] in Cargo.toml".into(),
            Notice::NextestSettingsUnread => ".config/nextest.toml is not read, so the tests that judge are those of `cargo test`. \
                Leave some out with `-- --skip NAME`, or pass `--test-command 'cargo nextest run'`".into(),
            Notice::BlindSpots { file, calls } => {
                let calls = calls.iter().map(|(line, name)| format!("the code of `{name}!` (line {line})"));
                format!("{file}: cannot see into {}", Vec::from_iter(calls).join(", "))
            }
            Notice::OutsideWorkspace { file } => format!("cannot see into {file}, which is outside the workspace"),
            Notice::UnseenMark { file, line } => {
                format!("{file}:{line}: cannot see this mark, which is in a macro or an included file")
            }
            Notice::CrateLeftAlone { name, error } => {
                format!("the crate `{name}` was left alone, since its mutated form does not compile: {error}")
            }
            Notice::FunctionLeftAlone { file, line, name, error } => {
                format!("{file}:{line}: `{name}` was left alone, since its mutated form does not compile: {error}")
            }
            Notice::Cautious { error } => format!(
                "no `const fn` has guards, most macros have no mutants, and any edit ends all reuse, since otherwise \
                 the build fails: {error}"
            ),
            Notice::Moved { mutants, prune } => format!(
                "{LIST} names {} by an old file or function, and still applies. `{prune}` updates it",
                counted(*mutants, "mutant")
            ),
            Notice::Stale { id, file, function, prune } => format!(
                "{id} in {LIST} is stale, since {file} no longer has that mutant in `{function}`. `{prune}` removes it"
            ),
            Notice::Stopped { was_fresh: true } => "the run was stopped early. Leave out --fresh to resume it".into(),
            Notice::Stopped { .. } => "the run was stopped early. The same command resumes it".into(),
            Notice::CutShort => "the run was cut short by a fault".into(),
            Notice::VerdictsNotSaved { error } => format!("later runs will not know this one's verdicts: {error}"),
            Notice::NoCalls => "no test and no signature shows how to call this code with plain values".into(),
            Notice::RejectedCalls { rejected, all } => format!(
                "rustc rejected {rejected} of the {all} calls that the search wrote, so it will find less. The errors are in suggest-log.txt"
            ),
            Notice::HarmfulCalls(calls) => format!(
                "gave up {} that tried to write outside the temporary directory, start a program or use the network",
                counted(*calls, "call")
            ),
            Notice::NotSearched { mutants } => {
                format!("leaving out {}, whose code has changed or has no guard", counted(*mutants, "mutant"))
            }
        }
    }

    /// The setting that helps. It is apart, since not every front reads settings.
    pub fn advice(&self) -> Option<String> {
        let Notice::Test(_, trouble) = self else {
            return None;
        };
        let allow = |setting: &str| format!("To let it and its mutants do so, set `{setting}`");
        Some(match trouble {
            Trouble::Clashes(filter) => {
                format!("Set `serial = [{filter:?}]`, or have it use MUTAGEN_JOB")
            }
            Trouble::NeedsMemory => "Raise `memory-cap` to cap it".into(),
            Trouble::Refused(Refusal::Write(path)) => {
                allow(&format!("writable = [{:?}]", place_to_grant(path)))
            }
            Trouble::Refused(Refusal::Privileges(_)) => allow("confine = false"),
            _ => return None,
        })
    }
}

fn describe(trouble: &Trouble) -> String {
    match trouble {
        Trouble::Flaky => "is flaky: it sometimes fails with no mutant, so it judges nothing".into(),
        Trouble::Clashes(_) => "clashes with other jobs, perhaps over a file or a port, so it runs alone".into(),
        Trouble::Varies => "reaches other code from one run to the next, so verdicts can vary. Seed whatever is random in it".into(),
        Trouble::NeedsMemory => "needs more memory than the cap, so it runs without one".into(),
        Trouble::Inseparable(suite) => {
            format!("passes only in one process with other tests, so those of {suite} judge as one")
        }
        Trouble::Refused(refusal) => format!("is set aside, since {refusal}"),
        Trouble::FailsOnlyHere => "is set aside. It passes under plain `cargo test`, so mutagen is the cause: its guards \
            make code larger and slower, and its tests run isolated. The log has the test's output".into(),
    }
}

/// What to list under `writable` for a write to `path`: its directory, unless that holds much else.
fn place_to_grant(path: &Path) -> &Path {
    let is_broad = |directory: &&Path| {
        let holds_home = std::env::home_dir().is_some_and(|home| home.starts_with(directory));
        let holds_project = std::env::current_dir().is_ok_and(|here| here.starts_with(directory));
        let is_toolchains = [".cargo", ".rustup"]
            .iter()
            .any(|it| directory.ends_with(it))
            || ["CARGO_HOME", "RUSTUP_HOME"]
                .iter()
                .any(|it| std::env::var_os(it).is_some_and(|it| it == **directory));
        holds_home || holds_project || is_toolchains || directory.components().count() <= 2
    };
    path.parent().filter(|it| !is_broad(it)).unwrap_or(path)
}

#[test]
fn no_directory_that_holds_much_else_is_offered_as_writable() {
    let home = std::env::home_dir().unwrap();
    let (own, beside) = (home.join(".tool/log"), home.join(".toolrc"));
    assert_eq!(place_to_grant(&own), own.parent().unwrap());
    for path in [beside, home.join(".cargo/config.toml"), "/etc/hosts".into()] {
        assert_eq!(place_to_grant(&path), path);
    }
}
