//! Gates' state as files in a private folder, shared on one machine with no daemon.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};
use std::{env, fmt};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::line::FileTicket;
use super::{Recheck, Record, Slot, Store, Ticket};
use crate::policy::Name;
use crate::sys::{self, FileLock};

pub struct Files;

impl Store for Files {
    fn now(&self) -> SystemTime {
        SystemTime::now()
    }

    fn take_slot(&self, name: &Name, kind: &str, count: u16) -> io::Result<Result<Slot, Recheck>> {
        /// More would use up descriptors; the rest are found by looking again.
        const MOST_WATCHED: usize = 32;
        const RECHECK: Duration = Duration::from_millis(20);

        let folder = state_folder()?;
        let locks =
            (0..count).map(|index| folder.join(file_name(name, format_args!("{kind}{index}"))));
        let first_free =
            || locks.clone().find_map(|lock| FileLock::take(&lock).transpose()).transpose();
        if let Some(lock) = first_free()? {
            return Ok(Ok(Box::new(lock)));
        }
        let watches: Vec<_> =
            locks.clone().take(MOST_WATCHED).filter_map(|lock| FileLock::watch(&lock)).collect();
        let at = (watches.len() < locks.len()).then(|| Instant::now() + RECHECK);
        // A lock freed before its watch began would never wake us.
        Ok(first_free()?.map(|lock| Box::new(lock) as Slot).ok_or(Recheck { watches, at }))
    }

    /// Its holder keeps the lock, but on a file that nobody looks at any more.
    fn revoke_slot(&self, name: &Name, kind: &str) {
        if let Ok(folder) = state_folder() {
            let _ = fs::remove_file(folder.join(file_name(name, format_args!("{kind}0"))));
        }
    }

    fn try_lock(&self, name: &Name, kind: &str) -> io::Result<Option<Box<dyn Record>>> {
        let path = state_folder()?.join(file_name(name, kind));
        let file = sys::private_file().read(true).write(true).create(true).open(path)?;
        Ok(if sys::try_lock(&file)? { Some(Box::new(file)) } else { None })
    }

    fn peek(&self, name: &Name, kind: &str) -> io::Result<Vec<u8>> {
        match File::open(state_folder()?.join(file_name(name, kind))) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            opened => Record::read(&mut opened?),
        }
    }

    fn has_line(&self, name: &Name) -> bool {
        let tickets =
            state_folder().and_then(|folder| fs::read_dir(folder.join(file_name(name, "line"))));
        tickets.is_ok_and(|mut tickets| tickets.next().is_some())
    }

    fn join_line(&self, name: &Name, since: SystemTime) -> io::Result<Box<dyn Ticket>> {
        Ok(Box::new(FileTicket::new(&state_folder()?.join(file_name(name, "line")), since)?))
    }
}

impl Record for File {
    fn read(&mut self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.take(1024).read_to_end(&mut bytes).map(|_| bytes)
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        sys::write_at(self, bytes, 0)?;
        self.set_len(bytes.len() as u64)
    }
}

/// No other name shares it, and it cannot lead out of the folder.
fn file_name(name: &Name, suffix: impl fmt::Display) -> String {
    const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');
    format!("{}.{suffix}", utf8_percent_encode(name.as_str(), ENCODED))
}

/// Our private folder under `XDG_STATE_HOME`, created if need be.
pub fn state_folder() -> io::Result<PathBuf> {
    let chosen = env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let home = chosen.or_else(|| Some(sys::home_folder()?.join(".local/state")));
    let home =
        home.ok_or_else(|| io::Error::other("there is no home folder; set XDG_STATE_HOME"))?;
    let folder = home.join("retry");
    if !folder.is_dir() {
        sys::create_private_folder(&folder).map_err(|error| {
            let fix = "set XDG_STATE_HOME to a writable folder";
            io::Error::other(format!("cannot create {}: {error}; {fix}", folder.display()))
        })?;
    }
    // Only in a canonical path is a name such as `con.rate` a file on Windows, and not a device.
    if cfg!(windows) { folder.canonicalize() } else { Ok(folder) }
}
