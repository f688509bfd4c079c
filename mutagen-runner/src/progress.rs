//! What a run tells the user while it goes on.

pub trait Progress: Sync {
    /// A stage begins, with this many steps if that is known.
    fn stage(&self, name: &str, steps: Option<usize>);
    fn step(&self);
    /// Something that the user should know. It also goes into the report.
    fn notice(&self, text: String);
}
