//! On Windows the child is put in a job object. Windows kills the job's processes when the parent's
//! handle to the job closes.
//!
//! A lock on the outcome file, as on Unix, would keep the child from writing to it.

use std::fs::File;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::process::{Command, ExitStatus};
use std::{io, ptr};

use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation,
    SetInformationJobObject,
};

pub fn run(command: &mut Command, _outcome_file: &File) -> io::Result<ExitStatus> {
    let job = kill_on_close_job()?;
    let mut child = command.spawn()?;
    // The call fails if the child has ended already, and then there is nothing to kill.
    // SAFETY: `job` and `child` keep both handles open during the call.
    unsafe { AssignProcessToJobObject(job.as_raw_handle(), child.as_raw_handle()) };
    child.wait()
}

/// The job needs no help from the child.
pub fn exit_with_parent(_outcome_file: File) {}

fn kill_on_close_job() -> io::Result<OwnedHandle> {
    // SAFETY: both arguments are optional. The result is null, or a new handle that nothing else owns.
    let job = unsafe { HandleOrNull::from_raw_handle(CreateJobObjectW(ptr::null(), ptr::null())) };
    let job = OwnedHandle::try_from(job).map_err(|_| io::Error::last_os_error())?;
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
    let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
    // SAFETY: the handle is open, and `limits` has the type that the class names and the size given.
    match unsafe {
        SetInformationJobObject(job.as_raw_handle(), class, (&raw const limits).cast(), size)
    } {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(job),
    }
}
