//! What FreeBSD does its own way.

mod mark;

use std::convert::Infallible;
use std::ffi::c_int;
use std::io;
use std::os::fd::BorrowedFd;

pub use mark::Mark;
use rustix::io::Errno;
use rustix::process::{self, Signal};

use super::Pid;
pub use super::portable::*;

pub const ADOPTS_ORPHANS: bool = true;

pub fn is_from_kernel(info: &libc::siginfo_t) -> bool {
    // From `<sys/signal.h>`: what `kill`, `sigqueue` and `thr_kill` give.
    const SI_USER: c_int = 0x10001;
    const SI_QUEUE: c_int = 0x10002;
    const SI_LWP: c_int = 0x10007;
    ![SI_USER, SI_QUEUE, SI_LWP].contains(&info.si_code)
}

/// How much a descriptor that is ready for writing takes without blocking.
pub fn sure_room(_descriptor: BorrowedFd) -> usize {
    libc::PIPE_BUF
}

/// Runs `exec` in a new process that dies if this one does.
///
/// # Safety
/// As for [`fork_and_run`].
pub unsafe fn start_child(exec: &mut dyn FnMut() -> Result<Infallible, Errno>) -> io::Result<Pid> {
    let parent = process::getpid();
    let mut bound_exec = || {
        let _ = process::set_parent_process_death_signal(Some(Signal::KILL));
        // A parent that died before the line above sends no signal.
        if process::getppid() == Some(parent) { exec() } else { Err(Errno::SRCH) }
    };
    // SAFETY: what is added to `exec` is two plain system calls.
    unsafe { fork_and_run(&mut bound_exec) }
}

/// Makes our descendants' orphans our own children, so that they can still be found.
pub fn adopt_orphans() {
    let _ = process::set_reaper_status(true);
}

/// Undoes [`adopt_orphans`], which would outlast an `exec`.
pub fn disown_orphans() {
    let _ = process::set_reaper_status(false);
}

/// # Safety
/// Nothing may use a descriptor from `first` up afterwards.
pub unsafe fn close_from(first: c_int) {
    // SAFETY: the caller has given these descriptors up.
    unsafe { libc::closefrom(first) };
}
