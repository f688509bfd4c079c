//! Compiles each doctest once, and keeps its binary.
//!
//! rustdoc hands each binary to this program, which copies it and fails with a receipt. The receipt shows in rustdoc's
//! output under the test's name. A doctest that passes by failing shows none, and so is known to be `should_panic`.

use crate::env::build::{DOCTEST_BUNDLE, DOCTESTS};
use crate::error::{Context, Error, Result};
use crate::files::write_atomically;
use crate::judge::suite::{Kind, Suite};
use crate::sandbox::tree;
use crate::sandbox::warden::{End, Launch, Request};
use crate::sandbox::wardens::Warden;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const RECEIPT: &str = "mutagen kept doctest ";
/// From edition 2024 a crate's doctests are merged into one binary. It runs each by starting the program named in the
/// first of these variables, with the doctest's number in the second.
const MERGED_PROGRAM: &str = "RUSTDOC_DOCTEST_BIN_PATH";
const MERGED_NUMBER: &str = "RUSTDOC_DOCTEST_RUN_NB_TEST";

#[derive(Serialize, Deserialize)]
struct Doctest {
    name: String,
    /// The binary's name, then `#` and the doctest's number if it is merged.
    receipt: String,
    must_fail: bool,
}

/// The stand-in's part.
pub fn keep(directory: &Path, binary: Option<&Path>) -> Result<i32> {
    let receipt = match (env::var(DOCTEST_BUNDLE), env::var(MERGED_NUMBER)) {
        (Ok(bundle), Ok(number)) => format!("{bundle}#{number}"),
        _ => {
            let binary = binary
                .ok_or("it was given no binary")
                .cannot("keep a doctest in", directory)?;
            let copy = tempfile::Builder::new()
                .prefix("doctest-")
                .suffix(env::consts::EXE_SUFFIX)
                .make_in(directory, |path| fs::copy(binary, path));
            let (_, copy) = copy
                .cannot("write to", directory)?
                .keep()
                .cannot("write to", directory)?;
            let name = copy
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
            let mut neighbours = fs::read_dir(binary.with_file_name(""))
                .into_iter()
                .flatten()
                .flatten();
            if neighbours.any(|file| {
                file.file_name()
                    .to_string_lossy()
                    .starts_with("doctest_bundle")
            }) {
                let stand_in = env::current_exe().cannot("find", "this program")?;
                Command::new(binary)
                    .env(MERGED_PROGRAM, stand_in)
                    .env(DOCTEST_BUNDLE, name)
                    .status()
                    .cannot("run", binary)?;
                return Ok(1);
            }
            name
        }
    };
    let receipts = directory.join("receipts");
    let log = fs::File::options()
        .create(true)
        .append(true)
        .open(&receipts);
    log.and_then(|mut log| std::io::Write::write_all(&mut log, format!("{receipt}\n").as_bytes()))
        .cannot("write", &receipts)?;
    println!("{RECEIPT}{receipt}");
    Ok(1)
}

/// Runs `rustdoc`, unless `directory` holds its result for this `stamp`. `runner` is how to start a binary.
pub fn compile(
    mut rustdoc: Launch,
    runner: &Launch,
    directory: &Path,
    stamp: u64,
    warden: &mut Warden,
) -> Result<Vec<Suite>> {
    let (index, printed) = (directory.join("index.json"), directory.join("output"));
    let binary =
        |doctest: &Doctest| directory.join(doctest.receipt.split('#').next().unwrap_or_default());
    let cached = fs::read(&index)
        .ok()
        .and_then(|bytes| serde_json::from_slice::<(u64, Vec<Doctest>)>(&bytes).ok());
    let doctests = match cached.filter(|(then, doctests)| {
        *then == stamp && doctests.iter().all(|doctest| binary(doctest).exists())
    }) {
        Some((_, doctests)) => doctests,
        None => {
            tree::remove(directory)
                .and_then(|()| fs::create_dir_all(directory))
                .cannot("create", directory)?;
            rustdoc.set(DOCTESTS, directory);
            rustdoc.set("RUST_BACKTRACE", "0");
            rustdoc.add(["-Cstrip=debuginfo", "--test-args=--color=never"]);
            let reply = warden.run(Request {
                launch: rustdoc,
                stdout: Some(printed.clone()),
                ..Request::default()
            })?;
            let output =
                String::from_utf8_lossy(&fs::read(&printed).cannot("read", &printed)?).into_owned();
            let receipts = fs::read_to_string(directory.join("receipts")).unwrap_or_default();
            if reply.end != End::Success && !output.contains("test result: ") {
                return Err(Error::BrokenProject(format!(
                    "the doctests do not build:\n{}{output}",
                    reply.output
                )));
            }
            let doctests = identify(&output, &receipts).map_err(Error::BrokenProject)?;
            write_atomically(
                &index,
                serde_json::to_vec(&(stamp, &doctests)).cannot("write", &index)?,
            )?;
            doctests
        }
    };
    let suite = |doctest: &Doctest| {
        let mut launch = runner.clone();
        launch.add::<PathBuf>([binary(doctest)]);
        doctest
            .receipt
            .split_once('#')
            .inspect(|(_, number)| launch.set(MERGED_NUMBER, number));
        Suite {
            name: doctest.name.clone(),
            launch,
            kind: if doctest.must_fail {
                Kind::MustFail
            } else {
                Kind::Whole
            },
        }
    };
    Ok(doctests.iter().map(suite).collect())
}

/// Pairs names with receipts. A failure with no receipt is the doctest's own.
fn identify(output: &str, receipts: &str) -> Result<Vec<Doctest>, String> {
    let mut doctests = Vec::new();
    for section in output.split("\n---- ").skip(1) {
        let (name, body) = section.split_once(" stdout ----").unwrap_or((section, ""));
        let Some(receipt) = body.lines().find_map(|line| line.strip_prefix(RECEIPT)) else {
            let body = body.split("\nfailures:\n").next().unwrap_or(body);
            return Err(format!(
                "the doctest {name} fails with no mutant:{}",
                body.trim_end()
            ));
        };
        doctests.push(Doctest {
            name: name.to_owned(),
            receipt: receipt.to_owned(),
            must_fail: false,
        });
    }
    // These ended in the order in which they left their receipts.
    let passed = output
        .lines()
        .filter_map(|line| line.strip_prefix("test ")?.strip_suffix(" ... ok"));
    let mut names =
        passed.filter(|name| !name.ends_with(" - compile") && !name.ends_with(" - compile fail"));
    for receipt in receipts
        .lines()
        .filter(|receipt| !output.contains(&format!("{RECEIPT}{receipt}\n")))
    {
        let name = names
            .next()
            .unwrap_or("a doctest")
            .trim_end_matches(" - should panic")
            .to_owned();
        doctests.push(Doctest {
            name,
            receipt: receipt.to_owned(),
            must_fail: true,
        });
    }
    doctests.sort_by(|one, other| one.name.cmp(&other.name));
    Ok(doctests)
}
