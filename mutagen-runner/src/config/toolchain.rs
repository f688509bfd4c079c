//! The project's rustc, which need not be the one that built this program.

use super::cargo::CargoConfig;
use crate::model::error::{Context, Result, fault};
use cargo_platform::Cfg;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The minor version of the oldest Rust that can build the runtime.
const OLDEST: u32 = 85;

pub struct Toolchain {
    rustc: PathBuf,
    /// All that `rustc -vV` prints.
    pub version: String,
}

impl Toolchain {
    pub fn find(cargo: &CargoConfig) -> Result<Toolchain> {
        let rustc = cargo.tool("rustc").unwrap_or("rustc".into());
        Ok(Toolchain {
            version: ask(&rustc, &["-vV"])?,
            rustc,
        })
    }

    pub fn check_age(&self) -> Result<()> {
        if self.minor() < OLDEST {
            let release = self.field("release: ");
            return Err(fault!(
                "this project uses Rust {release}, and mutagen needs 1.{OLDEST} or later"
            ));
        }
        Ok(())
    }

    fn field(&self, name: &str) -> &str {
        self.version
            .lines()
            .find_map(|line| line.strip_prefix(name))
            .unwrap_or_default()
    }

    pub fn host(&self) -> &str {
        self.field("host: ")
    }

    pub fn minor(&self) -> u32 {
        let minor = self.field("release: ").split('.').nth(1);
        minor
            .and_then(|minor| minor.parse().ok())
            .unwrap_or_default()
    }

    pub fn cfgs(&self, target: &str, flags: &[String]) -> Result<Vec<Cfg>> {
        let mut question = vec!["--print=cfg", "--target", target];
        question.extend(flags.iter().map(String::as_str));
        let printed = ask(&self.rustc, &question)?;
        Ok(printed
            .lines()
            .filter_map(|line| line.parse().ok())
            .collect())
    }

    /// The same rustc in any directory. rustup would choose by the directory.
    pub fn exact(&self) -> Result<PathBuf> {
        let sysroot = PathBuf::from(ask(&self.rustc, &["--print=sysroot"])?);
        let exact = sysroot
            .join("bin/rustc")
            .with_extension(std::env::consts::EXE_EXTENSION);
        Ok(if exact.exists() {
            exact
        } else {
            self.rustc.clone()
        })
    }
}

pub fn cargo() -> OsString {
    std::env::var_os("CARGO").unwrap_or("cargo".into())
}

fn ask(rustc: &Path, question: &[&str]) -> Result<String> {
    let output = Command::new(rustc)
        .args(question)
        .output()
        .cannot("run", rustc)?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    match output.status.success() {
        true => Ok(text(&output.stdout)),
        false => Err(text(&output.stderr)).cannot("run", rustc),
    }
}
