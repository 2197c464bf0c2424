//! What Linux does its own way.

mod child;
mod mark;
mod pipes;
mod poll;

use std::os::fd::{BorrowedFd, OwnedFd};
use std::path::Path;

pub use child::{adopt_orphans, close_from, disown_orphans, start_child};
pub use mark::Mark;
pub use pipes::{
    copy_pipe, open_lock, peek_pipe, pipe_to_file, reopen_nonblocking, reserve, reserve_output,
    resize_pipe, send_file, watch_lock,
};
pub use poll::WaitSet;
use rustix::fs::inotify::{self, CreateFlags, WatchFlags};

pub use super::unread as unread_at_other_end;

pub const ADOPTS_ORPHANS: bool = true;
pub const CAN_PEEK_PIPES: bool = true;
pub const CAN_SEND_WITHOUT_WAITING: bool = true;

/// How much a descriptor that is ready for writing takes without blocking.
pub fn sure_room(_descriptor: BorrowedFd) -> usize {
    libc::PIPE_BUF
}

/// A descriptor that becomes readable when the file's times are set.
pub fn watch_touches(path: &Path) -> Option<OwnedFd> {
    let watcher = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
    inotify::add_watch(&watcher, path, WatchFlags::ATTRIB).ok().map(|_| watcher)
}

pub fn is_from_kernel(info: &libc::siginfo_t) -> bool {
    info.si_code > 0
}
