//! Embeds the runtime's source, manifests and lock file, which the command builds with each
//! toolchain that it meets. Also tells the runner what it is built from, and for which target.

use std::collections::BTreeMap;
use std::error::Error;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// Each crate of the runtime, and the variable in which the build scripts below give its directory.
const CRATES: [(&str, &str); 3] = [
    ("mutagen-core", "DEP_MUTAGEN_CORE_SOURCE"),
    ("mutagen-macros", "DEP_MUTAGEN_CORE_MACROS"),
    ("mutagen-syntax", "DEP_MUTAGEN_CORE_SYNTAX"),
];

/// Where each file is, by its name in the embedded workspace.
type Files = BTreeMap<String, PathBuf>;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_CLI").is_none() {
        return Ok(());
    }
    let own = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let mut files = Files::new();
    for (name, variable) in CRATES {
        gather_crate(&PathBuf::from(env::var(variable)?), name, &mut files)?;
    }
    // A published package has a lock file of its own, and manifests that inherit nothing.
    if own.join("Cargo.lock").exists() {
        gather(&own.join("Cargo.lock"), "Cargo.lock", &mut files)?;
    } else {
        for name in ["Cargo.lock", "Cargo.toml"] {
            gather(&own.with_file_name(name), name, &mut files)?;
        }
    }
    let entry = |(name, path)| format!("({name:?}, include_str!({path:?})),\n");
    let entries: String = files.iter().map(entry).collect();
    let list = Path::new(&env::var("OUT_DIR")?).join("runtime.rs");
    fs::write(list, format!("&[{entries}]"))?;

    gather_crate(&own, "mutagen-runner", &mut files)?;
    let mut digest = DefaultHasher::new();
    for (name, path) in &files {
        (name, fs::read(path)?).hash(&mut digest);
    }
    println!("cargo::rustc-env=RUNNER_DIGEST={:x}", digest.finish());
    let target = env::var("TARGET")?;
    if target != env::var("HOST")? {
        println!("cargo::rustc-env=RUNNER_CROSS_TARGET={target}");
    }
    Ok(())
}

fn gather_crate(directory: &Path, name: &str, files: &mut Files) -> io::Result<()> {
    for part in ["src", "Cargo.toml"] {
        let path = directory.join(part);
        println!("cargo::rerun-if-changed={}", path.display());
        gather(&path, &format!("{name}/{part}"), files)?;
    }
    Ok(())
}

fn gather(path: &Path, name: &str, files: &mut Files) -> io::Result<()> {
    let is_source = [".rs", ".toml", ".lock"]
        .iter()
        .any(|it| name.ends_with(it));
    if path.is_dir() {
        for entry in fs::read_dir(path)? {
            let entry = entry?;
            let name = format!("{name}/{}", entry.file_name().display());
            gather(&entry.path(), &name, files)?;
        }
    } else if path.is_file() && is_source {
        files.insert(name.to_owned(), path.to_owned());
    }
    Ok(())
}
