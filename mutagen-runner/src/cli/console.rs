//! The one home of the terminal. Results go to standard output, and everything else to standard error.

use super::time_left::{TimeLeft, roughly};
use crate::model::event::{Event, Observer};
use crate::report::terminal::{BOLD, DIM, RED, YELLOW, printable};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::io::{IsTerminal, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// How often a log gets a line of progress.
const LOG_INTERVAL: Duration = Duration::from_secs(10);

/// Prints a result. A reader that has gone, as `head` does, is no error.
pub fn print(text: &str) {
    _ = anstream::stdout().write_all(text.as_bytes());
}

/// As [`print`], byte for byte.
pub fn print_raw(bytes: &[u8]) {
    _ = std::io::stdout().write_all(bytes);
}

pub fn say(text: &str) {
    _ = writeln!(anstream::stderr(), "{text}");
}

pub fn error(message: &str) {
    let red = RED.bold();
    say(&format!("{red}error{red:#}: {}", printable(message)));
}

/// A bar on a terminal, and plain lines in a log.
pub struct Console {
    stage: Mutex<Stage>,
    is_verbose: bool,
}

struct Stage {
    bar: ProgressBar,
    last_line: Instant,
    time_left: TimeLeft,
}

impl Stage {
    fn new(bar: ProgressBar) -> Stage {
        Stage {
            bar,
            last_line: Instant::now(),
            time_left: TimeLeft::default(),
        }
    }
}

impl Console {
    pub fn new(is_verbose: bool) -> Console {
        Console {
            stage: Mutex::new(Stage::new(ProgressBar::hidden())),
            is_verbose,
        }
    }

    pub fn finish(&self) {
        self.stage.lock().unwrap().bar.finish_and_clear();
    }

    fn begin(&self, name: &str, steps: Option<usize>) {
        self.finish();
        say(&format!("{BOLD}{}{BOLD:#}", printable(name)));
        let (bar, template) = match steps {
            Some(steps) => (ProgressBar::new(steps as u64), "{bar:40} {pos}/{len}{msg}"),
            None => (ProgressBar::new_spinner(), "{spinner} {elapsed}"),
        };
        let bar = bar
            .with_style(ProgressStyle::with_template(template).expect("it is valid"))
            .with_finish(ProgressFinish::AndClear);
        if std::io::stderr().is_terminal() {
            bar.enable_steady_tick(Duration::from_millis(100));
        }
        *self.stage.lock().unwrap() = Stage::new(bar);
    }

    fn step(&self) {
        let Stage {
            bar,
            last_line,
            time_left,
        } = &mut *self.stage.lock().unwrap();
        bar.inc(1);
        let (done, Some(total)) = (bar.position(), bar.length()) else {
            return;
        };
        let estimate = time_left.estimate(bar.elapsed(), done, total);
        let remark = estimate.map_or(String::new(), |left| {
            format!(", about {} left", roughly(left))
        });
        if bar.is_hidden() && last_line.elapsed() > LOG_INTERVAL {
            *last_line = Instant::now();
            say(&format!("  {done} of {total}{remark}"));
        }
        bar.set_message(remark);
    }

    fn say_over_bar(&self, text: &str) {
        self.stage.lock().unwrap().bar.suspend(|| say(text));
    }
}

impl Observer for Console {
    fn on(&self, event: Event) {
        match event {
            Event::Stage(stage) => self.begin(&stage.to_string(), stage.steps()),
            Event::Step => self.step(),
            Event::Notice(notice) => {
                let text = &notice.to_string();
                self.say_over_bar(&format!("{YELLOW}note{YELLOW:#}: {}", printable(text)))
            }
            Event::Detail(text) if self.is_verbose => {
                self.say_over_bar(&format!("{DIM}{}{DIM:#}", printable(text)))
            }
            Event::Verdict(mutant, verdict) if self.is_verbose => {
                let line = format!("{} {} {}", mutant.id, mutant.place(), verdict.status);
                self.detail(&line);
            }
            Event::Detail(_) | Event::Verdict(..) => {}
        }
    }
}
