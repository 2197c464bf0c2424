//! Giving every attempt the same stdin, and taking no byte that none of them read.
//!
//! A piece of a piped stdin is shown to the child, but left in its pipe. Only what the child has read
//! is then taken, and recorded for the next attempt.

use std::cell::RefCell;
use std::ffi::OsString;
use std::io::{self, Seek, SeekFrom};
use std::os::windows::io::{AsHandle, BorrowedHandle};
use std::rc::Rc;

use crate::streams::Spool;
use crate::supervisor::Incident;
use crate::sys::{self, Kind, Peeker};

/// Our stdin, in the form that lets each child read it from the same point.
#[derive(Clone)]
pub struct Replayable(Source);

#[derive(Clone)]
enum Source {
    File { start: u64 },
    Pipe(Rc<Recording>),
}

/// A pipe, and what has been taken from it so far.
struct Recording {
    peeker: Peeker,
    spool: RefCell<Spool>,
}

impl Replayable {
    /// `None` for a console or `NUL`, which is simply inherited.
    pub fn stdin(spool_limit: Option<u64>) -> Option<Self> {
        let mut stdin = sys::STDIN.file();
        Some(Self(match Kind::of(sys::STDIN) {
            Kind::File => Source::File { start: stdin.stream_position().ok()? },
            Kind::Pipe => {
                let spool = RefCell::new(Spool::new(spool_limit));
                Source::Pipe(Rc::new(Recording { peeker: Peeker::new(stdin).ok()?, spool }))
            }
            _ => return None,
        }))
    }

    /// No word names a descriptor here.
    pub fn named_in(_words: &[OsString], _spool_limit: Option<u64>) -> Vec<Self> {
        Vec::new()
    }

    /// For what [`Self::named_in`] finds.
    pub fn shared(self) -> Self {
        self
    }

    /// Makes it ready for a child. A file needs no more than that.
    pub(super) fn start_over(&self, is_last: bool) -> io::Result<Option<Replay>> {
        match &self.0 {
            Source::File { start } => sys::STDIN.file().seek(SeekFrom::Start(*start)).map(|_| None),
            Source::Pipe(recording) => {
                Ok(Some(Replay { recording: recording.clone(), read: 0, records: !is_last }))
            }
        }
    }
}

/// One child's way through a recording, and on into the pipe.
pub struct Replay {
    recording: Rc<Recording>,
    /// How much of the stream the child has read.
    read: u64,
    records: bool,
}

impl Replay {
    /// What to wait on once [`Self::next_bytes`] has had nothing.
    pub fn waits_on(&self) -> BorrowedHandle<'_> {
        self.recording.peeker.as_handle()
    }

    /// What follows on all that the child has read, if it has come. No bytes means the end.
    pub fn next_bytes(&self) -> Option<io::Result<Vec<u8>>> {
        let spool = self.recording.spool.borrow();
        if self.read < spool.size() {
            return Some(spool.read(self.read..spool.size()).map(Vec::from));
        }
        self.recording.peeker.peek()
    }

    /// The child has read these of the next bytes.
    pub fn advance(&mut self, bytes: &[u8], incidents: &mut Vec<Incident>) -> io::Result<()> {
        let mut spool = self.recording.spool.borrow_mut();
        let were_recorded = self.read < spool.size();
        self.read += bytes.len() as u64;
        if were_recorded || bytes.is_empty() {
            return Ok(());
        }
        if self.records {
            spool.push(bytes);
            if let Some(why) = spool.overflow() {
                incidents.push(Incident::Overflow(format!("stdin {why}")));
                self.records = false;
            }
        }
        self.recording.peeker.discard(bytes.len())
    }
}
