//! Every unsafe block and every platform difference. Nothing here knows about retrying.
#![allow(unsafe_code)]

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::Path;

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    /// Ours, so that the terminal treats the child as it treats us.
    Shared,
    /// A new group in a new session, away from any terminal.
    Own,
}

pub struct Launch<'a> {
    pub argv: &'a [OsString],
    /// Changes to our environment, each name once; `None` unsets it.
    pub env: &'a [(&'a OsStr, Option<OsString>)],
    pub folder: Option<&'a Path>,
    pub group: Group,
}

/// How many children may run at once.
pub struct Room {
    pub children: usize,
    /// The descriptor limit, if it allows fewer than were wanted.
    pub short_limit: Option<u64>,
}

/// What a descriptor leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Terminal,
    Null,
    /// It can be rewound.
    File,
    Pipe,
    Socket,
    Device,
    Closed,
}

impl Kind {
    /// Whether another process is at the far end, and may leave.
    pub fn has_peer(self) -> bool {
        matches!(self, Self::Pipe | Self::Socket)
    }
}

impl Stdout {
    pub fn explain(error: &io::Error) -> io::Error {
        io::Error::new(error.kind(), format!("cannot write to stdout: {error}"))
    }
}
