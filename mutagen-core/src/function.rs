//! The guards. Each mutated function has one static [`Function`], and numbers its mutants from 0.
//!
//! Generated code calls [`Function::enter`] once, and a mutant's guard only if that returned its bit. Every
//! guard returns whether its mutant is to run.

use crate::budget;
use crate::primitive::{Op, Operand, Value, is_primitive};
use crate::protocol::{Event, ID_LENGTH};
use crate::recording::{self, Probe};
use crate::session::Session;
use crate::watcher::{WATCHER, Watcher};
use std::marker::PhantomData;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub struct Function {
    /// What it logs when it is first called, unless that is empty.
    key: &'static str,
    /// The ids of its mutants, end to end.
    ids: &'static str,
    role: OnceLock<Role>,
}

#[derive(Clone, Copy)]
enum Role {
    Idle,
    Recording(&'static [Probe]),
    Active(usize),
    /// With its first slot.
    Watched(usize),
}

impl Function {
    pub const fn new(key: &'static str, ids: &'static str) -> Self {
        Function {
            key,
            ids,
            role: OnceLock::new(),
        }
    }

    /// Counts a step, and says which guards may have anything to do. Mutant `n` has the bit `n % 64`.
    #[inline(never)]
    pub fn enter(&'static self) -> u64 {
        budget::count_step();
        match self.role.get().copied().unwrap_or_else(|| self.take_role()) {
            Role::Idle => 0,
            Role::Recording(_) => u64::MAX,
            Role::Active(mutant) => 1 << (mutant % 64),
            Role::Watched(first) => self.enter_watched(first),
        }
    }

    #[cold]
    fn enter_watched(&self, first: usize) -> u64 {
        let slots = first..first + self.ids.len() / ID_LENGTH;
        WATCHER.get().map_or(0, |watcher| watcher.enter(slots))
    }

    #[cold]
    fn take_role(&self) -> Role {
        if let Some(watcher) = WATCHER.get() {
            let role = || watcher.register(self.ids).map_or(Role::Idle, Role::Watched);
            return *self.role.get_or_init(role);
        }
        let Some(session) = Session::get() else {
            return Role::Idle;
        };
        session.check_mutant_is_known();
        if !self.key.is_empty() {
            session.log(Event::Entered(self.key));
        }
        let mut ids = (0..self.ids.len() / ID_LENGTH)
            .map(|index| &self.ids[index * ID_LENGTH..][..ID_LENGTH]);
        *self.role.get_or_init(|| match &session.mutant {
            Some(active) => ids
                .position(|id| id == active)
                .map_or(Role::Idle, Role::Active),
            None if session.is_recording() => Role::Recording(recording::probes(session, ids)),
            None => Role::Idle,
        })
    }

    fn probe(&self, mutant: usize) -> Option<&'static Probe> {
        match self.role.get() {
            Some(Role::Recording(probes)) => probes.get(mutant),
            _ => None,
        }
    }

    /// The watcher, and the mutant's slot.
    fn watched(&self, mutant: usize) -> Option<(&'static dyn Watcher, usize)> {
        match self.role.get() {
            Some(Role::Watched(first)) if mutant < self.ids.len() / ID_LENGTH => {
                Some((*WATCHER.get()?, first + mutant))
            }
            _ => None,
        }
    }

    fn is_active(&self, mutant: usize) -> bool {
        match self.watched(mutant) {
            Some((watcher, slot)) => watcher.reach(slot),
            None => matches!(self.role.get(), Some(&Role::Active(active)) if active == mutant),
        }
    }

    /// The guard of a mutant whose value is not looked at.
    #[inline(never)]
    pub fn on(&self, mutant: usize) -> bool {
        self.probe(mutant).inspect(|probe| probe.reach());
        self.is_active(mutant) && fire()
    }

    /// The guard of a forced condition. Unless it fires, [`Function::saw`] follows.
    #[inline(never)]
    pub fn forces(&self, mutant: usize) -> bool {
        self.probe(mutant).inspect(|probe| probe.begin());
        self.is_active(mutant) && fire()
    }

    /// Passes on the value of a condition that these mutants would force true and false.
    #[inline(never)]
    pub fn saw(&self, if_true: usize, if_false: usize, value: bool) -> bool {
        for (mutant, forced) in [(if_true, true), (if_false, false)] {
            self.probe(mutant)
                .inspect(|probe| probe.compare(Value::Bool(value), Value::Bool(forced)));
            if let Some((watcher, slot)) = self.watched(mutant) {
                watcher.compare(slot, value == forced, None);
            }
        }
        value
    }

    /// Passes on a result, negated if the mutant is active.
    #[inline(never)]
    pub fn negate(&self, mutant: usize, value: bool) -> bool {
        if let Some(probe) = self.probe(mutant) {
            probe.evaluate(Value::Bool(value), Value::Bool(!value));
        }
        value != (self.is_active(mutant) && fire())
    }

    /// Whether a pattern matches, given whether it does as written and with the mutant's edit.
    #[inline(never)]
    pub fn matches(&self, mutant: usize, old: bool, new: bool) -> bool {
        if let Some(probe) = self.probe(mutant) {
            probe.evaluate(Value::Bool(old), Value::Bool(new));
        }
        if self.is_active(mutant) && fire() {
            new
        } else {
            old
        }
    }

    /// The guard of a mutant that puts the operator `new` in place of `old`.
    pub fn swaps<L: ?Sized, R: ?Sized>(
        &self,
        mutant: usize,
        old: Op,
        new: Op,
        left: &L,
        right: &R,
    ) -> bool {
        self.swaps_operands(mutant, old, new, Operand::of(left), Operand::of(right))
    }

    /// As [`Function::swaps`], for a mutant that only applies to primitives.
    pub fn swaps_primitives<L, R>(
        &self,
        mutant: usize,
        old: Op,
        new: Op,
        left: &L,
        right: &R,
    ) -> bool {
        let (left, right) = (Operand::of(left), Operand::of(right));
        self.applies(mutant, || left.read().is_some() && right.read().is_some())
            && self.swaps_operands(mutant, old, new, left, right)
    }

    /// The guard of an assigning operator that only applies to primitives.
    pub fn assigns_primitive<T: ?Sized>(&self, mutant: usize, _: Witness<T>) -> bool {
        self.applies(mutant, || is_primitive(typeid::of::<T>())) && self.on(mutant)
    }

    /// The guard of a replaced body. Gives the value to return, which is `None` if none fits.
    pub fn returns<T>(&self, mutant: usize, value: Option<T>) -> Option<T> {
        let is_on = self.applies(mutant, || value.is_some()) && self.on(mutant);
        value.filter(|_| is_on)
    }

    /// Whether [`assign`](crate::primitive::assign) can take this right side.
    pub fn can_assign<R>(&self, right: &R) -> bool {
        Operand::of(right).read().is_some()
    }

    fn applies(&self, mutant: usize, check: impl Fn() -> bool) -> bool {
        let probe = self.probe(mutant);
        let applies = (probe.is_some() || self.is_active(mutant)) && check();
        probe.filter(|_| !applies).inspect(|probe| probe.miss());
        applies
    }

    #[inline(never)]
    fn swaps_operands(
        &self,
        mutant: usize,
        old: Op,
        new: Op,
        left: Operand<'_>,
        right: Operand<'_>,
    ) -> bool {
        self.probe(mutant)
            .inspect(|probe| probe.operate(old, new, left, right));
        let values = |watched| Some((watched, left.read()?, right.read()?));
        if let Some(((watcher, slot), left, right)) = self.watched(mutant).and_then(values) {
            let results = old.defined(left, right).zip(new.defined(left, right));
            let is_same = results.is_some_and(|(old, new)| old.is_identical(new));
            watcher.compare(slot, is_same, Some((left.magnitude(), right.magnitude())));
        }
        self.is_active(mutant) && fire()
    }
}

fn fire() -> bool {
    static HAS_FIRED: AtomicBool = AtomicBool::new(false);
    budget::note_depth();
    if !HAS_FIRED.load(Relaxed) && !HAS_FIRED.swap(true, Relaxed) {
        Session::get().inspect(|session| session.log(Event::Fired));
    }
    true
}

/// Carries the type of a place out of code that never runs, so that the place is not evaluated twice.
pub struct Witness<T: ?Sized>(PhantomData<fn(&T)>);

impl<T: ?Sized> Witness<T> {
    pub const UNKNOWN: Self = Witness(PhantomData);

    pub fn learn(&self, _: *const T) -> ! {
        unreachable!("only the types of this call matter")
    }
}
