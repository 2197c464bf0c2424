//! Starting a child inside its job, with its three streams and no other handle of ours.
//!
//! The standard library can do neither. A child that is put in a job after it has been created is
//! left behind if we are killed in between.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::marker::PhantomData;
use std::os::windows::io::{AsHandle, AsRawHandle, BorrowedHandle, OwnedHandle};
use std::path::Path;
use std::time::Instant;
use std::{env, ptr};

use windows_sys::Win32::Foundation::{
    ERROR_BAD_EXE_FORMAT, ERROR_COMMITMENT_LIMIT, ERROR_EXE_MACHINE_TYPE_MISMATCH,
    ERROR_FILENAME_EXCED_RANGE, ERROR_NO_SYSTEM_RESOURCES, ERROR_NOT_ENOUGH_MEMORY,
    ERROR_OUTOFMEMORY, ERROR_SHARING_VIOLATION, HANDLE, HANDLE_FLAG_INHERIT, SetHandleInformation,
};
use windows_sys::Win32::System::Threading::{
    CREATE_UNICODE_ENVIRONMENT, CreateProcessW, DeleteProcThreadAttributeList,
    EXTENDED_STARTUPINFO_PRESENT, GetExitCodeProcess, InitializeProcThreadAttributeList,
    LPPROC_THREAD_ATTRIBUTE_LIST, PROC_THREAD_ATTRIBUTE_HANDLE_LIST,
    PROC_THREAD_ATTRIBUTE_JOB_LIST, PROCESS_CREATION_FLAGS, PROCESS_INFORMATION,
    STARTF_USESTDHANDLES, STARTUPINFOEXW, UpdateProcThreadAttribute,
};

use super::command_line::{CommandLine, PERCENT_VARIABLE};
use super::program::locate;
use super::{Job, check, null, own, wait_for_any, wide};
use crate::policy::{Exit, SpawnError};
use crate::sys::Launch;

/// Its handle is signalled once it has ended.
pub struct Process(OwnedHandle);

impl Process {
    pub fn exit(&self) -> Option<Exit> {
        // The code alone does not tell: 259 also stands for a process that still runs.
        if !wait_for_any(&[self.as_handle()], Some(Instant::now())).ok()? {
            return None;
        }
        let mut code = 0;
        // SAFETY: the call writes only to `code`.
        check(unsafe { GetExitCodeProcess(self.0.as_raw_handle(), &mut code) }).ok()?;
        Some(Exit::Code(code))
    }
}

impl AsHandle for Process {
    fn as_handle(&self) -> BorrowedHandle<'_> {
        self.0.as_handle()
    }
}

impl SpawnError {
    pub fn of(error: &io::Error) -> Self {
        match (error.kind(), error.raw_os_error().unwrap_or(0) as u32) {
            (ErrorKind::NotFound, _) => Self::NotFound,
            (ErrorKind::ArgumentListTooLong, _) | (_, ERROR_FILENAME_EXCED_RANGE) => Self::TooLong,
            (
                _,
                ERROR_SHARING_VIOLATION
                | ERROR_NOT_ENOUGH_MEMORY
                | ERROR_OUTOFMEMORY
                | ERROR_NO_SYSTEM_RESOURCES
                | ERROR_COMMITMENT_LIMIT,
            ) => Self::Transient,
            _ => Self::NotExecutable,
        }
    }
}

/// The child shares our console, and so its Ctrl-C.
pub fn spawn(launch: &Launch, streams: [BorrowedHandle; 3], job: &Job) -> io::Result<Process> {
    let (name, arguments) = launch.argv.split_first().ok_or(ErrorKind::NotFound)?;
    let not_a_program = || {
        io::Error::other(
            "Windows starts only .exe, .com, .cmd and .bat files; put its interpreter before it",
        )
    };
    let Some(program) = locate(name.as_ref()) else {
        let is_path = Path::new(name).file_name() != Some(name);
        return Err(if is_path && Path::new(name).is_file() {
            not_a_program()
        } else {
            ErrorKind::NotFound.into()
        });
    };
    let line = CommandLine::new(program, arguments)?;
    let mut changes: Vec<_> =
        launch.env.iter().map(|(name, value)| (*name, value.as_deref())).collect();
    if line.uses_percent_variable {
        changes.push((PERCENT_VARIABLE.as_ref(), Some("%".as_ref())));
    }
    let start = Start {
        program: &line.program,
        line: &line.text,
        changes: &changes,
        folder: launch.folder,
        streams,
        job: Some(job),
        flags: 0,
    };
    start.create().map_err(|error| match error.raw_os_error().unwrap_or(0) as u32 {
        ERROR_BAD_EXE_FORMAT | ERROR_EXE_MACHINE_TYPE_MISMATCH => not_a_program(),
        _ => error,
    })
}

pub(super) struct Start<'a> {
    pub program: &'a Path,
    pub line: &'a OsStr,
    /// To our environment; `None` unsets a variable.
    pub changes: &'a [(&'a OsStr, Option<&'a OsStr>)],
    pub folder: Option<&'a Path>,
    pub streams: [BorrowedHandle<'a>; 3],
    pub job: Option<&'a Job>,
    pub flags: PROCESS_CREATION_FLAGS,
}

impl Start<'_> {
    pub fn create(&self) -> io::Result<Process> {
        let [stdin, stdout, stderr] = self.streams.map(inheritable);
        let streams = [stdin?, stdout?, stderr?];
        let handles = streams.each_ref().map(AsRawHandle::as_raw_handle);
        let jobs = Vec::from_iter(self.job.map(|job| job.0.as_raw_handle()));
        let mut attributes = Attributes::new()?;
        attributes.add(PROC_THREAD_ATTRIBUTE_HANDLE_LIST, &handles)?;
        if !jobs.is_empty() {
            attributes.add(PROC_THREAD_ATTRIBUTE_JOB_LIST, &jobs)?;
        }

        let mut startup =
            STARTUPINFOEXW { lpAttributeList: attributes.as_ptr(), ..Default::default() };
        startup.StartupInfo.cb = size_of_val(&startup) as u32;
        startup.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
        startup.StartupInfo.hStdInput = handles[0];
        startup.StartupInfo.hStdOutput = handles[1];
        startup.StartupInfo.hStdError = handles[2];
        let (program, mut line) = (wide(self.program), wide(self.line));
        let (environment, folder) = (self.environment(), self.folder.map(wide));
        let mut created = PROCESS_INFORMATION::default();
        // SAFETY: each string ends with a NUL, and all of it outlives the call, which writes only to
        // `line` and `created`. The two handles in that are new.
        unsafe {
            check(CreateProcessW(
                program.as_ptr(),
                line.as_mut_ptr(),
                ptr::null(),
                ptr::null(),
                1,
                self.flags | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT,
                environment.as_ptr().cast(),
                folder.as_ref().map_or(ptr::null(), Vec::as_ptr),
                (&raw const startup).cast(),
                &mut created,
            ))?;
            drop(own(created.hThread));
            own(created.hProcess).map(Process)
        }
    }

    /// Windows wants it sorted, and ignores the case of names.
    fn environment(&self) -> Vec<u16> {
        let entry = |name: &OsStr, value: &OsStr| wide([name, value].join(OsStr::new("=")));
        let mut entries = BTreeMap::new();
        for (name, value) in env::vars_os() {
            entries.insert(name.to_ascii_uppercase(), entry(&name, &value));
        }
        for (name, value) in self.changes {
            entries.insert(
                name.to_ascii_uppercase(),
                value.map_or(Vec::new(), |value| entry(name, value)),
            );
        }
        entries.into_values().flatten().chain([0, 0]).collect()
    }
}

/// A stream that we were not given becomes `NUL`, since the list takes only open handles.
fn inheritable(stream: BorrowedHandle) -> io::Result<OwnedHandle> {
    let copy = match stream.try_clone_to_owned() {
        Ok(copy) if !copy.as_raw_handle().is_null() => copy,
        _ => null()?.file().as_handle().try_clone_to_owned()?,
    };
    // SAFETY: the call has no memory effects.
    check(unsafe {
        SetHandleInformation(copy.as_raw_handle(), HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT)
    })?;
    Ok(copy)
}

/// Up to two lists of handles, which it only points to.
struct Attributes<'a>(Vec<usize>, PhantomData<&'a [HANDLE]>);

impl<'a> Attributes<'a> {
    fn new() -> io::Result<Self> {
        let mut size = 0;
        // SAFETY: with no buffer, the call only writes the size that it needs.
        unsafe { InitializeProcThreadAttributeList(ptr::null_mut(), 2, 0, &mut size) };
        let mut buffer = vec![0; size.div_ceil(size_of::<usize>())];
        // SAFETY: the buffer has that size, and is aligned for pointers.
        check(unsafe {
            InitializeProcThreadAttributeList(buffer.as_mut_ptr().cast(), 2, 0, &mut size)
        })?;
        Ok(Self(buffer, PhantomData))
    }

    fn as_ptr(&mut self) -> LPPROC_THREAD_ATTRIBUTE_LIST {
        self.0.as_mut_ptr().cast()
    }

    fn add(&mut self, attribute: u32, handles: &'a [HANDLE]) -> io::Result<()> {
        let (start, size) = (handles.as_ptr().cast(), size_of_val(handles));
        // SAFETY: the list is initialised, and the handles outlive it.
        check(unsafe {
            UpdateProcThreadAttribute(
                self.as_ptr(),
                0,
                attribute as usize,
                start,
                size,
                ptr::null_mut(),
                ptr::null(),
            )
        })
    }
}

impl Drop for Attributes<'_> {
    fn drop(&mut self) {
        // SAFETY: the list is initialised, and is not used again.
        unsafe { DeleteProcThreadAttributeList(self.as_ptr()) };
    }
}
