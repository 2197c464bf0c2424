//! The pipe through which a child gets an input.

use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd, RawFd};
use std::time::{Duration, Instant};

use super::replay::Replay;
use super::transfer;
use crate::streams::Slice;
use crate::supervisor::Incident;
use crate::sys::{self, Interest, LentPipe, Writer};

pub struct Feed {
    /// The descriptor under which the child has the pipe.
    pub number: RawFd,
    pipe: Option<Writer>,
    source: Source,
    need: Need,
    pub incidents: Vec<Incident>,
}

enum Source {
    Given(Slice),
    Replay(Replay),
    Lent(LentPipe),
}

/// What a feed needs before it can go on.
#[derive(Clone, Copy)]
pub enum Need {
    Room,
    Input,
    /// The child has all that there is, and has yet to read it. No event tells when it has.
    Time {
        since: Instant,
        until: Instant,
    },
    Nothing,
}

impl Feed {
    /// Returns the child's end of the pipe too.
    pub fn given(bytes: Slice) -> io::Result<(Self, OwnedFd)> {
        let (theirs, ours) = sys::pipe()?;
        Ok((Self::new(0, Some(ours), Source::Given(bytes))?, theirs))
    }

    pub fn replay(number: RawFd, mut replay: Replay) -> io::Result<(Self, OwnedFd)> {
        let (theirs, ours) = sys::pipe()?;
        replay.keep_read_end(&theirs)?;
        // The smallest pipe is full with any input in it, so `poll` tells when it has been read.
        sys::resize_pipe(theirs.as_fd(), 1);
        Ok((Self::new(number, Some(ours), Source::Replay(replay))?, theirs))
    }

    pub fn lend_stdin() -> io::Result<(Self, OwnedFd)> {
        let feed = Self::new(0, None, Source::Lent(LentPipe::now(sys::STDIN)?))?;
        Ok((feed, sys::STDIN.try_clone_to_owned()?))
    }

    fn new(number: RawFd, write_end: Option<OwnedFd>, source: Source) -> io::Result<Self> {
        let pipe = write_end.map(Writer::own_pipe).transpose()?;
        Ok(Self { number, pipe, source, need: Need::Room, incidents: Vec::new() })
    }

    pub fn waits_on(&self) -> Option<(BorrowedFd<'_>, Interest)> {
        let room = (self.pipe.as_ref()?.as_fd(), Interest::Write);
        match (self.need, &self.source) {
            (Need::Time { .. }, _) => None,
            (Need::Input, Source::Replay(replay)) => {
                Some(replay.source().map_or(room, |source| (source, Interest::Read)))
            }
            _ => Some(room),
        }
    }

    pub fn wake_at(&self) -> Option<Instant> {
        match self.need {
            Need::Time { until, .. } => Some(until),
            _ => None,
        }
    }

    /// Takes one step, once what [`Self::waits_on`] or [`Self::wake_at`] named has come.
    pub fn pump(&mut self, buffer: &mut Vec<u8>) {
        let Some(pipe) = &self.pipe else { return };
        let need = match &mut self.source {
            Source::Given(rest) if rest.size() == 0 => Ok(Need::Nothing),
            Source::Given(rest) => transfer::write_some(rest, pipe).map(|_| Need::Room),
            Source::Replay(replay) => replay.step(pipe, self.need, buffer),
            Source::Lent(_) => Ok(Need::Nothing),
        };
        self.note(need);
        if let Need::Nothing = self.need {
            self.close(buffer);
        }
    }

    /// Takes from the source what the child has read, and no more.
    pub fn close(&mut self, buffer: &mut Vec<u8>) {
        if matches!(self.source, Source::Lent(pipe) if pipe.has_been_read()) {
            self.incidents.push(Incident::InputTaken);
        }
        let result = match (self.pipe.take(), &mut self.source) {
            (Some(pipe), Source::Replay(replay)) => replay.take_what_was_read(&pipe, buffer),
            _ => Ok(()),
        };
        self.note(result.map(|()| Need::Nothing));
    }

    fn note(&mut self, need: io::Result<Need>) {
        let number = self.number;
        let name = || if number == 0 { "stdin".into() } else { format!("/dev/fd/{number}") };
        if let Source::Replay(replay) = &self.source
            && let Some(why) = replay.take_overflow()
        {
            self.incidents.push(Incident::Overflow(format!("{} {why}", name())));
        }
        self.need = need.unwrap_or_else(|error| match error.kind() {
            ErrorKind::WouldBlock | ErrorKind::Interrupted => Need::Room,
            ErrorKind::BrokenPipe => Need::Nothing,
            _ => {
                self.incidents
                    .push(Incident::InputFailed(format!("cannot read {}: {error}", name())));
                Need::Nothing
            }
        });
    }
}

impl Need {
    /// Soon at first, and less often the longer the child leaves its input unread.
    pub fn look_again(self) -> Self {
        let now = Instant::now();
        let since = if let Self::Time { since, .. } = self { since } else { now };
        let pause =
            ((now - since) / 4).clamp(Duration::from_micros(20), Duration::from_millis(100));
        Self::Time { since, until: now + pause }
    }
}
