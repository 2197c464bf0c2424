//! What Linux can do with pipes: copy inside the kernel, look ahead, reopen, and lock.

use std::fs::File;
use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::path::Path;
use std::sync::OnceLock;

use rustix::fs::{
    CWD, FallocateFlags, FsWord, Mode, OFlags, fallocate, fstatfs, mkfifoat, open, sendfile, tell,
};
use rustix::io::Errno;
use rustix::pipe::{SpliceFlags, fcntl_getpipe_size, fcntl_setpipe_size, splice, tee};

use crate::sys::{Interest, Peeked, Writer, null, unread};

const QUIETLY: OFlags = OFlags::NONBLOCK.union(OFlags::CLOEXEC).union(OFlags::NOCTTY);

/// A pipe that cannot be resized still works, only at another pace.
pub fn resize_pipe(pipe: BorrowedFd, bytes: usize) {
    let _ = fcntl_setpipe_size(pipe, bytes);
}

/// A pipe of our own to move pages through. It is empty between calls.
fn scratch() -> io::Result<&'static (PipeReader, PipeWriter)> {
    static SCRATCH: OnceLock<(PipeReader, PipeWriter)> = OnceLock::new();
    if let Some(scratch) = SCRATCH.get() {
        return Ok(scratch);
    }
    let (reader, writer) = io::pipe()?;
    resize_pipe(reader.as_fd(), 1 << 20);
    Ok(SCRATCH.get_or_init(|| (reader, writer)))
}

/// Copies what comes after the first `skip` bytes of a pipe, leaving all of it there too.
pub fn peek_pipe(from: BorrowedFd, skip: usize, to: &Writer) -> io::Result<Peeked> {
    if skip == 0 {
        return match tee(from, to, usize::MAX >> 1, SpliceFlags::NONBLOCK) {
            Ok(0) => Ok(Peeked::End),
            Ok(count) => Ok(Peeked::Copied(count)),
            Err(Errno::AGAIN) if Interest::Write.is_met(to.as_fd()) => Ok(Peeked::Nothing),
            // Sandboxes such as gVisor.
            Err(Errno::INVAL | Errno::NOSYS | Errno::PERM) => Err(ErrorKind::Unsupported.into()),
            Err(error) => Err(error.into()),
        };
    }
    if unread(from) <= skip {
        return Ok(Peeked::Nothing);
    }
    // `tee` always starts at the front, so the part that was sent before is dropped on the way.
    let (reader, writer) = scratch()?;
    let count = tee(from, writer, usize::MAX >> 1, SpliceFlags::NONBLOCK)?;
    discard(reader, skip.min(count))?;
    if count <= skip {
        return Ok(Peeked::Nothing);
    }
    let sent = splice(reader, None, to, None, count - skip, SpliceFlags::NONBLOCK);
    discard(reader, count - skip - sent.unwrap_or(0))?;
    Ok(Peeked::Copied(sent?))
}

/// Copies a pipe that has all its input in it, and takes nothing out.
pub fn copy_pipe(pipe: BorrowedFd) -> io::Result<PipeReader> {
    let (copy, writer) = io::pipe()?;
    let size = fcntl_setpipe_size(&writer, fcntl_getpipe_size(pipe)?)?;
    tee(pipe, &writer, size, SpliceFlags::NONBLOCK)?;
    Ok(copy)
}

/// Drops bytes that are in the pipe, without copying them if there is a `/dev/null`.
fn discard(pipe: &PipeReader, count: usize) -> io::Result<()> {
    let drop = |null| splice(pipe, None, null, None, count, SpliceFlags::NONBLOCK).ok();
    let dropped = null().ok().and_then(drop).unwrap_or(0);
    io::copy(&mut pipe.take((count - dropped) as u64), &mut io::sink()).map(|_| ())
}

/// Takes up to `most` bytes from a pipe, and returns how many of them reached the file. Any that
/// did not are left in `rest`. With `None`, nothing was taken.
///
/// The pages first move to a pipe of our own. A pipe is locked while it is copied from, and the
/// writer of the first would otherwise stand still for that long.
pub fn pipe_to_file(
    pipe: BorrowedFd,
    file: &File,
    mut offset: u64,
    most: usize,
    rest: &mut Vec<u8>,
) -> Option<usize> {
    let (reader, writer) = scratch().ok()?;
    let taken = splice(pipe, None, writer, None, most, SpliceFlags::NONBLOCK).ok()?;
    let mut filed = 0;
    while filed < taken
        && let Ok(moved @ 1..) =
            splice(reader, None, file, Some(&mut offset), taken - filed, SpliceFlags::empty())
    {
        filed += moved;
    }
    rest.clear();
    reader.take((taken - filed) as u64).read_to_end(rest).expect("our own pipe can be read");
    Some(filed)
}

/// Sets blocks aside in one step, which spares the file system doing so for each page.
pub fn reserve(file: impl AsFd, offset: u64, length: u64) {
    let _ = fallocate(file, FallocateFlags::KEEP_SIZE, offset, length);
}

/// The same for what is about to be written to an output. Its size, position and bytes stay as they
/// are, so its other writers and readers see no change.
pub fn reserve_output(output: BorrowedFd, length: u64) {
    // Only where it is known to help. Btrfs, for one, would no longer compress the file.
    if fstatfs(output).is_ok_and(|system| system.f_type == libc::EXT4_SUPER_MAGIC as FsWord)
        && let Ok(position) = tell(output)
    {
        reserve(output, position, length);
    }
}

/// `None` if the destination does not take this kind of copy.
pub fn send_file(
    file: &File,
    mut offset: u64,
    most: usize,
    to: BorrowedFd,
) -> Option<io::Result<usize>> {
    match sendfile(to, file, Some(&mut offset), most) {
        Err(Errno::INVAL | Errno::NOSYS) => None,
        sent => Some(sent.map_err(Into::into)),
    }
}

/// Opens the same pipe or terminal anew, with flags that are ours alone.
pub fn reopen_nonblocking(descriptor: BorrowedFd) -> Option<OwnedFd> {
    let path = format!("/proc/self/fd/{}", descriptor.as_raw_fd());
    open(path, OFlags::WRONLY | QUIETLY, Mode::empty()).ok()
}

/// The lock's file is a FIFO that its holder has open for writing. Whoever opens it for reading
/// sees a hang-up when the holder closes it or dies, by when the lock is free.
pub fn open_lock(path: &Path) -> io::Result<File> {
    let attempt = || open(path, OFlags::RDWR | QUIETLY, Mode::empty());
    let opened = attempt().or_else(|_| match mkfifoat(CWD, path, Mode::RUSR | Mode::WUSR) {
        Ok(()) | Err(Errno::EXIST) => attempt(),
        Err(error) => Err(error),
    });
    Ok(opened?.into())
}

pub fn watch_lock(path: &Path) -> Option<OwnedFd> {
    open(path, OFlags::RDONLY | QUIETLY, Mode::empty()).ok()
}
