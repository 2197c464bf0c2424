//! A small process that outlives us to keep a daemon's output flowing.

use std::io;
use std::os::fd::{BorrowedFd, OwnedFd};

use rustix::io::{read, retry_on_intr};
use rustix::process::{chdir, setsid};
use rustix::stdio::{dup2_stdin, dup2_stdout};

use super::{STDIN, STDOUT, catch, null, platform, write_all};

/// Copies `pipe` to `destination`, or to nowhere, until its last writer closes it.
pub fn detach_relay(pipe: OwnedFd, destination: Option<BorrowedFd>) -> io::Result<()> {
    let destination = match destination {
        Some(descriptor) => descriptor,
        None => null()?,
    };
    // SAFETY: the child makes only async-signal-safe calls, and leaves through `_exit`.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        0 => {
            let _ = relay(&pipe, destination);
            // SAFETY: this skips the exit handlers, which belong to the parent.
            unsafe { libc::_exit(0) }
        }
        _ => Ok(()),
    }
}

fn relay(pipe: &OwnedFd, destination: BorrowedFd) -> io::Result<()> {
    setsid()?;
    catch::restore_inherited();
    chdir(c"/")?;
    dup2_stdin(pipe)?;
    dup2_stdout(destination)?;
    // Anything else that stayed open would keep a reader waiting, or a lock held.
    // SAFETY: from here on this process uses only descriptors 0 and 1.
    unsafe { platform::close_from(2) };

    let mut buffer = [0; 16 << 10];
    loop {
        let count = retry_on_intr(|| read(STDIN, &mut buffer))?;
        if count == 0 {
            return Ok(());
        }
        write_all(STDOUT, &buffer[..count])?;
    }
}
