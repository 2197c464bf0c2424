//! Giving every attempt the same input, and taking no byte that none of them read.
//!
//! Input from a pipe is copied into the child's own pipe, but left in its source. Only what the
//! child has read is then taken from the source, and recorded for the next attempt.

use std::cell::RefCell;
use std::ffi::OsString;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::rc::Rc;

use rustix::fs::{SeekFrom, seek};

use super::feed::{Feed, Need};
use super::transfer::{self, BUSY, WIDE};
use crate::streams::{CHUNK, Spool};
use crate::sys::{self, Kind, LentPipe, Peeked, Peeker, Writer};

/// An input that we inherited, in the form that lets each child read it from the same point.
#[derive(Clone)]
pub struct Replayable {
    source: Source,
    /// Many runs read it, so none of them knows when it has been read for the last time.
    is_shared: bool,
}

#[derive(Clone)]
enum Source {
    File {
        file: BorrowedFd<'static>,
        start: u64,
    },
    Stream(Rc<RefCell<Recording>>),
    /// Stdin itself, which serves only until a child has read some of it.
    Lent,
}

impl Replayable {
    /// `None` for a terminal or a device, which is simply inherited.
    pub fn stdin(spool_limit: Option<u64>) -> Option<Self> {
        if LentPipe::suits_stdin() {
            return Some(Self { source: Source::Lent, is_shared: false });
        }
        Self::of(sys::STDIN, spool_limit)
    }

    /// The descriptors that these words name, as `<(...)` does.
    pub fn named_in(words: &[OsString], spool_limit: Option<u64>) -> Vec<Self> {
        let mut numbers: Vec<RawFd> = Vec::new();
        for word in words.iter().map(|word| word.to_string_lossy()) {
            for rest in ["/dev/fd/", "/proc/self/fd/"].iter().flat_map(|at| word.split(at).skip(1))
            {
                let digits = rest.split(|letter: char| !letter.is_ascii_digit()).next();
                numbers.extend(digits.and_then(|digits| digits.parse::<RawFd>().ok()));
            }
        }
        numbers.sort_unstable();
        numbers.dedup();
        let sources =
            numbers.into_iter().filter(|&number| number > 2).filter_map(sys::inherited_input);
        sources.filter_map(|source| Self::of(source, spool_limit)).collect()
    }

    fn of(source: BorrowedFd<'static>, spool_limit: Option<u64>) -> Option<Self> {
        let source = match Kind::of(source) {
            Kind::File => {
                Source::File { file: source, start: seek(source, SeekFrom::Current(0)).ok()? }
            }
            kind if kind.has_peer() => Source::Stream(Rc::new(RefCell::new(Recording {
                peeker: Peeker::new(source, kind),
                spool: Spool::new(spool_limit),
                taken: 0,
                is_on: true,
                has_ended: false,
            }))),
            _ => return None,
        };
        Some(Self { source, is_shared: false })
    }

    pub fn shared(self) -> Self {
        Self { is_shared: true, ..self }
    }

    /// Makes it ready for a child. For a stream, returns a feed and the child's end of its pipe.
    pub(super) fn start_over(&self, is_last: bool) -> io::Result<Option<(Feed, OwnedFd)>> {
        let recording = match &self.source {
            Source::File { file, start } => {
                return Ok(seek(file, SeekFrom::Start(*start)).map(|_| None)?);
            }
            Source::Lent => return Feed::lend_stdin().map(Some),
            Source::Stream(recording) => recording,
        };
        recording.borrow_mut().is_on &= self.is_shared || !is_last;
        let number = recording.borrow().peeker.source().as_raw_fd();
        let replay =
            Replay { recording: recording.clone(), fed: 0, is_wide: false, read_end: None };
        Feed::replay(number, replay).map(Some)
    }
}

/// A pipe or socket, and what has been taken from it so far.
struct Recording {
    peeker: Peeker,
    spool: Spool,
    taken: u64,
    /// What is taken is still being kept.
    is_on: bool,
    has_ended: bool,
}

impl Recording {
    /// Returns how much there was to take. That is less only if another reader got there first.
    fn take(&mut self, wanted: usize, buffer: &mut Vec<u8>) -> io::Result<usize> {
        let (source, mut count) = (self.peeker.source(), 0);
        if let Some(bytes) = self.peeker.read_ahead() {
            count = wanted.min(bytes.len());
            if self.is_on {
                self.spool.push(&bytes[..count]);
            }
            bytes.drain(..count);
        } else {
            while count < wanted
                && let most @ 1.. = (wanted - count).min(sys::unread(source))
            {
                count += if self.is_on {
                    transfer::pull(&mut self.spool, source, most, buffer)?
                } else {
                    sys::read_some(source, buffer, most.min(CHUNK))?.len()
                };
            }
        }
        self.taken += count as u64;
        Ok(count)
    }
}

/// One child's way through a recording.
pub struct Replay {
    recording: Rc<RefCell<Recording>>,
    /// How much of the stream has been put in the child's pipe.
    fed: u64,
    is_wide: bool,
    read_end: Option<OwnedFd>,
}

impl Replay {
    /// Outside Linux only the read end of the child's pipe tells what is unread. That matters for a
    /// socket, which can be peeked at there too.
    pub fn keep_read_end(&mut self, read_end: &OwnedFd) -> io::Result<()> {
        if Kind::of(self.recording.borrow().peeker.source()) == Kind::Socket {
            self.read_end = Some(read_end.try_clone()?);
        }
        Ok(())
    }

    /// What to wait on for more input, unless another item of a batch has taken more meanwhile.
    pub fn source(&self) -> Option<BorrowedFd<'static>> {
        let recording = self.recording.borrow();
        (self.fed >= recording.taken).then(|| recording.peeker.source())
    }

    /// Stops the recording if it no longer fits, and returns why, once.
    pub fn take_overflow(&self) -> Option<String> {
        let mut recording = self.recording.borrow_mut();
        let why = recording.spool.overflow().filter(|_| recording.is_on)?.to_owned();
        recording.is_on = false;
        Some(why)
    }

    pub fn step(&mut self, pipe: &Writer, need: Need, buffer: &mut Vec<u8>) -> io::Result<Need> {
        self.take_what_was_read(pipe, buffer)?;
        let mut recording = self.recording.borrow_mut();
        if self.fed > BUSY && !self.is_wide {
            // The source holds all that the child's pipe does, and its writer needs room beyond that.
            sys::resize_pipe(recording.peeker.source(), WIDE);
            sys::resize_pipe(pipe.as_fd(), WIDE / 2);
            self.is_wide = true;
        }
        if self.fed < recording.spool.size() {
            self.fed +=
                transfer::write_range(&recording.spool, self.fed..recording.spool.size(), pipe)?;
            return Ok(Need::Room);
        }
        let Some(unread) = self.fed.checked_sub(recording.taken) else {
            return Err(io::Error::other("it was too large to keep, so it cannot be read again"));
        };
        if recording.has_ended {
            return Ok(Need::Nothing);
        }
        Ok(match recording.peeker.copy(unread as usize, pipe)? {
            Peeked::Copied(count) => {
                self.fed += count as u64;
                Need::Room
            }
            Peeked::End => {
                recording.has_ended = true;
                Need::Nothing
            }
            Peeked::Nothing if unread == 0 => Need::Input,
            Peeked::Nothing if sys::reader_is_gone(pipe.as_fd()) => Need::Nothing,
            Peeked::Nothing => need.look_again(),
        })
    }

    pub fn take_what_was_read(&mut self, pipe: &Writer, buffer: &mut Vec<u8>) -> io::Result<()> {
        let mut recording = self.recording.borrow_mut();
        if self.fed > recording.taken {
            let copied = (self.fed - recording.taken) as usize;
            let read = copied.saturating_sub(match &self.read_end {
                Some(read_end) => sys::unread(read_end.as_fd()),
                None => sys::unread_at_other_end(pipe.as_fd()),
            });
            self.fed -= (read - recording.take(read, buffer)?) as u64;
        }
        Ok(())
    }
}
