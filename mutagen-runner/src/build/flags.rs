//! Cargo's flags, passed on to cargo.

use crate::cli::args::CargoArgs;

fn switches(switches: &[(&str, bool)]) -> Vec<String> {
    switches
        .iter()
        .filter(|(_, is_on)| *is_on)
        .map(|(name, _)| format!("--{name}"))
        .collect()
}

fn valued<'a>(name: &str, values: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    values
        .into_iter()
        .map(|value| format!("--{name}={value}"))
        .collect()
}

impl CargoArgs {
    /// All but those that choose packages and targets.
    pub fn common(&self) -> Vec<String> {
        let features = switches(&[
            ("all-features", self.all_features),
            ("no-default-features", self.no_default_features),
        ]);
        let network = switches(&[
            ("locked", self.locked),
            ("offline", self.offline),
            ("frozen", self.frozen),
        ]);
        let profile = [
            switches(&[("release", self.release)]),
            valued("profile", &self.profile),
            valued("target", &self.target),
        ];
        [
            features,
            valued("features", &self.features),
            network,
            profile.concat(),
        ]
        .concat()
    }

    pub fn targets(&self) -> Vec<String> {
        let kinds = [
            ("lib", self.lib),
            ("bins", self.bins),
            ("tests", self.tests),
            ("examples", self.examples),
            ("benches", self.benches),
        ];
        [
            switches(&kinds),
            switches(&[("all-targets", self.all_targets), ("doc", self.doc)]),
            self.named_targets(),
        ]
        .concat()
    }

    pub fn named_targets(&self) -> Vec<String> {
        [
            valued("bin", &self.bin),
            valued("test", &self.test),
            valued("example", &self.example),
            valued("bench", &self.bench),
        ]
        .concat()
    }

    /// The profile's directory in a target directory.
    pub fn profile_directory(&self) -> &str {
        match self.profile.as_deref() {
            None if self.release => "release",
            None | Some("dev" | "test") => "debug",
            Some("bench") => "release",
            Some(custom) => custom,
        }
    }
}
