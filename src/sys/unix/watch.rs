//! Something outside the supervisor that it can wait for.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::Instant;

use super::{Interest, Poll};

pub struct Watch(File, Interest);

/// Lets another thread make a [`Watch`] ready.
#[derive(Clone)]
pub struct Waker(Arc<UnixStream>);

impl Watch {
    /// Ready when a read of the file would not block.
    pub fn readable(file: &File) -> io::Result<Self> {
        Ok(Self(file.try_clone()?, Interest::Read))
    }

    /// Ready from a call of [`Waker::wake`] until [`Self::reset`].
    pub fn with_waker() -> io::Result<(Self, Waker)> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_nonblocking(true)?;
        theirs.set_nonblocking(true)?;
        Ok((Self(OwnedFd::from(ours).into(), Interest::Read), Waker(Arc::new(theirs))))
    }

    pub(super) fn hang_up(descriptor: OwnedFd) -> Self {
        Self(descriptor.into(), Interest::HangUp)
    }

    pub fn reset(&self) {
        let _ = (&self.0).read(&mut [0; 256]);
    }

    pub fn is_ready(&self) -> bool {
        self.1.is_met(self.as_fd())
    }

    /// Returns whether it became ready in time.
    pub fn wait_until(&self, deadline: Option<Instant>) -> io::Result<bool> {
        loop {
            let mut poll = Poll::default();
            poll.add(self.as_fd(), self.1, ());
            let is_ready = !poll.wait(deadline)?.is_empty();
            if is_ready || deadline.is_some_and(|deadline| deadline <= Instant::now()) {
                return Ok(is_ready);
            }
        }
    }

    pub fn interest(&self) -> Interest {
        self.1
    }
}

impl AsFd for Watch {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

impl Waker {
    pub fn wake(&self) {
        let _ = (&*self.0).write(b"!");
    }
}
