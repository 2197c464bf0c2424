//! What macOS does its own way. It has no subreaper and no parent-death signal.
//!
//! This file and `mark.rs` also run on Linux, under `--cfg like_macos`.

mod mark;

use std::ffi::c_int;
use std::os::fd::{AsFd, BorrowedFd};

pub use mark::Mark;
use rustix::fs::{FileType, Mode, OFlags, fstat, open};

pub use super::portable::{fork_and_run as start_child, *};
use super::{Pid, is_foreground};

pub const ADOPTS_ORPHANS: bool = false;

/// Nothing marks a signal as the kernel's here, so it is judged by what it is.
pub fn is_from_kernel(info: &libc::siginfo_t) -> bool {
    match info.si_signo {
        libc::SIGHUP | libc::SIGWINCH => false,
        libc::SIGINT | libc::SIGQUIT | libc::SIGTSTP => may_be_typed(info),
        #[cfg(target_os = "macos")]
        libc::SIGINFO => may_be_typed(info),
        _ => true,
    }
}

/// A key is credited to the terminal's own program, which is alive and in another session.
fn may_be_typed(info: &libc::siginfo_t) -> bool {
    // SAFETY: these signals have a sender's field.
    let sender = Pid::new(unsafe { info.si_pid() });
    let is_outside =
        |sender: Pid| sender.session().is_some_and(|it| Some(it) != Pid::own().session());
    sender.is_none_or(is_outside)
        && open(c"/dev/tty", OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty())
            .is_ok_and(|terminal| is_foreground(terminal.as_fd()))
}

/// How much a descriptor that is ready for writing takes without blocking.
pub fn sure_room(descriptor: BorrowedFd) -> usize {
    // A pipe with no name has no device, and gives its capacity and contents as its sizes.
    let pipe = fstat(descriptor).ok().filter(|status| {
        FileType::from_raw_mode(status.st_mode) == FileType::Fifo && status.st_dev == 0
    });
    let room = pipe.map_or(0, |pipe| (pipe.st_blksize as usize).saturating_sub(pipe.st_size as _));
    room.max(libc::PIPE_BUF)
}

pub fn adopt_orphans() {}

pub fn disown_orphans() {}

/// # Safety
/// Nothing may use a descriptor from `first` up afterwards.
pub unsafe fn close_from(first: c_int) {
    // SAFETY: the caller has given these descriptors up.
    unsafe {
        for descriptor in first..libc::getdtablesize() {
            libc::close(descriptor);
        }
    }
}
