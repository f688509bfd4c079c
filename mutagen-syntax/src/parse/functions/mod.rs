//! Finds the functions and constants in an item, and what each inherits from the
//! items round it. The macro and the runner both use this walk, so they agree on what there is.

mod function;
mod in_macros;
mod marks;
mod path;
mod probe;
mod walk;

pub use function::{Code, Definition, Function, Surroundings};
pub use marks::Marks;
pub(crate) use marks::{check_target, Mark};
pub(crate) use path::path_at;
pub use path::Segment;
pub(crate) use probe::EntryProbe;
pub use walk::{walk, Visitor};
