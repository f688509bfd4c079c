//! Builds the runtime, out of the reach of the user's profiles and flags, and checks that it works.

use super::{Recipe, Runtime, sources};
use crate::config::toolchain;
use crate::model::error::{Context, Result, fault};
use crate::sandbox::protocol::Request;
use crate::sandbox::supervisors::Supervisor;
use crate::system::process::{Ending, Launch};
use crate::system::{digest, files};
use cargo_metadata::Message;
use std::fs;
use std::path::{Path, PathBuf};

/// Bitcode is for projects that use LTO. The metadata keeps these crates apart from a project's own
/// copies.
pub const RUSTFLAGS: &str = "-Cembed-bitcode=yes -Cmetadata=mutagen-runtime --cap-lints=allow";
/// How the names begin of the variables that cargo and rustc take for settings.
const SETTINGS: [&str; 3] = ["CARGO", "__CARGO", "RUST"];
/// Those that pass: where the toolchain and crates come from, and how much of the machine to use.
const KEPT_SETTINGS: [&str; 9] = [
    "CARGO_BUILD_JOBS",
    "CARGO_CACHE_",
    "CARGO_CREDENTIAL_",
    "CARGO_HOME",
    "CARGO_HTTP_",
    "CARGO_NET_",
    "CARGO_REGISTR",
    "CARGO_SOURCE_",
    "RUSTUP_",
];

/// The first minor version of Rust in which a macro may ask where a token is.
const STABLE_SPANS: u32 = 88;

/// Where the runtime's dependencies come from, in the order of trying.
#[derive(Clone, Copy, PartialEq)]
enum Supply {
    Locked,
    Downloaded,
    /// Installing without `--locked` leaves other versions in cargo's cache.
    AnyAtHand,
}

pub fn compile(recipe: &Recipe, directory: &Path, supervisor: &mut Supervisor) -> Result<Runtime> {
    let scratch = tempfile::tempdir().cannot("write to", std::env::temp_dir())?;
    let (scratch, rustc) = (scratch.path(), recipe.toolchain.exact()?);
    sources::write(scratch)?;
    let mut cargo = cargo(recipe, &rustc, scratch);
    if recipe.toolchain.minor() < STABLE_SPANS {
        unlock_spans(&mut cargo, scratch)?;
    }
    let messages = run_cargo(recipe, cargo, scratch, supervisor)?;

    let mut libraries = Vec::new();
    for built in libraries_in(&messages, &scratch.join("target").join(recipe.target)) {
        let kept = directory.join(built.file_name().unwrap_or_default());
        let bytes = fs::read(&built).cannot("read", &built)?;
        files::remove(&kept).cannot("remove", &kept)?;
        files::write_atomically(&kept, &bytes)?;
        libraries.push((kept, digest::digest(bytes)));
    }
    let runtime = Runtime(libraries);

    let mut check = Launch::new(rustc, scratch);
    files::write_atomically(
        &scratch.join("check.rs"),
        "#[mutagen::mutate] fn f(n: u8) -> u8 { n + 1 }",
    )?;
    check.add([
        "check.rs",
        "--test",
        "--edition=2021",
        "--emit=metadata",
        "--target",
        recipe.target,
    ]);
    check.add(
        runtime
            .externs("mutagen")
            .chain([format!("-Ldependency={}", directory.display())]),
    );
    let reply = supervisor.run(Request {
        launch: check,
        ..Request::default()
    })?;
    match reply.ending {
        Ending::Passed => Ok(runtime),
        _ => Err(fault!(
            "mutagen's runtime was built, but does not work:\n{}",
            reply.output.trim_end()
        )),
    }
}

/// Cargo needs the configuration in its home to find its registries. Whatever else in that would
/// change what is built, or where it is written, is overridden here or by the profile.
fn cargo(recipe: &Recipe, rustc: &Path, scratch: &Path) -> Launch {
    // It reads the configuration of each directory above its own too.
    let top = scratch.ancestors().last().unwrap_or(scratch);
    let mut launch = Launch::new(toolchain::cargo(), top);
    launch.add(["build", "--manifest-path"]);
    launch.add([scratch.join("Cargo.toml")]);
    launch.add([
        "--profile=mutagen-runtime",
        "--package=mutagen-core",
        "--features=constructor",
        "--ignore-rust-version",
        // An older cargo warns of the settings below that it does not know.
        "--quiet",
        "--message-format=json-render-diagnostics",
        "--target",
        recipe.target,
    ]);
    for name in std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
        if !may_pass(&name.to_uppercase()) {
            launch.unset(&name);
        }
    }
    launch.set("RUSTC", rustc);
    launch.set("RUSTFLAGS", RUSTFLAGS);
    launch.set("RUSTC_WRAPPER", "");
    launch.set("RUSTC_WORKSPACE_WRAPPER", "");
    launch.set("CARGO_BUILD_WARNINGS", "allow");
    launch.set("CARGO_RESOLVER_LOCKFILE_PATH", scratch.join("Cargo.lock"));
    for name in ["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"] {
        launch.set(name, scratch.join("target"));
    }
    launch
}

/// Proxies, linkers and providers of credentials have variables of their own, which all pass.
fn may_pass(name: &str) -> bool {
    let is_among = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    !is_among(&SETTINGS) || is_among(&KEPT_SETTINGS) || name.ends_with("_LINKER")
}

/// The older releases have the same functions, behind a feature. They will never change now.
fn unlock_spans(cargo: &mut Launch, scratch: &Path) -> Result<()> {
    let root = scratch.join("mutagen-macros/src/lib.rs");
    let text = fs::read_to_string(&root).cannot("read", &root)?;
    cargo.set("RUSTC_BOOTSTRAP", "mutagen_macros");
    files::write_atomically(&root, format!("#![feature(proc_macro_span)] {text}"))
}

/// Gives cargo's messages.
fn run_cargo(
    recipe: &Recipe,
    cargo: Launch,
    scratch: &Path,
    supervisor: &mut Supervisor,
) -> Result<String> {
    let mut said = String::new();
    for supply in [Supply::Locked, Supply::Downloaded, Supply::AnyAtHand] {
        let mut launch = cargo.clone();
        match supply {
            Supply::Downloaded if recipe.is_offline => continue,
            Supply::Downloaded => {}
            Supply::Locked => launch.add(["--offline"]),
            Supply::AnyAtHand => {
                files::remove(&scratch.join("Cargo.lock")).cannot("write to", scratch)?;
                launch.add(["--offline"]);
            }
        }
        recipe.observer.detail(&format!("running {launch}"));
        let (reply, messages) = supervisor.capture(
            Request {
                launch,
                ..Request::default()
            },
            scratch,
        )?;
        if reply.ending == Ending::Passed {
            return Ok(messages);
        } else if !messages.is_empty() {
            return Err(fault!(
                "cannot build mutagen's runtime:\n{}",
                reply.output.trim_end()
            ));
        } else if supply != Supply::AnyAtHand {
            said = reply.output;
        }
    }
    Err(fault!(
        "cannot build mutagen's runtime, for want of these crates and their dependencies: {}. \
         To fetch them, run `cargo mutagen` once with the network, and with `CARGO_NET_OFFLINE=false` if \
         cargo is set to stay offline:\n{}",
        sources::dependencies().join(", "),
        said.trim_end()
    ))
}

/// The macro, and the libraries for the target. Each has its metadata beside it, since cargo may
/// have left that out of the library.
fn libraries_in(messages: &str, for_target: &Path) -> Vec<PathBuf> {
    let mut libraries = Vec::new();
    for message in Message::parse_stream(messages.as_bytes()).flatten() {
        let Message::CompilerArtifact(artifact) = message else {
            continue;
        };
        let metadata = artifact
            .filenames
            .iter()
            .filter(|file| file.extension() == Some("rmeta"));
        if artifact.target.is_proc_macro() {
            libraries.push(artifact.filenames[0].clone());
            libraries.extend(metadata.cloned());
        } else if let Some(metadata) = metadata.max_by_key(|file| file.file_name().map(str::len)) {
            // The longest name has the hash in it.
            let both = [metadata.with_extension("rlib"), metadata.clone()];
            libraries.extend(both.into_iter().filter(|file| file.starts_with(for_target)));
        }
    }
    libraries.into_iter().map(Into::into).collect()
}

#[test]
fn of_cargos_settings_only_those_that_find_crates_and_tools_pass() {
    for name in [
        "CARGO_REGISTRIES_A_TOKEN",
        "CARGO_TARGET_A_LINKER",
        "HTTPS_PROXY",
    ] {
        assert!(may_pass(name), "{name}");
    }
    for name in [
        "CARGO_OF_A_LATER_RELEASE",
        "CARGO_TARGET_A_RUSTFLAGS",
        "RUSTC_BOOTSTRAP",
    ] {
        assert!(!may_pass(name), "{name}");
    }
}
