//! The clean run's record: which mutants a process reaches, and which of them would compute another value.
//!
//! Nothing here uses the global allocator, which a test may be counting calls to, or which may itself be mutated.

use crate::primitive::{Op, Operand, Value};
use crate::protocol::Event;
use crate::session::Session;
use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, Once};

/// The record of one mutant.
pub struct Probe {
    id: &'static str,
    session: &'static Session,
    reached: Flag,
    reached_in_fork: Flag,
    /// It applies only to some types, and the next call may bring others.
    is_generic: Flag,
    missed: Flag,
    /// It is infected, or its values cannot be read, so there is nothing more to learn.
    settled: Flag,
    /// Evaluations begun, and those that ended in the same value. A panic in between leaves them unequal.
    begun: AtomicU64,
    same: AtomicU64,
    /// Evaluations that gave the same value, with no user code inside them. Threads may lose a count,
    /// which is only shown, and a locked addition would take most of a hot loop's time.
    same_at_once: AtomicU64,
    is_listed: Flag,
    /// The nearest operands of a comparison, with the left one above and below the right one.
    nearest: Mutex<[Option<(Value, Value)>; 2]>,
    /// The probe that was reached before this one.
    earlier: Mutex<Option<&'static Probe>>,
}

static LATEST: Mutex<Option<&'static Probe>> = Mutex::new(None);

/// This process was forked from the one that began the record. It may end with no summary, and its
/// counts include its parent's, so it vouches for nothing.
static IS_FORK: Flag = Flag::new();

pub fn probes(
    session: &'static Session,
    ids: impl ExactSizeIterator<Item = &'static str>,
) -> &'static [Probe] {
    let count = ids.len();
    let layout = Layout::array::<Probe>(count.max(1)).expect("a function's mutants fit in memory");
    // SAFETY: the layout's size is not zero.
    let memory = unsafe { System.alloc(layout) }.cast::<Probe>();
    if memory.is_null() {
        std::alloc::handle_alloc_error(layout);
    }
    let mut written = 0;
    for id in ids.take(count) {
        // SAFETY: there is room for `count` probes.
        unsafe { memory.add(written).write(Probe::new(session, id)) };
        written += 1;
    }
    // SAFETY: that many were written, and the memory is never freed.
    unsafe { std::slice::from_raw_parts(memory, written) }
}

impl Probe {
    fn new(session: &'static Session, id: &'static str) -> Self {
        Probe {
            id,
            session,
            reached: Flag::new(),
            reached_in_fork: Flag::new(),
            is_generic: Flag::new(),
            missed: Flag::new(),
            settled: Flag::new(),
            begun: AtomicU64::new(0),
            same: AtomicU64::new(0),
            same_at_once: AtomicU64::new(0),
            is_listed: Flag::new(),
            nearest: Mutex::default(),
            earlier: Mutex::default(),
        }
    }

    /// Whether its guard need not be called again.
    #[inline]
    pub fn is_done(&self) -> bool {
        self.settled.is_raised() && !self.is_generic.is_raised()
    }

    /// All that can be learned of a mutant whose value is not looked at.
    pub fn reach(&self) {
        self.log_reach();
        self.settled.raise();
    }

    fn log_reach(&self) {
        if self.reached.raise() {
            self.session.log(Event::Reached(self.id));
        }
    }

    /// Passes on whether the mutant applies to the types of this call.
    pub fn applies(&self, applies: bool) -> bool {
        self.is_generic.raise();
        if !applies && self.missed.raise() {
            self.session.log(Event::Inapplicable(self.id));
        }
        applies
    }

    #[inline(always)]
    fn arrive(&'static self) {
        if !self.is_listed.is_raised() || IS_FORK.is_raised() {
            self.announce();
        }
    }

    #[cold]
    fn announce(&'static self) {
        if IS_FORK.is_raised() {
            if self.reached_in_fork.raise() {
                self.session.log(Event::Reached(self.id));
            }
            return;
        }
        self.log_reach();
        if self.is_listed.raise() {
            self.summarise_at_exit();
        }
    }

    /// Begins an evaluation, which [`Probe::end`] ends.
    #[inline]
    pub fn begin(&'static self) {
        if !self.settled.is_raised() {
            self.arrive();
            self.begun.fetch_add(1, Relaxed);
        }
    }

    #[inline]
    pub fn end(&self, old: bool, new: bool) {
        if old != new {
            self.differ(Value::Bool(old), Value::Bool(new));
        } else if !self.settled.is_raised() {
            self.same.fetch_add(1, Relaxed);
        }
    }

    /// A whole evaluation, of values that are already there.
    #[inline(always)]
    pub fn evaluate(&'static self, old: Value, new: Value) {
        if self.settled.is_raised() {
            return;
        }
        self.arrive();
        if old.is_identical(new) {
            let count = &self.same_at_once;
            count.store(count.load(Relaxed) + 1, Relaxed);
        } else {
            self.differ(old, new);
        }
    }

    /// Logs the first difference.
    #[cold]
    fn differ(&self, old: Value, new: Value) {
        if self.settled.raise() {
            let id = self.id;
            self.session.log(Event::Infected { id, old, new });
        }
    }

    pub fn operate(&'static self, old: Op, new: Op, left: Operand<'_>, right: Operand<'_>) {
        if self.settled.is_raised() {
            return;
        }
        let results = left.read().zip(right.read()).and_then(|(left, right)| {
            if matches!(old, Op::Lt | Op::Le | Op::Gt | Op::Ge) {
                self.note_distance(left, right);
            }
            old.defined(left, right).zip(new.defined(left, right))
        });
        match results {
            Some((old, new)) => self.evaluate(old, new),
            None => {
                self.arrive();
                self.settled.raise();
            }
        }
    }

    fn note_distance(&self, left: Value, right: Value) {
        let distance = |(left, right): (Value, Value)| (left.magnitude() - right.magnitude()).abs();
        let (Some(order), Ok(mut sides)) = (left.partial_cmp(&right), self.nearest.try_lock())
        else {
            return;
        };
        let nearest = &mut sides[usize::from(order.is_lt())];
        if nearest.is_none_or(|nearest| distance((left, right)) < distance(nearest)) {
            *nearest = Some((left, right));
        }
    }

    fn summarise_at_exit(&'static self) {
        unsafe extern "C" {
            // Safe: the C library only stores the pointer, and calls it at exit.
            safe fn atexit(callback: extern "C" fn()) -> std::ffi::c_int;
        }
        static REGISTER: Once = Once::new();
        REGISTER.call_once(|| {
            _ = atexit(summarise);
            notice_forks();
        });
        if let (Ok(mut latest), Ok(mut earlier)) = (LATEST.lock(), self.earlier.lock()) {
            *earlier = latest.replace(self);
        }
    }
}

#[cfg(unix)]
fn notice_forks() {
    type Callback = Option<extern "C" fn()>;
    unsafe extern "C" {
        // Safe: the C library only stores the pointers, and calls them round a fork.
        safe fn pthread_atfork(
            before: Callback,
            parent: Callback,
            child: Callback,
        ) -> std::ffi::c_int;
    }
    extern "C" fn in_child() {
        IS_FORK.raise();
    }
    pthread_atfork(None, None, Some(in_child));
}

#[cfg(not(unix))]
fn notice_forks() {}

/// If this never runs, every reached mutant counts as infected, which is only slower.
extern "C" fn summarise() {
    if IS_FORK.is_raised() {
        return;
    }
    let linked = |link: &Mutex<Option<&'static Probe>>| *link.try_lock().ok()?;
    for probe in std::iter::successors(linked(&LATEST), |probe| linked(&probe.earlier)) {
        let (id, same) = (probe.id, probe.same.load(Relaxed));
        if probe.settled.is_raised() || probe.begun.load(Relaxed) != same {
            continue;
        }
        let times = same + probe.same_at_once.load(Relaxed);
        probe.session.log(Event::Same { id, times });
        for (left, right) in probe
            .nearest
            .try_lock()
            .iter()
            .flat_map(|sides| **sides)
            .flatten()
        {
            probe.session.log(Event::Near { id, left, right });
        }
    }
}

struct Flag(AtomicBool);

impl Flag {
    const fn new() -> Flag {
        Flag(AtomicBool::new(false))
    }

    fn is_raised(&self) -> bool {
        self.0.load(Relaxed)
    }

    /// True the first time only.
    fn raise(&self) -> bool {
        !self.is_raised() && !self.0.swap(true, Relaxed)
    }
}
