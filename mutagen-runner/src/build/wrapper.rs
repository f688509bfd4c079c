//! Stands between cargo and rustc for the workspace's crates. It compiles the copy, again and again until rustc
//! accepts every mutant that is left.

use super::blame::{self, Blame, CompilerError, Rulings, Spot};
use super::plan::{Plan, Style, Unit};
use crate::env::build::{ORDERS, ORDERS_STAMP, STAMP};
use crate::error::{Context, Result};
use crate::files::write_atomically;
use crate::listing::{self, Listing};
use crate::sandbox::{os, tree};
use crate::source::{Location, Position};
use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel, DiagnosticSpan};
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs, io};

/// `words` are rustc and its arguments. Gives rustc's exit code.
pub fn run(plan: &Plan, words: Vec<OsString>) -> Result<i32> {
    // A test may be running cargo, and the cap is not for the compiler.
    os::cap_memory(None);
    match Rustc::recognise(plan, &words)? {
        Some(rustc) => rustc.compile(),
        None => Ok(Command::new(&words[0])
            .args(&words[1..])
            .status()
            .cannot("run", &words[0])?
            .code()
            .unwrap_or(1)),
    }
}

/// The compilation of one crate of the workspace.
struct Rustc<'a> {
    plan: &'a Plan,
    program: &'a OsString,
    arguments: Vec<String>,
    /// The package's directory, from the root.
    member: &'a Path,
    out_dir: PathBuf,
    stem: String,
}

fn values<'a>(arguments: &'a [String], flag: &'a str) -> impl Iterator<Item = &'a str> {
    arguments
        .windows(2)
        .filter(move |pair| pair[0] == flag)
        .map(|pair| &*pair[1])
}

impl<'a> Rustc<'a> {
    /// `None` for build scripts, for their probes of the compiler, and for cargo's own questions.
    fn recognise(plan: &'a Plan, words: &'a [OsString]) -> Result<Option<Self>> {
        let mut arguments = Vec::new();
        for word in words[1..].iter().map(|word| word.to_string_lossy()) {
            match word.strip_prefix('@') {
                Some(file) => arguments.extend(
                    fs::read_to_string(file)
                        .cannot("read", file)?
                        .lines()
                        .map(String::from),
                ),
                None => arguments.push(word.into_owned()),
            }
        }
        let package = env::var_os("CARGO_MANIFEST_DIR")
            .and_then(|directory| fs::canonicalize(directory).ok())
            .unwrap_or_default();
        let member = [&plan.test_root, &plan.workspace]
            .iter()
            .find_map(|root| plan.members.get_key_value(package.strip_prefix(root).ok()?));
        let name = env::var("CARGO_CRATE_NAME")
            .ok()
            .filter(|name| !name.starts_with("build_script_"));
        let name = name.filter(|name| values(&arguments, "--crate-name").eq([name]));
        let (Some((member, own_names)), Some(name), Some(out_dir)) = (
            member,
            name,
            values(&arguments, "--out-dir").next().map(PathBuf::from),
        ) else {
            return Ok(None);
        };
        let stem = name
            + values(&arguments, "-C")
                .find_map(|option| option.strip_prefix("extra-filename="))
                .unwrap_or_default();
        let target = values(&arguments, "--target").next().unwrap_or_default();
        let runtime = plan
            .runtimes
            .get(target)
            .unwrap_or(&plan.runtimes[""])
            .install(&out_dir)?;

        // There is one runtime, so it takes the place of the project's own.
        for argument in &mut arguments {
            if let Some((name, _)) = argument
                .split_once('=')
                .filter(|(name, _)| own_names.iter().any(|own| own == name))
            {
                *argument = format!("{name}={}", runtime.display());
            }
        }
        arguments.retain(|argument| !argument.starts_with("--cap-lints="));
        if let Some(at) = arguments
            .iter()
            .position(|argument| argument == "--cap-lints")
        {
            arguments.drain(at..=at + 1);
        }
        arguments.extend([
            format!("--extern=__mutagen={}", runtime.display()),
            format!("-Ldependency={}", out_dir.display()),
        ]);
        arguments.push("--cap-lints=allow".into());
        if let Some(at) = arguments
            .iter()
            .position(|argument| argument.starts_with("incremental="))
            && plan.style == Style::Bulk
        {
            arguments.drain(at - 1..=at);
        }
        let debugging = if plan.style == Style::Debuggable {
            ["-Cdebuginfo=2", "-Cstrip=none"]
        } else {
            ["-Cdebuginfo=0", "-Cstrip=debuginfo"]
        };
        arguments.extend(debugging.map(String::from));
        Ok(Some(Rustc {
            plan,
            program: &words[0],
            arguments,
            member,
            out_dir,
            stem,
        }))
    }

    fn compile(&self) -> Result<i32> {
        let memory = self.memory();
        let mut unit = Unit {
            stem: self.stem.clone(),
            is_libtest: self.arguments.iter().any(|argument| argument == "--test"),
            ..Unit::default()
        };
        let mut remembered = memory.as_deref().map(recall).unwrap_or_default();
        let mut output = self.attempt(&self.plan.build_root, &remembered)?;
        unit.listing = listing::separate(&output.stdout).0;
        let listing = Listing::parse(&unit.listing);

        let mut blamer = Blame::new(&listing, remembered.clone());
        while !output.status.success() && self.plan.style != Style::Verbatim {
            let failures = self.failures(&output);
            if blamer.rule(&failures) {
                output = self.attempt(&self.plan.build_root, &blamer.rulings)?;
                continue;
            }
            // If the crate fails as the user wrote it too, that is the error to show.
            unit.left_alone = Some(
                failures
                    .first()
                    .map_or("rustc crashed", |failure| &failure.message)
                    .to_owned(),
            );
            output = self.attempt(&self.plan.workspace, &Rulings::new())?;
            break;
        }

        if output.status.success() {
            unit.rulings = listing
                .functions
                .iter()
                .filter_map(|function| blamer.rulings.remove_entry(&function.digest))
                .collect();
            if let Some(memory) = memory.filter(|_| {
                unit.left_alone.is_none()
                    && unit
                        .rulings
                        .iter()
                        .any(|(digest, ruled)| remembered.get(digest) != Some(ruled))
            }) {
                remembered.extend(recall(&memory).into_iter().chain(unit.rulings.clone()));
                write_atomically(
                    &memory,
                    serde_json::to_vec(&remembered).cannot("write", &memory)?,
                )?;
            }
            unit.files = self.redirect_dependencies()?;
            let note = serde_json::json!({ "$message_type": "diagnostic", "level": "note", "message": "mutagen", "rendered": "",
                "code": null, "spans": [], "children": [], "mutagen": unit });
            output.stderr.extend(format!("{note}\n").bytes());
        }
        // Only the last attempt speaks: a second notice of metadata would crash cargo.
        _ = io::stdout().write_all(listing::separate(&output.stdout).1.as_bytes());
        _ = io::stderr().write_all(&output.stderr);
        Ok(output.status.code().unwrap_or(1))
    }

    fn attempt(&self, root: &Path, rulings: &Rulings) -> Result<Output> {
        let mut orders = tempfile::NamedTempFile::new().cannot("write to", env::temp_dir())?;
        orders
            .write_all(blame::instructions(&self.plan.rules, rulings).as_bytes())
            .cannot("write to", env::temp_dir())?;
        let package: PathBuf = self
            .plan
            .test_root
            .components()
            .chain(self.member.components())
            .collect();
        let mut command = Command::new(self.program);
        command
            .args(&self.arguments)
            .current_dir(root)
            .env(ORDERS, orders.path());
        command
            .env("CARGO_MANIFEST_PATH", package.join("Cargo.toml"))
            .env("CARGO_MANIFEST_DIR", package);
        if env::var_os("CARGO_TARGET_TMPDIR").is_some() {
            command.env(
                "CARGO_TARGET_TMPDIR",
                self.plan.test_root.join(tree::TARGET_TMP),
            );
        }
        // A procedural macro may be mutated code.
        command
            .env(crate::env::MUTANT, mutagen::__private::NO_MUTANT)
            .output()
            .cannot("run", self.program)
    }

    /// The file of withdrawals that hold for this crate, with its tests or without.
    fn memory(&self) -> Option<PathBuf> {
        let (directory, interface) = self.plan.memory.as_ref()?;
        let settings: Vec<&str> = values(&self.arguments, "--cfg")
            .chain(values(&self.arguments, "--target"))
            .collect();
        let versions = fs::read(self.plan.workspace.join("Cargo.lock")).ok();
        let key = super::digest((self.member, settings, versions));
        Some(directory.join(format!("{interface:016x}/{key:016x}.json")))
    }

    fn failures(&self, output: &Output) -> Vec<CompilerError> {
        let diagnostics = String::from_utf8_lossy(&output.stderr)
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok())
            .collect::<Vec<Diagnostic>>();
        let failure = |error: Diagnostic| {
            let mut spans: Vec<&DiagnosticSpan> = error
                .spans
                .iter()
                .chain(error.children.iter().flat_map(|child| &child.spans))
                .collect();
            spans[..error.spans.len()].sort_by_key(|span| !span.is_primary);
            let with_call_sites = spans
                .into_iter()
                .filter(|span| span.suggested_replacement.is_none());
            let spots = with_call_sites.filter_map(|span| {
                std::iter::successors(Some(span), |span| {
                    span.expansion.as_ref().map(|expansion| &expansion.span)
                })
                .find_map(|span| self.spot(span))
            });
            let notes = error
                .children
                .iter()
                .filter(|child| child.message.contains("no two closures"))
                .map(|child| format!("\n{}", child.message));
            CompilerError {
                spots: spots.collect(),
                message: error.message.clone() + &notes.collect::<String>(),
                code: error.code.map(|code| code.code).unwrap_or_default(),
            }
        };
        diagnostics
            .into_iter()
            .filter(|error| {
                error.level == DiagnosticLevel::Error
                    && !error.message.starts_with("aborting due to")
            })
            .map(failure)
            .collect()
    }

    fn spot(&self, span: &DiagnosticSpan) -> Option<Spot> {
        let at = |line: usize, column: usize| Position {
            line: line as u32,
            column: column as u32,
        };
        let file = below(
            &self.plan.build_root,
            &self.plan.build_root.join(&span.file_name),
        )?;
        Some((
            file,
            Location {
                start: at(span.line_start, span.column_start),
                end: at(span.line_end, span.column_end),
            },
        ))
    }

    /// Tells cargo that the crate was built from the copy, and by this plan. Gives the Rust files that went into it.
    fn redirect_dependencies(&self) -> Result<Vec<String>> {
        let path = self.out_dir.join(format!("{}.d", self.stem));
        let Ok(original) = fs::read_to_string(&path) else {
            return Ok(Vec::new());
        };
        // Each dependency has a line of its own, as a rule with no prerequisites.
        let listed = original
            .lines()
            .filter(|line| !line.starts_with('#'))
            .filter_map(|line| line.strip_suffix(':'));
        let files: Vec<PathBuf> = listed
            .map(|file| self.plan.build_root.join(file.replace("\\ ", " ")))
            .collect();
        let mut rules = format!("{}:", self.stem);
        rules.extend(
            files
                .iter()
                .map(|file| format!(" {}", file.to_string_lossy().replace(' ', "\\ "))),
        );
        rules.extend(
            original
                .lines()
                .filter(|line| line.starts_with("# env-dep:"))
                .map(|line| format!("\n{line}")),
        );

        let roots = [&self.plan.build_root, &self.plan.workspace];
        let own = files
            .iter()
            .filter(|file| file.starts_with(&self.plan.build_root));
        let own: Vec<String> = own
            .filter_map(|file| roots.iter().find_map(|root| below(root, file)))
            .collect();
        let has_overlay = own.iter().any(|file| self.plan.overlaid.contains(file));
        let stamps = if has_overlay {
            &[STAMP, ORDERS_STAMP][..]
        } else {
            &[STAMP]
        };
        rules.extend(
            stamps
                .iter()
                .map(|name| format!("\n# env-dep:{name}={}", env::var(name).unwrap_or_default())),
        );
        fs::write(&path, rules + "\n").cannot("write", &path)?;
        Ok(own
            .into_iter()
            .filter(|file| super::copies::is_rust(file))
            .collect())
    }
}

/// A memory that is missing or damaged only costs attempts.
fn recall(memory: &Path) -> Rulings {
    fs::read(memory)
        .ok()
        .and_then(|bytes| serde_json::from_slice(&bytes).ok())
        .unwrap_or_default()
}

fn below(root: &Path, file: &Path) -> Option<String> {
    Some(
        file.canonicalize()
            .ok()?
            .strip_prefix(root)
            .ok()?
            .to_string_lossy()
            .replace('\\', "/"),
    )
}
