//! Real commands, started as a supervisor starts them. Landlock and seccomp bind only the test's thread.

use super::*;
use crate::sandbox::protocol::{Contacts, Look};
use crate::system::process::{Ending, Launch};
use std::fs;
use std::net::{TcpListener, TcpStream};
use std::process::Stdio;
use std::time::Duration;

struct Place {
    root: PathBuf,
    confined: Confined,
    _scratch: tempfile::TempDir,
}

impl Place {
    /// Commands run in `root`, where they may write.
    fn new() -> Place {
        let scratch = tempfile::tempdir().unwrap();
        let root = files::canonical(&scratch).unwrap();
        let (files, builds) = (vec![root.clone()], Vec::new());
        let confined = Confined::enter(&Confinement::Paths { files, builds }).unwrap();
        Place {
            root,
            confined,
            _scratch: scratch,
        }
    }

    fn run(&mut self, request: Request) -> Reply {
        self.try_to_run(request).unwrap()
    }

    fn try_to_run(&mut self, request: Request) -> Option<Reply> {
        let mut command = request.launch.command();
        command.stdout(Stdio::null()).stderr(Stdio::null());
        assert!(self.confined.prepare(&request).unwrap());
        let (_, mut child) = self.confined.spawn(command, &request).unwrap();
        let reply = Reply::new(match child.wait().unwrap().success() {
            true => Ending::Passed,
            false => Ending::Failed,
        });
        self.confined.conclude(&request, reply).unwrap()
    }

    fn shell(&self, script: &str) -> Request {
        let mut launch = Launch::new("sh", &self.root);
        launch.add(["-c", script]);
        Request {
            launch,
            is_observed: true,
            ..Request::default()
        }
    }

    /// Runs [`actor`].
    fn act(&self, part: &str) -> Request {
        let mut launch = Launch::new(std::env::current_exe().unwrap(), &self.root);
        launch.add(["--ignored", "--test-threads=1", "linux::tests::actor"]);
        launch.set("PART", part);
        Request {
            launch,
            is_observed: true,
            ..Request::default()
        }
    }

    fn contacts(&mut self, request: Request) -> Contacts {
        let reply = self.run(request);
        assert_eq!(reply.ending, Ending::Passed);
        reply.contacts.unwrap()
    }
}

#[test]
#[ignore = "other tests run it as their command"]
fn actor() {
    match std::env::var("PART").unwrap_or_default().as_str() {
        "" => {}
        "pair" => {
            use std::os::unix::net::UnixStream;
            let (mut one, _other) = UnixStream::pair().unwrap();
            io::Write::write_all(&mut one, b"text").unwrap();
            UnixStream::connect("absent.socket").unwrap_err();
        }
        "timer" => {
            _ = io::stdin().read_line(&mut String::new());
            let mut timer = std::ptr::null_mut();
            // SAFETY: null stands for the usual event, and the call writes only the id.
            unsafe { libc::timer_create(libc::CLOCK_MONOTONIC, std::ptr::null_mut(), &mut timer) };
            fs::write("has-timer", "").unwrap();
            _ = io::stdin().read_line(&mut String::new());
        }
        "listener" => _ = seccomp::Listener::install(seccomp::Scope::Changes),
        // SAFETY: with a null pointer the call only fails.
        "ring" => _ = unsafe { libc::syscall(libc::SYS_io_uring_setup, 1, 0) },
        address => _ = TcpStream::connect(address).unwrap(),
    }
}

/// A thread can have only one listener, and that of the run which judges these tests comes first.
fn is_judged() -> bool {
    std::env::var_os(crate::system::env::SUPERVISED).is_some()
}

#[test]
fn files_are_told_by_the_names_that_a_command_and_its_children_gave() {
    if is_judged() {
        return;
    }
    let mut place = Place::new();
    let root = place.root.clone();
    for file in ["data/read", "data/seen", "listed/file", "moved/file"] {
        files::write_atomically(&root.join(file), "\n").unwrap();
    }
    std::os::unix::fs::symlink("data", root.join("link")).unwrap();
    let script = "cd link; test -e seen; read x < read; test -e read; cd ..; \
                  test -e link/absent; echo listed/* > out";
    let contacts = place.contacts(place.shell(script));
    let look = |contacts: &Contacts, path| contacts.files.get(&root.join(path)).copied();
    for (path, expected) in [
        ("data/seen", Some(Look::Examined)),
        ("data/read", Some(Look::Read)),
        ("link/absent", Some(Look::Examined)),
        ("listed", Some(Look::Read)),
        ("moved", None),
    ] {
        assert_eq!(look(&contacts, path), expected, "{path}");
    }
    assert_eq!(contacts.written, [root.join("out")].into());
    assert!(!contacts.started_program && !contacts.used_socket);

    let contacts = place.contacts(place.shell("mv moved new; ln -s new own; cat own/file"));
    assert_eq!(look(&contacts, "moved/file"), Some(Look::Read));
    assert_eq!(look(&contacts, "data/read"), None);
    assert!(contacts.started_program && fs::exists(root.join("new")).unwrap());

    let unasked = Request {
        is_observed: false,
        ..place.shell("true")
    };
    assert_eq!(place.run(unasked).contacts, None);
    assert_eq!(
        place.run(place.shell("test -e $(printf '\\377')")).contacts,
        None
    );
    assert_eq!(place.run(place.act("ring")).contacts, None);
}

#[test]
fn a_socket_counts_if_it_can_lead_outside_and_offline_it_leads_nowhere() {
    if is_judged() {
        return;
    }
    let mut place = Place::new();
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap().to_string();
    assert!(!place.contacts(place.act("pair")).used_socket);

    let offline = place.run(Request {
        is_offline: true,
        ..place.act(&address)
    });
    assert!(offline.ending == Ending::Failed && offline.contacts.unwrap().used_socket);
    server.set_nonblocking(true).unwrap();
    server.accept().unwrap_err();

    assert!(place.contacts(place.act(&address)).used_socket);
    server.accept().unwrap();
}

#[test]
fn a_sealed_command_is_ended_at_its_first_contact() {
    if is_judged() {
        return;
    }
    let mut place = Place::new();
    let own = place.root.join("own");
    fs::create_dir(&own).unwrap();
    for (step, is_harmless) in [
        ("echo > own/file 2> /dev/null; kill -0 $$", true),
        ("echo > beside", false),
        ("echo > own/../absent/file", false),
        ("sh -c :", false),
        ("kill -0 $PPID", false),
    ] {
        let request = Request {
            sealed_in: Some(vec![own.clone()]),
            ..place.shell(&format!("{step}; echo > own/end"))
        };
        let passed = place.run(request).ending == Ending::Passed;
        let reached_the_end = fs::remove_file(own.join("end")).is_ok();
        assert_eq!([passed, reached_the_end], [is_harmless; 2], "{step}");
    }
    assert!(!place.root.join("beside").exists());
}

#[test]
fn the_metadata_of_a_file_outside_is_kept_and_that_of_a_link_to_it_is_not() {
    if is_judged() {
        return;
    }
    let (mut place, victim) = (Place::new(), tempfile::NamedTempFile::new().unwrap());
    let victim = files::canonical(&victim).unwrap();
    std::os::unix::fs::symlink(&victim, place.root.join("link")).unwrap();
    for (script, is_refused) in [
        (
            "touch -h link && chgrp -h $(id -g) link && cp -a link copy",
            false,
        ),
        ("touch -c link", true),
        ("chgrp -h $(id -g) $(readlink link)", true),
        ("chmod 0 /proc/self/fd/3 3< link", true),
    ] {
        let reply = place.run(Request {
            is_observed: false,
            ..place.shell(script)
        });
        assert_eq!(reply.ending == Ending::Failed, is_refused, "{script}");
        assert_eq!(reply.refused.contains(&victim), is_refused, "{script}");
    }
}

#[test]
fn an_unconfined_command_is_observed_unless_the_filter_is_in_its_way() {
    if is_judged() {
        return;
    }
    let mut place = Place::new();
    place.confined = Confined::enter(&Confinement::Anywhere).unwrap();
    assert!(place.contacts(place.shell("echo > file")).written.len() == 1);
    assert!(place.try_to_run(place.act("listener")).is_none());
}

#[test]
fn a_process_that_has_a_timer_may_yet_wake() {
    let place = Place::new();
    let mut command = place.act("timer").launch.command();
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    let id = rustix::process::Pid::from_child(&child);
    let holds_within = |tries, condition: &dyn Fn() -> bool| {
        (0..tries).any(|_| {
            std::thread::sleep(Duration::from_millis(5));
            condition()
        })
    };
    let is_stuck = || Sleepers::among(&[id]).is_some();
    assert!(holds_within(10_000, &is_stuck));
    io::Write::write_all(child.stdin.as_mut().unwrap(), b"\n").unwrap();
    assert!(holds_within(10_000, &|| place
        .root
        .join("has-timer")
        .exists()));
    assert!(!holds_within(10, &is_stuck));
    child.wait().unwrap();
}

/// The second run is given the libraries that the first one found.
#[cfg(target_env = "gnu")]
#[test]
fn a_program_has_the_same_contacts_on_its_second_run() {
    if is_judged() {
        return;
    }
    let mut place = Place::new();
    let unused = place.root.join("libraries");
    let mut request = || {
        let mut request = place.act("");
        request.launch.set("LD_LIBRARY_PATH", &unused);
        request.launch.set("LD_DEBUG", "libs");
        request.launch.set("LD_DEBUG_OUTPUT", "searches");
        let mut contacts = place.contacts(request);
        let log = contacts.written.pop_first().unwrap();
        contacts.files.remove(&log);
        (
            contacts,
            fs::read_to_string(log)
                .unwrap()
                .contains("find library=libc.so"),
        )
    };
    let [(first, searched_first), (second, searched_again)] = [request(), request()];
    assert_eq!(
        (first, searched_first, searched_again),
        (second, true, false)
    );
}

#[cfg(target_env = "gnu")]
#[test]
fn a_child_searches_for_its_libraries_once_unless_it_has_a_path_of_its_own() {
    if is_judged() {
        return;
    }
    let mut place = Place::new();
    let mut searches = |script: &str| {
        let mut request = place.shell(script);
        request.launch.set("LD_DEBUG", "libs");
        request.launch.set("LD_DEBUG_OUTPUT", "searches");
        let logs = place.contacts(request).written.into_iter();
        let logs = logs.map(|log| fs::read_to_string(log).unwrap());
        logs.filter(|log| log.contains("find library=libc.so"))
            .count()
    };
    let (usual, own) = (
        "/bin/true; /bin/true; :",
        "LD_LIBRARY_PATH=/own /bin/true; :",
    );
    assert_eq!([usual, usual, own, own].map(&mut searches), [2, 0, 1, 1]);
}
