//! Something outside the supervisor that it can wait for.

use std::fs::File;
use std::io;
use std::os::windows::io::{AsHandle, BorrowedHandle};
use std::sync::Arc;
use std::time::Instant;

use super::event::Event;
use super::{Kind, Peeker, wait_for_any};

/// Once [`Self::is_ready`] has said no, its handle is signalled when to ask again.
pub struct Watch(Source);

enum Source {
    Event(Arc<Event>),
    Pipe(Peeker),
}

/// Lets another thread make a [`Watch`] ready.
#[derive(Clone)]
pub struct Waker(Arc<Event>);

impl Watch {
    /// Ready when a read of the file would not block.
    pub fn readable(file: &File) -> io::Result<Self> {
        Ok(Self(match Kind::of_file(file) {
            Kind::Pipe => Source::Pipe(Peeker::new(file)?),
            _ => Source::Event(Arc::new(Event::new(true)?)),
        }))
    }

    /// Ready from a call of [`Waker::wake`] until [`Self::reset`].
    pub fn with_waker() -> io::Result<(Self, Waker)> {
        let event = Arc::new(Event::new(false)?);
        Ok((Self(Source::Event(event.clone())), Waker(event)))
    }

    pub fn reset(&self) {
        if let Source::Event(event) = &self.0 {
            event.reset();
        }
    }

    pub fn is_ready(&self) -> bool {
        match &self.0 {
            Source::Event(event) => event.is_set(),
            Source::Pipe(peeker) => peeker.peek().is_some(),
        }
    }

    /// Returns whether it became ready in time.
    pub fn wait_until(&self, deadline: Option<Instant>) -> io::Result<bool> {
        Ok(self.is_ready() || wait_for_any(&[self.as_handle()], deadline)? && self.is_ready())
    }
}

impl AsHandle for Watch {
    fn as_handle(&self) -> BorrowedHandle<'_> {
        match &self.0 {
            Source::Event(event) => event.as_handle(),
            Source::Pipe(peeker) => peeker.as_handle(),
        }
    }
}

impl Waker {
    pub fn wake(&self) {
        self.0.set();
    }
}
