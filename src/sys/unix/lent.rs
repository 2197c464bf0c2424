//! A pipe that a child reads by itself, where reading it for the child would rob its next reader.

use std::os::fd::BorrowedFd;

use rustix::fs::fstat;

use super::{Interest, Kind, STDIN, StdinOwner, platform, unread};

/// A pipe's state at one moment.
#[derive(Clone, Copy)]
pub struct LentPipe {
    pipe: BorrowedFd<'static>,
    unread: usize,
    last_read: (i64, i64),
    /// It is empty, and has no writer.
    is_spent: bool,
}

impl LentPipe {
    /// Whether stdin is a pipe that cannot be peeked at, and that our caller may read after us.
    pub fn suits_stdin() -> bool {
        // Only a pipe with no name is sure to keep exact times.
        let has_no_name = || fstat(STDIN).is_ok_and(|status| status.st_nlink == 0);
        !platform::CAN_PEEK_PIPES
            && Kind::of(STDIN) == Kind::Pipe
            && (cfg!(like_macos) || has_no_name())
            && matches!(
                StdinOwner::find(None),
                StdinOwner::Caller | StdinOwner::Wrapper | StdinOwner::UsOrLoop
            )
    }

    pub fn now(pipe: BorrowedFd<'static>) -> std::io::Result<Self> {
        let status = fstat(pipe)?;
        Ok(Self {
            pipe,
            unread: unread(pipe),
            last_read: (status.st_atime as _, status.st_atime_nsec as _),
            is_spent: Interest::HangUp.is_met(pipe) && unread(pipe) == 0,
        })
    }

    /// Whether any byte may have been taken since.
    pub fn has_been_read(self) -> bool {
        let Ok(now) = Self::now(self.pipe) else { return true };
        // The count alone proves little, as a writer refills the pipe. But Linux keeps no times.
        !self.is_spent && (now.last_read != self.last_read || now.unread < self.unread)
    }
}
