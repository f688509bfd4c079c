//! Shows the code under search another time of day and another number of cores, to find what
//! depends on them. In a test binary, two functions here take the place of the C library's.

use std::sync::atomic::{AtomicBool, AtomicI64, AtomicUsize, Ordering::Relaxed};

#[derive(Clone, Copy)]
pub struct Machine {
    /// How far its calendar is from the real one.
    seconds: i64,
    /// How much slower it is: the nanoseconds that pass with each look at a clock.
    lag: i64,
    /// With 0, it has the real ones.
    cores: usize,
}

/// Every unit of a date differs after this long.
const LATER: i64 = ((400 * 24 + 7) * 60 + 31) * 60 + 17;

const fn machine(seconds: i64, lag: i64, cores: usize) -> Machine {
    Machine {
        seconds,
        lag,
        cores,
    }
}

pub const REAL: Machine = machine(0, 0, 0);
/// Tests are verified on the real one, so that they differ even in what code asks only once.
pub const USUAL: Machine = machine(LATER, 0, 1);
pub const OTHERS: [Machine; 2] = [machine(-LATER, 0, 61), machine(9 * LATER, 20_000_000, 0)];

static SECONDS: AtomicI64 = AtomicI64::new(0);
static LAG: AtomicI64 = AtomicI64::new(0);
static LAGGED: AtomicI64 = AtomicI64::new(0);
static CORES: AtomicUsize = AtomicUsize::new(0);
static WAS_CONSULTED: AtomicBool = AtomicBool::new(false);

/// Gives whether any code has consulted the machine that was shown until now.
pub fn show(machine: Machine) -> bool {
    SECONDS.store(machine.seconds, Relaxed);
    LAG.store(machine.lag, Relaxed);
    LAGGED.store(0, Relaxed);
    CORES.store(machine.cores, Relaxed);
    WAS_CONSULTED.swap(false, Relaxed)
}

/// The runner compiles this file too, and must keep the real functions. It has the feature.
#[cfg(all(
    target_os = "linux",
    any(target_arch = "x86_64", target_arch = "aarch64")
))]
mod library {
    use super::*;

    unsafe extern "C" {
        fn syscall(number: i64, ...) -> i64;
    }

    const IS_X86: bool = cfg!(target_arch = "x86_64");
    const CLOCK_GETTIME: i64 = if IS_X86 { 228 } else { 113 };
    const SCHED_GETAFFINITY: i64 = if IS_X86 { 204 } else { 123 };
    /// `CLOCK_REALTIME` and its coarse twin.
    const CALENDARS: [i32; 2] = [0, 5];
    const SECOND: i64 = 1_000_000_000;

    #[cfg_attr(not(feature = "cli"), unsafe(no_mangle))]
    unsafe extern "C" fn clock_gettime(clock: i32, time: *mut [i64; 2]) -> i32 {
        // SAFETY: the kernel checks the address.
        if unsafe { syscall(CLOCK_GETTIME, i64::from(clock), time) } != 0 {
            return -1;
        }
        WAS_CONSULTED.store(true, Relaxed);
        // SAFETY: the kernel has just written a `timespec` there.
        let [seconds, nanoseconds] = unsafe { &mut *time };
        *nanoseconds += LAGGED.fetch_add(LAG.load(Relaxed), Relaxed);
        *seconds += *nanoseconds / SECOND;
        *nanoseconds %= SECOND;
        if CALENDARS.contains(&clock) {
            *seconds += SECONDS.load(Relaxed);
        }
        0
    }

    #[cfg_attr(not(feature = "cli"), unsafe(no_mangle))]
    unsafe extern "C" fn sched_getaffinity(process: i32, size: usize, set: *mut u8) -> i32 {
        // SAFETY: the kernel checks the address.
        let written = unsafe { syscall(SCHED_GETAFFINITY, i64::from(process), size, set) };
        let Ok(written) = usize::try_from(written) else {
            return -1;
        };
        WAS_CONSULTED.store(true, Relaxed);
        // SAFETY: the caller gives a set of this size.
        let set = unsafe { std::slice::from_raw_parts_mut(set, size) };
        let cores = CORES.load(Relaxed).min(8 * size);
        set[if cores == 0 { written } else { 0 }..].fill(0);
        (0..cores).for_each(|core| set[core / 8] |= 1 << (core % 8));
        0
    }
}
