//! What Linux does its own way.

mod child;
mod mark;
mod names;
mod pipes;
mod readers;
mod table;

use std::os::fd::OwnedFd;
use std::path::Path;
use std::time::Duration;

pub use child::{adopt_orphans, close_from, disown_orphans, start_child};
pub use mark::Mark;
pub use names::{avoid_name_modules, prepare_host_lookups};
pub use pipes::{
    open_lock, peek_pipe, pipe_to_file, reopen_nonblocking, reserve, reserve_output, resize_pipe,
    send_file, watch_lock,
};
pub use readers::{is_seen_with_stderr, is_step_log};
use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
pub use table::{environment_of, pids, process};

/// How often to look for what no event announces: an orphan's end, or a freed lock.
pub const RECHECK: Option<Duration> = None;

/// A descriptor that becomes readable when the file's times are set.
pub fn watch_touches(path: &Path) -> Option<OwnedFd> {
    let watcher = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
    inotify::add_watch(&watcher, path, WatchFlags::ATTRIB).ok().map(|_| watcher)
}

pub fn is_from_kernel(info: &libc::siginfo_t) -> bool {
    info.si_code > 0
}
