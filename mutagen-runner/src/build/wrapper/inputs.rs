//! The files and variables that rustc read, as its `.d` file tells them to cargo.

use serde::{Deserialize, Serialize};
use std::path::PathBuf;

const VARIABLE: &str = "# env-dep:";

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Inputs {
    pub files: Vec<PathBuf>,
    /// Their names.
    pub variables: Vec<String>,
}

impl Inputs {
    pub fn parse(text: &str) -> Inputs {
        let mut inputs = Inputs::default();
        for line in text.lines() {
            if let Some(variable) = line.strip_prefix(VARIABLE) {
                inputs
                    .variables
                    .extend(variable.split('=').next().map(String::from));
            // Each file has a line of its own, as a rule with no prerequisites.
            } else if let Some(file) = line.strip_suffix(':').filter(|_| !line.starts_with('#')) {
                inputs.files.push(file.replace("\\ ", " ").into());
            }
        }
        inputs
    }

    /// Cargo compares each variable with its own value, which is not always what rustc was given.
    pub fn render(&self, product: &str, cargos_value: impl Fn(&str) -> Option<String>) -> String {
        let mut text = format!("{product}:");
        for file in &self.files {
            text += &format!(" {}", file.to_string_lossy().replace(' ', "\\ "));
        }
        for name in &self.variables {
            text += &format!("\n{VARIABLE}{name}");
            if let Some(value) = cargos_value(name) {
                text += &format!(
                    "={}",
                    value
                        .replace('\\', r"\\")
                        .replace('\n', r"\n")
                        .replace('\r', r"\r")
                );
            }
        }
        text + "\n"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_keep_their_spaces_and_variables_take_cargos_values() {
        let inputs = Inputs::parse(
            "a.d: src/a\\ b.rs c\n\nsrc/a\\ b.rs:\nc:\n# env-dep:SET=x:\n# env-dep:UNSET\n",
        );
        let text = inputs.render("a", |name| (name == "SET").then(|| "y\\\n".into()));
        assert_eq!(
            text,
            "a: src/a\\ b.rs c\n# env-dep:SET=y\\\\\\n\n# env-dep:UNSET\n"
        );
    }
}
