//! The runtime's crates as this program carries them, made into a workspace that builds by itself.

use crate::model::error::{Context, Result};
use crate::system::files::write_atomically;
use std::path::Path;
use toml::{Table, Value};

/// Each file's path and text: the crates, their lock file, and their workspace's manifest unless
/// they were published, which leaves them nothing to inherit.
pub const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/runtime.rs"));
const CRATES: [&str; 3] = ["mutagen-core", "mutagen-macros", "mutagen-syntax"];

/// Every key is given, since the user's own configuration can change what it inherits.
///
/// Of the macro, only the two small crates that carry its tokens are optimised. That gives half the
/// gain of optimising it all, for a twentieth of the cost.
pub const PROFILES: &str = r#"
    [mutagen-runtime]
    inherits = "release"
    opt-level = 3
    codegen-units = 1
    debug = false
    debug-assertions = false
    overflow-checks = false
    incremental = false
    lto = false
    panic = "unwind"
    rpath = false
    strip = "debuginfo"
    build-override.opt-level = 0
    build-override.codegen-units = 4
    build-override.debug = false
    build-override.strip = "debuginfo"
    package.proc-macro2 = { opt-level = 1, codegen-units = 1 }
    package.quote = { opt-level = 1, codegen-units = 1 }
"#;

pub fn write(directory: &Path) -> Result<()> {
    let mut inherited = Table::new();
    for &(name, text) in FILES {
        let parse = || text.parse::<Table>().cannot("read", name);
        match name {
            "Cargo.toml" => {
                inherited = parse()?["workspace"]
                    .as_table()
                    .cloned()
                    .unwrap_or_default()
            }
            _ if name.ends_with("/Cargo.toml") => {
                write_atomically(&directory.join(name), of_crate(parse()?).to_string())?
            }
            _ => write_atomically(&directory.join(name), text)?,
        }
    }
    write_atomically(
        &directory.join("Cargo.toml"),
        of_workspace(inherited).to_string(),
    )
}

/// The crates that it takes from a registry.
pub fn dependencies() -> Vec<String> {
    let manifests = FILES
        .iter()
        .filter(|(name, _)| name.ends_with("/Cargo.toml"));
    let tables = manifests.filter_map(|(_, text)| {
        text.parse::<Table>()
            .ok()?
            .get("dependencies")?
            .as_table()
            .cloned()
    });
    let names = tables.flatten().map(|(name, _)| name);
    names
        .filter(|name| !CRATES.contains(&name.as_str()))
        .collect()
}

fn of_workspace(mut workspace: Table) -> Table {
    workspace.retain(|key, _| ["package", "dependencies"].contains(&key));
    workspace.insert("members".into(), CRATES.to_vec().into());
    workspace.insert("resolver".into(), "3".into());
    let profiles: Table = PROFILES.parse().expect("it is valid");
    Table::from_iter([
        ("workspace".into(), workspace.into()),
        ("profile".into(), profiles.into()),
    ])
}

/// Only the library, without the build script that tells where its source is.
fn of_crate(mut manifest: Table) -> Table {
    manifest
        .retain(|key, _| ["package", "lib", "features", "dependencies", "target"].contains(&key));
    if let Some(Value::Table(package)) = manifest.get_mut("package") {
        package.retain(|key, _| ["name", "version", "edition"].contains(&key));
    }
    for name in CRATES {
        let dependency = manifest
            .get_mut("dependencies")
            .and_then(|all| all.get_mut(name));
        if let Some(Value::Table(dependency)) = dependency
            && !dependency.contains_key("workspace")
        {
            dependency.insert("path".into(), format!("../{name}").into());
        }
    }
    manifest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_published_manifest_finds_its_siblings_by_path_and_has_no_build_script() {
        let published = toml::toml! {
            package = { name = "mutagen-core", build = "build.rs", links = "mutagen-core" }
            dependencies = { mutagen-macros = { version = "=1" }, typeid = { version = "1" } }
            test = [{ name = "absent" }]
        };
        let expected = toml::toml! {
            package = { name = "mutagen-core" }
            dependencies = { mutagen-macros = { version = "=1", path = "../mutagen-macros" }, typeid = { version = "1" } }
        };
        assert_eq!(of_crate(published), expected);
    }
}
