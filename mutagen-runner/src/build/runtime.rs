//! The macro and the guards, built optimised, once for each toolchain, into the user's cache.

use super::digest;
use crate::env;
use crate::error::{Context, Result, fault};
use crate::files::write_atomically;
use crate::progress::Progress;
use crate::sandbox::tree;
use crate::sandbox::warden::{End, Launch, Request};
use crate::sandbox::wardens::Warden;
use cargo_metadata::Message;
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

const SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/runtime.rs"));

const MANIFESTS: &[(&str, &str)] = &[
    (
        "Cargo.toml",
        r#"workspace = { members = ["core", "macros"], resolver = "3" }
        [profile.release]
        codegen-units = 1
        build-override = { opt-level = 1, codegen-units = 4 }"#,
    ),
    (
        "core/Cargo.toml",
        r#"package = { name = "mutagen", edition = "2024" }
        features = { default = ["constructor"], constructor = [] }
        [dependencies]
        ctor = { version = "1", default-features = false }
        inventory = ">=0.3.20, <0.3.26"
        mutagen-macros = { path = "../macros" }
        typeid = "1""#,
    ),
    (
        "macros/Cargo.toml",
        r#"package = { name = "mutagen-macros", edition = "2021" }
        lib = { proc-macro = true }
        dependencies = { mutagen-syntax = { path = "../syntax" } }"#,
    ),
    (
        "syntax/Cargo.toml",
        r#"package = { name = "mutagen-syntax", edition = "2021" }
        dependencies = { proc-macro2 = { version = "1.0.95", features = ["span-locations"] }, quote = "1.0.40", syn = { version = "3", features = ["full", "visit", "visit-mut"] } }"#,
    ),
];

/// Bitcode is for projects that use LTO. The metadata keeps these crates apart from a project's own copies.
const RUSTFLAGS: &str = "-Cembed-bitcode=yes -Cmetadata=mutagen-runtime --cap-lints=allow";

pub struct Toolchain {
    rustc: PathBuf,
    version: String,
}

impl Toolchain {
    pub fn find(rustc: PathBuf) -> Result<Toolchain> {
        Ok(Toolchain {
            version: ask(&rustc, "-vV")?,
            rustc,
        })
    }

    pub fn host(&self) -> &str {
        self.version
            .lines()
            .find_map(|line| line.strip_prefix("host: "))
            .unwrap_or_default()
    }
}

fn ask(rustc: &Path, question: &str) -> Result<String> {
    let output = Command::new(rustc)
        .arg(question)
        .output()
        .cannot("run", rustc)?;
    let answer = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    if output.status.success() {
        Ok(answer(&output.stdout))
    } else {
        Err(answer(&output.stderr)).cannot("run", rustc)
    }
}

/// Its libraries, each with a digest of its content.
#[derive(Clone, Hash, Serialize, Deserialize)]
pub struct Runtime(pub Vec<(PathBuf, u64)>);

impl Runtime {
    pub fn get(
        toolchain: &Toolchain,
        target: &str,
        warden: &mut Warden,
        progress: &dyn Progress,
    ) -> Result<Runtime> {
        let usual = || {
            dirs::cache_dir()
                .unwrap_or_else(std::env::temp_dir)
                .join("mutagen")
        };
        let cache = std::env::var_os(env::build::CACHE).map_or_else(usual, PathBuf::from);
        let key = digest((&toolchain.version, target, SOURCES, MANIFESTS, RUSTFLAGS));
        let directory = std::path::absolute(cache.join(format!("runtime-{key:016x}")))
            .cannot("find", &cache)?;
        let index = directory.join("index.json");
        let cached = || {
            serde_json::from_slice(&fs::read(&index).ok()?)
                .ok()
                .filter(Runtime::is_whole)
        };
        if let Some(runtime) = cached() {
            return Ok(runtime);
        }
        progress.stage("Building mutagen's runtime, once for this toolchain", None);
        let lock =
            fs::create_dir_all(&directory).and_then(|()| File::create(directory.join("lock")));
        let _lock = lock
            .and_then(|lock| lock.lock().map(|()| lock))
            .cannot("write to", &directory)?;
        if let Some(runtime) = cached() {
            return Ok(runtime);
        }
        let runtime = build(toolchain, target, &directory, warden)?;
        write_atomically(
            &index,
            serde_json::to_vec(&runtime).cannot("write", &index)?,
        )?;
        Ok(runtime)
    }

    fn is_whole(&self) -> bool {
        self.0
            .iter()
            .all(|(path, expected)| fs::read(path).is_ok_and(|bytes| digest(bytes) == *expected))
    }

    /// Puts the libraries where cargo tells rustc to look for the dependencies of dependencies, and gives the path of
    /// `mutagen` there.
    pub fn install(&self, directory: &Path) -> Result<PathBuf> {
        let mut main = PathBuf::new();
        for (library, _) in &self.0 {
            let name = library.file_name().unwrap_or_default();
            let (installed, stamp) = (directory.join(name), |path: &Path| {
                fs::metadata(path)
                    .and_then(|file| Ok((file.len(), file.modified()?)))
                    .ok()
            });
            if stamp(&installed) != stamp(library) {
                let copy = |draft: &Path| {
                    fs::copy(library, draft).and_then(|_| {
                        File::open(draft)?.set_modified(fs::metadata(library)?.modified()?)
                    })
                };
                let draft = tempfile::Builder::new().make_in(directory, |draft| {
                    fs::hard_link(library, draft).or_else(|_| copy(draft))
                });
                draft
                    .cannot("write", &installed)?
                    .persist(&installed)
                    .cannot("write", &installed)?;
            }
            if name.to_string_lossy().starts_with("libmutagen-") {
                main = installed;
            }
        }
        Ok(main)
    }
}

fn build(
    toolchain: &Toolchain,
    target: &str,
    directory: &Path,
    warden: &mut Warden,
) -> Result<Runtime> {
    // Away from the project and the cache, either of which may be below a cargo configuration.
    let scratch = tempfile::tempdir().cannot("write to", std::env::temp_dir())?;
    SOURCES
        .iter()
        .chain(MANIFESTS)
        .try_for_each(|(name, text)| write_atomically(&scratch.path().join(name), text))?;

    let mut launch = Launch {
        directory: scratch.path().to_owned(),
        ..Launch::default()
    };
    launch.add([super::cargo_program()]);
    launch.add([
        "build",
        "--release",
        "--package=mutagen",
        "--message-format=json-render-diagnostics",
        "--target",
        target,
    ]);
    let is_users = |name: &str| {
        ["CARGO_PROFILE_", "CARGO_BUILD_", "CARGO_ENCODED_"]
            .iter()
            .any(|prefix| name.starts_with(prefix))
    };
    std::env::vars_os()
        .filter_map(|(name, _)| name.into_string().ok())
        .filter(|name| is_users(name))
        .for_each(|name| launch.unset(&name));
    // rustup would choose another toolchain in another directory.
    let exact = Path::new(&ask(&toolchain.rustc, "--print=sysroot")?)
        .join("bin")
        .join(format!("rustc{}", std::env::consts::EXE_SUFFIX));
    launch.set(
        "RUSTC",
        if exact.exists() {
            &exact
        } else {
            &toolchain.rustc
        },
    );
    launch.set("RUSTFLAGS", RUSTFLAGS);
    launch.set("RUSTC_WORKSPACE_WRAPPER", "");
    ["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"]
        .iter()
        .for_each(|name| launch.set(name, scratch.path().join("target")));

    let messages = scratch.path().join("messages");
    let mut attempt = |network: &[&str]| {
        let mut launch = launch.clone();
        launch.add(network);
        warden.run(Request {
            launch,
            stdout: Some(messages.clone()),
            ..Request::default()
        })
    };
    // Installing the command downloaded these crates already.
    let reply = attempt(&["--offline"]).and_then(|reply| {
        if reply.end == End::Success {
            Ok(reply)
        } else {
            attempt(&[])
        }
    })?;
    if reply.end != End::Success {
        return Err(fault!(
            "cannot build mutagen's runtime:\n{}",
            reply.output.trim_end()
        ));
    }

    let mut libraries = Vec::new();
    for message in
        Message::parse_stream(&fs::read(&messages).cannot("read", &messages)?[..]).flatten()
    {
        let Message::CompilerArtifact(artifact) = message else {
            continue;
        };
        // The library with the hash in its name stands beside the metadata, where there is any.
        let hashed = artifact
            .filenames
            .iter()
            .find(|file| file.extension() == Some("rmeta"))
            .map(|file| file.with_extension("rlib"));
        let built = hashed.unwrap_or_else(|| artifact.filenames[0].clone());
        if artifact.target.is_proc_macro()
            || built.starts_with(scratch.path().join("target").join(target))
        {
            let (kept, bytes) = (
                directory.join(built.file_name().unwrap_or_default()),
                fs::read(&built).cannot("read", &built)?,
            );
            tree::remove(&kept).cannot("remove", &kept)?;
            write_atomically(&kept, &bytes)?;
            libraries.push((kept, digest(bytes)));
        }
    }
    Ok(Runtime(libraries))
}
