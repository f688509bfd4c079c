//! `[workspace.metadata.mutagen]` and `[package.metadata.mutagen]`.

use super::args;
use crate::error::{Result, fault};
use crate::spelling::suggestion;
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(Clone, Default)]
pub struct Settings {
    pub all: bool,
    pub functions: Vec<String>,
    pub modules: Vec<String>,
    pub files: Vec<String>,
    pub exclude_files: Vec<String>,
    pub only: Vec<String>,
    pub except: Vec<String>,
    pub also: Vec<String>,
    pub mutate_unsafe: bool,
    pub skip_calls: Vec<String>,
    pub swaps: BTreeMap<String, String>,
    pub test_packages: Vec<String>,
    pub test_workspace: bool,
    pub test_command: Option<String>,
    pub serial: Vec<String>,
    /// From the directory of the manifest that lists them.
    pub writable: Vec<PathBuf>,
    pub confine: Option<bool>,
    pub timeout: Option<Duration>,
    pub step_budget: Option<u64>,
    pub memory_cap: Option<u64>,
    pub min_score: Option<f64>,
    pub allow_pending: bool,
}

const NAMES: &str = "all functions modules files exclude-files only except also unsafe skip-calls swaps test-packages \
    test-workspace test-command serial writable confine timeout step-budget memory-cap min-score allow-pending";

impl Settings {
    /// Adds a manifest's `metadata` table. Its lists extend those so far, and its other values replace them.
    pub fn with(mut self, metadata: &Value, manifest: &Path) -> Result<Settings> {
        let error = |problem: String| {
            fault!(
                "in the mutagen settings of {}: {problem}",
                manifest.display()
            )
        };
        let table = match &metadata["mutagen"] {
            Value::Null => return Ok(self),
            table => table
                .as_object()
                .ok_or_else(|| error("expected a table".into()))?,
        };
        for (name, value) in table {
            self.set(name, value, manifest)
                .map_err(|problem| error(format!("`{name}`: {problem}")))?;
        }
        Ok(self)
    }

    fn set(&mut self, name: &str, value: &Value, manifest: &Path) -> Result<(), String> {
        let flag = || value.as_bool().ok_or("expected true or false");
        let text = || value.as_str().map_or(value.to_string(), String::from);
        let list = || match value {
            Value::String(one) => Ok(vec![one.clone()]),
            _ => serde_json::from_value::<Vec<String>>(value.clone())
                .map_err(|_| "expected a list of strings"),
        };
        match name {
            "all" => self.all = flag()?,
            "functions" => self.functions.extend(list()?),
            "modules" => self.modules.extend(list()?),
            "files" => self.files.extend(list()?),
            "exclude-files" => self.exclude_files.extend(list()?),
            "only" => self.only.extend(list()?),
            "except" => self.except.extend(list()?),
            "also" => self.also.extend(list()?),
            "unsafe" => self.mutate_unsafe = flag()?,
            "skip-calls" => {
                let calls = list()?;
                calls.iter().try_for_each(|call| {
                    call.trim_end_matches('!')
                        .split("::")
                        .try_for_each(check_name)
                })?;
                self.skip_calls.extend(calls);
            }
            "swaps" => {
                let swaps: BTreeMap<String, String> = serde_json::from_value(value.clone())
                    .map_err(|_| "expected a table such as { pay = \"refund\" }")?;
                swaps
                    .iter()
                    .try_for_each(|(old, new)| check_name(old).and(check_name(new)))?;
                self.swaps.extend(swaps);
            }
            "test-packages" => self.test_packages.extend(list()?),
            "test-workspace" => self.test_workspace = flag()?,
            "test-command" => {
                self.test_command = Some(value.as_str().ok_or("expected a string")?.to_owned())
            }
            "serial" => self.serial.extend(list()?),
            "writable" => self.writable.extend(
                list()?
                    .iter()
                    .map(|path| manifest.with_file_name("").join(path)),
            ),
            "confine" => self.confine = Some(flag()?),
            "timeout" => self.timeout = Some(args::duration(&text())?),
            "step-budget" => {
                self.step_budget = Some(value.as_u64().ok_or("expected a whole number")?)
            }
            "memory-cap" => self.memory_cap = Some(args::size(&text())?),
            "min-score" => self.min_score = Some(args::percentage(&text())?),
            "allow-pending" => self.allow_pending = flag()?,
            _ => {
                return Err(format!(
                    "there is no such setting{}",
                    suggestion(name, NAMES.split(' '))
                ));
            }
        }
        Ok(())
    }
}

fn check_name(name: &str) -> Result<(), String> {
    syn::parse_str::<syn::Ident>(name)
        .map(drop)
        .map_err(|_| format!("{name:?} is not the name of a function or method"))
}
