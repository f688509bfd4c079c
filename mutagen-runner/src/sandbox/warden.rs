//! A small process that runs commands for the runner, one at a time, and leaves nothing running after any.
//!
//! It is a process of its own so that it can be confined for good, adopt the orphans of one job only, and clean up
//! even after a runner that was killed outright: its input closes, and it ends everything.

use super::os;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

/// Ends whatever a test binary prints before it becomes a warden.
pub const GREETING: &str = "mutagen warden ready\n";
/// This much is kept of the start of a command's output, and at least as much of its end.
const KEPT_OUTPUT: usize = 16 << 10;

/// A command, apart from how it is run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Launch {
    /// The program, then its arguments.
    pub words: Vec<OsString>,
    /// Variables to set, or with `None` to remove.
    pub variables: Vec<(OsString, Option<OsString>)>,
    pub directory: PathBuf,
}

impl Launch {
    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.push((name.into(), Some(value.into())));
    }

    pub fn unset(&mut self, name: &str) {
        self.variables.push((name.into(), None));
    }

    pub fn add<Word: Into<OsString>>(&mut self, words: impl IntoIterator<Item = Word>) {
        self.words.extend(words.into_iter().map(Into::into));
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).current_dir(&self.directory);
        for (name, value) in &self.variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Request {
    pub launch: Launch,
    pub memory: Option<u64>,
    pub clock: Option<Duration>,
    /// Give up once this file has not grown for this long.
    pub stall: Option<(PathBuf, Duration)>,
    /// Give up once the output has this text.
    pub stop_at: Option<String>,
    /// Takes the whole of standard output, which is otherwise cut to a bound along with standard error.
    pub stdout: Option<PathBuf>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Reply {
    pub end: End,
    pub output: String,
    pub time: Duration,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum End {
    Success,
    /// With the exit code.
    Failure(i32),
    /// With the signal, in words.
    Crash(String),
    /// With how much of the time it had a processor.
    Clock(Duration),
    Stalled,
    SawText,
    CannotStart(String),
}

pub fn send(to: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let bytes = postcard::to_stdvec(message).map_err(io::Error::other)?;
    to.write_all(&[&bytes.len().to_ne_bytes()[..], &bytes].concat())?;
    to.flush()
}

pub fn receive<T: DeserializeOwned>(from: &mut impl Read) -> io::Result<T> {
    let mut length = [0; size_of::<usize>()];
    from.read_exact(&mut length)?;
    let mut bytes = vec![0; usize::from_ne_bytes(length)];
    from.read_exact(&mut bytes)?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}

enum Event {
    Request(Request),
    RunnerGone,
    Output(Vec<u8>),
    OutputClosed,
    Exited(ExitStatus),
}

/// The first message gives the paths that commands may write to, if they are to be confined. The first reply says
/// whether they are.
pub fn serve() -> ! {
    let served = || -> io::Result<()> {
        os::become_warden();
        let writable: Option<Vec<PathBuf>> = receive(&mut io::stdin())?;
        let mut replies = io::BufWriter::new(io::stdout());
        replies.write_all(GREETING.as_bytes())?;
        send(
            &mut replies,
            &writable.is_some_and(|paths| os::confine_writes(&paths)),
        )?;

        let (sender, events) = mpsc::sync_channel(4);
        let requests = sender.clone();
        thread::spawn(move || {
            while receive(&mut io::stdin())
                .is_ok_and(|request| requests.send(Event::Request(request)).is_ok())
            {}
            _ = requests.send(Event::RunnerGone);
        });
        while let Ok(Event::Request(request)) = events.recv() {
            let Some(reply) = supervise(&request, &sender, &events) else {
                break;
            };
            send(&mut replies, &reply)?;
        }
        Ok(())
    };
    std::process::exit(served().is_err().into())
}

/// `None` if the runner has gone.
fn supervise(
    request: &Request,
    sender: &SyncSender<Event>,
    events: &Receiver<Event>,
) -> Option<Reply> {
    let started = Instant::now();
    let leader = match start(request, sender) {
        Ok(leader) => leader,
        Err(error) => {
            return Some(Reply {
                end: End::CannotStart(error.to_string()),
                output: String::new(),
                time: Duration::ZERO,
            });
        }
    };
    let size = |(path, _): &(PathBuf, Duration)| fs::metadata(path).map_or(0, |file| file.len());
    let mut last_growth = (started, request.stall.as_ref().map(size));
    let (mut output, mut end, mut used_before) = (Output::default(), None, None);
    let (mut is_running, mut is_open, mut has_runner) = (true, true, true);
    while is_running || is_open {
        let stall_time = request
            .stall
            .as_ref()
            .map(|(_, patience)| last_growth.0 + *patience);
        let clock_time = request.clock.map(|clock| started + clock);
        let deadline = stall_time
            .into_iter()
            .chain(clock_time)
            .min()
            .filter(|_| end.is_none());
        let event = match deadline.map(|deadline| deadline.checked_duration_since(Instant::now())) {
            Some(None) => Err(RecvTimeoutError::Timeout),
            Some(Some(left)) => events.recv_timeout(left),
            None => Ok(events.recv().ok()?),
        };
        let reason = match event {
            Ok(Event::Output(bytes)) => output
                .add(&bytes, request.stop_at.as_deref())
                .then_some(End::SawText),
            Ok(Event::OutputClosed) => {
                is_open = false;
                None
            }
            Ok(Event::Exited(status)) => {
                is_running = false;
                os::end_group(leader);
                os::end_orphans();
                Some(describe(status))
            }
            Ok(Event::Request(_) | Event::RunnerGone) => {
                has_runner = false;
                Some(End::Stalled)
            }
            Err(_) if deadline == clock_time => {
                used_before.get_or_insert_with(os::processor_time);
                Some(End::Clock(Duration::ZERO))
            }
            Err(_) => {
                let before = std::mem::replace(
                    &mut last_growth,
                    (Instant::now(), request.stall.as_ref().map(size)),
                );
                (before.1 == last_growth.1).then_some(End::Stalled)
            }
        };
        // A command that floods its output waits for this process, and must not seem starved of a processor for that.
        if output.left_out > 0 {
            used_before.get_or_insert_with(os::processor_time);
        }
        if reason.is_some() && end.is_none() {
            end = reason;
            if is_running {
                os::end_group(leader);
            }
        }
    }
    if let Some(End::Clock(used)) = &mut end {
        *used = os::processor_time() - used_before?;
    }
    Some(Reply {
        end: end.filter(|_| has_runner)?,
        output: output.into_text(),
        time: started.elapsed(),
    })
}

fn start(request: &Request, sender: &SyncSender<Event>) -> io::Result<u32> {
    let (mut output, pipe) = io::pipe()?;
    let stdout: Stdio = match &request.stdout {
        Some(path) => File::create(path)?.into(),
        None => pipe.try_clone()?.into(),
    };
    // The child inherits the cap. Setting it in the child instead would need a fork, which is slower.
    request.memory.inspect(|&cap| os::cap_memory(Some(cap)));
    let child = os::lead_group(&mut request.launch.command())
        .stdin(Stdio::null())
        .stdout(stdout)
        .stderr(pipe)
        .spawn();
    request.memory.inspect(|_| os::cap_memory(None));

    let (mut child, reader, waiter) = (child?, sender.clone(), sender.clone());
    let leader = child.id();
    thread::spawn(move || {
        let mut buffer = [0; 16 << 10];
        while let Ok(length @ 1..) = output.read(&mut buffer) {
            _ = reader.send(Event::Output(buffer[..length].to_vec()));
        }
        _ = reader.send(Event::OutputClosed);
    });
    thread::spawn(move || {
        waiter
            .send(Event::Exited(
                child.wait().expect("only this thread waits for the child"),
            ))
            .is_ok()
    });
    Ok(leader)
}

fn describe(status: ExitStatus) -> End {
    match status.code() {
        Some(0) => End::Success,
        Some(code) => End::Failure(code),
        None => End::Crash(status.to_string()),
    }
}

/// The start and the end of a command's output.
#[derive(Default)]
struct Output {
    bytes: Vec<u8>,
    left_out: usize,
}

impl Output {
    /// Says whether the new bytes complete `text`.
    fn add(&mut self, bytes: &[u8], text: Option<&str>) -> bool {
        let from = self.bytes.len().saturating_sub(text.map_or(0, str::len));
        self.bytes.extend(bytes);
        let found = text.is_some_and(|text| {
            self.bytes[from..]
                .windows(text.len())
                .any(|window| window == text.as_bytes())
        });
        if self.bytes.len() > 3 * KEPT_OUTPUT {
            self.left_out += self
                .bytes
                .drain(KEPT_OUTPUT..self.bytes.len() - KEPT_OUTPUT)
                .len();
        }
        found
    }

    fn into_text(mut self) -> String {
        if self.left_out > 0 {
            self.bytes.splice(
                KEPT_OUTPUT..KEPT_OUTPUT,
                format!("\n[{} bytes left out]\n", self.left_out).into_bytes(),
            );
        }
        String::from_utf8_lossy(&self.bytes).into_owned()
    }
}
