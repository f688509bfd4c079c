//! Shares work out among the jobs.

use super::executor::{Execution, Executor, Invocation, Mode};
use super::options::Options;
use super::plan;
use super::test::Test;
use crate::model::error::Result;
use crate::model::event::Observer;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

/// An executor, with what every decision about it needs.
pub struct Worker<'a> {
    pub executor: &'a mut dyn Executor,
    pub options: &'a Options,
    pub observer: &'a dyn Observer,
}

impl Worker<'_> {
    pub fn run(&mut self, invocation: Invocation) -> Result<Execution> {
        self.executor.run(invocation)
    }

    /// The tests with no mutant, under a generous clock.
    pub fn control<'t>(&self, tests: &'t [&'t Test<'t>]) -> Invocation<'t> {
        Invocation {
            clock: Some(2 * plan::clock(tests, self.options)),
            ..Invocation::new(tests, Mode::Control)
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
