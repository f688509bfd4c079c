//! A seccomp filter stays on a thread for good, so each filter has a thread that starts commands.

use super::attempt::Attempt;
use super::processes::Group;
use super::seccomp::{self, Listener, Scope};
use super::witness::Witness;
use crate::sandbox::protocol::Request;
use std::path::PathBuf;
use std::process::{Child, Command};
use std::sync::{Arc, Mutex, mpsc};
use std::{io, thread};

/// All that a filter depends on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Filtering {
    is_observed: bool,
    is_offline: bool,
}

impl Filtering {
    pub fn of(request: &Request) -> Filtering {
        Filtering {
            is_observed: request.is_observed,
            is_offline: request.is_offline,
        }
    }
}

pub struct Launcher {
    commands: mpsc::Sender<(Command, Option<u64>)>,
    started: mpsc::Receiver<io::Result<(Group, Child)>>,
    /// `None` if there is no listener.
    witness: Option<Arc<Mutex<Witness>>>,
}

impl Launcher {
    /// It shares the confinement of this thread. `writable` is `None` if there is none.
    pub fn new(filtering: Filtering, writable: Option<Vec<PathBuf>>) -> io::Result<Launcher> {
        let (commands, to_start) = mpsc::channel();
        let (report, started) = mpsc::channel();
        let (hand_over, installed) = mpsc::channel();
        let is_confined = writable.is_some();
        thread::spawn(move || {
            _ = hand_over.send((rustix::thread::gettid(), install(filtering, is_confined)));
            for (command, memory) in to_start {
                _ = report.send(Group::spawn(command, memory));
            }
        });
        let (launcher, listener) = installed.recv().map_err(io::Error::other)?;
        let witness = listener?.map(|listener| {
            let witness = Arc::<Mutex<Witness>>::default();
            let shared = witness.clone();
            thread::spawn(move || {
                listener.serve(|held| match held.pid as i32 == launcher.as_raw_pid() {
                    true => Ok(()),
                    false => {
                        let mut witness = shared.lock().unwrap();
                        witness.answer(Attempt::of(held), writable.as_deref())
                    }
                })
            });
            witness
        });
        Ok(Launcher {
            commands,
            started,
            witness,
        })
    }

    pub fn spawn(&self, command: Command, request: &Request) -> io::Result<(Group, Child)> {
        if let Some(witness) = &self.witness {
            *witness.lock().unwrap() = Witness::new(request);
        }
        _ = self.commands.send((command, request.memory));
        self.started.recv().map_err(io::Error::other)?
    }

    pub fn take_witness(&self) -> Witness {
        let take = |witness: &Mutex<Witness>| std::mem::take(&mut *witness.lock().unwrap());
        self.witness.as_deref().map(take).unwrap_or_default()
    }
}

fn install(filtering: Filtering, is_confined: bool) -> io::Result<Option<Listener>> {
    let scope = match filtering.is_observed || filtering.is_offline {
        true => Scope::Everything,
        false if is_confined => Scope::Changes,
        false => return Ok(None),
    };
    // Only root can have a filter without this, which keeps programs such as `sudo` from working.
    if is_confined || filtering.is_offline {
        rustix::thread::set_no_new_privs(true)?;
    }
    match Listener::install(scope) {
        Ok(listener) => Ok(Some(listener)),
        Err(_) if filtering.is_offline => seccomp::deny_sockets().map(|()| None),
        Err(_) => Ok(None),
    }
}
