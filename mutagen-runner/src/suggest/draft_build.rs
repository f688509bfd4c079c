//! The mutated build, with drafts added to its test modules. The project never has them.

use super::conduct::{Grounds, Objection};
use super::engine::protocol::DIRECTORY_VARIABLE;
use super::home::Home;
use super::lints::{self, Lint};
use super::plan::Plan;
use crate::build::setup::Setup;
use crate::build::tree::DRAFT;
use crate::judge::executor::{Invocation, Mode};
use crate::judge::suite::Suite;
use crate::judge::test::Test;
use crate::model::error::{Context, Result, fault};
use crate::model::event::Stage;
use crate::model::source::Source;
use crate::pipeline::planting::{self, Planted};
use crate::sandbox::job::Job;
use crate::sandbox::protocol::{Confinement, Contacts, Request};
use crate::select::overlay::Overlay;
use crate::system::digest::digest;
use crate::system::files;
use crate::system::process::{Ending, Launch};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The name by which drafts know the engine.
pub const ENGINE: &str = "__mutagen_search";
const NO_TEST: &str = "__no_test";

macro_rules! carry {
    ($($file:literal),*) => { [$(($file, include_str!(concat!("engine/", $file)))),*] };
}

const ENGINE_FILES: [(&str, &str); 15] = carry!(
    "mod.rs",
    "holes.rs",
    "literal.rs",
    "machine.rs",
    "observe.rs",
    "polish.rs",
    "protocol.rs",
    "random.rs",
    "refine.rs",
    "run.rs",
    "search.rs",
    "sequence.rs",
    "shrink.rs",
    "vary.rs",
    "watch.rs"
);

pub struct DraftBuild<'a> {
    pub setup: &'a Setup<'a>,
    planted: Planted<'a>,
    homes: &'a [Home],
    suites: Vec<Suite>,
}

/// Some code for a test module, which rustc may reject.
pub struct Item {
    pub home: usize,
    pub code: String,
}

fn draft_file(home: &Home, number: usize) -> String {
    format!("{}.{number}{DRAFT}", home.file)
}

impl<'a> DraftBuild<'a> {
    pub fn new(setup: &'a Setup<'a>, mut planted: Planted<'a>, plan: &'a Plan) -> Result<Self> {
        planted.builder.offer(ENGINE, &engine(setup)?);
        for (number, home) in plan.homes.iter().enumerate() {
            let file = draft_file(home, number);
            let name = file.rsplit('/').next().unwrap_or_default();
            let code = home.enclose(&format!("#[cfg(test)] include!({name:?});"));
            // At the end of a file, the last line may be a comment.
            let start = if home.depth == usize::from(home.is_new) {
                "\n"
            } else {
                ""
            };
            let overlay = planted.selection.overlays.entry(home.file.clone());
            let overlay = overlay.or_insert_with(|| Overlay::new(Source::new(home.text.clone())));
            overlay.insert(home.end, start.to_owned() + &code.replace('\n', " "));
        }
        Ok(DraftBuild {
            setup,
            planted,
            homes: &plan.homes,
            suites: Vec::new(),
        })
    }

    /// Gives the indices of the items that rustc rejected, each with its first error.
    /// Unless there are none, build again.
    pub fn build(&mut self, items: &[Item]) -> Result<BTreeMap<usize, String>> {
        let Planted {
            builder,
            snapshot,
            selection,
            ..
        } = &mut self.planted;
        let (mut texts, mut starts) = (planting::texts(selection), Vec::new());
        for (number, home) in self.homes.iter().enumerate() {
            let (file, mut text, mut line) = (draft_file(home, number), String::new(), 1);
            for (index, item) in items.iter().enumerate().filter(|(_, it)| it.home == number) {
                starts.push((file.clone(), line, index));
                line += item.code.matches('\n').count() as u32 + 1;
                text += &format!("{}\n", item.code);
            }
            texts.insert(file, text);
        }
        let built = builder.build(snapshot, &texts, None)??;
        builder.fill_sandbox(snapshot)?;
        self.suites = builder.suites(&built);

        let mut rejected = BTreeMap::new();
        for (file, line, message) in built.units.iter().flat_map(|(_, _, unit)| &unit.rejected) {
            let start = starts.iter().rfind(|it| it.0 == *file && it.1 <= *line);
            if let Some(&(_, _, index)) = start.filter(|it| !rejected.contains_key(&it.2)) {
                rejected.insert(index, message.clone());
                let code = &items[index].code;
                self.setup
                    .site
                    .observer
                    .detail(&format!("rustc says: {message}\n{code}"));
            }
        }
        Ok(rejected)
    }

    /// What the project's lints say of these items, unless they cannot be run.
    pub fn lint(&self, items: &[&Item]) -> Result<Option<Vec<Vec<Lint>>>> {
        lints::check(self.setup, &self.planted, self.homes, items)
    }

    /// It must not outlive the build.
    pub fn job(&self, number: usize) -> Result<Job<'a>> {
        let (sandbox, options) = (&self.planted.builder.sandbox, &self.setup.config.options);
        Ok(Job::new(number, sandbox, options)?.sealed())
    }

    pub fn grounds(&self, job: &Job) -> Grounds {
        Grounds {
            workspace: self.planted.builder.sandbox.root().to_owned(),
            job: job.directory().to_owned(),
            temporary: job.temporary(),
        }
    }

    /// What a home's binary does with no test to run. It fails unless that is seen to be harmless.
    pub fn usual_contacts(&self, job: &mut Job, home: usize) -> Result<Contacts> {
        let run = Run {
            home,
            test: NO_TEST,
            mode: Mode::Control,
            clock: self.setup.config.options.timeout,
            orders: None,
            has_variables: true,
        };
        let (_, contacts) = self.run(job, run)?;
        match self.grounds(job).harm(contacts.as_ref()) {
            None => Ok(contacts.unwrap_or_default()),
            Some(Objection::Unobserved) => Err(super::unobservable()),
            Some(objection) => Err(fault!(
                "cannot search safely: before any test runs, the test binary of {} or its runner {objection}",
                self.homes[home].suite
            )),
        }
    }

    /// Runs one test of a draft.
    pub fn run(&self, job: &mut Job, run: Run) -> Result<(Ending, Option<Contacts>)> {
        let home = &self.homes[run.home];
        let Some(mut suite) = self.suites.iter().find(|it| it.name == home.suite).cloned() else {
            return Ok((Ending::Failed, Some(Contacts::default())));
        };
        if !run.has_variables {
            let names = std::env::vars_os().map(|(name, _)| (name, None));
            // The loader needs its own.
            let names = names.filter(|(name, _)| !name.as_encoded_bytes().starts_with(b"LD_"));
            suite.launch.variables.splice(..0, names);
        }
        if let Some(directory) = run.orders {
            suite.launch.set(DIRECTORY_VARIABLE, directory);
            // libtest would keep all that a million calls print.
            suite.launch.set("RUST_TEST_NOCAPTURE", "1");
        }
        let filter = home.filter(run.test);
        let tests = [&Test::new(&suite, Some(&filter))];
        let invocation = Invocation {
            clock: Some(run.clock),
            budget: self.setup.config.options.step_budget,
            ..Invocation::new(&tests, run.mode)
        };
        let execution = job.run(&self.planted.builder.sandbox, &suite, invocation)?;
        Ok((execution.ending, execution.trace.contacts))
    }
}

pub struct Run<'a> {
    pub home: usize,
    pub test: &'a str,
    pub mode: Mode<'a>,
    pub clock: Duration,
    /// For a search, the directory of its orders.
    pub orders: Option<&'a Path>,
    /// Whether it gets the user's environment, besides what cargo sets.
    pub has_variables: bool,
}

/// Compiles the engine for this toolchain and runtime, unless that has been done.
fn engine(setup: &Setup) -> Result<PathBuf> {
    let runtime = setup
        .runtimes
        .get(&setup.triple)
        .unwrap_or(&setup.runtimes[""]);
    let directory = setup.site.work.join("search");
    let library = directory.join(format!(
        "libsearch-{:016x}.rlib",
        digest((runtime, ENGINE_FILES))
    ));
    if library.exists() {
        return Ok(library);
    }
    setup.site.observer.stage(Stage::BuildingSearch);
    files::empty_directory(&directory).cannot("empty", &directory)?;
    for (name, text) in ENGINE_FILES {
        files::write_atomically(&directory.join(name), text)?;
    }
    let mut launch = Launch::new(setup.toolchain.exact()?, &directory);
    launch.add([
        "mod.rs",
        "--crate-type=rlib",
        "--crate-name=mutagen_search",
        "--edition=2024",
    ]);
    launch.add([
        "-Copt-level=1",
        // So that the functions that replace the C library's are linked with the rest.
        "-Ccodegen-units=1",
        "--cap-lints=allow",
        "--target",
        &setup.triple,
    ]);
    launch.add(["-Ldependency=.", "-o", "unfinished"]);
    launch.add(runtime.install(&directory)?.externs("mutagen"));
    let mut supervisor = setup.site.supervisors.start(&Confinement::Anywhere)?;
    let reply = supervisor.run(Request {
        launch,
        ..Request::default()
    })?;
    if reply.ending != Ending::Passed {
        return Err(fault!(
            "cannot build the search:\n{}",
            reply.output.trim_end()
        ));
    }
    std::fs::rename(directory.join("unfinished"), &library).cannot("write", &library)?;
    Ok(library)
}
