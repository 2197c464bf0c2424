//! Our standard streams, and what they lead to.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::windows::io::{AsRawHandle, FromRawHandle};
use std::path::Path;
use std::sync::{LazyLock, OnceLock};
use std::time::Instant;

use windows_sys::Wdk::Storage::FileSystem::{
    FILE_PIPE_CLOSING_STATE, FILE_PIPE_LOCAL_INFORMATION, FilePipeLocalInformation,
    NtQueryInformationFile,
};
use windows_sys::Win32::Foundation::CompareObjectHandles;
use windows_sys::Win32::Storage::FileSystem::{
    FILE_TYPE_CHAR, FILE_TYPE_DISK, FILE_TYPE_PIPE, GetFileType,
};
use windows_sys::Win32::System::IO::IO_STATUS_BLOCK;

use super::{console, files, writer};
use crate::sys::Kind;

/// Something that stays open for the rest of the process's life.
#[derive(Clone, Copy)]
pub enum Descriptor {
    Standard(usize),
    Opened(&'static File),
}

pub const STDIN: Descriptor = Descriptor::Standard(0);
pub const STDOUT: Descriptor = Descriptor::Standard(1);
pub const STDERR: Descriptor = Descriptor::Standard(2);

impl Descriptor {
    pub fn file(self) -> &'static File {
        static STANDARD: LazyLock<[File; 3]> = LazyLock::new(|| {
            [
                io::stdin().as_raw_handle(),
                io::stdout().as_raw_handle(),
                io::stderr().as_raw_handle(),
            ]
            // SAFETY: a static is never dropped, so these are never closed. A stream that we
            // were not given is null, on which every call fails.
            .map(|handle| unsafe { File::from_raw_handle(handle) })
        });
        match self {
            Self::Standard(number) => &STANDARD[number],
            Self::Opened(file) => file,
        }
    }
}

impl Kind {
    /// The pipe that stands for a console in Git Bash's window counts as a terminal.
    pub fn of(descriptor: Descriptor) -> Self {
        Self::of_file(descriptor.file())
    }

    pub(super) fn of_file(file: &File) -> Self {
        // SAFETY: the call has no memory effects.
        match unsafe { GetFileType(file.as_raw_handle()) } {
            FILE_TYPE_DISK => Self::File,
            _ if file.is_terminal() => Self::Terminal,
            FILE_TYPE_PIPE => Self::Pipe,
            FILE_TYPE_CHAR => Self::Null,
            _ => Self::Closed,
        }
    }
}

pub fn is_same_descriptor(one: Descriptor, other: Descriptor) -> bool {
    std::ptr::eq(one.file(), other.file())
}

pub fn same_place(one: Descriptor, other: Descriptor) -> bool {
    // SAFETY: the call has no memory effects.
    let is_copy =
        unsafe { CompareObjectHandles(one.file().as_raw_handle(), other.file().as_raw_handle()) };
    is_copy != 0
        || console::mode(one).and(console::mode(other)).is_some()
        || files::is_same_file(one.file(), other.file())
}

/// This waits for any write to the pipe that is under way, also in another process.
pub fn reader_is_gone(pipe: Descriptor) -> bool {
    let (mut status, mut info) =
        (IO_STATUS_BLOCK::default(), FILE_PIPE_LOCAL_INFORMATION::default());
    // SAFETY: the call writes only to `status`, and to `info` within the size that it is given.
    let result = unsafe {
        NtQueryInformationFile(
            pipe.file().as_raw_handle(),
            &mut status,
            (&raw mut info).cast(),
            size_of_val(&info) as u32,
            FilePipeLocalInformation,
        )
    };
    result >= 0 && info.NamedPipeState == FILE_PIPE_CLOSING_STATE
}

/// Our own stream or `NUL`, if that is what the path names. Unix's names are for scripts that run on both.
pub fn own_output(path: &Path) -> Option<Descriptor> {
    match path.to_str()? {
        "-" | "/dev/stdout" => Some(STDOUT),
        "/dev/stderr" => Some(STDERR),
        "NUL" | "nul" | "/dev/null" => null().ok(),
        _ => None,
    }
}

/// Opens a file to append to, for the rest of the process's life. No opening waits here.
pub fn open_output(path: &Path, _deadline: Option<Instant>) -> io::Result<Descriptor> {
    if let Some(own) = own_output(path) {
        return Ok(own);
    }
    let file = File::options().append(true).create(true).open(path)?;
    Ok(Descriptor::Opened(Box::leak(Box::new(file))))
}

pub fn null() -> io::Result<Descriptor> {
    static NULL: OnceLock<File> = OnceLock::new();
    if let Some(null) = NULL.get() {
        return Ok(Descriptor::Opened(null));
    }
    let opened = File::options().read(true).write(true).open("NUL")?;
    Ok(Descriptor::Opened(NULL.get_or_init(|| opened)))
}

pub fn write_stderr(bytes: &[u8]) -> io::Result<()> {
    writer::blocking(STDERR).write_all(bytes)
}

/// Unlike the standard library's, it reports a stream that we were not given.
pub struct Stdout;

impl Stdout {
    pub fn reader_is_gone() -> bool {
        reader_is_gone(STDOUT)
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        writer::blocking(STDOUT).write(bytes).map_err(|error| Self::explain(&error))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
