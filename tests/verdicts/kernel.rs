//! What this machine can confine, asked of the kernel and not of mutagen.

use crate::support::judge_command;
use mutagen_tests::{Project, Ran, run};
use std::ffi::c_long;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::LazyLock;

/// One way to run the command.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    pub isolation: &'static str,
    /// For root: as a user with no privilege, who owns the same files.
    drops_root: bool,
}

/// Every isolation that confines here, as this user and, for root, as another.
pub static SETTINGS: LazyLock<Vec<Setting>> = LazyLock::new(|| {
    let has_namespace = can_mount_overlay();
    let is_root = std::fs::metadata("/proc/self").unwrap().uid() == 0;
    let mut settings = Vec::new();
    for (isolation, confines) in [("namespace", has_namespace), ("copy", has_landlock())] {
        settings.extend(confines.then_some(Setting {
            isolation,
            drops_root: false,
        }));
        settings.extend((confines && is_root && has_namespace).then_some(Setting {
            isolation,
            drops_root: true,
        }));
    }
    assert!(
        !settings.is_empty(),
        "this kernel confines nothing, so harm cannot be tested"
    );
    settings
});

/// One setting for each isolation.
pub fn isolations() -> impl Iterator<Item = Setting> {
    SETTINGS
        .iter()
        .copied()
        .filter(|setting| !setting.drops_root)
}

const CREATE_RULESET: c_long = 444;

unsafe extern "C" {
    fn syscall(number: c_long, ...) -> c_long;
    fn prctl(option: i32, ...) -> i32;
}

/// A seccomp filter makes the kernel seem to lack it.
pub fn without_landlock(command: &mut Command) {
    const SET_SECCOMP: i32 = 22;
    const SET_NO_NEW_PRIVS: i32 = 38;
    #[repr(C)]
    struct Step(u16, u8, u8, u32);
    #[repr(C)]
    struct Program(u16, *const Step);
    let hide = || {
        // Load the call's number, compare it, and fail with `ENOSYS` or allow.
        let steps = [
            Step(0x20, 0, 0, 0),
            Step(0x15, 0, 1, CREATE_RULESET as u32),
            Step(0x06, 0, 0, 0x5_0000 | 38),
            Step(0x06, 0, 0, 0x7fff_0000),
        ];
        let (program, [none, yes, filter]) = (Program(4, steps.as_ptr()), [0 as c_long, 1, 2]);
        // SAFETY: the program outlives the call, which copies it.
        match unsafe {
            prctl(SET_NO_NEW_PRIVS, yes, none, none, none) | prctl(SET_SECCOMP, filter, &program)
        } {
            0 => Ok(()),
            _ => Err(std::io::Error::last_os_error()),
        }
    };
    // SAFETY: between fork and exec it only makes system calls.
    unsafe { command.pre_exec(hide) };
}

fn has_landlock() -> bool {
    const ASK_VERSION: c_long = 1;
    // SAFETY: with this flag the call reads and writes no memory.
    unsafe { syscall(CREATE_RULESET, 0 as c_long, 0 as c_long, ASK_VERSION) > 0 }
}

fn can_mount_overlay() -> bool {
    let scratch = tempfile::tempdir().unwrap();
    let script = "mkdir l u w && mount -t overlay overlay -o lowerdir=l,upperdir=u,workdir=w,userxattr l && rm -r w/*";
    let mut unshare = Command::new("unshare");
    unshare
        .args(["-Urm", "sh", "-c", script])
        .current_dir(&scratch);
    unshare.output().is_ok_and(|output| output.status.success())
}

impl Setting {
    pub fn run(self, command: &Command) -> Ran {
        let mut wrapped = Command::new(if self.drops_root { "unshare" } else { "env" });
        if self.drops_root {
            wrapped.args(["--map-user=1000", "--map-group=1000"]);
        }
        wrapped.arg(command.get_program()).args(command.get_args());
        for (name, value) in command.get_envs() {
            match value {
                Some(value) => wrapped.env(name, value),
                None => wrapped.env_remove(name),
            };
        }
        // Shown if the test fails.
        println!("{self:?}");
        run(wrapped
            .env("MUTAGEN_ISOLATION", self.isolation)
            .current_dir(command.get_current_dir().unwrap()))
    }

    pub fn judge(self, project: &Project, arguments: &str) -> Ran {
        self.run(&judge_command(project, arguments))
    }
}
