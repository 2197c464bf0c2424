//! A process's descriptors, from `sysctl`.

use std::io::{self, ErrorKind};
use std::iter;
use std::os::fd::RawFd;

use libc::{CTL_KERN, KERN_PROC, KERN_PROC_FILEDESC};
use rustix::fs::FileType;

use super::open::Open;
use super::{Pid, sysctl};

/// The start of `kinfo_file` in `<sys/user.h>`, whose union the libc crate hides.
#[repr(C)]
struct Record {
    /// A record is cut short after the file's path.
    size: i32,
    kind: i32,
    number: RawFd,
    _references: i32,
    flags: i32,
    _addresses: [u8; 284],
    /// An inode, or the address of a pipe's end or of a socket.
    handle: u64,
    other_ends_handle: u64,
    device: u32,
    _special_device: u32,
    mode: u16,
}

pub fn all_open(pid: Pid) -> impl Iterator<Item = (RawFd, Open)> {
    list(pid).into_iter().flatten()
}

/// Fails with `NotFound` if the descriptor is closed.
pub fn open_at(pid: Pid, number: RawFd) -> io::Result<Open> {
    let found = list(pid)?.find(|&(listed, _)| listed == number);
    Ok(found.ok_or(ErrorKind::NotFound)?.1)
}

fn list(pid: Pid) -> io::Result<impl Iterator<Item = (RawFd, Open)>> {
    let bytes = sysctl::read(&[CTL_KERN, KERN_PROC, KERN_PROC_FILEDESC, pid.number()])?;
    let mut start = 0;
    let records = iter::from_fn(move || {
        let piece = bytes.get(start..start + size_of::<Record>())?;
        // SAFETY: the piece has the size of a record, which is all integers.
        let record = unsafe { piece.as_ptr().cast::<Record>().read_unaligned() };
        start += usize::try_from(record.size).ok().filter(|&size| size > 0)?;
        Some(record)
    });
    // The others stand for its folder, its program and the like.
    Ok(records.filter(|record| record.number >= 0).map(|record| (record.number, describe(&record))))
}

fn describe(record: &Record) -> Open {
    let (file, handle) = ((record.device.into(), record.handle), (0, record.handle));
    let (kind, identity, other_end) = match record.kind {
        libc::KF_TYPE_PIPE => (FileType::Fifo, handle, (0, record.other_ends_handle)),
        libc::KF_TYPE_SOCKET => (FileType::Socket, handle, (0, 0)),
        libc::KF_TYPE_VNODE | libc::KF_TYPE_FIFO => {
            (FileType::from_raw_mode(record.mode), file, file)
        }
        _ => (FileType::Unknown, handle, (0, 0)),
    };
    Open {
        kind,
        identity,
        other_end,
        is_readable: record.flags & libc::KF_FLAG_READ != 0,
        is_writable: record.flags & libc::KF_FLAG_WRITE != 0,
    }
}
