//! `cargo mutagen`.

fn main() -> std::process::ExitCode {
    mutagen_runner::__private::main()
}
