//! What macOS does its own way. It has no subreaper, parent-death signal, `tee` or `splice`.

mod table;

use std::convert::Infallible;
use std::ffi::c_int;
use std::fs::File;
use std::io;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use rustix::io::Errno;
pub use table::{environment_of, pids, process};

use super::{Peeked, Pid, Writer};

pub const RECHECK: Option<Duration> = Some(Duration::from_millis(20));

/// The sender is not recorded reliably here, so a keyboard signal in the foreground is taken as
/// typed.
pub fn is_from_kernel(info: &libc::siginfo_t) -> bool {
    use std::os::fd::AsFd;
    match info.si_signo {
        libc::SIGINT | libc::SIGQUIT => {
            File::open("/dev/tty").is_ok_and(|terminal| super::is_foreground(terminal.as_fd()))
        }
        libc::SIGHUP | libc::SIGWINCH => false,
        _ => true,
    }
}

pub fn avoid_name_modules() {}

pub fn prepare_host_lookups() {}

/// There are none, as orphans are not adopted here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {}

impl Mark {
    pub fn issue() -> Option<Self> {
        None
    }

    pub fn of(_pid: Pid) -> Option<Self> {
        None
    }

    pub fn is_known(self) -> bool {
        match self {}
    }

    pub(super) fn put_on_self(self) {}
}

/// The standard library forks and carries the error back; `exec` replaces its own `exec`.
///
/// # Safety
/// `exec` runs in our memory, or in a copy of it with no other thread. It may make only
/// async-signal-safe calls.
pub unsafe fn start_child(exec: &mut dyn FnMut() -> Result<Infallible, Errno>) -> io::Result<Pid> {
    type Exec<'a> = &'a mut dyn FnMut() -> Result<Infallible, Errno>;
    let mut exec: Exec = exec;
    let address = (&raw mut exec).expose_provenance();
    let mut command = Command::new("/");
    // SAFETY: the closure runs in the forked copy of this frame, where `address` is still valid,
    // and `exec` does not allocate.
    unsafe {
        command.pre_exec(move || {
            let Err(failure) = (*std::ptr::with_exposed_provenance_mut::<Exec>(address))();
            Err(failure.into())
        })
    };
    Pid::new(command.spawn()?.id() as i32).ok_or(Errno::CHILD.into())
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

pub fn is_seen_with_stderr() -> bool {
    false
}

pub fn is_step_log() -> bool {
    false
}

pub fn resize_pipe(_pipe: BorrowedFd, _bytes: usize) {}

pub fn peek_pipe(_from: BorrowedFd, _skip: usize, _to: &Writer) -> io::Result<Peeked> {
    Err(io::ErrorKind::Unsupported.into())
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

pub fn reopen_nonblocking(_descriptor: BorrowedFd) -> Option<OwnedFd> {
    None
}

pub fn open_lock(path: &Path) -> io::Result<File> {
    File::options().create(true).append(true).open(path)
}

pub fn watch_lock(_path: &Path) -> Option<OwnedFd> {
    None
}

pub fn watch_touches(_path: &Path) -> Option<OwnedFd> {
    None
}
