//! What one run leaves for the next: the verdicts of a run that did not finish, and each mutant's last killer.

use crate::error::{Context, Result};
use crate::files::write_atomically;
use crate::mutant::MutantId;
use crate::verdict::{Status, Verdict};
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// A line for each verdict, behind a digest of the line and of all that the verdict depends on. A line that is
/// damaged, or that is from a run of anything else, fails its digest and is passed over.
pub struct Journal {
    path: PathBuf,
    fingerprint: u64,
    state: Mutex<(File, HashMap<MutantId, Verdict>)>,
}

impl Journal {
    pub fn open(work: &Path, fingerprint: u64) -> Result<Journal> {
        let path = work.join("journal");
        let old = fs::read(&path).unwrap_or_default();
        let old = String::from_utf8_lossy(&old);
        let kept: Vec<&str> = old
            .lines()
            .filter(|line| {
                line.split_once(' ')
                    .is_some_and(|(_, entry)| seal(fingerprint, entry) == *line)
            })
            .collect();
        write_atomically(
            &path,
            kept.iter()
                .flat_map(|line| [line, "\n"])
                .collect::<String>(),
        )?;
        let mut verdicts: HashMap<MutantId, Verdict> = kept
            .iter()
            .filter_map(|line| serde_json::from_str(line.split_once(' ')?.1).ok())
            .collect();
        verdicts.retain(|_, verdict| verdict.status != Status::RuntimeError);
        let file = File::options()
            .append(true)
            .open(&path)
            .cannot("write", &path)?;
        Ok(Journal {
            path,
            fingerprint,
            state: Mutex::new((file, verdicts)),
        })
    }

    pub fn get(&self, id: &MutantId) -> Option<Verdict> {
        self.state.lock().unwrap().1.get(id).cloned()
    }

    pub fn add(&self, id: &MutantId, verdict: Verdict) -> Result<()> {
        let entry = serde_json::to_string(&(id, &verdict)).cannot("write", &self.path)?;
        let (file, verdicts) = &mut *self.state.lock().unwrap();
        verdicts.insert(id.clone(), verdict);
        file.write_all((seal(self.fingerprint, &entry) + "\n").as_bytes())
            .cannot("write", &self.path)
    }

    /// A finished run's verdicts are never reused, since tests may depend on more than the workspace.
    pub fn close(self) -> Result<()> {
        fs::remove_file(&self.path).cannot("remove", &self.path)
    }
}

fn seal(fingerprint: u64, entry: &str) -> String {
    format!(
        "{:016x} {entry}",
        crate::build::digest((fingerprint, entry))
    )
}

/// Only ever a hint about order, so a damaged file is an empty one.
pub struct Killers(pub HashMap<MutantId, String>);

impl Killers {
    pub fn load(work: &Path) -> Killers {
        Killers(
            fs::read(work.join("killers.json"))
                .ok()
                .and_then(|bytes| serde_json::from_slice(&bytes).ok())
                .unwrap_or_default(),
        )
    }

    pub fn note(&mut self, id: &MutantId, verdict: &Verdict) {
        if let Some(test) = verdict
            .tests
            .first()
            .filter(|_| verdict.status.is_detected())
        {
            self.0.insert(id.clone(), test.clone());
        } else if verdict.status.is_undetected() {
            self.0.remove(id);
        }
    }

    pub fn save(&self, work: &Path) -> Result<()> {
        let path = work.join("killers.json");
        write_atomically(&path, serde_json::to_vec(&self.0).cannot("write", &path)?)
    }
}
