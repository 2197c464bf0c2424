//! A job object: a child, and every process that it starts.

use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::{io, ptr};

use windows_sys::Win32::System::JobObjects::{
    CreateJobObjectW, JOB_OBJECT_LIMIT, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectBasicAccountingInformation, JobObjectExtendedLimitInformation,
    QueryInformationJobObject, SetInformationJobObject, TerminateJobObject,
};

use super::{check, own};
use crate::policy::Exit;

/// Its processes are killed when it is dropped, and when we are killed.
///
/// None may leave it. Git Bash's programs leave any job that lets them.
pub struct Job(pub(super) OwnedHandle);

impl Job {
    pub fn new() -> io::Result<Self> {
        // SAFETY: the call takes no memory of ours, and the handle is new.
        let job = Self(unsafe { own(CreateJobObjectW(ptr::null(), ptr::null())) }?);
        job.set_limits(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)?;
        Ok(job)
    }

    /// Lets its processes live on without us.
    pub fn release(self) {
        let _ = self.set_limits(0);
    }

    fn set_limits(&self, flags: JOB_OBJECT_LIMIT) -> io::Result<()> {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = flags;
        // SAFETY: the call reads `limits`, which is of the class and size that it is told.
        check(unsafe {
            SetInformationJobObject(
                self.0.as_raw_handle(),
                JobObjectExtendedLimitInformation,
                (&raw const limits).cast(),
                size_of_val(&limits) as u32,
            )
        })
    }

    /// The processes end soon after this returns.
    pub fn kill(&self, exit: Exit) {
        // SAFETY: the call has no memory effects.
        unsafe { TerminateJobObject(self.0.as_raw_handle(), exit.code()) };
    }

    pub fn is_empty(&self) -> bool {
        let mut counts = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
        // SAFETY: the call writes only to `counts`, which is of the class and size that it is told.
        unsafe {
            QueryInformationJobObject(
                self.0.as_raw_handle(),
                JobObjectBasicAccountingInformation,
                (&raw mut counts).cast(),
                size_of_val(&counts) as u32,
                ptr::null_mut(),
            )
        };
        counts.ActiveProcesses == 0
    }
}
