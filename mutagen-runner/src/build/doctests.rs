//! Compiles each doctest once, and keeps its binary.
//!
//! rustdoc hands each binary to this program, which copies it and fails with a receipt. The receipt
//! shows in rustdoc's output under the test's name. A doctest that passes by failing shows none, and
//! so is known to be `should_panic`. It is named by its turn, since the doctests are made to end one
//! at a time.

use super::argfile;
use super::plan::Unit;
use super::setup::Setup;
use super::tools::Tool;
use crate::judge::suite::{Kind, Origin, Suite};
use crate::model::error::{Context, Error, Result};
use crate::sandbox::protocol::Request;
use crate::sandbox::snapshot::Snapshot;
use crate::sandbox::supervisors::Supervisor;
use crate::system::env::build::{DOCTEST_BUNDLE, DOCTESTS};
use crate::system::files;
use crate::system::process::{Ending, Launch};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, HashMap};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{env, fs};

/// A binary's name follows, then `.` and the doctest's number if it is merged, then a `;`.
const RECEIPT: &str = "mutagen kept doctest ";
/// The files that hold every receipt, and what rustdoc prints.
const RECEIPTS: &str = "receipts";
const OUTPUT: &str = "output";
/// rustdoc reports a doctest as soon as it ends, so only a fault takes this long.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// From edition 2024 a crate's doctests are merged into one binary. It runs each by starting the
/// program named in the first of these variables, with the doctest's number in the second.
const MERGED_PROGRAM: &str = "RUSTDOC_DOCTEST_BIN_PATH";
const MERGED_NUMBER: &str = "RUSTDOC_DOCTEST_RUN_NB_TEST";

#[derive(Serialize, Deserialize)]
pub struct Doctest {
    name: String,
    program: PathBuf,
    /// Among those that are merged into the program.
    number: Option<u32>,
    must_fail: bool,
}

impl Doctest {
    fn new(name: &str, receipt: &Path, must_fail: bool) -> Doctest {
        let number = receipt
            .extension()
            .and_then(|number| number.to_str()?.parse().ok());
        let program = if number.is_some() {
            receipt.with_extension("")
        } else {
            receipt.to_owned()
        };
        Doctest {
            name: name.to_owned(),
            program,
            number,
            must_fail,
        }
    }

    /// `runner` is how to start a binary.
    pub fn suite(&self, runner: &Launch, files: Arc<BTreeSet<String>>, origin: Origin) -> Suite {
        let mut launch = runner.clone();
        launch.add([&self.program]);
        if let Some(number) = self.number {
            launch.set(MERGED_NUMBER, number.to_string());
        }
        let kind = if self.must_fail {
            Kind::MustFail
        } else {
            Kind::Whole
        };
        Suite {
            name: self.name.clone(),
            launch,
            kind,
            program: Some(self.program.clone()),
            files: Some(files),
            origin,
        }
    }
}

/// The stand-in's part.
pub fn keep(binary: Option<&Path>) -> Result<i32> {
    let directory = PathBuf::from(env::var(DOCTESTS).cannot("read", DOCTESTS)?);
    let receipt = match (env::var(DOCTEST_BUNDLE), env::var(MERGED_NUMBER), binary) {
        (Ok(bundle), Ok(number), _) => format!("{bundle}.{number}"),
        (_, _, None) => {
            return Err("it was given no binary").cannot("keep a doctest in", directory);
        }
        (_, _, Some(binary)) if is_merged(binary) => {
            let keeper = env::current_exe().cannot("find", "this program")?;
            let mut bundle = Command::new(binary);
            bundle
                .env(MERGED_PROGRAM, keeper)
                .env(DOCTEST_BUNDLE, copy(binary, &directory)?);
            return bundle.status().map(|_| 1).cannot("run", binary);
        }
        (_, _, Some(binary)) => copy(binary, &directory)?,
    };
    log_in_turn(&receipt, &directory).cannot("keep a doctest in", &directory)?;
    // Of a merged doctest, older rustdocs show only this stream, and in quotes.
    eprintln!("{RECEIPT}{receipt};");
    Ok(1)
}

/// Waits until rustdoc has reported each doctest that left a receipt before.
fn log_in_turn(receipt: &str, directory: &Path) -> io::Result<()> {
    let mut options = fs::File::options();
    let options = options.create(true).read(true).append(true);
    let mut log = options.open(directory.join(RECEIPTS))?;
    log.lock()?;
    let (earlier, began) = (io::read_to_string(&log)?.lines().count(), Instant::now());
    let output = || fs::read(directory.join(OUTPUT));
    while results(&String::from_utf8_lossy(&output()?)).count() < earlier {
        if began.elapsed() > LONGEST_WAIT {
            return Err(io::Error::other("rustdoc does not report its results"));
        }
        std::thread::sleep(Duration::from_micros(200));
    }
    writeln!(log, "{receipt}")
}

/// The name of each doctest that has run, in order, and whether it passed.
fn results(output: &str) -> impl Iterator<Item = (&str, bool)> {
    output.lines().filter_map(|line| {
        let (name, result) = line.strip_prefix("test ")?.rsplit_once(" ... ")?;
        let has_passed = result.starts_with("ok");
        let is_run = !name.ends_with(" - compile") && !name.ends_with(" - compile fail");
        (is_run && (has_passed || result.starts_with("FAILED")))
            .then_some((name.trim_end_matches(" - should panic"), has_passed))
    })
}

fn is_merged(binary: &Path) -> bool {
    let mut neighbours = fs::read_dir(binary.with_file_name(""))
        .into_iter()
        .flatten()
        .flatten();
    neighbours.any(|file| {
        file.file_name()
            .to_string_lossy()
            .starts_with("doctest_bundle")
    })
}

/// Gives the copy's name.
fn copy(binary: &Path, directory: &Path) -> Result<String> {
    let mut names = tempfile::Builder::new();
    names
        .prefix("doctest-")
        .suffix(env::consts::EXE_SUFFIX)
        .disable_cleanup(true);
    let copy = names
        .make_in(directory, |path| fs::copy(binary, path))
        .cannot("write to", directory)?;
    Ok(copy
        .path()
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned())
}

/// The files besides a library's own that rustdoc may read: those whose names its text has, and so on.
pub fn named_files(library: &Unit, snapshot: &Snapshot) -> BTreeSet<String> {
    let words = |text: &str| {
        let is_break = |it: char| !it.is_alphanumeric() && !"._-".contains(it);
        Vec::from_iter(
            text.split(is_break)
                .filter(|it| !it.is_empty())
                .map(String::from),
        )
    };
    let mut by_name = HashMap::<_, Vec<_>>::new();
    for (path, _) in snapshot.files() {
        let file = path.to_string_lossy().replace('\\', "/");
        let name = words(&file.replace("/mod.rs", ".rs")).pop();
        if !library.files.contains(&file) {
            by_name
                .entry(name.unwrap_or_default())
                .or_default()
                .push(file);
        }
    }
    let (mut found, mut waiting) = (BTreeSet::new(), library.files.clone());
    while let Some(file) = waiting.pop() {
        let words = words(&fs::read_to_string(snapshot.root().join(file)).unwrap_or_default());
        let modules = words.windows(2).filter(|pair| pair[0] == "mod");
        let modules = Vec::from_iter(modules.map(|pair| format!("{}.rs", pair[1])));
        let readme = words
            .iter()
            .any(|it| it == "CARGO_PKG_README")
            .then(|| "README.md".to_owned());
        let named = words.iter().chain(&modules).chain(&readme);
        let named = Vec::from_iter(named.filter_map(|name| by_name.remove(name)).flatten());
        found.extend(named.clone());
        waiting.extend(named);
    }
    found
}

/// The doctests of one crate.
pub struct Compilation<'a> {
    pub setup: &'a Setup<'a>,
    pub rustdoc: Launch,
    pub arguments: Vec<String>,
    pub directory: PathBuf,
    /// While this is the same, the directory's binaries hold.
    pub stamp: u64,
}

impl Compilation<'_> {
    pub fn run(self, supervisor: &mut Supervisor) -> Result<Vec<Doctest>> {
        let (index, stamp) = (self.directory.join("index.json"), self.stamp);
        let cached = fs::read(&index)
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let holds = |(then, doctests): &(u64, Vec<Doctest>)| {
            *then == stamp && doctests.iter().all(|doctest| doctest.program.exists())
        };
        if let Some((_, doctests)) = cached.filter(holds) {
            return Ok(doctests);
        }
        let doctests = self.compile(supervisor)?;
        files::write_atomically(
            &index,
            serde_json::to_vec(&(stamp, &doctests)).cannot("write", &index)?,
        )?;
        Ok(doctests)
    }

    fn compile(self, supervisor: &mut Supervisor) -> Result<Vec<Doctest>> {
        let Compilation {
            setup,
            rustdoc: mut launch,
            mut arguments,
            directory,
            ..
        } = self;
        files::empty_directory(&directory).cannot("create", &directory)?;
        for flag in ["--test-runtool", "--test-runtool-arg"] {
            argfile::remove(&mut arguments, flag, "");
        }
        let keeper = setup.tools.path(Tool::DoctestKeeper);
        if setup.toolchain.minor() < 88 {
            launch.set("RUSTC_BOOTSTRAP", "1");
            arguments.extend([
                "-Zunstable-options".into(),
                format!("--runtool={}", keeper.display()),
            ]);
        } else {
            arguments.push(format!("--test-runtool={}", keeper.display()));
        }
        let form = "--test-args=--color=never --format=pretty";
        arguments.extend(["-Cstrip=debuginfo", form].map(String::from));
        launch.add(argfile::shorten(&arguments, &directory.join("arguments"))?);
        launch.set(DOCTESTS, &directory);
        launch.set("RUST_BACKTRACE", "0");
        // Receipts are read from what libtest has captured.
        launch.unset("RUST_TEST_NOCAPTURE");

        setup.site.observer.detail(&format!("running {launch}"));
        let printed = directory.join(OUTPUT);
        files::write_atomically(&printed, "")?;
        let reply = supervisor.run(Request {
            launch,
            stdout: Some(printed.clone()),
            ..Request::default()
        })?;
        let output = fs::read(&printed).cannot("read", &printed)?;
        let output = String::from_utf8_lossy(&output);
        if reply.ending != Ending::Passed && !output.contains("test result: ") {
            return Err(Error::BrokenProject(format!(
                "the doctests do not build:\n{}{output}",
                reply.output
            )));
        }
        let receipts = fs::read_to_string(directory.join(RECEIPTS)).unwrap_or_default();
        identify(&output, &receipts, &directory).map_err(Error::BrokenProject)
    }
}

/// Pairs names with receipts. A failure with no receipt is the doctest's own.
fn identify(output: &str, receipts: &str, directory: &Path) -> Result<Vec<Doctest>, String> {
    let mut doctests = Vec::new();
    for section in output.split("\n---- ").skip(1) {
        let (name, body) = section.split_once(" stdout ----").unwrap_or((section, ""));
        let rest = body.split_once(RECEIPT).map(|(_, rest)| rest);
        let Some((receipt, _)) = rest.and_then(|rest| rest.split_once(';')) else {
            let body = body.split("\nfailures:\n").next().unwrap_or(body);
            return Err(format!(
                "the doctest {name} fails with no mutant:{}",
                body.trim_end()
            ));
        };
        doctests.push(Doctest::new(name, &directory.join(receipt), false));
    }
    for ((name, has_passed), receipt) in results(output).zip(receipts.lines()) {
        doctests.extend(has_passed.then(|| Doctest::new(name, &directory.join(receipt), true)));
    }
    doctests.sort_by(|one, other| one.name.cmp(&other.name));
    Ok(doctests)
}

#[test]
fn a_doctest_that_passes_by_failing_is_named_by_its_turn() {
    let scratch = tempfile::tempdir().unwrap();
    let (directory, printed) = (scratch.path(), scratch.path().join(OUTPUT));
    fs::write(&printed, "").unwrap();
    let output = fs::File::options().append(true).open(&printed).unwrap();
    let names = Vec::from_iter('a'..='z');
    std::thread::scope(|scope| {
        for name in &names {
            let mut output = &output;
            scope.spawn(move || {
                log_in_turn(&name.to_string(), directory).unwrap();
                std::thread::yield_now();
                let lines = format!("test z - compile ... ok\ntest {name} ... ok\n");
                output.write_all(lines.as_bytes()).unwrap();
            });
        }
    });
    let [output, receipts] =
        [printed, directory.join(RECEIPTS)].map(|file| fs::read_to_string(file).unwrap());
    let doctests = identify(&output, &receipts, directory).unwrap();
    assert_eq!(doctests.len(), names.len());
    assert!(
        doctests
            .iter()
            .all(|it| it.must_fail && it.program.ends_with(&it.name))
    );
}
