//! What each operating system does in a way of its own.

use crate::marks::assert_marks;
use crate::support::*;
use mutagen_tests::{Project, run};
use std::io::{ErrorKind, Read};
use std::net::TcpListener;
use std::time::Duration;

const LIBRARY: &str = r#"
pub fn reads(one: usize) -> u8 {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/src/../data/letters");
    assert_eq!(std::fs::read(path).unwrap(), include_bytes!("../data/letters"));
    std::fs::read(path).unwrap()[one - 1] //~ - => + : Killed
}
pub fn deletes(one: i32) {
    if one - 1 != 0 { std::fs::remove_dir_all("data").unwrap(); } //~ - => + : Survived
}
pub fn crashes(one: i32) {
    if one - 1 != 0 { std::process::abort(); } //~ - => + : Killed
}
pub fn hangs(one: i32) {
    if one - 1 != 0 { std::thread::sleep(std::time::Duration::MAX); } //~ - => + : Timeout
}
"#;

/// It stays connected to the outer test for as long as it lives.
const LINGERER: &str = r#"
fn main() {
    let _line = std::net::TcpStream::connect(std::env::var("LISTENER").unwrap()).unwrap();
    println!("{}", std::env::args().count() + 1); //~ + => - : Killed
    std::thread::sleep(std::time::Duration::from_secs(300));
}
"#;

const TESTS: &str = r#"
use std::{io::Read, process::*};
const _: &str = include_str!("../../beside.txt");
#[test] fn read() { assert_eq!(subject::reads(1), b'a'); }
#[test] fn remove() { subject::deletes(1); }
#[test] fn crash() { subject::crashes(1); }
#[test] fn hang() { subject::hangs(1); }
#[test] fn leave_a_child() {
    let child = Command::new(env!("CARGO_BIN_EXE_subject")).stdout(Stdio::piped()).spawn();
    assert_eq!(child.unwrap().stdout.unwrap().bytes().next().unwrap().unwrap(), b'2');
}
"#;

#[test]
fn tests_find_their_files_and_mutants_leave_no_damage_and_no_process() {
    let project = Project::library(LIBRARY);
    project
        .write("src/main.rs", LINGERER)
        .write("tests/all.rs", TESTS)
        .write("data/letters", "abc")
        .write("../beside.txt", "in the repository, above the workspace")
        .write("../.git/HEAD", "ref: refs/heads/main\n");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    run(judge_command(&project, "--timeout 2").env("LISTENER", address)).exits(2);

    assert_eq!(assert_marks(&project), 5);
    assert!(field(&project, &id_in(&project, "crashes"), "/statusReason").contains("crashed"));
    assert_eq!(project.read("data/letters"), "abc");
    assert_eq!(
        has_notice(&project, &["nothing confines"]),
        // Only under Wine, which takes labels and does not enforce them.
        std::env::var_os("MUTAGEN_ALLOW_UNCONFINED").is_some()
    );

    listener.set_nonblocking(true).unwrap();
    let lines: Vec<_> = listener.incoming().map_while(Result::ok).collect();
    assert!(!lines.is_empty());
    for mut line in lines {
        line.set_nonblocking(false).unwrap();
        line.set_read_timeout(Some(Duration::from_secs(30)))
            .unwrap();
        let heard = line.read(&mut [0]).map_err(|error| error.kind());
        assert!(
            matches!(heard, Ok(0) | Err(ErrorKind::ConnectionReset)),
            "a child outlived its test: {heard:?}"
        );
    }
}

#[test]
fn a_test_command_is_a_line_of_the_systems_shell() {
    let project = Project::library(
        "pub fn checked(n: i32) -> i32 {
            n + 1 //~ + => - : Killed
        }
        #[test] fn check() { assert_eq!(checked(5), 6); }",
    );
    let line = r#"cd src && cargo test --lib -- --skip "no check""#;
    run(judge_command(&project, "--test-command").arg(line)).exits(0);
    assert_marks(&project);
}

/// On Linux, `containment` has this and more.
#[cfg(not(target_os = "linux"))]
#[test]
fn memory_is_capped() {
    let project = Project::library(
        "pub fn hoards(one: i32) {
            if one - 1 != 0 { //~ - => + : Killed
                let _hoard = std::hint::black_box(vec![1u8; 1 << 29]);
                std::thread::sleep(std::time::Duration::from_secs(2));
            }
        }
        #[test] fn hoard() { hoards(1); }",
    );
    judge(&project, "--lib --memory-cap 256M --timeout 60").exits(0);
    assert_marks(&project);
}
