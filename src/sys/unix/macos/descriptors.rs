//! A process's descriptors, from libproc.

use std::ffi::c_int;
use std::io::{self, ErrorKind};
use std::os::fd::RawFd;
use std::{mem, ptr};

use libc::{PROC_PIDLISTFDS, proc_fdinfo, proc_pidfdinfo, proc_pidinfo};
use rustix::fs::FileType;

use super::Pid;
use super::open::Open;

// From `<sys/proc_info.h>` and `<sys/fcntl.h>`.
const PROC_PIDFDVNODEINFO: c_int = 1;
const PROC_PIDFDSOCKETINFO: c_int = 3;
const PROC_PIDFDPIPEINFO: c_int = 6;
const FREAD: u32 = 1;
const FWRITE: u32 = 2;

/// How `vnode_fdinfo`, `socket_fdinfo` and `pipe_fdinfo` all begin, and room for the longest.
#[repr(C)]
struct Info {
    open_flags: u32,
    _position: [u8; 20],
    status: libc::vinfo_stat,
    /// Of a pipe's end, or a socket.
    handle: u64,
    other_ends_handle: u64,
    _rest: [u8; 1024],
}

pub fn all_open(pid: Pid) -> impl Iterator<Item = (RawFd, Open)> {
    let each = size_of::<proc_fdinfo>();
    // SAFETY: with no buffer, this only gives a size that is enough.
    let size = unsafe { proc_pidinfo(pid.number(), PROC_PIDLISTFDS, 0, ptr::null_mut(), 0) };
    let mut list = vec![proc_fdinfo { proc_fd: 0, proc_fdtype: 0 }; size.max(0) as usize / each];
    // SAFETY: the size given is the buffer's own.
    let filled = unsafe {
        let size = size_of_val(&*list) as c_int;
        proc_pidinfo(pid.number(), PROC_PIDLISTFDS, 0, list.as_mut_ptr().cast(), size)
    };
    list.truncate(filled.max(0) as usize / each);
    list.into_iter().filter_map(move |entry| Some((entry.proc_fd, Open::at(pid, entry.proc_fd)?)))
}

/// Fails with `NotFound` if the descriptor is closed.
pub fn open_at(pid: Pid, number: RawFd) -> io::Result<Open> {
    for flavor in [PROC_PIDFDPIPEINFO, PROC_PIDFDVNODEINFO, PROC_PIDFDSOCKETINFO] {
        match ask(pid, number, flavor) {
            Ok(info) => return Ok(describe(&info, flavor)),
            Err(error) if error.kind() == ErrorKind::PermissionDenied => return Err(error),
            Err(_another_kind) => {}
        }
    }
    Err(ErrorKind::NotFound.into())
}

fn ask(pid: Pid, number: RawFd, flavor: c_int) -> io::Result<Info> {
    // SAFETY: all zeros is a valid `Info`, and the size given is its own.
    unsafe {
        let mut info: Info = mem::zeroed();
        let size = size_of::<Info>() as c_int;
        match proc_pidfdinfo(pid.number(), number, flavor, (&raw mut info).cast(), size) {
            1.. => Ok(info),
            _ => Err(io::Error::last_os_error()),
        }
    }
}

fn describe(info: &Info, flavor: c_int) -> Open {
    let file = (info.status.vst_dev.into(), info.status.vst_ino);
    let (kind, identity, other_end) = match flavor {
        PROC_PIDFDPIPEINFO => (FileType::Fifo, (0, info.handle), (0, info.other_ends_handle)),
        PROC_PIDFDSOCKETINFO => (FileType::Socket, (0, info.handle), (0, 0)),
        _ => (FileType::from_raw_mode(info.status.vst_mode), file, file),
    };
    Open {
        kind,
        identity,
        other_end,
        is_readable: info.open_flags & FREAD != 0,
        is_writable: info.open_flags & FWRITE != 0,
    }
}
