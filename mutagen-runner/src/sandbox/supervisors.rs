//! The runner's side of its supervisors.

use super::os;
use super::protocol::{self, Confinement, Opening, Readiness, Reply, Request};
use super::withheld::Withheld;
use crate::model::error::{Context, Error, Result, fault};
use crate::system::env;
use crate::system::process::Launch;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, Weak};

/// A supervisor ends its command, and then itself, when its input closes.
type Lifeline = Mutex<Option<ChildStdin>>;

/// Starts supervisors, and can stop them all.
pub struct Supervisors {
    launch: Launch,
    lifelines: Mutex<Vec<Weak<Lifeline>>>,
    is_stopped: AtomicBool,
}

impl Supervisors {
    /// With these arguments, and [`env::SUPERVISOR`] set, this program must call
    /// [`serve`](super::supervisor::serve).
    pub fn new(arguments: &[&str]) -> Result<Arc<Supervisors>> {
        let program = std::env::current_exe().cannot("find", "this program")?;
        let mut launch = Launch::new(program, std::env::temp_dir());
        launch.add(arguments);
        launch.set(env::SUPERVISOR, "1");
        Ok(Arc::new(Supervisors {
            launch,
            lifelines: Mutex::default(),
            is_stopped: AtomicBool::new(false),
        }))
    }

    pub fn start(self: &Arc<Self>, confinement: &Confinement) -> Result<Supervisor> {
        self.open(confinement.clone(), None)
    }

    /// Whether a write from inside this confinement leaves a file of `directory` as it was.
    pub fn prove(self: &Arc<Self>, confinement: Confinement, directory: &Path) -> Result<bool> {
        let bait = tempfile::NamedTempFile::new_in(directory).cannot("write to", directory)?;
        self.open(confinement, Some(bait.path().to_owned()))?;
        Ok(std::fs::read(&bait).cannot("read", &bait)?.is_empty())
    }

    fn open(
        self: &Arc<Self>,
        confinement: Confinement,
        bait: Option<PathBuf>,
    ) -> Result<Supervisor> {
        // On macOS a new pipe is inheritable for a moment. A supervisor that another thread started
        // then would hold this one's lifeline open.
        let mut lifelines = self.lifelines.lock().unwrap();
        let mut command = self.launch.command();
        os::prepare_supervisor(&mut command, &confinement);
        let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut process = started.cannot("start", &self.launch.words[0])?;
        let lifeline = Arc::new(Mutex::new(process.stdin.take()));
        let replies = BufReader::new(process.stdout.take().expect("it was piped"));
        lifelines.push(Arc::downgrade(&lifeline));
        drop(lifelines);
        let mut supervisor = Supervisor {
            all: self.clone(),
            process,
            lifeline,
            replies,
            withheld: Arc::default(),
            stand_ins: 0,
        };
        let readiness: Readiness =
            supervisor.exchange(&Opening { confinement, bait }, |replies| {
                let mut line = String::new();
                while !line.ends_with(protocol::GREETING) && replies.read_line(&mut line)? > 0 {}
                protocol::receive(replies)
            })?;
        readiness.map_err(|cause| fault!("cannot isolate the tests: {cause}"))?;
        Ok(supervisor)
    }

    /// Ends every running command. Each wait for one, now or later, gives [`Error::Stopped`].
    pub fn stop(&self) {
        self.is_stopped.store(true, SeqCst);
        for lifeline in self
            .lifelines
            .lock()
            .unwrap()
            .iter()
            .filter_map(Weak::upgrade)
        {
            lifeline.lock().unwrap().take();
        }
    }

    pub fn check_running(&self) -> Result<()> {
        if self.is_stopped.load(SeqCst) {
            Err(Error::Stopped)
        } else {
            Ok(())
        }
    }
}

pub struct Supervisor {
    all: Arc<Supervisors>,
    process: Child,
    lifeline: Arc<Lifeline>,
    replies: BufReader<ChildStdout>,
    withheld: Arc<Mutex<Withheld>>,
    /// How many its overlays show.
    stand_ins: usize,
}

impl Supervisor {
    /// It tells `withheld` of the data that its commands lack.
    pub(super) fn minding(mut self, withheld: Arc<Mutex<Withheld>>) -> Supervisor {
        self.stand_ins = withheld.lock().unwrap().stand_ins().len();
        self.withheld = withheld;
        self
    }

    pub fn run(&mut self, mut request: Request) -> Result<Reply> {
        request.launch.unset(env::SUPERVISOR);
        request.launch.set(env::SUPERVISED, "1");
        request.stand_ins = self.withheld.lock().unwrap().stand_ins();
        request.needs_new_mounts = request.stand_ins.len() != self.stand_ins;
        self.stand_ins = request.stand_ins.len();
        let reply: Result<Reply, String> = self.exchange(&request, protocol::receive)?;
        let reply = reply.cannot("run", &request.launch.words[0])?;
        self.withheld.lock().unwrap().want(&reply.lacked);
        Ok(reply)
    }

    /// As [`Supervisor::run`], with the whole of standard output, which passes through a private
    /// file in `scratch`.
    pub fn capture(&mut self, request: Request, scratch: &Path) -> Result<(Reply, String)> {
        let file = tempfile::NamedTempFile::new_in(scratch).cannot("write to", scratch)?;
        let stdout = Some(file.path().to_owned());
        let reply = self.run(Request { stdout, ..request })?;
        let printed = std::fs::read(&file).cannot("read", &file)?;
        Ok((reply, String::from_utf8_lossy(&printed).into_owned()))
    }

    fn exchange<T>(
        &mut self,
        message: &impl serde::Serialize,
        read: impl Fn(&mut BufReader<ChildStdout>) -> io::Result<T>,
    ) -> Result<T> {
        self.all.check_running()?;
        let sent = match self.lifeline.lock().unwrap().as_mut() {
            Some(lifeline) => protocol::send(lifeline, message),
            None => return Err(Error::Stopped),
        };
        let reply = sent.and_then(|()| read(&mut self.replies));
        self.all.check_running()?;
        reply.map_err(|cause| fault!("lost the process that supervises the tests: {cause}"))
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        self.lifeline.lock().unwrap().take();
        _ = self.process.wait();
    }
}
