//! Tells the runner's build script where the source of this crate and of the rewriting is.

fn main() {
    let source =
        std::env::var("CARGO_MANIFEST_DIR").expect("cargo sets it, and here it must be text");
    // With the whole path, so that it runs again in a checkout that was moved or copied with its build directory.
    println!("cargo::rerun-if-changed={source}/build.rs");
    println!("cargo::metadata=source={source}");
    println!(
        "cargo::metadata=syntax={}",
        std::env::var("DEP_MUTAGEN_SYNTAX_SOURCE").unwrap_or_default()
    );
}
