//! A process's descriptors, from `/proc`.

use std::os::fd::RawFd;
use std::{fs, io};

use rustix::fs::{FileType, Mode, lstat, stat};

use super::Pid;
use super::open::Open;

pub fn all_open(pid: Pid) -> impl Iterator<Item = (RawFd, Open)> {
    let entries =
        fs::read_dir(format!("/proc/{}/fd", pid.number())).into_iter().flatten().flatten();
    let numbers = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    numbers.filter_map(move |number| Some((number, Open::at(pid, number)?)))
}

/// Fails with `NotFound` if the descriptor is closed.
pub fn open_at(pid: Pid, number: RawFd) -> io::Result<Open> {
    let link = format!("/proc/{}/fd/{number}", pid.number());
    let status = stat(&link)?;
    // The link has the permissions that the descriptor was opened with.
    let access = Mode::from_raw_mode(lstat(&link)?.st_mode);
    let kind = FileType::from_raw_mode(status.st_mode);
    let is_writable = access.contains(Mode::WUSR);
    // macOS tells the ends of a pipe apart.
    let end = |writes: bool| match kind {
        FileType::Fifo if cfg!(like_macos) => (writes.into(), status.st_ino),
        _ => (status.st_dev, status.st_ino),
    };
    Ok(Open {
        kind,
        identity: end(is_writable),
        other_end: end(!is_writable),
        is_readable: access.contains(Mode::RUSR),
        is_writable,
    })
}
