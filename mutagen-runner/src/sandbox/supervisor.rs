//! A small process that runs commands for the runner, one at a time, and leaves nothing running
//! after any.
//!
//! It is a process of its own so that it can be confined for good, adopt the orphans of one job
//! only, and clean up even after a runner that was killed outright: its input closes, and it ends
//! everything.

use super::events::{self, Progress};
use super::os::{self, Confined, Group};
use super::output::Output;
use super::protocol::{GREETING, Opening, Readiness, Reply, Request, receive, send};
use crate::system::process::Ending;
use std::fs::{self, File};
use std::io::{self, PipeReader, Read, Write};
use std::process::{Child, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

/// How long the output may stay open after the command and all its descendants have ended. A server
/// that was already running may have been handed it.
const LINGERING: Duration = Duration::from_millis(250);
/// Where [`os::drain`] works, a command's output stays in it for this long. Most end
/// sooner, and then need no thread that wakes at each of their writes.
const UNREAD: Duration = Duration::from_millis(if cfg!(target_os = "linux") { 10 } else { 0 });
const DEADLOCK_INTERVAL: Duration = Duration::from_millis(20);

/// How long a process that uses this much can be left alone, before it could be far over the cap.
fn memory_interval(cap: u64, used: u64) -> Duration {
    const FASTEST_GROWTH_PER_MICROSECOND: u64 = 8 << 10;
    let soonest = Duration::from_micros(cap.saturating_sub(used) / FASTEST_GROWTH_PER_MICROSECOND);
    soonest.clamp(Duration::from_millis(5), Duration::from_millis(100))
}

enum Message {
    Request(Box<Request>),
    RunnerGone,
    /// With the number of the command, since an earlier one's output may still be open.
    Output(u64, Vec<u8>),
    OutputClosed(u64),
    Exited(ExitStatus),
}

pub fn serve() -> ! {
    std::process::exit(take_requests().is_err().into())
}

fn take_requests() -> io::Result<()> {
    os::become_supervisor();
    let Opening { confinement, bait } = receive(&mut io::stdin())?;
    let confined = Confined::enter(&confinement).and_then(|confined| {
        if let Some(bait) = bait {
            confined.try_inside(|| _ = fs::write(bait, "changed"))?;
        }
        Ok(confined)
    });
    let mut replies = io::BufWriter::new(io::stdout());
    replies.write_all(GREETING.as_bytes())?;
    let readiness: Readiness = match &confined {
        Ok(_) => Ok(()),
        Err(error) => Err(error.to_string()),
    };
    send(&mut replies, &readiness)?;
    let mut confined = confined?;

    let (sender, messages) = mpsc::sync_channel(4);
    let requests = sender.clone();
    thread::spawn(move || {
        while let Ok(request) = receive(&mut io::stdin()) {
            _ = requests.send(Message::Request(request));
        }
        _ = requests.send(Message::RunnerGone);
    });
    let (leaders, to_wait_for) = mpsc::channel();
    let exits = sender.clone();
    thread::spawn(move || {
        for leader in to_wait_for {
            _ = exits.send(Message::Exited(os::wait_for(leader)));
        }
    });
    let mut again = None;
    for number in 0.. {
        let Some(request) = again.take().or_else(|| next_request(&messages)) else {
            break;
        };
        if !confined.prepare(&request)? {
            let lacked = request.stand_ins;
            send(
                &mut replies,
                &Ok::<_, String>(Reply {
                    lacked,
                    ..Reply::new(Ending::Failed)
                }),
            )?;
            continue;
        }
        let running = match Running::start(&request, number, &sender, &mut confined) {
            Ok((running, leader)) => {
                _ = leaders.send(leader);
                running
            }
            Err(error) => {
                send(&mut replies, &Err::<Reply, _>(error.to_string()))?;
                continue;
            }
        };
        let Some(reply) = running.finish(&messages) else {
            break;
        };
        match confined.conclude(&request, reply)? {
            Some(reply) => send(&mut replies, &Ok::<_, String>(reply))?,
            None => {
                again = Some(Request {
                    is_observed: false,
                    ..request
                })
            }
        }
    }
    Ok(())
}

fn next_request(messages: &Receiver<Message>) -> Option<Request> {
    loop {
        match messages.recv().ok()? {
            Message::Request(request) => return Some(*request),
            Message::RunnerGone => return None,
            _ => {}
        }
    }
}

struct Running<'a> {
    request: &'a Request,
    number: u64,
    group: Group,
    sender: &'a SyncSender<Message>,
    /// Its output, until something reads that.
    pipe: Option<PipeReader>,
    started: Instant,
    output: Output,
    ending: Option<Ending>,
    /// When the file that shows progress was last seen to grow, and how it was then.
    growth: (Instant, Option<Progress>),
    next_deadlock_check: Option<Instant>,
    next_memory_check: Option<Instant>,
    last_sleepers: Option<os::Sleepers>,
    /// The processor time that was spent before the command's own is counted.
    spent_before: Option<Duration>,
}

impl<'a> Running<'a> {
    fn start(
        request: &'a Request,
        number: u64,
        sender: &'a SyncSender<Message>,
        confined: &mut Confined,
    ) -> io::Result<(Self, Child)> {
        let started = Instant::now();
        let growth = (started, progress(request));
        let (output, pipe) = io::pipe()?;
        let stdout: Stdio = match &request.stdout {
            Some(path) => File::create(path)?.into(),
            None => pipe.try_clone()?.into(),
        };
        let mut command = request.launch.command();
        command.stdin(Stdio::null()).stdout(stdout).stderr(pipe);
        let (group, leader) = confined.spawn(command, request)?;
        let running = Running {
            sender,
            pipe: Some(output),
            request,
            number,
            group,
            started,
            growth,
            output: Output::default(),
            ending: None,
            next_deadlock_check: request.deadlock_after.map(|time| started + time),
            next_memory_check: request.memory.map(|cap| started + memory_interval(cap, 0)),
            last_sleepers: None,
            spent_before: None,
        };
        Ok((running, leader))
    }

    fn start_reading(&mut self) {
        let Some(mut pipe) = self.pipe.take() else {
            return;
        };
        let (sender, number) = (self.sender.clone(), self.number);
        thread::spawn(move || {
            let mut buffer = [0; 16 << 10];
            while let Ok(length @ 1..) = pipe.read(&mut buffer) {
                _ = sender.send(Message::Output(number, buffer[..length].to_vec()));
            }
            _ = sender.send(Message::OutputClosed(number));
        });
    }

    /// `None` if the runner has gone.
    fn finish(mut self, messages: &Receiver<Message>) -> Option<Reply> {
        if self.request.is_metered {
            self.count_processor_time();
        }
        if self.request.stop_at.is_some() {
            self.start_reading();
        }
        let (mut exited, mut is_open, mut has_runner) = (None::<Instant>, true, true);
        while exited.is_none() || is_open {
            let deadline = exited
                .map(|then| then + LINGERING)
                .or_else(|| self.deadline());
            let message =
                match deadline.map(|deadline| deadline.checked_duration_since(Instant::now())) {
                    None => messages.recv().ok(),
                    Some(left) => left.and_then(|left| messages.recv_timeout(left).ok()),
                };
            match message {
                Some(Message::Output(number, bytes)) if number == self.number => self.read(&bytes),
                Some(Message::OutputClosed(number)) if number == self.number => is_open = false,
                Some(Message::Output(..) | Message::OutputClosed(_)) => {}
                Some(Message::Exited(status)) => {
                    self.end(ending_of(status));
                    self.group.end_orphans();
                    exited = Some(Instant::now());
                    match self.pipe.as_mut().and_then(os::drain) {
                        Some(bytes) => {
                            self.read(&bytes);
                            is_open = false;
                        }
                        None => self.start_reading(),
                    }
                }
                Some(Message::Request(_) | Message::RunnerGone) => {
                    has_runner = false;
                    self.end(Ending::Stalled);
                }
                None if exited.is_some() => break,
                None => self.check_limits(),
            }
        }
        let mut ending = self.ending.filter(|_| has_runner)?;
        let busy = self
            .spent_before
            .map(|before| self.group.processor_time().saturating_sub(before));
        let busy = busy.unwrap_or_default();
        if let Ending::OutOfTime(had) = &mut ending {
            *had = busy;
        }
        Some(Reply {
            output: self.output.into_text(),
            time: exited? - self.started,
            busy,
            ..Reply::new(ending)
        })
    }

    fn read(&mut self, bytes: &[u8]) {
        if self.output.add(bytes, self.request.stop_at.as_deref()) {
            self.end(Ending::Failed);
        }
        // A command that floods its output waits for this process, and must not seem starved of a
        // processor for that.
        if self.output.is_cut() {
            self.count_processor_time();
        }
    }

    fn count_processor_time(&mut self) {
        self.spent_before
            .get_or_insert_with(|| self.group.processor_time());
    }

    /// The first reason holds.
    fn end(&mut self, ending: Ending) {
        if self.ending.is_none() {
            self.ending = Some(ending);
            self.group.end();
        }
    }

    fn clock_time(&self) -> Option<Instant> {
        self.request.clock.map(|clock| self.started + clock)
    }

    fn stall_time(&self) -> Option<Instant> {
        self.request
            .stall
            .as_ref()
            .map(|(_, patience)| self.growth.0 + *patience)
    }

    fn reading_time(&self) -> Option<Instant> {
        self.pipe.as_ref().map(|_| self.started + UNREAD)
    }

    fn deadline(&self) -> Option<Instant> {
        let times = [
            self.reading_time(),
            self.clock_time(),
            self.stall_time(),
            self.next_deadlock_check,
            self.next_memory_check,
        ];
        times
            .into_iter()
            .flatten()
            .min()
            .filter(|_| self.ending.is_none())
    }

    fn check_limits(&mut self) {
        let now = Instant::now();
        let is_due = |time: Option<Instant>| time.is_some_and(|time| time <= now);
        if is_due(self.reading_time()) {
            self.start_reading();
        } else if is_due(self.clock_time()) {
            self.count_processor_time();
            self.end(Ending::OutOfTime(Duration::ZERO));
        } else if let Some(cap) = self
            .request
            .memory
            .filter(|_| is_due(self.next_memory_check))
        {
            let used = self.group.memory();
            if used > cap {
                self.end(Ending::OutOfMemory);
            }
            self.next_memory_check = Some(Instant::now() + memory_interval(cap, used));
        } else if is_due(self.next_deadlock_check) {
            let sleepers = self.group.sleepers();
            if sleepers.is_some() && sleepers == self.last_sleepers {
                self.end(Ending::Deadlocked);
            }
            self.last_sleepers = sleepers;
            self.next_deadlock_check = Some(now + DEADLOCK_INTERVAL);
        } else if is_due(self.stall_time()) {
            let size = progress(self.request);
            if size == self.growth.1 {
                self.end(Ending::Stalled);
            }
            self.growth = (now, size);
        }
    }
}

fn progress(request: &Request) -> Option<Progress> {
    events::progress(&request.stall.as_ref()?.0)
}

fn ending_of(status: ExitStatus) -> Ending {
    match status.code() {
        Some(0) => Ending::Passed,
        Some(1..) => Ending::Failed,
        // On Windows, an exception is a negative code.
        _ => Ending::Crashed(status.to_string()),
    }
}
