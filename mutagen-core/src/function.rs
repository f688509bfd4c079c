//! The guards. Each mutated function has one static [`Function`], and numbers its mutants from 0.
//!
//! Generated code calls [`Function::enter`] once, and a mutant's guard only if the flags from that
//! do not say that it is idle. A guard says whether the code is to run as written.

use crate::budget;
use crate::flags::{self, Flags, GUARDS};
use crate::primitive::{Op, Operand, Value, is_primitive};
use crate::protocol::{Event, ID_LENGTH};
use crate::recording::{self, Probe};
use crate::session::Session;
use crate::watcher::{WATCHER, Watcher};
use std::marker::PhantomData;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr};

pub struct Function {
    /// What it logs when it is first called, unless that is empty.
    key: &'static str,
    /// The ids of its mutants, end to end.
    ids: &'static str,
    role: OnceLock<Role>,
    /// Null until it has a role, and for ever under a watcher.
    flags: AtomicPtr<Flags>,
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
            flags: AtomicPtr::new(std::ptr::null_mut()),
        }
    }

    /// Counts a call, and says which guards have nothing to do.
    #[inline(never)]
    pub fn enter(&'static self) -> &'static Flags {
        budget::count_step();
        self.flags()
    }

    /// Counts a turn of a loop, and says so again, since a long loop soon settles its probes.
    #[inline(never)]
    pub fn step(&'static self) -> &'static Flags {
        budget::step();
        self.flags()
    }

    /// As [`Function::step`], for a `loop`.
    #[inline(never)]
    pub fn spin(&'static self) -> &'static Flags {
        budget::spin();
        self.flags()
    }

    #[inline(always)]
    fn flags(&self) -> &'static Flags {
        // SAFETY: only `publish` stores a pointer, which it takes from a `&'static Flags`.
        unsafe { self.flags.load(Acquire).as_ref() }.unwrap_or_else(|| self.first_flags())
    }

    fn publish(&self, flags: &'static Flags) -> &'static Flags {
        let pointer = std::ptr::from_ref(flags).cast_mut();
        self.flags.store(pointer, Release);
        flags
    }

    #[cold]
    fn first_flags(&self) -> &'static Flags {
        match self.role.get().copied().or_else(|| self.take_role()) {
            None => &flags::IDLE,
            Some(Role::Idle | Role::Recording([])) => self.publish(&flags::IDLE),
            Some(Role::Recording(_)) => self.publish(&flags::BUSY),
            Some(Role::Active(mutant)) => self.publish(Flags::all_but(mutant)),
            Some(Role::Watched(first)) => {
                let slots = first..first + self.ids.len() / ID_LENGTH;
                match WATCHER.get().map_or(0, |watcher| watcher.enter(slots)) {
                    0 => &flags::IDLE,
                    bit if bit.is_power_of_two() => Flags::all_but(bit.ilog2() as usize),
                    _ => &flags::BUSY,
                }
            }
        }
    }

    /// `None` while the session is being read.
    fn take_role(&self) -> Option<Role> {
        if let Some(watcher) = WATCHER.get() {
            let role = || watcher.register(self.ids).map_or(Role::Idle, Role::Watched);
            return Some(*self.role.get_or_init(role));
        }
        let session = Session::get()?;
        session.check_mutant_is_known();
        if !self.key.is_empty() {
            session.log(Event::Entered(self.key));
        }
        let mut ids = (0..self.ids.len() / ID_LENGTH)
            .map(|index| &self.ids[index * ID_LENGTH..][..ID_LENGTH]);
        Some(*self.role.get_or_init(|| {
            match &session.mutant {
                Some(active) => ids
                    .position(|id| id == active)
                    .map_or(Role::Idle, Role::Active),
                None if session.is_recording() => Role::Recording(recording::probes(session, ids)),
                None => Role::Idle,
            }
        }))
    }

    #[inline(always)]
    fn probes(&self) -> Option<&'static [Probe]> {
        match self.role.get() {
            Some(Role::Recording(probes)) => Some(probes),
            _ => None,
        }
    }

    /// Tells a mutant's probe of something, and has its guard idle once there is no more to learn.
    #[inline(always)]
    fn record(&self, probes: &'static [Probe], mutant: usize, tell: impl FnOnce(&'static Probe)) {
        if let Some(probe) = probes.get(mutant) {
            tell(probe);
            if probe.is_done() && !self.flags().fields()[1 + mutant % GUARDS] {
                self.retire(probes, mutant % GUARDS);
            }
        }
    }

    /// If another thread's flags take the place of these, the guard only comes here again.
    #[cold]
    fn retire(&self, probes: &[Probe], guard: usize) {
        if probes[guard..].iter().step_by(GUARDS).all(Probe::is_done) {
            let mut fields = *self.flags().fields();
            fields[1 + guard] = true;
            fields[0] = fields[1..]
                .iter()
                .take(probes.len())
                .all(|&is_idle| is_idle);
            Flags::leak(fields).map(|flags| self.publish(flags));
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

    fn fires(&self, mutant: usize) -> bool {
        self.is_active(mutant) && fire()
    }

    /// The guard of a mutant whose value is not looked at.
    #[inline(never)]
    pub fn keeps(&self, mutant: usize) -> bool {
        if let Some(probes) = self.probes() {
            self.record(probes, mutant, Probe::reach);
        }
        !self.fires(mutant)
    }

    /// The guard of a condition that these mutants would force true and false. A number that no
    /// mutant has stands for none. [`Function::saw`] or [`Function::forced`] follows.
    #[inline(never)]
    pub fn asks(&self, if_true: usize, if_false: usize) -> bool {
        let Some(probes) = self.probes() else {
            return !(self.fires(if_true) | self.fires(if_false));
        };
        for probe in [probes.get(if_true), probes.get(if_false)]
            .into_iter()
            .flatten()
        {
            probe.begin();
        }
        true
    }

    /// The value of a condition that is not to be asked.
    #[inline(never)]
    pub fn forced(&self, if_true: usize) -> bool {
        self.is_active(if_true)
    }

    /// Passes on the value of a condition that was asked.
    #[inline(never)]
    pub fn saw(&self, if_true: usize, if_false: usize, value: bool) -> bool {
        for (mutant, forced) in [(if_true, true), (if_false, false)] {
            if let Some(probes) = self.probes() {
                self.record(probes, mutant, |probe| probe.end(value, forced));
            } else if let Some((watcher, slot)) = self.watched(mutant) {
                watcher.compare(slot, value == forced, None);
            }
        }
        value
    }

    /// Passes on a result, negated if the mutant is active.
    #[inline(never)]
    pub fn negate(&self, mutant: usize, value: bool) -> bool {
        self.matches(mutant, value, !value)
    }

    /// Whether a pattern matches, given whether it does as written and with the mutant's edit.
    #[inline(never)]
    pub fn matches(&self, mutant: usize, old: bool, new: bool) -> bool {
        if let Some(probes) = self.probes() {
            let values = (Value::Bool(old), Value::Bool(new));
            self.record(probes, mutant, |probe| probe.evaluate(values.0, values.1));
            return old;
        }
        if self.fires(mutant) { new } else { old }
    }

    /// The guard of a mutant that puts the operator `new` in place of `old`.
    pub fn keeps_operator<L: ?Sized, R: ?Sized>(
        &self,
        mutant: usize,
        old: char,
        new: char,
        left: &L,
        right: &R,
    ) -> bool {
        self.operates(mutant, old, new, Operand::of(left), Operand::of(right))
    }

    /// As [`Function::keeps_operator`], for a mutant that only applies to primitives.
    pub fn keeps_primitive<L, R>(
        &self,
        mutant: usize,
        old: char,
        new: char,
        left: &L,
        right: &R,
    ) -> bool {
        let (left, right) = (Operand::of(left), Operand::of(right));
        !self.applies(mutant, &|| left.read().is_some() && right.read().is_some())
            || self.operates(mutant, old, new, left, right)
    }

    /// The guard of an assigning operator that only applies to primitives.
    pub fn keeps_assignment<T: ?Sized>(&self, mutant: usize, _: Witness<T>) -> bool {
        !self.applies(mutant, &|| is_primitive(typeid::of::<T>())) || self.keeps(mutant)
    }

    /// The guard of a replaced body. Gives the value to return, which is `None` if none fits.
    pub fn returns<T>(&self, mutant: usize, value: Option<T>) -> Option<T> {
        let is_on = self.applies(mutant, &|| value.is_some()) && !self.keeps(mutant);
        value.filter(|_| is_on)
    }

    /// Whether [`assign`](crate::primitive::assign) can take this right side.
    pub fn can_assign<R>(&self, right: &R) -> bool {
        Operand::of(right).read().is_some()
    }

    fn applies(&self, mutant: usize, check: &dyn Fn() -> bool) -> bool {
        match self.probes().and_then(|probes| probes.get(mutant)) {
            Some(probe) => probe.applies(check()),
            None => self.is_active(mutant) && check(),
        }
    }

    #[inline(never)]
    fn operates(
        &self,
        mutant: usize,
        old: char,
        new: char,
        left: Operand<'_>,
        right: Operand<'_>,
    ) -> bool {
        let (old, new) = (Op::written(old), Op::written(new));
        if let Some(probes) = self.probes() {
            self.record(probes, mutant, |probe| probe.operate(old, new, left, right));
            return true;
        }
        let values = |watched| Some((watched, left.read()?, right.read()?));
        if let Some(((watcher, slot), left, right)) = self.watched(mutant).and_then(values) {
            let results = old.defined(left, right).zip(new.defined(left, right));
            let is_same = results.is_some_and(|(old, new)| old.is_identical(new));
            watcher.compare(slot, is_same, Some((left.magnitude(), right.magnitude())));
        }
        !self.fires(mutant)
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

#[cfg(test)]
mod tests {
    use super::*;

    fn recording(mutants: usize) -> &'static Function {
        let function = Box::leak(Box::new(Function::new("", "")));
        let probes = recording::probes(Session::get().unwrap(), (0..mutants).map(|_| ""));
        function.role.get_or_init(|| Role::Recording(probes));
        function
    }

    #[test]
    fn a_guard_goes_idle_once_it_has_nothing_more_to_tell() {
        let function = recording(3);
        let flags = || function.enter().fields()[..4].to_vec();
        assert!(function.keeps(0) && function.asks(1, 2) && function.saw(1, 2, true));
        assert_eq!(flags(), [false, true, false, true]);
        assert!(function.asks(1, 2) && !function.saw(1, 2, false));
        assert_eq!(flags(), [true; 4]);
    }

    #[test]
    fn a_shared_flag_waits_for_all_its_guards() {
        let function = recording(GUARDS + 1);
        assert!(function.keeps(0) && !function.enter().1);
        assert!(function.keeps(GUARDS) && function.enter().1);
    }

    #[test]
    fn a_guard_that_may_yet_meet_other_types_never_goes_idle() {
        let function = recording(2);
        assert!(function.keeps_primitive(0, '+', '-', &1u8, &1u8));
        assert!(function.keeps_operator(1, '+', '-', &1u8, &1u8));
        assert_eq!(function.enter().fields()[1..3], [false, true]);
    }
}
