//! Embeds the runtime's source, manifests and lock file. The command builds them with each
//! toolchain that it meets.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

/// Each crate of the runtime, and the variable in which the build scripts below give its directory.
const CRATES: [(&str, &str); 3] = [
    ("mutagen-core", "DEP_MUTAGEN_CORE_SOURCE"),
    ("mutagen-macros", "DEP_MUTAGEN_CORE_MACROS"),
    ("mutagen-syntax", "DEP_MUTAGEN_CORE_SYNTAX"),
];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_CLI").is_none() {
        return Ok(());
    }
    let mut entries = Vec::new();
    for (name, variable) in CRATES {
        let directory = PathBuf::from(env::var(variable)?);
        println!(
            "cargo::rerun-if-changed={}",
            directory.join("src").display()
        );
        for part in ["src", "Cargo.toml"] {
            gather(
                &directory.join(part),
                &format!("{name}/{part}"),
                &mut entries,
            )?;
        }
    }
    // A published package has a lock file of its own, and manifests that inherit nothing.
    let own = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    if own.join("Cargo.lock").exists() {
        gather(&own.join("Cargo.lock"), "Cargo.lock", &mut entries)?;
    } else {
        for name in ["Cargo.lock", "Cargo.toml"] {
            gather(&own.with_file_name(name), name, &mut entries)?;
        }
    }
    entries.sort();
    let list = Path::new(&env::var("OUT_DIR")?).join("runtime.rs");
    Ok(fs::write(list, format!("&[{}]", entries.join(",\n")))?)
}

fn gather(path: &Path, name: &str, entries: &mut Vec<String>) -> std::io::Result<()> {
    if path.is_dir() {
        for entry in fs::read_dir(path)? {
            let entry = entry?;
            let name = format!("{name}/{}", entry.file_name().display());
            gather(&entry.path(), &name, entries)?;
        }
    } else if path.is_file()
        && [".rs", ".toml", ".lock"]
            .iter()
            .any(|kind| name.ends_with(kind))
    {
        entries.push(format!("({name:?}, include_str!({path:?}))"));
    }
    Ok(())
}
