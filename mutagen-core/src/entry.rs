//! The probe at the start of a function with no guards. It logs the function's first call.

use crate::protocol::{Event, ID_LENGTH, UNKNOWN_FUNCTION};
use crate::session::Session;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const SLOTS: usize = 1 << 16;
const LONGEST_SEARCH: usize = 64;

/// The keys that have been logged. One table costs less to compile than a static in each function.
static LOGGED: [AtomicU64; SLOTS] = [const { AtomicU64::new(0) }; SLOTS];

#[inline(never)]
pub fn enter(key: u64) {
    if LOGGED[key as usize % SLOTS].load(Relaxed) != key {
        search(key);
    }
}

#[cold]
fn search(key: u64) {
    static IS_FULL: AtomicU64 = AtomicU64::new(0);
    let Some(session) = Session::get() else {
        return;
    };
    for slot in (0..LONGEST_SEARCH).map(|step| &LOGGED[(key as usize + step) % SLOTS]) {
        let found = match slot.load(Relaxed) {
            0 => slot.compare_exchange(0, key, Relaxed, Relaxed),
            taken => Err(taken),
        };
        match found {
            Ok(_) => {
                let digit = |place| {
                    b"0123456789abcdef"[(key >> (4 * (ID_LENGTH - 1 - place))) as usize % 16]
                };
                let digits: [u8; ID_LENGTH] = std::array::from_fn(digit);
                let text = std::str::from_utf8(&digits).unwrap_or(UNKNOWN_FUNCTION);
                return session.log(Event::Entered(text));
            }
            Err(taken) if taken == key => return,
            Err(_) => {}
        }
    }
    if IS_FULL.swap(1, Relaxed) == 0 {
        session.log(Event::Entered(UNKNOWN_FUNCTION));
    }
}
