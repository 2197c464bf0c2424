//! What macOS and FreeBSD both use in place of Linux's own calls. Neither has `tee`, `splice`, or
//! a way to open a pipe anew.

mod fork;
mod select;

use std::fs::File;
use std::io::{self, ErrorKind, PipeReader};
use std::os::fd::{BorrowedFd, OwnedFd};
use std::path::Path;

pub use fork::fork_and_run;
use rustix::fs::{Mode, OFlags, open};
use rustix::termios::ttyname;
pub use select::WaitSet;

use super::{Peeked, Writer};

pub const CAN_PEEK_PIPES: bool = false;
/// macOS heeds `MSG_DONTWAIT` only when it receives.
pub const CAN_SEND_WITHOUT_WAITING: bool = false;

/// Opens the same terminal anew, with flags that are ours alone.
pub fn reopen_nonblocking(descriptor: BorrowedFd) -> Option<OwnedFd> {
    let flags = OFlags::WRONLY | OFlags::NONBLOCK | OFlags::CLOEXEC | OFlags::NOCTTY;
    open(ttyname(descriptor, Vec::new()).ok()?, flags, Mode::empty()).ok()
}

/// The count belongs to the read end and goes with it, so all that was written counts as read.
pub fn unread_at_other_end(_write_end: BorrowedFd) -> usize {
    0
}

pub fn resize_pipe(_pipe: BorrowedFd, _bytes: usize) {}

pub fn peek_pipe(_from: BorrowedFd, _skip: usize, _to: &Writer) -> io::Result<Peeked> {
    Err(ErrorKind::Unsupported.into())
}

pub fn copy_pipe(_pipe: BorrowedFd) -> io::Result<PipeReader> {
    Err(ErrorKind::Unsupported.into())
}

pub fn reserve(_file: &File, _offset: u64, _length: u64) {}

pub fn reserve_output(_output: BorrowedFd, _length: u64) {}

pub fn pipe_to_file(
    _pipe: BorrowedFd,
    _file: &File,
    _offset: u64,
    _most: usize,
    _rest: &mut Vec<u8>,
) -> Option<usize> {
    None
}

pub fn send_file(
    _file: &File,
    _offset: u64,
    _most: usize,
    _to: BorrowedFd,
) -> Option<io::Result<usize>> {
    None
}

/// A plain file, as a FIFO cannot be locked here.
pub fn open_lock(path: &Path) -> io::Result<File> {
    super::private_file().create(true).append(true).open(path)
}

pub fn watch_lock(_path: &Path) -> Option<OwnedFd> {
    None
}

/// `kqueue` needs a descriptor for the file, and closing that would drop SQLite's locks on it.
pub fn watch_touches(_path: &Path) -> Option<OwnedFd> {
    None
}
