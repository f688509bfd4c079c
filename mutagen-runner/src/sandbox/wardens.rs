//! The runner's side of its wardens.

use super::os;
use super::warden::{self, End, Launch, Reply, Request};
use crate::env;
use crate::error::{Context, Error, Result, fault};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

/// A warden ends its command, and then itself, when its input closes.
type Lifeline = Arc<Mutex<Option<ChildStdin>>>;

/// Starts wardens, and can stop them all.
pub struct Wardens {
    launch: Launch,
    lifelines: Mutex<Vec<Lifeline>>,
    is_stopped: AtomicBool,
}

impl Wardens {
    /// With these arguments, and [`env::WARDEN`] set, this program must call [`warden::serve`].
    pub fn new(arguments: &[&str]) -> Result<Arc<Wardens>> {
        let mut launch = Launch {
            directory: std::env::temp_dir(),
            ..Launch::default()
        };
        launch.add([std::env::current_exe().cannot("find", "this program")?]);
        launch.add(arguments);
        launch.set(env::WARDEN, "1");
        Ok(Arc::new(Wardens {
            launch,
            lifelines: Mutex::default(),
            is_stopped: AtomicBool::new(false),
        }))
    }

    /// A warden whose commands can write only below `writable`, if that is given.
    pub fn start(self: &Arc<Self>, writable: Option<&[PathBuf]>) -> Result<Warden> {
        let mut command = self.launch.command();
        let started = os::lead_group(&mut command)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn();
        let mut process = started.cannot("start", &self.launch.words[0])?;
        let lifeline = Arc::new(Mutex::new(process.stdin.take()));
        let replies = BufReader::new(process.stdout.take().expect("it was piped"));
        self.lifelines.lock().unwrap().push(lifeline.clone());
        let mut warden = Warden {
            all: self.clone(),
            process,
            lifeline,
            replies,
            is_confining: false,
        };
        warden.is_confining = warden.exchange(&writable, |replies| {
            let mut line = String::new();
            while !line.ends_with(warden::GREETING) && replies.read_line(&mut line)? > 0 {}
            warden::receive(replies)
        })?;
        Ok(warden)
    }

    /// Ends every running command. Each wait for one, now or later, gives [`Error::Stopped`].
    pub fn stop(&self) {
        self.is_stopped.store(true, SeqCst);
        self.lifelines
            .lock()
            .unwrap()
            .iter()
            .for_each(|lifeline| drop(lifeline.lock().unwrap().take()));
    }

    pub fn check_running(&self) -> Result<()> {
        if self.is_stopped.load(SeqCst) {
            Err(Error::Stopped)
        } else {
            Ok(())
        }
    }
}

pub struct Warden {
    all: Arc<Wardens>,
    process: Child,
    lifeline: Lifeline,
    replies: BufReader<ChildStdout>,
    pub is_confining: bool,
}

impl Warden {
    pub fn run(&mut self, mut request: Request) -> Result<Reply> {
        request.launch.unset(env::WARDEN);
        let reply: Reply = self.exchange(&request, warden::receive)?;
        match reply.end {
            End::CannotStart(cause) => {
                Err(cause).cannot("run", Path::new(&request.launch.words[0]))
            }
            _ => Ok(reply),
        }
    }

    fn exchange<T>(
        &mut self,
        message: &impl serde::Serialize,
        read: impl Fn(&mut BufReader<ChildStdout>) -> io::Result<T>,
    ) -> Result<T> {
        self.all.check_running()?;
        let sent = self
            .lifeline
            .lock()
            .unwrap()
            .as_mut()
            .map(|lifeline| warden::send(lifeline, message));
        let reply = sent
            .ok_or(Error::Stopped)?
            .and_then(|()| read(&mut self.replies));
        self.all.check_running()?;
        reply.map_err(|cause| fault!("lost the process that supervises the tests: {cause}"))
    }
}

impl Drop for Warden {
    fn drop(&mut self) {
        drop(self.lifeline.lock().unwrap().take());
        _ = self.process.wait();
    }
}
