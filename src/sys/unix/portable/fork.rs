//! Creating a child as a copy of this process.

use std::convert::Infallible;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{io, ptr};

use rustix::io::Errno;

use crate::sys::Pid;

/// The standard library forks and carries the error back; `exec` replaces its own `exec`.
///
/// # Safety
/// `exec` runs in a copy of our memory with no other thread. It may make only async-signal-safe
/// calls.
pub unsafe fn fork_and_run(exec: &mut dyn FnMut() -> Result<Infallible, Errno>) -> io::Result<Pid> {
    type Exec<'a> = &'a mut dyn FnMut() -> Result<Infallible, Errno>;
    let mut exec: Exec = exec;
    let address = (&raw mut exec).expose_provenance();
    let mut command = Command::new("/");
    // SAFETY: the closure runs in the forked copy of this frame, where `address` is still valid,
    // and `exec` does not allocate.
    unsafe {
        command.pre_exec(move || {
            let Err(failure) = (*ptr::with_exposed_provenance_mut::<Exec>(address))();
            Err(failure.into())
        })
    };
    Pid::new(command.spawn()?.id() as i32).ok_or(Errno::CHILD.into())
}
