//! Embeds the source of the macro and the guards, which the command builds with each toolchain that it meets.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_CLI").is_none() {
        return Ok(());
    }
    let mut entries = Vec::new();
    for (name, variable) in [
        ("core", "DEP_MUTAGEN_CORE_SOURCE"),
        ("macros", "DEP_MUTAGEN_CORE_MACROS"),
        ("syntax", "DEP_MUTAGEN_CORE_SYNTAX"),
    ] {
        let source = PathBuf::from(env::var(variable)?).join("src");
        println!("cargo::rerun-if-changed={}", source.display());
        gather(&source, &format!("{name}/src"), &mut entries)?;
    }
    entries.sort();
    Ok(fs::write(
        Path::new(&env::var("OUT_DIR")?).join("runtime.rs"),
        format!("&[{}]", entries.join(",\n")),
    )?)
}

fn gather(directory: &Path, name: &str, entries: &mut Vec<String>) -> std::io::Result<()> {
    for entry in fs::read_dir(directory)? {
        let (path, name) = entry.map(|entry| {
            (
                entry.path(),
                format!("{name}/{}", entry.file_name().display()),
            )
        })?;
        if path.is_dir() {
            gather(&path, &name, entries)?;
        } else if name.ends_with(".rs") {
            entries.push(format!("({name:?}, include_str!({path:?}))"));
        }
    }
    Ok(())
}
