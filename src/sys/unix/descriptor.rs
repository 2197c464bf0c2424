//! What a descriptor leads to, and small operations on one.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::path::Path;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use rustix::fs::{FileType, OFlags, fcntl_getfl, fstat, stat};
use rustix::io::{Errno, FdFlags, fcntl_getfd, ioctl_fionread, retry_on_intr};
use rustix::termios::isatty;

use super::{Interest, Poll};
use crate::sys::Kind;

/// Something that stays open for the rest of the process's life.
pub type Descriptor = BorrowedFd<'static>;
/// Our end of a child's output.
pub type PipeReader = OwnedFd;

pub const STDIN: BorrowedFd<'static> = rustix::stdio::stdin();
pub const STDOUT: BorrowedFd<'static> = rustix::stdio::stdout();
pub const STDERR: BorrowedFd<'static> = rustix::stdio::stderr();

impl Kind {
    pub fn of(descriptor: BorrowedFd) -> Self {
        let Ok(status) = fstat(descriptor) else { return Self::Closed };
        let is_null = || stat("/dev/null").is_ok_and(|null| null.st_rdev == status.st_rdev);
        match FileType::from_raw_mode(status.st_mode) {
            FileType::RegularFile | FileType::BlockDevice => Self::File,
            FileType::Fifo => Self::Pipe,
            FileType::Socket => Self::Socket,
            FileType::Directory => Self::Closed,
            _ if isatty(descriptor) => Self::Terminal,
            _ if is_null() => Self::Null,
            _ => Self::Device,
        }
    }
}

pub fn is_same_descriptor(one: BorrowedFd, other: BorrowedFd) -> bool {
    one.as_raw_fd() == other.as_raw_fd()
}

pub fn same_place(one: BorrowedFd, other: BorrowedFd) -> bool {
    let place = |descriptor| fstat(descriptor).ok().map(|status| (status.st_dev, status.st_ino));
    place(one).is_some_and(|found| Some(found) == place(other))
}

pub fn reader_is_gone(descriptor: BorrowedFd) -> bool {
    Interest::HangUp.is_met(descriptor)
}

/// The read end and the write end of a new pipe.
pub fn pipe() -> io::Result<(OwnedFd, OwnedFd)> {
    io::pipe().map(|(read, write)| (read.into(), write.into()))
}

/// Our own stream, if that is what the path names. Opening it anew would give a file a second
/// position, and writes through the two would overwrite each other.
pub fn own_output(path: &Path) -> Option<BorrowedFd<'static>> {
    match path.to_str()? {
        "-" | "/dev/stdout" | "/dev/fd/1" => Some(STDOUT),
        "/dev/stderr" | "/dev/fd/2" => Some(STDERR),
        _ => None,
    }
}

/// Opens a file to append to, for the rest of the process's life. A named pipe is waited for until
/// it has a reader, and fails with `TimedOut` at the deadline.
pub fn open_output(path: &Path, deadline: Option<Instant>) -> io::Result<BorrowedFd<'static>> {
    if let Some(own) = own_output(path) {
        return Ok(own);
    }
    let is_pipe = || path.metadata().is_ok_and(|status| status.file_type().is_fifo());
    loop {
        match File::options().append(true).create(true).custom_flags(libc::O_NONBLOCK).open(path) {
            Err(error) if error.raw_os_error() == Some(libc::ENXIO) && is_pipe() => {}
            opened => return Ok(File::as_fd(Box::leak(Box::new(opened?)))),
        }
        if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
            return Err(io::Error::new(io::ErrorKind::TimedOut, "no reader came in time"));
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// The descriptor with this number, if we inherited it and it is open for reading only.
pub fn inherited_input(number: RawFd) -> Option<BorrowedFd<'static>> {
    // SAFETY: the calls below fail on a number that is not open. All our own descriptors close on
    // `exec`, so one that does not was inherited, and we never close those.
    let descriptor = unsafe { BorrowedFd::borrow_raw(Some(number).filter(|&number| number >= 0)?) };
    let is_inherited = !fcntl_getfd(descriptor).ok()?.contains(FdFlags::CLOEXEC);
    let is_read_only = fcntl_getfl(descriptor).ok()? & OFlags::RWMODE == OFlags::RDONLY;
    (is_inherited && is_read_only).then_some(descriptor)
}

pub fn null() -> io::Result<BorrowedFd<'static>> {
    static NULL: OnceLock<File> = OnceLock::new();
    if let Some(null) = NULL.get() {
        return Ok(null.as_fd());
    }
    let opened = File::options().read(true).write(true).open("/dev/null")?;
    Ok(NULL.get_or_init(|| opened).as_fd())
}

/// One `read` into the spare room of `buffer`, which is emptied first. Zero bytes means the end.
pub fn read_some<'a>(
    descriptor: BorrowedFd,
    buffer: &'a mut Vec<u8>,
    most: usize,
) -> io::Result<&'a [u8]> {
    buffer.clear();
    buffer.reserve(most);
    let room = &mut buffer.spare_capacity_mut()[..most];
    let count =
        retry_on_intr(|| rustix::io::read(descriptor, &mut *room).map(|(read, _)| read.len()))?;
    // SAFETY: `read` has filled the first `count` bytes.
    unsafe { buffer.set_len(count) };
    Ok(buffer)
}

/// Blocks until all is written, even if another holder has made the descriptor non-blocking.
pub fn write_all(descriptor: BorrowedFd, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        match rustix::io::write(descriptor, bytes) {
            Ok(written) => bytes = &bytes[written..],
            Err(Errno::AGAIN | Errno::INTR) => {
                let mut room = Poll::default();
                room.add(descriptor, Interest::Write, ());
                room.wait(None)?;
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

pub fn write_stderr(bytes: &[u8]) -> io::Result<()> {
    write_all(STDERR, bytes)
}

/// Unlike the standard library's, it reports a closed descriptor and waits on a non-blocking one.
pub struct Stdout;

impl Stdout {
    pub fn reader_is_gone() -> bool {
        reader_is_gone(STDOUT)
    }
}

impl io::Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        write_all(STDOUT, bytes).map(|()| bytes.len()).map_err(|error| Self::explain(&error))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// How many bytes wait in a pipe or socket.
pub fn unread(descriptor: BorrowedFd) -> usize {
    ioctl_fionread(descriptor).map_or(0, |count| count as usize)
}
