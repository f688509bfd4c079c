//! `cargo mutagen suggest`.

use crate::support::git;
use mutagen_tests::{Project, run};
use std::net::TcpListener;

/// Its one test leaves a boundary and a whole function unchecked.
const SOURCE: &str = r#"
pub fn fee(total: u32) -> u32 {
    if total >= 73_519 { 0 } else { 5 }
}

pub fn initial(name: &str) -> char {
    name.chars().next().unwrap().to_ascii_uppercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_order_has_a_fee() {
        assert_eq!(fee(10), 5);
    }
}"#;

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux can observe a draft")]
fn a_suggested_patch_passes_and_detects_what_was_undetected() {
    let project = Project::library("");
    let source = SOURCE.replace('\n', "\r\n");
    project.write("src/lib.rs", &source);
    project
        .mutagen("suggest")
        .exits(1)
        .says("there is no report");
    project.mutagen("--all").exits(2);

    // It stops as soon as every mutant is told apart.
    let ran = project.mutagen("suggest --patch --max-time 60").exits(0);
    let ran = ran.says("Possible bug: this panics at src/lib.rs:7");
    let ran = ran.says("initial(\"\");").says("check each value");
    assert!(ran.stdout.contains("assert_eq!(fee(73519), 0);"));
    assert_eq!(project.read("src/lib.rs"), source);
    let tests = project.report()["mutagen"]["suggestions"]["tests"].to_string();
    assert!(tests.contains("fee(73519)"), "{tests}");

    project.write("new.patch", &ran.stdout);
    git(&project, "apply new.patch");
    run(&mut project.cargo_command("test --lib")).exits(0);
    project.mutagen("--all").exits(0);
    project
        .mutagen("suggest")
        .exits(0)
        .says("nothing to search for");
}

/// Each kind of API that takes more than literals, in a crate without `std` and with a lint of its own.
const KINDS: &str = r#"#![no_std]
#![warn(unused_results)]
pub struct Desk<T> { last: Option<T>, next: usize }
impl<T> Desk<T> {
    pub fn open() -> Self { Desk { last: None, next: 0 } }
    pub fn add(&mut self, item: T) -> usize { self.last = Some(item); self.next += 1; self.next }
    pub fn peek(&self) -> Option<&T> { self.last.as_ref() }
    pub fn reset(&mut self) { self.next = 0; }
    pub fn keep(&mut self, wanted: impl Fn(&T) -> bool) { _ = self.last.take_if(|it| !wanted(it)); }
}
pub trait Count {
    fn count(&self) -> usize;
    fn is_idle(&self) -> bool { self.count() == 0 }
}
impl<T> Count for Desk<T> { fn count(&self) -> usize { self.next } }

#[derive(Debug, PartialEq)]
pub enum Outcome { Done, Full }
pub fn put(byte: u8, out: &mut [u8]) -> Outcome {
    let [first, ..] = out else { return Outcome::Full };
    *first = byte;
    Outcome::Done
}

pub fn settle(text: &str) -> usize {
    extern crate std;
    let mut debt = text.len();
    debt %= 3;
    (debt > 2).then(std::process::abort).map_or(text.len(), |it| it)
}

macro_rules! cfg_hosted { ($($item:item)*) => { $(#[cfg(not(miri))] $item)* } }
pub mod streams {
    extern crate std;
    use std::io::{Read, Result, Write};
    cfg_hosted! {
        pub fn relay(mut from: impl Read, to: &mut impl Write) -> Result<()> {
            let mut byte = [0];
            from.read_exact(&mut byte)?;
            to.write_all(&byte)?;
            Ok(())
        }
    }
}
"#;

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux can observe a draft")]
fn state_closures_buffers_and_streams_get_tests_that_compile_without_a_warning() {
    let project = Project::library(KINDS);
    let run_arguments = "--all --lib --only body,deletion,swallowed_error";
    project.mutagen(run_arguments).exits(2);
    let ran = project.mutagen("suggest --patch --max-time 20").exits(0);
    for code in [
        "_after_reset()",
        "desk.is_idle()",
        "#[allow(unused_results)]",
        "desk.keep(|",
        "let mut out = [0; ",
        "relay(&b\"",
        "settle(\"abc\")",
    ] {
        assert!(ran.stdout.contains(code), "{code} is not in {}", ran.stdout);
    }
    project.write("new.patch", &ran.stdout);
    git(&project, "apply new.patch");
    let tested = run(&mut project.cargo_command("test --lib")).exits(0);
    assert!(!tested.stderr.contains("warning"), "{}", tested.stderr);
    project.mutagen(run_arguments).exits(0);
}

/// No caller gives `capped` more than 9, and each condition of `is_code` needs a text of its own.
const INSIDES: &str = r#"
fn capped(n: u32) -> u32 { if n > 50 { 0 } else { n } }
pub fn digit(n: u32) -> u32 { capped(n.min(9)) }
pub fn is_code(text: &str) -> bool {
    let is_long = text.len() > 8;
    is_long && text.starts_with('1') && text.ends_with('2') && text.contains('7')
}
#[test]
fn knows_a_code() { assert!(is_code("100070002")); }
"#;

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux can observe a draft")]
fn like_texts_share_a_table_and_what_no_caller_can_see_gets_no_test() {
    let project = Project::library(INSIDES);
    project.mutagen("--all --lib").exits(2);
    let ran = project.mutagen("suggest --patch --max-time 5").exits(0);
    let ran = ran.says("would call a private function");
    assert!(ran.stdout.contains("for input in ["), "{}", ran.stdout);
    assert!(!ran.stdout.contains("(capped("), "{}", ran.stdout);
}

/// Only `spool` keeps to itself, gives the same on every machine and day, and has a test that the
/// crate's lints allow.
const DEEDS: &str = r#"#![forbid(unused_results)]
fn act<T>(deed: impl Fn() -> T) { _ = deed(); }
pub fn mark(n: u8, is_large: &mut bool) -> u8 { *is_large = n > 3; 0 }
pub fn wipe(n: u8) -> bool { act(|| std::fs::remove_file("notes.txt")); n > 3 }
pub fn miss(n: u8) -> bool { act(|| std::fs::remove_file("absent/file")); n > 3 }
pub fn launch(n: u8) -> bool { act(|| std::process::Command::new("true").status()); n > 3 }
pub fn call(n: u8) -> bool { act(|| std::net::TcpStream::connect("ADDRESS")); n > 3 }
pub fn peek(n: u8) -> bool { act(|| std::fs::read("../outside.txt")); n > 3 }
pub fn tell(n: u8) -> (bool, bool) { (std::env::var("SECRET_OF_THE_USER").is_ok(), n > 3) }
pub fn year(n: u8) -> (u64, bool) { (std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() >> 25, n > 3) }
pub fn cores(n: u8) -> (usize, bool) { (std::thread::available_parallelism().unwrap().get(), n > 3) }
pub fn spool(n: u8) -> bool { act(|| std::fs::write(std::env::temp_dir().join("a"), "")); n > 3 }
"#;

#[test]
fn no_test_is_suggested_that_was_seen_to_reach_outside_itself() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let address = server.local_addr().unwrap().to_string();
    let project = Project::library(&DEEDS.replace("ADDRESS", &address));
    project.write("notes.txt", "precious");
    project.mutagen("--all --only comparison").exits(2);

    let mut suggest = project.mutagen_command("suggest --patch --max-time 4");
    let ran = run(suggest.env("SECRET_OF_THE_USER", "1"));
    if cfg!(target_os = "linux") {
        let ran = ran.exits(0).says("gave up 4 calls");
        let ran = ran.says("draws a lint that the project forbids");
        let added = ran
            .stdout
            .lines()
            .filter(|it| it.starts_with('+') && it.contains("assert"));
        let added = Vec::from_iter(added);
        assert!(
            !added.is_empty() && added.iter().all(|it| it.contains("spool(")),
            "{added:?}"
        );
    } else {
        ran.exits(1).says("cannot search here");
    }
    assert_eq!(project.read("notes.txt"), "precious");
    assert!(server.accept().is_err());
}
