//! The engine inside `cargo test`: one test judges the registry's mutants with the other tests of
//! its binary.

use crate::accepted::Accepted;
use crate::env;
use crate::error::{Context, Result, fault};
use crate::event::{Event, Observer};
use crate::judge::options::Options;
use crate::judge::suite::{Kind, Suite, TestArguments};
use crate::judge::{self, Activation, Effort, Judgement, Recollection, Task};
use crate::listing::{DistinctEdits, Listing, Subject};
use crate::process::Launch;
use crate::report::{Gate, MutantResult, Report, RunInfo, terminal};
use crate::sandbox::isolation::{Isolation, Products};
use crate::sandbox::job::SandboxExecutor;
use crate::sandbox::snapshot::Snapshot;
use crate::sandbox::supervisors::Supervisors;
use crate::sandbox::{Rights, Sandbox, Site, supervisor};
use crate::source::Source;
use crate::wording::counted;
use std::collections::BTreeMap;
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
        if std::env::var_os(env::SUPERVISOR).is_some() {
            supervisor::serve();
        }
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        if is_set(env::LOG) || is_set(env::MUTANT) {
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
        let stderr: Box<dyn Write> = Box::new(std::io::stderr());
        _ = anstream::AutoStream::auto(stderr).write_all(summary.as_bytes());
        let gate = Gate {
            min_score: self.min_score,
            allow_pending: true,
        };
        if let Err((_, reason)) = gate.check(&report) {
            let survivors = terminal::survivors(&report);
            panic!(
                "mutagen: {reason}\n\n{}",
                anstream::adapter::strip_str(&survivors)
            );
        }
    }

    /// The report, and how many tests judged.
    fn judge(&self) -> Result<(Report, usize)> {
        let root = self.workspace_root()?;
        let (sources, subjects) = registered(&root)?;
        let mut accepted = Accepted::load(&root)?;
        let mutants: Vec<_> = subjects.iter().map(|it| it.mutant.clone()).collect();
        accepted.follow(&mutants, &sources, &root);
        let program = canonical(&std::env::current_exe().cannot("find", "this test binary")?)?;

        // Cargo keeps test binaries in `TARGET/PROFILE/deps`.
        let profile = program.ancestors().nth(2).unwrap_or(&program);
        let work = profile.join("mutagen-harness");
        fs::create_dir_all(&work).cannot("create", &work)?;
        let lock = File::create(work.join("lock")).and_then(|lock| lock.lock().map(|()| lock));
        let _lock = lock.cannot("lock", &work)?;

        let own_name: Vec<_> = self.module.split("::").skip(1).chain([TEST_NAME]).collect();
        let supervisors = Supervisors::new(&["--exact", &own_name.join("::")])?;
        let notices = Notices::default();
        let site = Site::new(
            &root,
            &work,
            Rights::Confined(Vec::new()),
            Isolation::from_variable()?,
            &supervisors,
            &notices,
        )?;
        let snapshot = Snapshot::take(&root, &work, vec![root.join("target"), profile.to_owned()])?;
        let mut sandbox = Sandbox::new(&site, &work);
        let products = profile.strip_prefix(&root).map(|at| Products {
            at: at.to_owned(),
            directories: vec![profile.to_owned()],
        });
        sandbox.fill(&snapshot, products.ok().as_slice())?;

        let results = Mutex::new(BTreeMap::new());
        let deliver = |Subject { mutant, .. }: &Subject, judgement: Judgement| {
            let result = MutantResult::new(mutant.clone(), judgement.verdict, &accepted);
            results.lock().unwrap().insert(mutant.id.clone(), result);
            Ok(())
        };
        let task = Task {
            subjects: &subjects,
            suites: &[self.suite(program.clone(), &root, &sandbox)?],
            activation: Activation::Guard,
            only_tests: None,
            patience: None,
            recall: &|_| Recollection::default(),
            uses_statics: &|_| true,
            // This is plain `cargo test`, which reports on the other tests itself.
            passes_plainly: &|| Ok(false),
            deliver: &deliver,
        };
        let arguments = TestArguments {
            filters: vec!["--skip".into(), TEST_NAME.into()],
            options: Vec::new(),
        };
        let (options, mut effort) = (
            Options {
                arguments,
                ..Options::default()
            },
            Effort::default(),
        );
        judge::judge(
            &mut SandboxExecutor::all(&sandbox, &options)?,
            &task,
            &options,
            &notices,
            &mut effort,
        )?;
        let results = results.into_inner().unwrap().into_values().collect();
        Ok((
            Report::new(sources, results, RunInfo::default()),
            effort.judges,
        ))
    }

    fn suite(&self, program: PathBuf, root: &Path, sandbox: &Sandbox) -> Result<Suite> {
        let package = canonical(Path::new(self.package))?;
        let directory = crate::files::joined(
            sandbox.root(),
            package.strip_prefix(root).unwrap_or(&package),
        );
        let mut launch = Launch::new(&program, &directory);
        launch.set("CARGO_MANIFEST_DIR", directory);
        let name = self
            .module
            .split("::")
            .next()
            .unwrap_or_default()
            .to_owned();
        Ok(Suite {
            name,
            launch,
            kind: Kind::Libtest,
            program: Some(program),
            files: None,
        })
    }

    /// rustc ran there, so `file!()` begins there.
    fn workspace_root(&self) -> Result<PathBuf> {
        let package = canonical(Path::new(self.package))?;
        let holds_file = |root: &&Path| {
            crate::files::canonical(root.join(self.file))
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
    crate::files::canonical(path).cannot("find", path)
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

/// Prints each notice once. Other tests are printing too, so there is no progress to show.
#[derive(Default)]
struct Notices(Mutex<std::collections::HashSet<String>>);

impl Observer for Notices {
    fn on(&self, event: Event) {
        if let Event::Notice(text) = event
            && self.0.lock().unwrap().insert(text.to_owned())
        {
            _ = writeln!(std::io::stderr(), "mutagen: {}", terminal::printable(text));
        }
    }
}
