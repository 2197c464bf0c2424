//! A lock between processes that the kernel frees when its holder dies, and that can be polled.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

use rustix::fs::{FlockOperation, fcntl_lock};
use rustix::io::Errno;

use super::{Watch, platform};

pub struct FileLock(File);

impl FileLock {
    /// Takes the lock, unless someone holds it.
    pub fn take(path: &Path) -> io::Result<Option<Self>> {
        let file = platform::open_lock(path)?;
        Ok(try_lock(&file)?.then(|| Self(file)))
    }

    /// A watch that is ready once nobody holds the lock, where the system has one. Try the
    /// lock again after getting it: a release before this call is not signalled.
    pub fn watch(path: &Path) -> Option<Watch> {
        platform::watch_lock(path).map(Watch::hang_up)
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        // Closing is not enough while a child that was just forked still has a copy.
        let _ = self.0.unlock();
    }
}

/// Locks the file until it is closed. Returns false if someone else has done so.
pub fn try_lock(file: &File) -> io::Result<bool> {
    match file.try_lock() {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

/// Locks the file until this process closes it or ends. Returns false if another process has done
/// so. Children never share this kind of lock, so one that outlives a KILL does not keep it.
pub fn claim_file(file: &File) -> bool {
    let taken = fcntl_lock(file, FlockOperation::NonBlockingLockExclusive);
    !matches!(taken, Err(Errno::AGAIN | Errno::ACCESS))
}
