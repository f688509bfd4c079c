//! Compiles each doctest once, and keeps its binary.
//!
//! rustdoc hands each binary to this program, which copies it and fails with a receipt. The receipt
//! shows in rustdoc's output under the test's name. A doctest that passes by failing shows none, and
//! so is known to be `should_panic`.

use super::argfile;
use super::setup::Setup;
use super::tools::Tool;
use crate::judge::suite::{Kind, Suite};
use crate::model::error::{Context, Error, Result};
use crate::sandbox::protocol::Request;
use crate::sandbox::supervisors::Supervisor;
use crate::system::env::build::{DOCTEST_BUNDLE, DOCTESTS};
use crate::system::files;
use crate::system::process::{Ending, Launch};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::{env, fs};

/// A binary's name follows, then `.` and the doctest's number if it is merged, then a `;`.
const RECEIPT: &str = "mutagen kept doctest ";
const RECEIPTS: &str = "receipts";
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
    pub fn suite(&self, runner: &Launch, files: Arc<BTreeSet<String>>) -> Suite {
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
    let receipts = directory.join(RECEIPTS);
    let log = fs::File::options()
        .create(true)
        .append(true)
        .open(&receipts);
    log.and_then(|mut log| log.write_all(format!("{receipt}\n").as_bytes()))
        .cannot("write", &receipts)?;
    // Of a merged doctest, older rustdocs show only this stream, and in quotes.
    eprintln!("{RECEIPT}{receipt};");
    Ok(1)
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
        arguments.extend(["-Cstrip=debuginfo", "--test-args=--color=never"].map(String::from));
        launch.add(argfile::shorten(&arguments, &directory.join("arguments"))?);
        launch.set(DOCTESTS, &directory);
        launch.set("RUST_BACKTRACE", "0");
        // Receipts are read from what libtest has captured.
        launch.unset("RUST_TEST_NOCAPTURE");

        setup.site.observer.detail(&format!("running {launch}"));
        let (reply, output) = supervisor.capture(
            Request {
                launch,
                ..Request::default()
            },
            &directory,
        )?;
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
    // These ended in the order in which they left their receipts.
    let passed = output
        .lines()
        .filter_map(|line| line.strip_prefix("test ")?.strip_suffix(" ... ok"));
    let mut names =
        passed.filter(|name| !name.ends_with(" - compile") && !name.ends_with(" - compile fail"));
    for receipt in receipts
        .lines()
        .filter(|receipt| !output.contains(&format!("{RECEIPT}{receipt};")))
    {
        let name = names
            .next()
            .unwrap_or("a doctest")
            .trim_end_matches(" - should panic");
        doctests.push(Doctest::new(name, &directory.join(receipt), true));
    }
    doctests.sort_by(|one, other| one.name.cmp(&other.name));
    Ok(doctests)
}
