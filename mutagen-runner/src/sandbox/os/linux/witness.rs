//! Answers the calls that seccomp holds and keeps what they showed of the current command.

use super::attempt::{Attempt, Touch};
use super::calls::Effect;
use super::loader::Loader;
use super::moves::Moves;
use super::refusals::{self, Decision};
use super::seccomp::Answer;
use super::stand_ins;
use crate::sandbox::protocol::{Contacts, Look, Reply, Request};
use rustix::io::Errno;
use rustix::process::{self, Pid, Signal};
use std::collections::HashMap;
use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

const MOST_REFUSED: usize = 32;

/// What holds for all the commands of a confined supervisor.
pub struct Bounds {
    /// With no link in them.
    pub writable: Vec<PathBuf>,
    pub moves: Moves,
}

#[derive(Default)]
pub struct Witness {
    /// The first few paths that only confinement kept the command from changing.
    refused: Vec<PathBuf>,
    unprivileged: Option<PathBuf>,
    /// The filter alone was in the command's way, so it was ended, to run again with none.
    was_in_the_way: bool,
    /// `None` if they were not asked for, or once one may have been missed.
    seen: Option<Seen>,
    is_offline: bool,
    sealed_in: Option<Vec<PathBuf>>,
    /// The command's first process, once it has found its program.
    leader: Option<Pid>,
    loader: Loader,
    stand_ins: Vec<PathBuf>,
    lacked: Vec<PathBuf>,
}

#[derive(Default)]
struct Seen {
    /// Hashing the bytes is much quicker than comparing paths.
    files: HashMap<OsString, Look>,
    /// All but the files.
    rest: Contacts,
    /// The links and new names that the command made, which are gone when it ends.
    aliases: HashMap<PathBuf, PathBuf>,
}

impl Witness {
    /// Call this before each command.
    pub fn expect(&mut self, request: &Request) {
        *self = Witness {
            seen: request.is_observed.then(Seen::default),
            is_offline: request.is_offline || request.sealed_in.is_some(),
            sealed_in: request.sealed_in.clone(),
            stand_ins: request.stand_ins.clone(),
            loader: std::mem::take(&mut self.loader),
            ..Witness::default()
        };
        self.loader.expect();
    }

    /// Adds what it saw. Gives no reply if the command must run again with no filter.
    pub fn testify(&mut self, reply: Reply) -> Option<Reply> {
        if self.was_in_the_way && self.stand_ins.is_empty() {
            return None;
        }
        // A path that is not Unicode cannot be sent.
        let is_text =
            |contacts: &Contacts| contacts.files.keys().all(|path| path.to_str().is_some());
        let as_text = |path: PathBuf| PathBuf::from(&*path.to_string_lossy());
        Some(Reply {
            contacts: self.take_contacts().filter(is_text),
            refused: self.refused.drain(..).map(as_text).collect(),
            unprivileged: self.unprivileged.take().map(as_text),
            lacked: std::mem::take(match self.was_in_the_way {
                true => &mut self.stand_ins,
                false => &mut self.lacked,
            }),
            ..reply
        })
    }

    /// `attempt` is `None` if what the caller is about to do cannot be told.
    pub fn answer(
        &mut self,
        caller: Pid,
        attempt: Option<Attempt>,
        bounds: Option<&Bounds>,
    ) -> Answer {
        let lacked = match &attempt {
            Some(attempt) => stand_ins::met_by(attempt, &self.stand_ins),
            None => self.stand_ins.clone(),
        };
        if !lacked.is_empty() {
            self.lacked.extend(lacked);
            return self.end(caller);
        }
        let Some(attempt) = attempt else {
            self.seen = None;
            return match self.is_offline {
                true => Answer::Fail(Errno::NOSYS),
                false => Answer::GoOn,
            };
        };
        let executed = attempt
            .touches
            .first()
            .filter(|touch| touch.effect == Effect::Execute);
        if executed.is_some() {
            self.loader.begin(caller);
        } else if let [touch] = &attempt.touches[..]
            && let Some(answer) = self.loader.answer(caller, touch)
        {
            return answer;
        }
        let starts_program = executed.is_some() && self.leader.is_some();
        // The search for a program may take several tries.
        let program = executed
            .map(|touch| &touch.path)
            .filter(|path| path.is_file());
        self.leader = self.leader.or(program.map(|_| caller));
        let privileged = program.filter(|program| would_gain_privileges(program));
        self.unprivileged = self.unprivileged.take().or(privileged.cloned());

        let answer = match bounds {
            _ if self.breaks_seal(&attempt, starts_program) => self.end(caller),
            _ if attempt.uses_socket && self.is_offline => Answer::Fail(Errno::NETUNREACH),
            Some(bounds) => self.confine(&attempt, bounds),
            None if !self.is_offline && (privileged.is_some() || attempt.wants_listener) => {
                self.was_in_the_way = true;
                self.end(caller)
            }
            None => Answer::GoOn,
        };
        if let Some(seen) = &mut self.seen {
            seen.rest.started_program |= starts_program;
            seen.add(attempt);
        }
        answer
    }

    fn breaks_seal(&self, attempt: &Attempt, starts_program: bool) -> bool {
        let Some(own) = &self.sealed_in else {
            return false;
        };
        let writes_outside = |touch: &Touch| {
            let path =
                refusals::resolved(touch).unwrap_or_else(|| crate::sandbox::normal(&touch.path));
            let is_harmless = !path.is_absolute() || path == Path::new("/dev/null");
            !is_harmless && !own.iter().any(|root| path.starts_with(root))
        };
        let mut changes = attempt
            .touches
            .iter()
            .filter(|touch| touch.effect.is_change());
        let signals_another = attempt
            .signalled
            .is_some_and(|target| target != Pid::as_raw(self.leader));
        starts_program || attempt.uses_socket || signals_another || changes.any(writes_outside)
    }

    /// The supervisor ends the rest when it sees the leader go.
    fn end(&self, caller: Pid) -> Answer {
        for process in self.leader.into_iter().chain([caller]) {
            _ = process::kill_process(process, Signal::KILL);
        }
        Answer::Fail(Errno::PERM)
    }

    fn confine(&mut self, attempt: &Attempt, bounds: &Bounds) -> Answer {
        for touch in &attempt.touches {
            match refusals::decide(touch, &bounds.writable) {
                Decision::Allow => {}
                Decision::Fail(error) => return Answer::Fail(error),
                Decision::Refuse(path) => {
                    if self.refused.len() < MOST_REFUSED && !self.refused.contains(&path) {
                        self.refused.push(path);
                    }
                    return Answer::Fail(Errno::ACCESS);
                }
            }
        }
        match bounds.moves.carry_out(attempt) {
            None => Answer::GoOn,
            Some(Ok(())) => Answer::Done,
            Some(Err(error)) => Answer::Fail(error),
        }
    }

    fn take_contacts(&mut self) -> Option<Contacts> {
        let Seen { files, rest, .. } = self.seen.take()?;
        let mut contacts = rest;
        for (path, look) in files {
            // Two spellings, such as `a/b` and `a//b`, may be one path.
            contacts.add_file(path.into(), look);
        }
        Some(contacts)
    }
}

/// No program does under a seccomp filter.
fn would_gain_privileges(program: &Path) -> bool {
    let (user, group) = (process::geteuid(), process::getegid());
    let changes_identity = |found: std::fs::Metadata| {
        found.mode() & libc::S_ISUID != 0 && found.uid() != user.as_raw()
            || found.mode() & libc::S_ISGID != 0 && found.gid() != group.as_raw()
    };
    let has_capabilities =
        || rustix::fs::getxattr(program, "security.capability", &mut [0; 64]).is_ok();
    !user.is_root() && (program.metadata().is_ok_and(changes_identity) || has_capabilities())
}

impl Seen {
    fn add(&mut self, attempt: Attempt) {
        self.rest.used_socket |= attempt.uses_socket;
        for Touch { path, effect, .. } in attempt.touches {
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
