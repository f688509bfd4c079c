//! Writes a run's events to a file that a bug report can attach, and passes them on.

use crate::model::error::{Context, Result};
use crate::model::event::{Event, Observer};
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::Mutex;
use std::time::Instant;

pub const FILE_NAME: &str = "log.txt";

pub struct Log<'a> {
    file: File,
    started: Instant,
    notices: Mutex<Vec<String>>,
    next: &'a dyn Observer,
}

impl<'a> Log<'a> {
    pub fn create(path: &Path, next: &'a dyn Observer) -> Result<Self> {
        crate::system::files::remove(path).cannot("write", path)?;
        let file = File::options()
            .append(true)
            .create_new(true)
            .open(path)
            .cannot("write", path)?;
        Ok(Log {
            file,
            started: Instant::now(),
            notices: Mutex::default(),
            next,
        })
    }

    /// Each one once, in order.
    pub fn notices(&self) -> Vec<String> {
        self.notices.lock().unwrap().clone()
    }

    /// A run can do without its log.
    pub fn write(&self, text: &str) {
        let line = format!("[{:8.3}] {text}\n", self.started.elapsed().as_secs_f64());
        _ = (&self.file).write_all(line.as_bytes());
    }
}

impl Observer for Log<'_> {
    fn on(&self, event: Event) {
        match event {
            Event::Step => {}
            Event::Stage(stage) => self.write(&stage.to_string()),
            Event::Detail(text) => self.write(text),
            Event::Verdict(mutant, verdict) => {
                let (id, place, reason) = (
                    &mutant.id,
                    mutant.place(),
                    verdict.reason.as_deref().unwrap_or_default(),
                );
                self.write(&format!("{id} {place} {:?}: {reason}", verdict.status));
            }
            Event::Notice(notice) => {
                let text = &notice.to_string();
                let mut notices = self.notices.lock().unwrap();
                if notices.iter().any(|notice| notice == text) {
                    return;
                }
                notices.push(text.to_owned());
                self.write(&format!("note: {text}"));
            }
        }
        self.next.on(event);
    }
}
