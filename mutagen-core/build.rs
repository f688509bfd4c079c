//! Tells the runner's build script where the source of this crate and of the macro is.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::metadata=source={}", env!("CARGO_MANIFEST_DIR"));
    println!("cargo::metadata=macros={}", std::env::var("DEP_MUTAGEN_MACROS_SOURCE").unwrap_or_default());
}
