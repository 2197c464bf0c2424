//! The pipe or pseudo-terminal through which a child's output is captured.

use std::borrow::Cow;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::rc::Rc;

use anstream::adapter::StripBytes;

use super::transfer::{self, BUSY, WIDE};
use crate::policy::{Findings, Stream};
use crate::streams::CHUNK;
use crate::supervisor::capture::Capture;
use crate::supervisor::{CaptureConfig, Captured, Outputs, Route};
use crate::sys::{self, Interest, Kind, PtyMirror};

pub struct CapturePipe {
    pub capture: Capture,
    outputs: Rc<Outputs>,
    pipe: Option<OwnedFd>,
    pub pty: Option<PtyMirror>,
    /// Scripts get the text without the colours that were meant for a terminal.
    colours: StripBytes,
}

impl CapturePipe {
    /// Returns the child's end too.
    pub fn new(
        stream: Stream,
        config: CaptureConfig,
        spool_limit: Option<u64>,
        outputs: &Rc<Outputs>,
    ) -> io::Result<(Self, OwnedFd)> {
        let pty = match config.route {
            Route::Live(to) if config.may_use_pty && outputs.sink(to).kind() == Kind::Terminal => {
                PtyMirror::open(outputs.sink(to).descriptor).ok()
            }
            _ => None,
        };
        let (pty, (ours, theirs)) = match pty {
            Some((mirror, ends)) => (Some(mirror), ends),
            None => (None, sys::pipe()?),
        };
        let capture = Capture::new(stream, config, spool_limit, outputs);
        let outputs = outputs.clone();
        Ok((Self { capture, outputs, pipe: Some(ours), pty, colours: StripBytes::new() }, theirs))
    }

    /// The pipe to poll.
    pub fn waits_on(&self) -> Option<BorrowedFd<'_>> {
        self.pipe.as_ref().filter(|_| self.capture.has_room()).map(AsFd::as_fd)
    }

    pub fn has_unread(&self) -> bool {
        self.pipe.as_ref().is_some_and(|pipe| sys::unread(pipe.as_fd()) > 0)
    }

    /// Takes some of what is in a pipe that is ready, and returns how much that was.
    pub fn pump(&mut self, buffer: &mut Vec<u8>) -> usize {
        let Some(pipe) = self.pipe.take() else { return 0 };
        let count = match self.capture.sole_spool() {
            Some(spool) => transfer::pull(spool, pipe.as_fd(), WIDE, buffer),
            None => self.pass_on(pipe.as_fd(), buffer),
        };
        let Ok(count @ 1..) = count else { return 0 };
        let before = self.capture.carried;
        self.capture.count(count);
        if (before..before + count as u64).contains(&BUSY) {
            sys::resize_pipe(pipe.as_fd(), WIDE);
            if let Some(stream) = self.capture.live_stream() {
                sys::resize_pipe(self.outputs.sink(stream).descriptor, WIDE);
            }
        }
        self.pipe = Some(pipe);
        self.close_if_undeliverable();
        count
    }

    fn pass_on(&mut self, pipe: BorrowedFd, buffer: &mut Vec<u8>) -> io::Result<usize> {
        let teed = self.tee(pipe).unwrap_or(0);
        if teed == 0 {
            let bytes = sys::read_some(pipe, buffer, CHUNK)?;
            self.capture.show(bytes);
            self.inspect(bytes);
            return Ok(bytes.len());
        }
        // All of it, since what stayed in the pipe would be passed on twice.
        let mut count = 0;
        while count < teed
            && let bytes @ [_, ..] = sys::read_some(pipe, buffer, CHUNK.min(teed - count))?
        {
            self.inspect(bytes);
            count += bytes.len();
        }
        Ok(count)
    }

    /// Passes on what waits in a busy pipe without copying it, and leaves it there to be read.
    /// Returns how much.
    fn tee(&self, pipe: BorrowedFd) -> Option<usize> {
        let stream = self.capture.live_stream().filter(|_| self.capture.carried > BUSY)?;
        let sink = self.outputs.sink(stream);
        // A few bytes would take up a whole page of the reader's pipe.
        let writer = sink.open_pipe().filter(|_| sys::unread(pipe) as u64 >= BUSY)?;
        self.outputs.make_way_for_peer();
        let count = writer.tee_from(pipe);
        sink.count_unqueued(count);
        Some(count)
    }

    fn inspect(&mut self, bytes: &[u8]) {
        let text: Cow<[u8]> = match self.pty {
            Some(_) => self.colours.strip_next(bytes).flatten().copied().collect(),
            None => bytes.into(),
        };
        self.capture.inspect(bytes, &text);
    }

    pub fn close_if_undeliverable(&mut self) {
        if self.capture.is_undeliverable() {
            self.pipe = None;
            self.pty = None;
        }
    }

    pub fn forward_keys(&mut self) {
        if let (Some(pty), Some(our_end)) = (&mut self.pty, &self.pipe) {
            pty.forward_keys(our_end.as_fd());
        }
    }

    /// Takes in what the ended child left in the pipe, but does not wait for a daemon's output.
    pub fn drain(&mut self, buffer: &mut Vec<u8>) {
        if let Some(_kept_until_read) = self.pty.as_mut().and_then(PtyMirror::take_child_end) {
            self.drain(buffer);
        }
        let Some(pipe) = &self.pipe else { return };
        // Asked first: with no writer left, the count below is final.
        let is_closed = Interest::HangUp.is_met(pipe.as_fd());
        // A pseudo-terminal counts only part of what it holds.
        let mut left = if self.pty.is_some() { WIDE } else { sys::unread(pipe.as_fd()) };
        let is_readable = |pipe: &OwnedFd| Interest::Read.is_met(pipe.as_fd());
        while left > 0 && self.pipe.as_ref().is_some_and(is_readable) {
            left = left.saturating_sub(self.pump(buffer));
        }
        self.pipe.take_if(|_| is_closed);
    }

    pub fn finish(self, captured: &mut Captured) -> Findings {
        self.capture.finish(self.pipe, captured)
    }
}
