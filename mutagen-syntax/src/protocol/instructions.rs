//! What the runner asks of the macro. Under plain `cargo test` the defaults hold.

use super::encoding::encoded;
use super::listing::Region;

/// Names a file that holds the encoded [`Instructions`].
pub const INSTRUCTIONS_VARIABLE: &str = "MUTAGEN_ORDERS";

encoded! {
    /// What holds for a whole crate, in one attempt to compile it.
    #[derive(Default)]
    pub struct Instructions {
        pub operators: OperatorChoice,
        pub mutate_unsafe: bool,
        pub skipped_calls: Vec<String>,
        pub swaps: Vec<(String, String)>,
        /// By the function's digest, so that an edit to a function voids what was found about it.
        pub withdrawals: Vec<(String, Withdrawals)>,
        /// Unless this is empty, rustc is asked only about the functions in these files and regions.
        pub in_question: Vec<(String, Region)>,
    }
}

impl Instructions {
    /// Whether the attempt would show as much with this item as it was written.
    pub fn can_do_without(&self, item: &Request) -> bool {
        let is_inside = |(file, region): &(String, Region)| {
            let lines = region.start.line..=region.end.line;
            *file == item.file && item.chosen.iter().any(|key| lines.contains(&key.line))
        };
        // A `const fn` cannot call one that has lost its `const`.
        !self.in_question.is_empty()
            && item.unevaluated.is_empty()
            && !self.in_question.iter().any(is_inside)
    }
}

encoded! {
    /// Names of operators and families.
    #[derive(Default)]
    pub struct OperatorChoice {
        pub only: Vec<String>,
        pub except: Vec<String>,
        /// Operators that are not planted by default, wanted beside the rest.
        pub also: Vec<String>,
    }
}

encoded! {
    /// What earlier attempts to compile a function have shown.
    #[derive(Default)]
    pub struct Withdrawals {
        /// Ids to list, but not to compile.
        pub mutants: Vec<String>,
        /// Ids of comparisons whose operands cannot be borrowed.
        pub unwatched: Vec<String>,
        /// Ids to compile each as a plain edit, in a copy of the whole body that runs in its place.
        pub apart: Vec<String>,
        /// The function must stay exactly as written.
        pub is_left_alone: bool,
        /// Something evaluates it at compile time after all.
        pub is_evaluated: bool,
    }
}

encoded! {
    /// The argument of the attribute that the runner puts on one item.
    #[derive(Default)]
    pub struct Request {
        /// From the workspace root.
        pub file: String,
        /// The path of the items round this one, within its file.
        pub scope: Vec<String>,
        pub chosen: Vec<FunctionKey>,
        /// From the user's mark on the same item, which a `cfg_attr` may hide from the macro.
        pub operators: OperatorChoice,
        /// Before edition 2021 a closure captures whole variables, and not their fields.
        pub captures_whole_variables: bool,
        /// There a path to another crate begins at no root.
        pub is_edition_2015: bool,
        /// The `const fn`s and macro rules that nothing evaluates at compile time.
        pub unevaluated: Vec<FunctionKey>,
        pub declarations: Declarations,
        /// A digest of the code that calls the item's macros, on which their withdrawals depend.
        pub callers: String,
    }
}

encoded! {
    /// What the workspace declares, of the names that an item uses.
    #[derive(Default)]
    pub struct Declarations {
        pub enums: Vec<Enum>,
        /// Functions that are named like a capacity hint, and are none.
        pub false_hints: Vec<String>,
        /// Macros that declare variables or items for the code after them.
        pub declaring_macros: Vec<String>,
    }
}

encoded! {
    pub struct Enum {
        pub name: String,
        /// Each variant's name, and its fields as written.
        pub variants: Vec<(String, String)>,
        /// The file imports variants of it.
        pub is_imported: bool,
    }
}

encoded! {
    /// Names a function or constant within its file.
    pub struct FunctionKey {
        pub line: u32,
        pub name: String,
    }
}
