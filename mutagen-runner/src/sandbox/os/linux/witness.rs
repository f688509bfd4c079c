//! Answers the calls that seccomp holds for one command, and keeps what they showed.

use super::attempt::{Attempt, Touch};
use super::calls::Effect;
use super::refusals::{self, Decision};
use crate::sandbox::protocol::{Contacts, Look, Request};
use rustix::io::Errno;
use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

const MOST_REFUSED: usize = 32;

#[derive(Default)]
pub struct Witness {
    /// The first few paths that only confinement kept the command from changing.
    pub refused: Vec<PathBuf>,
    /// `None` if they were not asked for, or once one may have been missed.
    seen: Option<Seen>,
    is_offline: bool,
}

#[derive(Default)]
struct Seen {
    /// Hashing the bytes is much quicker than comparing paths.
    files: HashMap<OsString, Look>,
    /// All but the files.
    rest: Contacts,
    /// The links and new names that the command made, which are gone when it ends.
    aliases: HashMap<PathBuf, PathBuf>,
    has_started: bool,
}

impl Witness {
    pub fn new(request: &Request) -> Witness {
        Witness {
            refused: Vec::new(),
            seen: request.is_observed.then(Seen::default),
            is_offline: request.is_offline,
        }
    }

    /// `writable` is `None` if nothing confines the command.
    pub fn answer(
        &mut self,
        attempt: Option<Attempt>,
        writable: Option<&[PathBuf]>,
    ) -> Result<(), Errno> {
        let Some(attempt) = attempt else {
            self.seen = None;
            return match self.is_offline {
                true => Err(Errno::NOSYS),
                false => Ok(()),
            };
        };
        let answer = match writable {
            _ if attempt.uses_socket && self.is_offline => Err(Errno::NETUNREACH),
            Some(writable) => self.confine(&attempt, writable),
            None => Ok(()),
        };
        if let Some(seen) = &mut self.seen {
            seen.add(attempt);
        }
        answer
    }

    fn confine(&mut self, attempt: &Attempt, writable: &[PathBuf]) -> Result<(), Errno> {
        for touch in &attempt.touches {
            match refusals::decide(touch, writable) {
                Decision::Allow => {}
                Decision::Fail(error) => return Err(error),
                Decision::Refuse(path) => {
                    if self.refused.len() < MOST_REFUSED && !self.refused.contains(&path) {
                        self.refused.push(path);
                    }
                    return Err(Errno::ACCESS);
                }
            }
        }
        Ok(())
    }

    pub fn take_contacts(&mut self) -> Option<Contacts> {
        let Seen { files, rest, .. } = self.seen.take()?;
        let mut contacts = rest;
        for (path, look) in files {
            // Two spellings, such as `a/b` and `a//b`, may be one path.
            let strongest = contacts.files.entry(path.into()).or_insert(look);
            *strongest = look.max(*strongest);
        }
        Some(contacts)
    }
}

impl Seen {
    fn add(&mut self, attempt: Attempt) {
        self.rest.used_socket |= attempt.uses_socket;
        for Touch { path, effect, .. } in attempt.touches {
            if effect == Effect::Execute {
                // The search for the command's own program may take several tries.
                self.rest.started_program |= self.has_started;
                self.has_started = self.has_started || path.is_file();
            }
            if !path.is_absolute() {
                continue;
            }
            if effect.is_change() {
                self.rest.written.insert(path.clone());
            }
            let look = match effect {
                Effect::Read | Effect::Execute => Look::Read,
                _ => Look::Examined,
            };
            self.look(path, look);
        }
        self.aliases.extend(attempt.alias);
    }

    fn look(&mut self, path: PathBuf, look: Look) {
        // Links may form a loop, in which the kernel too gives up.
        const MOST_ALIASES: usize = 40;
        let mut next = Some(path);
        for _ in 0..MOST_ALIASES {
            let Some(path) = next else { break };
            next = self.earlier_name(&path);
            let strongest = self.files.entry(path.into()).or_insert(look);
            *strongest = look.max(*strongest);
        }
    }

    fn earlier_name(&self, path: &Path) -> Option<PathBuf> {
        let mut levels = path.ancestors().take_while(|_| !self.aliases.is_empty());
        let (new, old) = levels.find_map(|level| self.aliases.get_key_value(level))?;
        Some(crate::system::files::joined(
            old,
            path.strip_prefix(new).ok()?,
        ))
    }
}
