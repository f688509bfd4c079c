//! The engine inside `cargo test`: one test judges the registry's mutants with the other tests of its binary.

use crate::accepted::Accepted;
use crate::env;
use crate::error::{Context, Result, fault};
use crate::judge::lab::{Lab, Options};
use crate::judge::suite::{Kind, Suite, TestArguments};
use crate::judge::{self, Case};
use crate::listing::{DistinctEdits, Listing, Subject};
use crate::progress::Progress;
use crate::report::{Gate, Outcome, Report, Run, counted, terminal};
use crate::sandbox::tree::{self, Tree};
use crate::sandbox::warden::{self, Launch};
use crate::sandbox::wardens::Wardens;
use crate::source::Source;
use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// The name of the test that [`harness!`](crate::harness) adds.
const TEST_NAME: &str = "mutagen_harness";

/// What [`harness!`](crate::harness) knows of the place where it stands.
pub struct Harness {
    /// `module_path!()`
    pub module: &'static str,
    /// `file!()`
    pub file: &'static str,
    /// The package's directory.
    pub package: &'static str,
    /// From 0 to 100.
    pub min_score: Option<f64>,
}

impl Harness {
    /// Panics unless the mutants are detected.
    pub fn run(&self) {
        if std::env::var_os(env::WARDEN).is_some() {
            warden::serve();
        }
        if [env::LOG, env::MUTANT]
            .iter()
            .any(|name| std::env::var_os(name).is_some_and(|value| !value.is_empty()))
        {
            return;
        }
        assert!(
            self.min_score
                .is_none_or(|score| (0.0..=100.0).contains(&score)),
            "mutagen: `min_score` is from 0 to 100"
        );
        let (report, judges) = self
            .judge()
            .unwrap_or_else(|error| panic!("mutagen: {error}"));
        let summary = format!(
            "\nmutagen: judged by the {} of this test binary only, which holds {}\n{}",
            counted(judges, "other test"),
            self.file,
            terminal::totals(&report)
        );
        // Not `eprint!`, which libtest would hide when the test passes.
        _ = anstream::AutoStream::auto(Box::new(std::io::stderr()) as Box<dyn Write>)
            .write_all(summary.as_bytes());
        let gate = Gate {
            min_score: self.min_score,
            allow_pending: true,
        };
        if let Err((_, reason)) = gate.check(&report) {
            panic!(
                "mutagen: {reason}\n\n{}",
                anstream::adapter::strip_str(&terminal::survivors(&report))
            );
        }
    }

    fn judge(&self) -> Result<(Report, usize)> {
        let root = self.workspace_root()?;
        let (sources, subjects) = registered(&root)?;
        let accepted = Accepted::load(&root)?;
        let program = std::env::current_exe().cannot("find", "this test binary")?;

        // Cargo keeps test binaries in `TARGET/PROFILE/deps`.
        let profile = program.ancestors().nth(2).unwrap_or(&program);
        let work = profile.join("mutagen-harness");
        fs::create_dir_all(&work).cannot("create", &work)?;
        let lock = File::create(work.join("lock")).and_then(|lock| lock.lock().map(|()| lock));
        let _lock = lock.cannot("lock", &work)?;
        let mut copy = Tree::new(&root, work.join("tests"));
        copy.update(tree::survey(
            &root,
            &[root.join("target"), profile.to_owned()],
        )?)?;

        let mut launch = Launch {
            directory: copy.inside(&canonical(Path::new(self.package))?),
            ..Launch::default()
        };
        launch.add([&program]);
        launch.set("CARGO_MANIFEST_DIR", launch.directory.clone());
        let suites = [Suite {
            name: self
                .module
                .split("::")
                .next()
                .unwrap_or_default()
                .to_owned(),
            launch,
            kind: Kind::Libtest,
        }];
        let own_name = self
            .module
            .split("::")
            .skip(1)
            .chain([TEST_NAME])
            .collect::<Vec<_>>()
            .join("::");
        let wardens = Wardens::new(&["--exact", &own_name])?;
        let arguments = TestArguments {
            filters: vec!["--skip".into(), TEST_NAME.into()],
            options: Vec::new(),
        };
        let options = Options {
            arguments,
            ..Options::default()
        };

        let verdicts = Mutex::new(BTreeMap::new());
        let deliver = |subject: &Subject, verdict| {
            verdicts.lock().unwrap().insert(
                subject.mutant.id.clone(),
                Outcome::new(subject.mutant.clone(), verdict, &accepted),
            );
            Ok(())
        };
        let case = Case {
            subjects: &subjects,
            suites: &suites,
            admit: &|_| true,
            last_killers: &HashMap::new(),
            deliver: &deliver,
        };
        let mut run = Run::default();
        let judges = judge::judge(
            &Lab::new(&options, &Notices, &copy, &wardens)?,
            &case,
            &mut run.seconds,
        )?;
        Ok((
            Report::new(
                sources,
                verdicts.into_inner().unwrap().into_values().collect(),
                run,
            ),
            judges,
        ))
    }

    /// rustc ran there, so `file!()` begins there.
    fn workspace_root(&self) -> Result<PathBuf> {
        let package = canonical(Path::new(self.package))?;
        let holds_file = |root: &&Path| {
            root.join(self.file)
                .canonicalize()
                .is_ok_and(|file| file.starts_with(&package))
        };
        Ok(package
            .ancestors()
            .find(holds_file)
            .unwrap_or(&package)
            .to_owned())
    }
}

fn canonical(path: &Path) -> Result<PathBuf> {
    path.canonicalize().cannot("find", path)
}

fn registered(root: &Path) -> Result<(BTreeMap<String, Source>, Vec<Subject>)> {
    let listing = Listing::parse(&mutagen::__private::registry().collect::<String>());
    let (mut sources, mut subjects, mut edits) =
        (BTreeMap::new(), Vec::new(), DistinctEdits::default());
    for (function, listed) in listing.present() {
        if !sources.contains_key(&function.file) {
            let path = root.join(&function.file);
            sources.insert(
                function.file.clone(),
                Source::new(fs::read_to_string(&path).cannot("read", &path)?),
            );
        }
        let source = &sources[&function.file];
        subjects.extend(
            Some(listed.in_source(function, source, |at| at))
                .filter(|subject| edits.admit(&subject.mutant, source)),
        );
    }
    if subjects.is_empty() {
        return Err(fault!(
            "this test binary has no mutants. Put `#[cfg_attr(test, mutagen::mutate)]` on the code to judge, and the harness \
             among the unit tests of the same crate. For integration tests, run `cargo mutagen`"
        ));
    }
    Ok((sources, subjects))
}

/// Other tests are printing too, so there is no progress to show.
struct Notices;

impl Progress for Notices {
    fn stage(&self, _: &str, _: Option<usize>) {}

    fn step(&self) {}

    fn notice(&self, text: String) {
        _ = writeln!(std::io::stderr(), "mutagen: {}", terminal::printable(&text));
    }
}
