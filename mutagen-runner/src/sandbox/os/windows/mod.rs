//! Windows: a job object holds a command and all that it starts, and counts their time.

mod integrity;

pub use integrity::confine_writes;

use super::lacking::Sleepers;
use crate::sandbox::protocol::Confinement;
use std::cell::Cell;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;
use std::{io, ptr};
use windows_sys::Win32::Foundation::{FILETIME, HANDLE, NTSTATUS};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION,
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_BASIC_ACCOUNTING_INFORMATION,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectBasicAccountingInformation,
    JobObjectBasicProcessIdList, JobObjectExtendedLimitInformation, QueryInformationJobObject,
    SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::ProcessStatus::{K32GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, CREATE_SUSPENDED, GetCurrentProcess, GetProcessTimes, OpenProcess,
    PROCESS_QUERY_LIMITED_INFORMATION,
};

#[link(name = "ntdll", kind = "raw-dylib")]
unsafe extern "system" {
    /// `ResumeThread` needs a handle that the standard library does not give out.
    fn NtResumeProcess(process: HANDLE) -> NTSTATUS;
}

/// Ctrl-C does not reach a new process group.
pub fn prepare_supervisor(command: &mut Command, _: &Confinement) {
    command.creation_flags(CREATE_NEW_PROCESS_GROUP);
}

pub fn become_supervisor() {}

/// Nothing here marks a process. A test whose compiler needs more runs with no cap.
pub fn lift_memory_cap() {}

/// A command, and every process that descends from it. They end when this is dropped, and so also
/// if the supervisor is killed.
pub struct Group {
    job: OwnedHandle,
    /// Known once they have all ended.
    processor_time: Cell<Duration>,
}

impl Group {
    pub fn spawn(mut command: Command, _: Option<u64>) -> io::Result<(Group, Child)> {
        let group = Group::new()?;
        // It must start nothing before it is in the job.
        let mut leader = command.creation_flags(CREATE_SUSPENDED).spawn()?;
        let (job, process) = (group.job.as_raw_handle(), leader.as_raw_handle());
        // SAFETY: both handles are open.
        if unsafe { AssignProcessToJobObject(job, process) == 0 || NtResumeProcess(process) < 0 } {
            let error = io::Error::last_os_error();
            _ = leader.kill();
            return Err(error);
        }
        Ok((group, leader))
    }

    fn new() -> io::Result<Group> {
        // SAFETY: null stands for the default rights, and for no name.
        let job = unsafe { CreateJobObjectW(ptr::null(), ptr::null()) };
        if job.is_null() {
            return Err(io::Error::last_os_error());
        }
        let group = Group {
            // SAFETY: the handle is open, and nothing else owns it.
            job: unsafe { OwnedHandle::from_raw_handle(job) },
            processor_time: Cell::default(),
        };

        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        // A crash must not wait for someone to close its dialog.
        limits.BasicLimitInformation.LimitFlags =
            JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
        let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits));
        // SAFETY: the pointer and the size are those of the structure that the class names.
        match unsafe { SetInformationJobObject(job, class, (&raw const limits).cast(), size as _) }
        {
            0 => Err(io::Error::last_os_error()),
            _ => Ok(group),
        }
    }

    /// The memory that its largest process uses. A job's own limit would count what is only reserved
    /// for it.
    pub fn memory(&self) -> u64 {
        /// `JOBOBJECT_BASIC_PROCESS_ID_LIST`, with room for its ids.
        #[repr(C)]
        struct List([u32; 2], [usize; 256]);
        let mut list = List([0; 2], [0; 256]);
        let (job, class) = (self.job.as_raw_handle(), JobObjectBasicProcessIdList);
        let (size, into) = (size_of_val(&list) as _, (&raw mut list).cast());
        // SAFETY: it writes no more than `size` bytes, in the layout that the class names.
        unsafe { QueryInformationJobObject(job, class, into, size, ptr::null_mut()) };
        let ids = list.1.into_iter().filter(|id| *id != 0);
        ids.filter_map(working_set).max().unwrap_or(0)
    }

    pub fn end(&self) {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(self.job.as_raw_handle(), 1) };
    }

    /// Waits for them to go, since a file that is open, or is a working directory, cannot be removed.
    pub fn end_orphans(&self) {
        for _ in 0..1000 {
            if self.accounts().ActiveProcesses == 0 {
                break;
            }
            self.end();
            std::thread::sleep(Duration::from_millis(1));
        }
        let accounts = self.accounts();
        let ticks = accounts.TotalUserTime + accounts.TotalKernelTime;
        self.processor_time.set(duration(ticks.unsigned_abs()));
    }

    /// All zero if they cannot be read.
    fn accounts(&self) -> JOBOBJECT_BASIC_ACCOUNTING_INFORMATION {
        let mut accounts = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
        let (job, class) = (
            self.job.as_raw_handle(),
            JobObjectBasicAccountingInformation,
        );
        let (size, into) = (size_of_val(&accounts) as _, (&raw mut accounts).cast());
        // SAFETY: the pointer and the size are those of the structure that the class names.
        unsafe { QueryInformationJobObject(job, class, into, size, ptr::null_mut()) };
        accounts
    }

    /// Of this process, and of the command once it has ended.
    pub fn processor_time(&self) -> Duration {
        let mut times = [FILETIME::default(); 4];
        let [creation, exit, kernel, user] = &mut times;
        // SAFETY: each pointer is to a structure of the right type.
        unsafe { GetProcessTimes(GetCurrentProcess(), creation, exit, kernel, user) };
        let ticks = |time: &FILETIME| {
            (u64::from(time.dwHighDateTime) << 32) | u64::from(time.dwLowDateTime)
        };
        duration(ticks(kernel) + ticks(user)) + self.processor_time.get()
    }

    pub fn sleepers(&self) -> Option<Sleepers> {
        None
    }
}

fn working_set(id: usize) -> Option<u64> {
    // SAFETY: it takes only numbers.
    let process = unsafe { OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, 0, id as u32) };
    // SAFETY: a handle that is not null is open, and nothing else owns it.
    let _owner = (!process.is_null()).then(|| unsafe { OwnedHandle::from_raw_handle(process) })?;
    let mut counters = PROCESS_MEMORY_COUNTERS::default();
    let size = size_of_val(&counters) as u32;
    // SAFETY: the pointer and the size are those of the structure that it fills in.
    unsafe { K32GetProcessMemoryInfo(process, &mut counters, size) };
    Some(counters.WorkingSetSize as u64)
}

fn duration(ticks: u64) -> Duration {
    Duration::from_nanos(ticks * 100)
}

pub fn wait_for(mut leader: Child) -> ExitStatus {
    leader.wait().expect("only this thread waits for it")
}
