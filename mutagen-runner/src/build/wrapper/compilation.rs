//! Cargo's call of rustc for one crate of the workspace, changed to compile a copy of it.

use crate::build::argfile::{self, values};
use crate::build::blame::{self, Question, Rulings};
use crate::build::plan::{Crates, Plan, Style};
use crate::model::error::{Context, Result};
use crate::system::digest::digest;
use mutagen_syntax::protocol::{Instructions, encode};
use std::cell::Cell;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::{Duration, Instant};
use std::{env, fs};

pub struct Compilation<'a> {
    pub plan: &'a Plan,
    /// rustc, after any other wrapper.
    program: &'a [OsString],
    arguments: Vec<String>,
    /// A digest of the arguments as cargo gave them, which holds when the checkout moves.
    pub flags: u64,
    out_dir: PathBuf,
    /// The name of the file that it makes.
    pub stem: String,
    /// The package's names for `mutagen-core`.
    own_names: &'a [String],
    /// What the last attempt took.
    pub last_time: Cell<Duration>,
}

impl<'a> Compilation<'a> {
    /// `None` for other crates, for build scripts and their probes, and for cargo's own questions.
    pub fn recognise(plan: &'a Plan, words: &'a [OsString]) -> Result<Option<Self>> {
        let is_program = |word: &&OsString| !word.to_string_lossy().starts_with(['-', '@']);
        let (program, arguments) = words.split_at(words.iter().take_while(is_program).count());
        let arguments = argfile::expand(arguments)?;
        let recognise = || {
            let package = plan
                .paths
                .inside(env::var_os("CARGO_MANIFEST_DIR")?.as_ref())?;
            let name = env::var("CARGO_CRATE_NAME").ok()?;
            // Cargo names every program but a build script.
            let is_build_script = values(&arguments, "--crate-type").eq(["bin"])
                && env::var_os("CARGO_BIN_NAME").is_none();
            if is_build_script || !values(&arguments, "--crate-name").eq([&name]) {
                return None;
            }
            let suffix =
                values(&arguments, "-C").find_map(|option| option.strip_prefix("extra-filename="));
            Some(Compilation {
                plan,
                program,
                own_names: plan.members.get(&package)?,
                flags: portable_digest(arguments.clone(), plan),
                out_dir: values(&arguments, "--out-dir").next()?.into(),
                stem: name + suffix.unwrap_or_default(),
                arguments: arguments.clone(),
                last_time: Cell::default(),
            })
        };
        Ok(recognise())
    }

    pub fn is_libtest(&self) -> bool {
        self.arguments.iter().any(|argument| argument == "--test")
    }

    /// Whether it makes code that can run, as `cargo check` does not.
    pub fn makes_code(&self) -> bool {
        self.arguments
            .iter()
            .any(|argument| argument.starts_with("--emit=") && argument.contains("link"))
    }

    /// The value of a `-C` option, from the profile or from the user's flags.
    pub fn option(&self, name: &str) -> Option<&str> {
        let options = self
            .arguments
            .iter()
            .map(|argument| argument.trim_start_matches("-C"));
        options
            .rev()
            .find_map(|option| option.strip_prefix(name)?.strip_prefix('='))
    }

    pub fn dependencies(&self) -> impl Iterator<Item = &Path> {
        values(&self.arguments, "--extern")
            .filter_map(|named| Some(named.split_once('=')?.1.as_ref()))
    }

    /// Each prefix of a path, and what rustc shows in its place. The one that prevails is first.
    pub fn remappings(&self) -> Vec<(&str, &str)> {
        let all = values(&self.arguments, "--remap-path-prefix");
        let mut all = Vec::from_iter(all.filter_map(|pair| pair.rsplit_once('=')));
        all.reverse();
        all
    }

    pub fn inputs_file(&self) -> PathBuf {
        self.out_dir.join(format!("{}.d", self.stem))
    }

    /// A test binary that can be loaded anywhere has its whole table of tests relocated at each start.
    fn can_have_fixed_addresses(&self) -> bool {
        let sways_linking = |argument: &String| {
            let signs = [
                "linker",
                "link-arg",
                "relocation-model",
                "crt-static",
                "prefer-dynamic",
                "-Z",
            ];
            signs.iter().any(|sign| argument.contains(sign))
        };
        let target = values(&self.arguments, "--target").next();
        target.unwrap_or(&self.plan.host).ends_with("-linux-gnu")
            && self.is_libtest()
            && !self.arguments.iter().any(sways_linking)
    }

    /// Gives it the runtime, and the flags that a build with mutants needs.
    pub fn adapt(&mut self) -> Result<()> {
        let Plan {
            runtimes,
            style,
            paths,
            is_bulk,
            ..
        } = self.plan;
        // Incremental compilation pays only once the user has come back with an edit.
        let is_one_off =
            matches!(style, Style::Optimised(_)) || *is_bulk && !self.inputs_file().exists();
        let asserts = self.option("debug-assertions").is_none();
        let target = values(&self.arguments, "--target")
            .next()
            .unwrap_or_default();
        let runtime = runtimes
            .get(target)
            .unwrap_or(&runtimes[""])
            .install(&self.out_dir)?;
        if self.is_libtest() {
            self.arguments.extend(self.plan.for_drafts.clone());
        }
        if self.can_have_fixed_addresses() {
            self.arguments.push("-Clink-arg=-no-pie".into());
        }
        let arguments = &mut self.arguments;

        // There is one runtime, so it takes the place of the project's own.
        let mut names = vec!["__mutagen"];
        for name in self.own_names {
            let count = arguments.len();
            argfile::remove(arguments, "--extern", &format!("{name}="));
            names.extend((arguments.len() < count).then_some(name.as_str()));
        }
        for name in names {
            arguments.extend(runtime.externs(name));
        }
        arguments.push(format!("-Ldependency={}", self.out_dir.display()));

        argfile::remove(arguments, "--cap-lints", "");
        arguments.push("--cap-lints=allow".into());
        // This is how rustc tells of a mutant whose type has no default.
        arguments.push("--force-warn=deprecated".into());
        if *style == Style::Optimised(Crates::Members) {
            arguments.push("-Copt-level=3".into());
            // Their default, and that of overflow checks, goes by the level.
            arguments.extend(asserts.then(|| "-Cdebug-assertions=on".into()));
        }
        if is_one_off {
            argfile::remove(arguments, "-C", "incremental=");
        }
        arguments.extend(
            match style {
                Style::Debuggable => ["-Cdebuginfo=2", "-Cstrip=none"],
                _ => ["-Cdebuginfo=0", "-Cstrip=debuginfo"],
            }
            .map(String::from),
        );

        // A test's cargo may run anywhere, and rustc will run at the root of a copy.
        let is_at_root = paths.inside(Path::new(".")) == Some(PathBuf::new());
        for source in arguments
            .iter_mut()
            .filter(|argument| argument.ends_with(".rs"))
        {
            let needs_moving = !is_at_root || Path::new(source).is_absolute();
            if let Some(inside) = paths.inside(source.as_ref()).filter(|_| needs_moving) {
                *source = inside.to_string_lossy().into_owned();
            }
        }
        Ok(())
    }

    /// Compiles the copy at `root`, without the mutants that are withdrawn.
    pub fn attempt(&self, root: &Path, rulings: &Rulings) -> Result<Output> {
        let instructions = blame::instructions(&self.plan.rules, rulings);
        self.run(root, &instructions, |_| self.arguments.clone())
    }

    /// As an attempt, for its errors alone. It leaves the build directory as it is.
    pub fn check(&self, root: &Path, question: &Question) -> Result<Output> {
        let instructions = Instructions {
            in_question: question.functions.clone(),
            ..blame::instructions(&self.plan.rules, &question.rulings)
        };
        self.run(root, &instructions, |scratch| {
            let mut arguments = self.arguments.clone();
            for (flag, value) in [("--emit", ""), ("--out-dir", ""), ("-C", "incremental=")] {
                argfile::remove(&mut arguments, flag, value);
            }
            arguments.push("--emit=metadata".into());
            arguments.push(format!("--out-dir={}", scratch.display()));
            arguments
        })
    }

    /// `arguments` is given a scratch directory.
    fn run(
        &self,
        root: &Path,
        instructions: &Instructions,
        arguments: impl Fn(&Path) -> Vec<String>,
    ) -> Result<Output> {
        let scratch = tempfile::tempdir().cannot("write to", env::temp_dir())?;
        let file = scratch.path().join("instructions");
        fs::write(&file, encode(instructions)).cannot("write", &file)?;

        let mut command = command(self.program);
        command.args(argfile::shorten(
            &arguments(scratch.path()),
            &scratch.path().join("arguments"),
        )?);
        command
            .current_dir(root)
            .env(crate::system::env::build::INSTRUCTIONS, file);
        // Whatever `env!` takes must lead to the tests' workspace.
        let paths = &self.plan.paths;
        command.envs(env::vars_os().filter_map(|(name, value)| {
            let moved = match name == "CARGO_TARGET_TMPDIR" {
                true => paths.target_tmp.clone().into(),
                false => paths.for_tests(&value),
            };
            (moved != value).then_some((name, moved))
        }));
        let started = Instant::now();
        let output = command.output().cannot("run", &self.program[0]);
        self.last_time.set(started.elapsed());
        output
    }
}

fn portable_digest(mut arguments: Vec<String>, plan: &Plan) -> u64 {
    for name in ["metadata=", "extra-filename=", "incremental="] {
        argfile::remove(&mut arguments, "-C", name);
    }
    for flag in ["--diagnostic-width", "--out-dir", "-L"] {
        argfile::remove(&mut arguments, flag, "");
    }
    let names = values(&arguments, "--extern").map(|it| it.split('=').next().map(String::from));
    let names = Vec::from_iter(names);
    argfile::remove(&mut arguments, "--extern", "");
    digest((names, plan.paths.portable(&arguments.join("\n"))))
}

/// A procedural macro may be mutated code, and cargo would keep what a mutant of it had made.
pub fn command(words: &[OsString]) -> Command {
    let mut command = Command::new(&words[0]);
    command
        .args(&words[1..])
        .env(crate::system::env::BUDGET, "");
    command.env(crate::system::env::MUTANT, mutagen::__private::NO_MUTANT);
    command
}
