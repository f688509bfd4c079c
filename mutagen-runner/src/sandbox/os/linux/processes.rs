//! Starting, bounding and ending a command with all that it starts.

use super::deadlock::Sleepers;
use rustix::process::{self, Pid, Resource, Rlimit, Signal, WaitOptions};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;
use std::{fs, io};

/// From here on, orphans among this process's descendants become its children, and none of them
/// dumps core.
pub fn become_supervisor() {
    _ = process::set_child_subreaper(Some(process::getpid()));
    // Where dumps are piped to a crash reporter, the kernel ignores every limit but exactly 1. That
    // is also too small for a file.
    let limit = |bytes| Rlimit {
        current: Some(bytes),
        maximum: Some(bytes),
    };
    _ = process::setrlimit(Resource::Core, limit(1));
}

/// Caps the heap of this process and of the children that it starts.
fn cap_memory(bytes: Option<u64>) {
    let maximum = process::getrlimit(Resource::Data).maximum;
    let current = bytes.into_iter().chain(maximum).min();
    _ = process::setrlimit(Resource::Data, Rlimit { current, maximum });
}

pub fn lift_memory_cap() {
    cap_memory(None);
}

/// A command, and every process that descends from it.
pub struct Group(Pid);

impl Group {
    pub fn spawn(mut command: Command, memory: Option<u64>) -> io::Result<(Group, Child)> {
        // The child inherits the cap. Setting it in the child would need a fork, which is slower.
        memory.inspect(|_| cap_memory(memory));
        let leader = command.process_group(0).spawn();
        memory.inspect(|_| lift_memory_cap());
        leader.map(|leader| (Group(Pid::from_child(&leader)), leader))
    }

    pub fn end(&self) {
        _ = process::kill_process_group(self.0, Signal::KILL);
    }

    /// Ends and reaps every child, and then their children as they are handed down, daemons
    /// included. The leader must have been waited for.
    pub fn end_orphans(&self) {
        while let Ok(exited) = process::wait(WaitOptions::NOHANG) {
            if exited.is_none() {
                for orphan in descendants() {
                    _ = process::kill_process(orphan, Signal::KILL);
                }
                std::thread::sleep(Duration::from_micros(200));
            }
        }
    }

    /// Of this process, and of the children that it has reaped.
    pub fn processor_time(&self) -> Duration {
        let of = |whom| {
            // SAFETY: the structure is plain numbers.
            let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
            // SAFETY: the call fills in such a structure.
            unsafe { libc::getrusage(whom, &mut usage) };
            [usage.ru_utime, usage.ru_stime]
        };
        let times = [libc::RUSAGE_SELF, libc::RUSAGE_CHILDREN]
            .into_iter()
            .flat_map(of);
        times
            .map(|time| Duration::new(time.tv_sec as u64, 1000 * time.tv_usec as u32))
            .sum()
    }

    pub fn sleepers(&self) -> Option<Sleepers> {
        Sleepers::among(&descendants())
    }
}

/// Reaps orphans meanwhile, as init would: a test may be waiting for one to go.
pub fn wait_for(leader: Child) -> ExitStatus {
    loop {
        match process::wait(WaitOptions::empty()) {
            Ok(Some((exited, status))) if exited == Pid::from_child(&leader) => {
                return ExitStatus::from_raw(status.as_raw());
            }
            Ok(_) | Err(rustix::io::Errno::INTR) => {}
            Err(error) => panic!("only this thread waits for the command: {error}"),
        }
    }
}

fn descendants() -> Vec<Pid> {
    let pid = |text: &str| Pid::from_raw(text.parse().ok()?);
    let with_parent = |entry: fs::DirEntry| {
        let process = pid(entry.file_name().to_str()?)?;
        Some((process, pid(statistics(process)?.get(1)?)?))
    };
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let mut others: Vec<(Pid, Pid)> = entries.filter_map(with_parent).collect();
    let mut found = vec![process::getpid()];
    while let Some(at) = others.iter().position(|(_, parent)| found.contains(parent)) {
        found.push(others.swap_remove(at).0);
    }
    found.split_off(1)
}

/// The fields of `stat` after the program's name, which may hold anything.
fn statistics(process: Pid) -> Option<Vec<String>> {
    let stat = fs::read(format!("/proc/{process}/stat")).ok()?;
    let text = String::from_utf8_lossy(&stat);
    let (_, fields) = text.rsplit_once(')')?;
    Some(fields.split_whitespace().map(String::from).collect())
}
