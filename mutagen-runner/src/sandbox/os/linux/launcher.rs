//! A seccomp filter stays on a thread for good, so each filter has a thread that starts commands.

use super::attempt::Attempt;
use super::processes::Group;
use super::seccomp::{self, Answer, Listener, Scope};
use super::witness::{Bounds, Witness};
use crate::sandbox::protocol::{Reply, Request};
use landlock::RulesetCreated;
use rustix::process::Pid;
use std::process::{Child, Command};
use std::sync::{Arc, Mutex, mpsc};
use std::{io, thread};

/// All that a filter depends on.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Filtering {
    is_observed: bool,
    is_offline: bool,
}

impl Filtering {
    pub fn of(request: &Request) -> Filtering {
        Filtering {
            is_observed: request.is_observed || !request.stand_ins.is_empty(),
            is_offline: request.is_offline || request.sealed_in.is_some(),
        }
    }
}

pub struct Launcher {
    commands: mpsc::Sender<Command>,
    started: mpsc::Receiver<io::Result<(Group, Child)>>,
    witness: Arc<Mutex<Witness>>,
    pub has_listener: bool,
}

impl Launcher {
    /// Landlock binds only the launcher, and leaves the listener free to act for a command.
    pub fn new(
        filtering: Filtering,
        bounds: Option<Arc<Bounds>>,
        landlock: Option<RulesetCreated>,
    ) -> io::Result<Launcher> {
        let (commands, to_start) = mpsc::channel();
        let (report, started) = mpsc::channel();
        let (hand_over, installed) = mpsc::channel();
        let is_confined = bounds.is_some();
        thread::spawn(move || {
            let restricted = landlock.map(RulesetCreated::restrict_self).transpose();
            let listener = restricted
                .map_err(io::Error::other)
                .and_then(|_| install(filtering, is_confined));
            _ = hand_over.send((rustix::thread::gettid(), listener));
            for command in to_start {
                _ = report.send(Group::spawn(command));
            }
        });
        let (launcher, listener) = installed.recv().map_err(io::Error::other)?;
        let listener = listener?;
        if listener.is_none() && !is_confined && filtering.is_observed && !filtering.is_offline {
            // That thread has given up new privileges for nothing.
            return Launcher::new(Filtering::default(), None, None);
        }
        let witness = Arc::<Mutex<Witness>>::default();
        let shared = witness.clone();
        let answer = move |held: &libc::seccomp_notif| match Pid::from_raw(held.pid as i32) {
            Some(caller) if caller != launcher => {
                let mut witness = shared.lock().unwrap();
                witness.answer(caller, Attempt::of(held), bounds.as_deref())
            }
            _ => Answer::GoOn,
        };
        let serving = listener.map(|listener| thread::spawn(move || listener.serve(answer)));
        Ok(Launcher {
            commands,
            started,
            witness,
            has_listener: serving.is_some(),
        })
    }

    pub fn spawn(&self, command: Command, request: &Request) -> io::Result<(Group, Child)> {
        if self.has_listener {
            self.witness.lock().unwrap().expect(request);
        }
        _ = self.commands.send(command);
        self.started.recv().map_err(io::Error::other)?
    }

    pub fn testify(&self, reply: Reply) -> Option<Reply> {
        self.witness.lock().unwrap().testify(reply)
    }
}

fn install(filtering: Filtering, is_confined: bool) -> io::Result<Option<Listener>> {
    let scope = match filtering.is_observed || filtering.is_offline {
        true => Scope::Everything,
        false if is_confined => Scope::Changes,
        false => return Ok(None),
    };
    rustix::thread::set_no_new_privs(true)?;
    match Listener::install(scope) {
        Ok(listener) => Ok(Some(listener)),
        Err(_) if filtering.is_offline => seccomp::deny_sockets().map(|()| None),
        Err(_) => Ok(None),
    }
}
