//! What this process has been asked to do, read once from its environment.

use crate::log::Log;
use crate::primitive::Value;
use crate::protocol::{self, BUDGET_VARIABLE, Event, ID_LENGTH, LOG_VARIABLE, MUTANT_VARIABLE};
use std::cell::Cell;
use std::ffi::OsString;
use std::io::{self, Write};
use std::sync::{Once, OnceLock};

pub struct Session {
    pub mutant: Option<String>,
    pub budget: Option<u64>,
    log: Option<Log>,
}

#[cfg(feature = "constructor")]
ctor::declarative::ctor! {
    // Sound before `main`: reading variables and opening a file need nothing that `main` sets up.
    #[ctor(unsafe)]
    fn read_before_any_test_runs() {
        Session::get();
    }
}

impl Session {
    /// `None` while this thread is reading it: that allocates, and the allocator may be mutated code.
    pub fn get() -> Option<&'static Session> {
        static SESSION: OnceLock<Session> = OnceLock::new();
        thread_local!(static READING: Cell<bool> = const { Cell::new(false) });

        if SESSION.get().is_none() && !READING.replace(true) {
            SESSION.get_or_init(Session::read);
        }
        SESSION.get()
    }

    fn read() -> Session {
        let inherited = inherited_environment();
        let variable = |name: &str| {
            let from_ancestor = || {
                inherited
                    .iter()
                    .find_map(|entry| entry.strip_prefix(name)?.strip_prefix('='))
            };
            std::env::var_os(name).or_else(|| from_ancestor().map(OsString::from))
        };
        let text = |name| variable(name).map(|value| value.to_string_lossy().trim().to_owned());
        Session {
            mutant: text(MUTANT_VARIABLE).filter(|id| !id.is_empty()),
            budget: text(BUDGET_VARIABLE).and_then(|steps| steps.parse().ok()),
            log: variable(LOG_VARIABLE).map(Log::open),
        }
    }

    pub fn is_recording(&self) -> bool {
        self.log.is_some() && self.mutant.is_none()
    }

    pub fn log(&self, event: Event<'_, Value>) {
        if let Some(log) = &self.log {
            log.add(event);
        }
    }

    /// Tells someone who activated a mutant by hand that this binary does not have it.
    pub fn check_mutant_is_known(&self) {
        static CHECK: Once = Once::new();
        let (Some(id), None) = (&self.mutant, &self.log) else {
            return;
        };
        CHECK.call_once(|| {
            let mut fields = protocol::registry().flat_map(|listing| listing.split(['\t', '\n']));
            // The runner's builds have no registry: their listings go straight to the runner.
            let is_registered = protocol::registry().next().is_some();
            if is_registered && !(id.len() == ID_LENGTH && fields.any(|field| field == id)) {
                // Not `eprintln!`, which the test harness would capture.
                let _ = writeln!(
                    io::stderr(),
                    "mutagen: this binary has no mutant `{id}`, so none is active"
                );
            }
        });
    }
}

/// A test may start a child with an empty environment. Linux keeps each ancestor's first environment, so the child
/// takes its orders from the nearest one that has any.
#[cfg(all(target_os = "linux", feature = "constructor"))]
fn inherited_environment() -> Vec<String> {
    if std::env::var_os(LOG_VARIABLE).is_some() {
        return Vec::new();
    }
    let parent = |process: &u32| {
        let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
        status
            .lines()
            .find_map(|line| line.strip_prefix("PPid:")?.trim().parse().ok())
    };
    std::iter::successors(Some(std::os::unix::process::parent_id()), parent)
        .filter_map(|process| std::fs::read(format!("/proc/{process}/environ")).ok())
        .map(|bytes| {
            String::from_utf8_lossy(&bytes)
                .split('\0')
                .map(String::from)
                .collect::<Vec<_>>()
        })
        .find(|entries| {
            entries
                .iter()
                .any(|entry| entry.split('=').next() == Some(LOG_VARIABLE))
        })
        .unwrap_or_default()
}

#[cfg(not(all(target_os = "linux", feature = "constructor")))]
fn inherited_environment() -> Vec<String> {
    Vec::new()
}
