//! `[workspace.metadata.mutagen]` and `[package.metadata.mutagen]`.

use super::quantities;
use crate::model::error::{Result, fault};
use crate::sandbox::isolation::Isolation;
use crate::wording::spelling::suggestion;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(
    default,
    deny_unknown_fields,
    rename_all = "kebab-case",
    expecting = "a table"
)]
pub struct Settings {
    pub all: Option<bool>,
    #[serde(deserialize_with = "list")]
    pub functions: Vec<String>,
    #[serde(deserialize_with = "list")]
    pub modules: Vec<String>,
    #[serde(deserialize_with = "list")]
    pub files: Vec<String>,
    #[serde(deserialize_with = "list")]
    pub exclude_files: Vec<String>,
    #[serde(deserialize_with = "list")]
    pub only: Vec<String>,
    #[serde(deserialize_with = "list")]
    pub except: Vec<String>,
    #[serde(deserialize_with = "list")]
    pub also: Vec<String>,
    #[serde(rename = "unsafe")]
    pub mutate_unsafe: Option<bool>,
    #[serde(deserialize_with = "calls")]
    pub skip_calls: Vec<String>,
    #[serde(deserialize_with = "swaps")]
    pub swaps: BTreeMap<String, String>,
    #[serde(deserialize_with = "list")]
    pub test_packages: Vec<String>,
    pub test_workspace: Option<bool>,
    pub test_command: Option<String>,
    #[serde(deserialize_with = "list")]
    pub serial: Vec<String>,
    #[serde(deserialize_with = "list")]
    pub writable: Vec<PathBuf>,
    pub confine: Option<bool>,
    pub isolation: Option<Isolation>,
    #[serde(deserialize_with = "duration")]
    pub timeout: Option<Duration>,
    pub step_budget: Option<u64>,
    #[serde(deserialize_with = "size")]
    pub memory_cap: Option<u64>,
    #[serde(deserialize_with = "percentage")]
    pub min_score: Option<f64>,
    pub allow_pending: Option<bool>,
}

impl Settings {
    /// From a manifest's `metadata` table.
    pub fn read(metadata: &Value, manifest: &Path) -> Result<Settings> {
        let read = serde_path_to_error::deserialize::<_, Option<Settings>>(&metadata["mutagen"]);
        let read = read.map_err(|error| {
            fault!(
                "in the mutagen settings of {}: {}",
                manifest.display(),
                explain(error)
            )
        })?;
        let mut settings = read.unwrap_or_default();
        for path in &mut settings.writable {
            *path = manifest.with_file_name(&path);
        }
        Ok(settings)
    }

    /// The later lists extend these, and the other later values replace them.
    pub fn with(self, later: Settings) -> Settings {
        Settings {
            all: later.all.or(self.all),
            functions: [self.functions, later.functions].concat(),
            modules: [self.modules, later.modules].concat(),
            files: [self.files, later.files].concat(),
            exclude_files: [self.exclude_files, later.exclude_files].concat(),
            only: [self.only, later.only].concat(),
            except: [self.except, later.except].concat(),
            also: [self.also, later.also].concat(),
            mutate_unsafe: later.mutate_unsafe.or(self.mutate_unsafe),
            skip_calls: [self.skip_calls, later.skip_calls].concat(),
            swaps: self.swaps.into_iter().chain(later.swaps).collect(),
            test_packages: [self.test_packages, later.test_packages].concat(),
            test_workspace: later.test_workspace.or(self.test_workspace),
            test_command: later.test_command.or(self.test_command),
            serial: [self.serial, later.serial].concat(),
            writable: [self.writable, later.writable].concat(),
            confine: later.confine.or(self.confine),
            isolation: later.isolation.or(self.isolation),
            timeout: later.timeout.or(self.timeout),
            step_budget: later.step_budget.or(self.step_budget),
            memory_cap: later.memory_cap.or(self.memory_cap),
            min_score: later.min_score.or(self.min_score),
            allow_pending: later.allow_pending.or(self.allow_pending),
        }
    }
}

fn explain(error: serde_path_to_error::Error<serde_json::Error>) -> String {
    let (name, problem) = (error.path().to_string(), error.inner().to_string());
    match problem.strip_prefix(&format!("unknown field `{name}`")) {
        Some(expected) => {
            let names = expected.split('`').skip(1).step_by(2);
            format!(
                "`{name}`: there is no such setting{}",
                suggestion(&name, names)
            )
        }
        None if name == "." => problem,
        None => format!("`{name}`: {problem}"),
    }
}

/// One string stands for a list of one.
fn list<'de, D: Deserializer<'de>, T: From<String>>(from: D) -> Result<Vec<T>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a list of strings")]
    enum List {
        One(String),
        Many(Vec<String>),
    }
    Ok(match List::deserialize(from)? {
        List::One(one) => vec![one.into()],
        List::Many(many) => many.into_iter().map(T::from).collect(),
    })
}

fn calls<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    let calls: Vec<String> = list(from)?;
    let mut names = calls
        .iter()
        .flat_map(|call| call.trim_end_matches('!').split("::"));
    names.try_for_each(check_name::<D::Error>)?;
    Ok(calls)
}

fn swaps<'de, D: Deserializer<'de>>(from: D) -> Result<BTreeMap<String, String>, D::Error> {
    let swaps = BTreeMap::<String, String>::deserialize(from);
    let swaps =
        swaps.map_err(|_| Error::custom("expected a table such as { pay = \"refund\" }"))?;
    swaps
        .keys()
        .chain(swaps.values())
        .try_for_each(|name| check_name::<D::Error>(name))?;
    Ok(swaps)
}

fn check_name<E: Error>(name: &str) -> Result<(), E> {
    let parsed = syn::parse_str::<syn::Ident>(name).map(drop);
    parsed.map_err(|_| E::custom(format!("{name:?} is not the name of a function or method")))
}

/// A number, or text with a unit.
fn quantity<'de, D: Deserializer<'de>, T>(
    from: D,
    parse: fn(&str) -> Result<T, String>,
) -> Result<Option<T>, D::Error> {
    let value = Value::deserialize(from)?;
    let text = value.as_str().map_or(value.to_string(), String::from);
    parse(&text).map(Some).map_err(Error::custom)
}

fn duration<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Duration>, D::Error> {
    quantity(from, quantities::duration)
}

fn size<'de, D: Deserializer<'de>>(from: D) -> Result<Option<u64>, D::Error> {
    quantity(from, quantities::size)
}

fn percentage<'de, D: Deserializer<'de>>(from: D) -> Result<Option<f64>, D::Error> {
    quantity(from, quantities::percentage)
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn read(table: Value) -> Result<Settings> {
        Settings::read(&json!({ "mutagen": table }), Path::new("app/Cargo.toml"))
    }

    #[test]
    fn later_lists_extend_and_later_values_replace() {
        let first =
            read(json!({ "files": "a.rs", "all": true, "timeout": 2, "writable": ["data"] }));
        let later = read(json!({ "files": ["b.rs"], "all": false, "memory-cap": "1G" }));
        let both = first.unwrap().with(later.unwrap());
        assert_eq!(
            (both.files, both.all),
            (vec!["a.rs".into(), "b.rs".into()], Some(false))
        );
        assert_eq!(
            (both.timeout, both.memory_cap),
            (Some(Duration::from_secs(2)), Some(1 << 30))
        );
        assert_eq!(both.writable, [Path::new("app/data")]);
    }

    #[test]
    fn a_mistake_names_the_manifest_and_the_setting() {
        for (table, expected) in [
            (
                json!({ "min-scor": 1 }),
                "`min-scor`: there is no such setting. Did you mean `min-score`?",
            ),
            (json!({ "files": 1 }), "`files`: expected a list of strings"),
            (json!({ "timeout": "soon" }), "`timeout`: expected a time"),
            (
                json!({ "skip-calls": ["a b"] }),
                "`skip-calls`: \"a b\" is not the name",
            ),
            (json!({ "swaps": ["pay"] }), "`swaps`: expected a table"),
            (
                json!({ "isolation": "none" }),
                "expected `namespace` or `copy`",
            ),
            (json!("all"), "expected a table"),
        ] {
            let error = read(table).unwrap_err().to_string();
            assert!(
                error.contains("app/Cargo.toml") && error.contains(expected),
                "{error}"
            );
        }
    }
}
