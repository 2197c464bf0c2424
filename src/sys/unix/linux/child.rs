//! Creating a child without copying our address space.

use std::convert::Infallible;
use std::ffi::{c_int, c_void};
use std::io;

use rustix::io::Errno;
use rustix::process::{self, Resource, Signal, WaitOptions};

use crate::sys::Pid;

struct Handover<'a> {
    exec: &'a mut dyn FnMut() -> Result<Infallible, Errno>,
    parent: process::Pid,
    failure: Option<Errno>,
}

/// Runs `exec` in a new process that dies if this thread does.
///
/// # Safety
/// `exec` runs in our memory, or in a copy of it with no other thread. It may make only
/// async-signal-safe calls.
pub unsafe fn start_child(exec: &mut dyn FnMut() -> Result<Infallible, Errno>) -> io::Result<Pid> {
    let mut handover = Handover { exec, parent: process::getpid(), failure: None };
    // On the heap, where the part that the child does not use is never touched.
    let mut stack = Box::<[u128; 2048]>::new_uninit();
    // SAFETY: CLONE_VFORK suspends this thread until the child has called `execve` or exited, so
    // the child has `handover` and the aligned stack, which grows down from its end, to itself.
    let raw = unsafe {
        let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
        libc::clone(child, stack.as_mut_ptr().add(1).cast(), flags, (&raw mut handover).cast())
    };
    let pid = Pid::new(raw).ok_or_else(io::Error::last_os_error)?;
    match handover.failure {
        None => Ok(pid),
        Some(failure) => {
            let _ = process::waitpid(process::Pid::from_raw(raw), WaitOptions::empty());
            Err(failure.into())
        }
    }
}

extern "C" fn child(handover: *mut c_void) -> c_int {
    // SAFETY: `start_child` passed a live `Handover`, and is suspended while we use it.
    let handover = unsafe { &mut *handover.cast::<Handover>() };
    let _ = process::set_parent_process_death_signal(Some(Signal::KILL));
    // A parent that died before the line above sends no signal.
    if process::getppid() == Some(handover.parent) {
        handover.failure = (handover.exec)().err();
    }
    127
}

/// Makes our descendants' orphans our own children, so that they can still be found.
pub fn adopt_orphans() {
    let _ = process::set_child_subreaper(Some(process::getpid()));
}

/// Undoes [`adopt_orphans`], which would outlast an `exec`.
pub fn disown_orphans() {
    let _ = process::set_child_subreaper(None);
}

/// # Safety
/// Nothing may use a descriptor from `first` up afterwards.
pub unsafe fn close_from(first: c_int) {
    // SAFETY: the caller has given these descriptors up.
    unsafe {
        if libc::syscall(libc::SYS_close_range, first, c_int::MAX, 0) != 0 {
            // Kernels before 5.9.
            let limit = process::getrlimit(Resource::Nofile).current.unwrap_or(1024);
            for descriptor in first..limit as c_int {
                libc::close(descriptor);
            }
        }
    }
}
