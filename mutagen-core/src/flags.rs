//! Which of a function's guards have nothing to do.
//!
//! A guard reads its own field. That is the least that rustc can be asked to check, and needs no
//! call even in unoptimised code. A set of flags never changes: a function is given another.

use std::alloc::{GlobalAlloc, Layout, System};

/// Mutant `n` has the field `1 + n % GUARDS`. The macro has this number too.
pub const GUARDS: usize = 512;

/// Doubles the fields once for each `*`.
macro_rules! flags {
    ([$($field:ty)*] * $($more:tt)*) => { flags!([$($field)* $($field)*] $($more)*); };
    ([$($field:ty)*]) => {
        /// A field is true if its guards are idle, and the first if all are.
        #[repr(C)]
        pub struct Flags(pub bool, $(pub $field),*);
    };
}
flags!([bool] * * * * * * * * *);

pub type Fields = [bool; 1 + GUARDS];

pub static IDLE: Flags = Flags::of([true; 1 + GUARDS]);
pub static BUSY: Flags = Flags::of([false; 1 + GUARDS]);

/// For each `n`, all are idle but the mutants that have the remainder `n`.
static ALL_BUT: [Flags; 64] = {
    let (mut all, mut mutant) = ([[true; 1 + GUARDS]; 64], 0);
    while mutant < GUARDS {
        (all[mutant % 64][0], all[mutant % 64][1 + mutant]) = (false, false);
        mutant += 1;
    }
    // SAFETY: as in `Flags::of`.
    unsafe { std::mem::transmute(all) }
};

impl Flags {
    const fn of(fields: Fields) -> Flags {
        // SAFETY: a C struct of `bool`s is laid out as an array of them, and the sizes are checked.
        unsafe { std::mem::transmute(fields) }
    }

    pub(crate) fn all_but(mutant: usize) -> &'static Flags {
        &ALL_BUT[mutant % ALL_BUT.len()]
    }

    pub(crate) fn fields(&self) -> &Fields {
        // SAFETY: as in `Flags::of`.
        unsafe { &*std::ptr::from_ref(self).cast() }
    }

    /// A running call may hold them for any time, so they are never freed. The global allocator is
    /// the tests' own.
    pub(crate) fn leak(fields: Fields) -> Option<&'static Flags> {
        // SAFETY: the layout's size is not zero, and memory that is given is written before it is read.
        unsafe {
            let memory = std::ptr::NonNull::new(System.alloc(Layout::new::<Flags>()))?.cast();
            memory.write(Flags::of(fields));
            Some(memory.as_ref())
        }
    }
}

#[test]
fn a_mutant_has_the_field_after_its_number() {
    let flags = Flags::all_but(66);
    assert_eq!([flags.0, flags.3, flags.67, flags.195], [false; 4]);
    assert_eq!([flags.1, flags.2, flags.4, flags.512], [true; 4]);
}
