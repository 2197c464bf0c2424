//! A line of waiters as a folder: one locked file for each, named for when it began to wait.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::limit::SILENCE;
use super::{Recheck, Ticket};
use crate::sys::{self, FileLock};

pub struct FileTicket {
    path: PathBuf,
    /// Its successor watches this, and so hears at once when we leave or die.
    lock: Option<FileLock>,
    /// Remembered, so that a long line is not listed at each heartbeat.
    ahead: Option<PathBuf>,
}

impl FileTicket {
    pub fn new(folder: &Path, since: SystemTime) -> io::Result<Self> {
        sys::create_private_folder(folder)?;
        let nanos = since.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_nanos();
        let path =
            folder.join(format!("{nanos:020}-{:08x}", u32::from_ne_bytes(sys::random_bytes()?)));
        Ok(Self { lock: lock(&path)?, path, ahead: None })
    }

    /// The tickets before ours, nearest first.
    fn earlier(&self) -> io::Result<impl Iterator<Item = PathBuf> + use<>> {
        let entries = fs::read_dir(self.path.parent().unwrap_or(&self.path))?;
        let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
        paths.retain(|path| path.as_os_str() < self.path.as_os_str());
        paths.sort_unstable_by(|one, other| other.as_os_str().cmp(one.as_os_str()));
        Ok(paths.into_iter())
    }
}

impl Ticket for FileTicket {
    fn renew(&mut self) -> io::Result<Option<Recheck>> {
        let opened = fs::File::options().write(true).open(&self.path);
        match opened.and_then(|file| file.set_modified(SystemTime::now())) {
            Ok(()) if self.lock.is_some() => {}
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ => self.lock = lock(&self.path)?,
        }
        if let Some(recheck) = self.ahead.as_deref().and_then(wait_for) {
            return Ok(Some(recheck));
        }
        for ticket in self.earlier()? {
            if let Some(recheck) = wait_for(&ticket) {
                self.ahead = Some(ticket);
                return Ok(Some(recheck));
            }
        }
        self.ahead = None;
        Ok(None)
    }
}

impl Drop for FileTicket {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// `None` if another waiter took the ticket for a dead one's, in the instant before it was locked.
/// The next heartbeat then makes it again.
fn lock(ticket: &Path) -> io::Result<Option<FileLock>> {
    match FileLock::take(ticket) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        taken => taken,
    }
}

/// `None` if this waiter has left, has died or is suspended.
fn wait_for(ticket: &Path) -> Option<Recheck> {
    // Before the lock is tried: an end that comes before the watch does not wake it.
    let watch = FileLock::watch(ticket);
    let renewed = fs::metadata(ticket).and_then(|status| status.modified()).ok()?;
    if let Ok(Some(_unheld)) = FileLock::take(ticket) {
        let _ = fs::remove_file(ticket);
        return None;
    }
    // Either way round, since the clock may have been set back.
    let silence = renewed.elapsed().unwrap_or_else(|future| future.duration());
    (silence < SILENCE).then(|| Recheck { watches: watch.into_iter().collect(), at: None })
}
