//! A process of low integrity, and all that it starts, can write only to what is labelled low.

use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{FromRawHandle, OwnedHandle};
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use walkdir::WalkDir;
use windows_sys::Win32::Security::{
    ACL, ACL_REVISION, AddMandatoryAce, CONTAINER_INHERIT_ACE, GetFileSecurityW, InitializeAcl,
    InitializeSecurityDescriptor, LABEL_SECURITY_INFORMATION, OBJECT_INHERIT_ACE,
    SECURITY_DESCRIPTOR, SECURITY_MANDATORY_LABEL_AUTHORITY, SID, SID_AND_ATTRIBUTES,
    SetFileSecurityW, SetSecurityDescriptorSacl, SetTokenInformation, TOKEN_ADJUST_DEFAULT,
    TOKEN_MANDATORY_LABEL, TokenIntegrityLevel,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

const SE_GROUP_INTEGRITY: u32 = 0x20;
const SYSTEM_MANDATORY_LABEL_NO_WRITE_UP: u32 = 1;
/// S-1-16-4096.
const LOW: SID = SID {
    Revision: 1,
    SubAuthorityCount: 1,
    IdentifierAuthority: SECURITY_MANDATORY_LABEL_AUTHORITY,
    SubAuthority: [0x1000],
};

/// A file system with no labels, such as FAT, is not protected by them either.
///
/// A program whose file is labelled low runs so, whoever starts it. So none is labelled, and in
/// `builds`, where other processes make programs later, only directories inherit the label.
pub fn confine_writes(files: &[PathBuf], builds: &[PathBuf]) -> io::Result<()> {
    for path in labellable(builds).filter(|path| !has_label(path)) {
        _ = label(&path, CONTAINER_INHERIT_ACE);
    }
    for path in labellable(files) {
        _ = label(&path, CONTAINER_INHERIT_ACE | OBJECT_INHERIT_ACE);
    }
    lower_this_process()
}

/// The walk follows no junction, and so reaches nothing of the user's that the copy leads to.
fn labellable(roots: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    let entries = roots.iter().flat_map(WalkDir::new).flatten();
    let entries = entries.filter(|entry| !entry.path_is_symlink());
    let is_program = |path: &Path| {
        path.extension()
            .is_some_and(|kind| kind.eq_ignore_ascii_case("exe"))
    };
    entries
        .map(walkdir::DirEntry::into_path)
        .filter(move |path| !is_program(path))
}

fn wide(path: &Path) -> Vec<u16> {
    path.as_os_str().encode_wide().chain([0]).collect()
}

fn has_label(path: &Path) -> bool {
    /// The headers of a descriptor and of its list, and one entry.
    const SIZE_WITH_A_LABEL: u32 = 20 + 8 + 20;
    let (name, mut size) = (wide(path), 0);
    // SAFETY: with no buffer, it writes only the size that one would need.
    unsafe {
        GetFileSecurityW(
            name.as_ptr(),
            LABEL_SECURITY_INFORMATION,
            null_mut(),
            0,
            &mut size,
        )
    };
    size >= SIZE_WITH_A_LABEL
}

/// Only what is made later in a directory inherits from it.
fn label(path: &Path, inheritance: u32) -> bool {
    let name = wide(path);
    let (mut low, mut list, mut descriptor) = (LOW, [0u32; 16], SECURITY_DESCRIPTOR::default());
    let size = size_of_val(&list) as u32;
    let (low, descriptor) = ((&raw mut low).cast(), (&raw mut descriptor).cast());
    let list: *mut ACL = list.as_mut_ptr().cast();
    // SAFETY: each pointer is to a local of the right type, and the list has room for its one entry.
    unsafe {
        InitializeAcl(list, size, ACL_REVISION) != 0
            && AddMandatoryAce(
                list,
                ACL_REVISION,
                inheritance,
                SYSTEM_MANDATORY_LABEL_NO_WRITE_UP,
                low,
            ) != 0
            && InitializeSecurityDescriptor(descriptor, 1) != 0
            && SetSecurityDescriptorSacl(descriptor, 1, list, 0) != 0
            && SetFileSecurityW(name.as_ptr(), LABEL_SECURITY_INFORMATION, descriptor) != 0
    }
}

fn lower_this_process() -> io::Result<()> {
    let (mut token, mut low) = (null_mut(), LOW);
    // SAFETY: it writes only the handle.
    if unsafe { OpenProcessToken(GetCurrentProcess(), TOKEN_ADJUST_DEFAULT, &mut token) } == 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the handle is open, and nothing else owns it.
    let _token = unsafe { OwnedHandle::from_raw_handle(token) };
    let level = TOKEN_MANDATORY_LABEL {
        Label: SID_AND_ATTRIBUTES {
            Sid: (&raw mut low).cast(),
            Attributes: SE_GROUP_INTEGRITY,
        },
    };
    let size = (size_of_val(&level) + size_of::<SID>()) as u32;
    // SAFETY: the pointer is to the structure that the class names. The proof shows a failure.
    unsafe { SetTokenInformation(token, TokenIntegrityLevel, (&raw const level).cast(), size) };
    Ok(())
}
