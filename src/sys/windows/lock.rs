//! Locks between processes, which the system frees when their holder dies.

use std::fs::File;
use std::io;
use std::os::windows::io::AsRawHandle;
use std::path::Path;

use windows_sys::Win32::Foundation::ERROR_LOCK_VIOLATION;
use windows_sys::Win32::Storage::FileSystem::LockFile;

use super::{Watch, check};

pub struct FileLock {
    _file: File,
}

impl FileLock {
    /// Takes the lock, unless someone holds it.
    pub fn take(path: &Path) -> io::Result<Option<Self>> {
        let file = File::options().write(true).create(true).truncate(false).open(path)?;
        Ok(try_lock(&file)?.then_some(Self { _file: file }))
    }

    /// Windows has none, so a waiter looks again.
    pub fn watch(_: &Path) -> Option<Watch> {
        None
    }
}

/// Locks the file until it is closed. Returns false if someone else has done so.
pub fn try_lock(file: &File) -> io::Result<bool> {
    // Nobody else can read a byte that is locked, so this one lies far past the end of any file.
    const OFFSET_HIGH: u32 = 1 << 30;
    // SAFETY: the call has no memory effects.
    match check(unsafe { LockFile(file.as_raw_handle(), 0, OFFSET_HIGH, 1, 0) }) {
        Err(error) if error.raw_os_error() == Some(ERROR_LOCK_VIOLATION as i32) => Ok(false),
        result => result.map(|()| true),
    }
}

/// The same, but a file system that has no locks is no obstacle.
pub fn claim_file(file: &File) -> bool {
    try_lock(file).unwrap_or(true)
}
