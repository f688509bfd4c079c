//! The few values of cargo's own configuration that a build overrides, and so must carry on.
//!
//! Stable cargo has no command that prints them.

use crate::model::error::{Context, Result};
use cargo_platform::{Cfg, Platform};
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use toml::Value;

/// Cargo refuses a cycle of `include`s before this is read, so this only bounds a race.
const DEEPEST_INCLUDE: usize = 16;

/// Each file with its content, the one that prevails first.
pub struct CargoConfig(Vec<(PathBuf, Value)>);

impl CargoConfig {
    /// As a cargo that runs in this directory finds it.
    pub fn load(directory: &Path) -> Result<CargoConfig> {
        let mut config = CargoConfig(Vec::new());
        for holder in directory
            .ancestors()
            .map(|level| level.join(".cargo"))
            .chain(home())
        {
            let files = ["config", "config.toml"].map(|name| holder.join(name));
            if let Some(file) = files.iter().find(|file| file.is_file()) {
                config.add(file, 0)?;
            }
        }
        Ok(config)
    }

    fn add(&mut self, file: &Path, depth: usize) -> Result<()> {
        let text = std::fs::read_to_string(file).cannot("read", file)?;
        let table = Value::Table(text.parse().cannot("read", file)?);
        let includes = table
            .get("include")
            .and_then(Value::as_array)
            .cloned()
            .unwrap_or_default();
        self.0.push((file.to_owned(), table));
        for include in includes.iter().rev().filter(|_| depth < DEEPEST_INCLUDE) {
            let path = include.get("path").unwrap_or(include).as_str();
            if let Some(path) = path
                .map(|path| file.with_file_name(path))
                .filter(|path| path.exists())
            {
                self.add(&path, depth + 1)?;
            }
        }
        Ok(())
    }

    /// A value's words, and the directory that a path in it begins at.
    fn get(&self, key: &[&str]) -> Option<(Value, PathBuf)> {
        if let Ok(text) = std::env::var(variable(key)) {
            return Some((text.into(), std::env::current_dir().ok()?));
        }
        self.in_files(key).next()
    }

    fn in_files(&self, key: &[&str]) -> impl Iterator<Item = (Value, PathBuf)> {
        self.0.iter().filter_map(move |(file, table)| {
            let value = key.iter().try_fold(table, |table, part| table.get(part))?;
            Some((value.clone(), file.parent()?.parent()?.to_owned()))
        })
    }

    /// `rustc`, `rustdoc`, or either of rustc's wrappers.
    pub fn tool(&self, name: &str) -> Option<PathBuf> {
        let (value, base) = match std::env::var(name.to_uppercase().replace('-', "_")) {
            Ok(text) => (text.into(), std::env::current_dir().ok()?),
            Err(_) => self.get(&["build", name])?,
        };
        value
            .as_str()
            .filter(|text| !text.is_empty())
            .map(|text| program(text, &base))
    }

    /// The first target that `build.target` names.
    pub fn target(&self) -> Option<String> {
        let (value, _) = self.get(&["build", "target"])?;
        value.get(0).unwrap_or(&value).as_str().map(String::from)
    }

    pub fn is_offline(&self) -> bool {
        let value = self.get(&["net", "offline"]);
        value.is_some_and(|(value, _)| value == true.into() || value == "true".into())
    }

    /// The words that go before a test binary. `cfgs` says what holds under some flags of rustc's,
    /// and is asked only if a runner depends on that.
    pub fn runner(
        &self,
        triple: &str,
        cfgs: impl Fn(&[String]) -> Result<Vec<Cfg>>,
    ) -> Result<Vec<OsString>> {
        let runner_of = |target: &str| self.get(&["target", target, "runner"]);
        let mut found = runner_of(triple);
        if found.is_none() && self.conditions().any(|key| runner_of(key).is_some()) {
            // Flags and conditions depend on one another. Cargo goes round twice.
            let mut met = Vec::new();
            for _ in 0..2 {
                let cfgs = cfgs(&self.rustflags(triple, &met))?;
                let holds = |key: &&str| {
                    key.parse()
                        .is_ok_and(|platform: Platform| platform.matches(triple, &cfgs))
                };
                met = self.conditions().filter(holds).collect();
            }
            found = met.into_iter().find_map(runner_of);
        }
        let Some((value, base)) = found else {
            return Ok(Vec::new());
        };
        let mut words = words(&value).into_iter();
        let first = words.next().map(|first| program(&first, &base).into());
        Ok(first.into_iter().chain(words.map(OsString::from)).collect())
    }

    /// The `cfg(..)` of each table of `target` that has one, in order.
    fn conditions(&self) -> impl Iterator<Item = &str> {
        let files = self.0.iter();
        let tables = files.filter_map(|(_, table)| table.get("target")?.as_table());
        let keys = tables.flat_map(|targets| targets.keys().map(String::as_str));
        BTreeSet::from_iter(keys.filter(|key| key.starts_with("cfg("))).into_iter()
    }

    /// What cargo gives rustc, where these conditions are met.
    fn rustflags(&self, triple: &str, met: &[&str]) -> Vec<String> {
        if let Ok(text) = std::env::var("CARGO_ENCODED_RUSTFLAGS") {
            return text.split_terminator('\x1f').map(String::from).collect();
        } else if let Ok(text) = std::env::var("RUSTFLAGS") {
            return words(&text.into());
        }
        let targets = [triple].into_iter().chain(met.iter().copied());
        let of_targets = targets.flat_map(|target| self.list(&["target", target, "rustflags"]));
        Some(Vec::from_iter(of_targets))
            .filter(|flags| !flags.is_empty())
            .unwrap_or_else(|| self.list(&["build", "rustflags"]))
    }

    /// Arrays are joined, with the one that prevails last. A string stands alone.
    fn list(&self, key: &[&str]) -> Vec<String> {
        let mut values = Vec::from_iter(self.in_files(key).map(|(value, _)| value));
        if values.first().is_some_and(Value::is_str) {
            values.truncate(1);
        }
        values.reverse();
        values.extend(std::env::var(variable(key)).map(Value::from));
        values.iter().flat_map(words).collect()
    }
}

fn words(value: &Value) -> Vec<String> {
    match value {
        Value::Array(words) => words
            .iter()
            .filter_map(Value::as_str)
            .map(String::from)
            .collect(),
        Value::String(line) => line.split_whitespace().map(String::from).collect(),
        _ => Vec::new(),
    }
}

/// The variable that overrides a key.
pub fn variable(key: &[&str]) -> String {
    format!(
        "CARGO_{}",
        key.join("_").to_uppercase().replace(['-', '.'], "_")
    )
}

fn home() -> Option<PathBuf> {
    let usual = || std::env::home_dir().map(|home| home.join(".cargo"));
    std::env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(usual)
}

/// A bare name is looked for in `PATH`.
fn program(text: &str, base: &Path) -> PathBuf {
    if text.contains(std::path::is_separator) {
        base.join(text)
    } else {
        text.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::files::write_atomically;

    #[test]
    fn the_nearest_file_prevails_then_its_last_include_and_a_triple_over_a_cfg() {
        let root = tempfile::tempdir().unwrap();
        let app = root.path().join("app");
        for (file, text) in [
            (
                ".cargo/config",
                "target.a.runner = 'far'\ntarget.'cfg(odd)'.runner = ['./odd run', '-x']",
            ),
            (
                "app/.cargo/config.toml",
                "include = ['1.toml', { path = '2.toml' }, { path = '3.toml', optional = true }]\ntarget.b.runner = 'own'",
            ),
            ("app/.cargo/1.toml", "target.a.runner = 'first'"),
            (
                "app/.cargo/2.toml",
                "target.a.runner = 'bin/last -v'\ntarget.b.runner = 'included'",
            ),
        ] {
            write_atomically(&root.path().join(file), text).unwrap();
        }
        let config = CargoConfig::load(&app).unwrap();
        let runner = |triple, cfg: &str| {
            config
                .runner(triple, |_| Ok(vec![cfg.parse().unwrap()]))
                .unwrap()
        };
        assert_eq!(
            runner("a", "odd"),
            [app.join("bin/last").into_os_string(), "-v".into()]
        );
        assert_eq!(runner("b", "odd"), ["own"]);
        assert_eq!(
            runner("c", "odd"),
            [root.path().join("./odd run").into_os_string(), "-x".into()]
        );
        assert!(runner("c", "even").is_empty());
    }
}
