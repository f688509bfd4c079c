//! Shares work out among the jobs.

use super::executor::{Execution, Executor, Invocation, Mode};
use super::facts::{Fact, Trace};
use super::options::Options;
use super::test::{Test, Trust};
use super::{Client, batches};
use crate::model::error::Result;
use crate::model::event::Observer;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

/// An executor, with what every decision about it needs.
pub struct Worker<'a> {
    pub executor: &'a mut dyn Executor,
    pub options: &'a Options,
    pub client: &'a dyn Client,
    pub observer: &'a dyn Observer,
}

impl Worker<'_> {
    pub fn run(&mut self, invocation: Invocation) -> Result<Execution> {
        self.executor.run(invocation)
    }

    /// The tests with no mutant, under a generous clock.
    pub fn control<'t>(&self, tests: &'t [&'t Test<'t>]) -> Invocation<'t> {
        Invocation {
            clock: Some(2 * batches::clock(tests, self.options)),
            ..Invocation::new(tests, Mode::Control)
        }
    }

    /// Whether a run may have left something for later tests to find, in a static or in a file.
    pub fn may_leave_state(&self, run: &Execution) -> bool {
        run.wrote || self.client.keeps_state(&run.trace.entered)
    }

    pub fn keep_profile(&self, test: &Test) -> Result<()> {
        let fact = Fact::Profile(test.name.clone(), test.profile());
        match test.trust() {
            Trust::Steady => self.client.keep(test.suite, &fact, &Trace::of_nothing()),
            _ => Ok(()),
        }
    }

    /// Another clean run of a test that has had one.
    pub fn record_again(&mut self, test: &Test) -> Result<Execution> {
        self.run(Invocation {
            mode: Mode::Record,
            ..self.control(&[test])
        })
    }
}

/// Does the work for each item, on all workers, and stops at the first error.
pub fn share<'w, T: Sync>(
    workers: &mut [Worker<'w>],
    items: &[T],
    work: impl Fn(&mut Worker<'w>, &T) -> Result<()> + Sync,
) -> Result<()> {
    let (next, has_failed) = (AtomicUsize::new(0), AtomicBool::new(false));
    let take = || {
        items
            .get(next.fetch_add(1, SeqCst))
            .filter(|_| !has_failed.load(SeqCst))
    };
    let results = on_each(workers, |worker| {
        let result = std::iter::from_fn(take).try_for_each(|item| work(worker, item));
        result.inspect_err(|_| has_failed.store(true, SeqCst))
    });
    results.map(drop)
}

/// Does the same work on every worker at once.
pub fn on_each<'w, T: Send>(
    workers: &mut [Worker<'w>],
    work: impl Fn(&mut Worker<'w>) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = workers
            .iter_mut()
            .map(|worker| scope.spawn(|| work(worker)))
            .collect();
        let results = threads.into_iter().map(|thread| thread.join());
        results
            .map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}
