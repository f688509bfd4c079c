//! What the stages of a run say while it goes on.

use crate::model::mutant::Mutant;
use crate::model::verdict::Verdict;

pub enum Event<'a> {
    /// A stage begins, with this many steps if that is known.
    Stage {
        name: &'a str,
        steps: Option<usize>,
    },
    Step,
    /// Something that the user should know. It also goes into the report.
    Notice(&'a str),
    /// A command, a withdrawal or a retry, for the log.
    Detail(&'a str),
    /// A later one for the same mutant corrects the earlier.
    Verdict(&'a Mutant, &'a Verdict),
}

pub trait Observer: Sync {
    fn on(&self, event: Event);

    fn stage(&self, name: &str, steps: Option<usize>) {
        self.on(Event::Stage { name, steps });
    }

    fn notice(&self, text: &str) {
        self.on(Event::Notice(text));
    }

    /// A notice of some trouble, and of the setting that helps. Not every front reads settings.
    fn advise_setting(&self, trouble: &str, advice: &str) {
        self.notice(&format!("{trouble}. {advice}"));
    }

    fn detail(&self, text: &str) {
        self.on(Event::Detail(text));
    }
}
