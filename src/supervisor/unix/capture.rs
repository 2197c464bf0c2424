//! One output stream of a child, read through a pipe or pseudo-terminal because something needs to
//! see or hold it.

use std::borrow::Cow;
use std::io::{self, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::rc::Rc;
use std::time::Instant;

use anstream::adapter::StripBytes;

use super::Outputs;
use super::transfer::{self, BUSY, WIDE};
use crate::policy::{Findings, Stream};
use crate::streams::{CHUNK, Scanner, Slice, Spool, Tail};
use crate::supervisor::{CaptureConfig, Captured, Incident, Route};
use crate::sys::{self, Interest, Kind, PtyMirror};

pub struct Capture {
    stream: Stream,
    config: CaptureConfig,
    outputs: Rc<Outputs>,
    pipe: Option<OwnedFd>,
    pub pty: Option<PtyMirror>,
    /// Scripts get the text without the colours that were meant for a terminal.
    colours: StripBytes,
    spool: Option<Spool>,
    carried: u64,
    first_byte: Option<Instant>,
    pub incidents: Vec<Incident>,
}

impl Capture {
    /// Returns the child's end too.
    pub fn new(
        stream: Stream,
        mut config: CaptureConfig,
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
        let log_error = config.log.take_if(|log| log.is_err()).and_then(Result::err);
        let capture = Self {
            stream,
            outputs: outputs.clone(),
            pipe: Some(ours),
            pty,
            colours: StripBytes::new(),
            spool: (config.keep || config.route == Route::Held).then(|| Spool::new(spool_limit)),
            config,
            carried: 0,
            first_byte: None,
            incidents: log_error.into_iter().map(Incident::LogFailed).collect(),
        };
        Ok((capture, theirs))
    }

    /// The pipe to poll. There is none while the bytes would have nowhere to go: the child then
    /// waits, as it would for any slow reader.
    pub fn waits_on(&self) -> Option<BorrowedFd<'_>> {
        let has_room = match self.config.route {
            Route::Live(stream) => self.outputs.sink(stream).is_idle(),
            Route::Held => self.overflow().is_none(),
            Route::Nowhere => true,
        };
        self.pipe.as_ref().filter(|_| has_room).map(AsFd::as_fd)
    }

    fn overflow(&self) -> Option<&str> {
        self.spool.as_ref()?.overflow()
    }

    pub fn has_unread(&self) -> bool {
        self.pipe.as_ref().is_some_and(|pipe| sys::unread(pipe.as_fd()) > 0)
    }

    pub fn held_since(&self) -> Option<Instant> {
        self.first_byte.filter(|_| self.config.route == Route::Held)
    }

    pub fn tail(&self) -> Option<&Tail> {
        self.config.tail.as_ref()
    }

    /// Takes some of what is in a pipe that is ready, and returns how much that was.
    pub fn pump(&mut self, buffer: &mut Vec<u8>) -> usize {
        let Some(pipe) = self.pipe.take() else { return 0 };
        let had_overflowed = self.overflow().is_some();
        let count = match &mut self.spool {
            Some(spool) if self.config.route == Route::Held && !self.config.inspects() => {
                transfer::pull(spool, pipe.as_fd(), WIDE, buffer)
            }
            _ => self.pass_on(pipe.as_fd(), buffer),
        };
        let Ok(count @ 1..) = count else { return 0 };
        if (self.carried..self.carried + count as u64).contains(&BUSY) {
            sys::resize_pipe(pipe.as_fd(), WIDE);
            if let Route::Live(stream) = self.config.route {
                sys::resize_pipe(self.outputs.sink(stream).descriptor, WIDE);
            }
        }
        self.carried += count as u64;
        self.first_byte.get_or_insert_with(Instant::now);
        self.pipe = Some(pipe);
        if let Some(why) = self.overflow().filter(|_| !had_overflowed) {
            self.incidents.push(Incident::Overflow(format!("{} {why}", self.stream)));
            self.spool.take_if(|_| self.config.route != Route::Held);
        }
        self.close_if_undeliverable();
        count
    }

    fn pass_on(&mut self, pipe: BorrowedFd, buffer: &mut Vec<u8>) -> io::Result<usize> {
        let teed = match self.config.route {
            Route::Live(stream) if self.carried > BUSY => self.outputs.tee(stream, pipe),
            _ => 0,
        };
        if teed == 0 {
            let bytes = sys::read_some(pipe, buffer, CHUNK)?;
            if let Route::Live(stream) = self.config.route {
                self.outputs.write(stream, bytes);
            }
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

    fn inspect(&mut self, bytes: &[u8]) {
        let text: Cow<[u8]> = match self.pty {
            Some(_) => self.colours.strip_next(bytes).flatten().copied().collect(),
            None => bytes.into(),
        };
        if let Some(spool) = &mut self.spool {
            spool.push(&text);
        }
        if let Some(tail) = &mut self.config.tail {
            tail.push(&text);
        }
        if let Some(scanner) = &mut self.config.scanner {
            scanner.push(bytes);
        }
        if let Some(Ok(log)) = &mut self.config.log
            && let Err(error) = log.write_all(bytes)
        {
            self.config.log = None;
            self.incidents.push(Incident::LogFailed(error));
        }
    }

    /// Lets the child's next write fail, as it would have without us in between.
    pub fn close_if_undeliverable(&mut self) {
        let is_undeliverable = match self.config.route {
            Route::Live(Stream::Stdout) | Route::Held => self.outputs.stdout.failure().is_some(),
            // A log on a full disk is no reason to end the work.
            Route::Live(Stream::Stderr) => self.outputs.stderr.reader_is_gone(),
            Route::Nowhere => false,
        };
        if is_undeliverable && self.carried > 0 {
            self.pipe = None;
            self.pty = None;
        }
    }

    /// Delivers what is held, and streams the rest.
    pub fn release(&mut self) {
        if let Some(spool) = self.spool.take_if(|_| self.config.route == Route::Held) {
            Held { bytes: spool.into(), daemon_pipe: None, outputs: self.outputs.clone() }
                .deliver();
            self.config.route = Route::Live(Stream::Stdout);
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
        let is_kept = self.config.keep && self.spool.is_some() && self.overflow().is_none();
        let Self { stream, config, outputs, pipe, spool, carried, .. } = self;
        let bytes = spool.map(Slice::from);
        captured.kept[stream] = bytes.clone().filter(|_| is_kept);
        captured.sizes[stream] = carried;
        let daemon_pipe = pipe.map(|pipe| DaemonPipe(Some(pipe)));
        match (config.route, bytes, daemon_pipe) {
            (Route::Held, Some(bytes), daemon_pipe) => {
                captured.held = Some(Held { bytes, daemon_pipe, outputs })
            }
            (Route::Live(to), _, Some(pipe)) => pipe.relay_to(to, &outputs),
            _ => {}
        }
        let tail = config.tail.map(Tail::into_bytes).unwrap_or_default();
        Findings { tail, is_kept, ..config.scanner.map(Scanner::finish).unwrap_or_default() }
    }
}

/// An ended attempt's stdout. Dropping it discards it.
pub struct Held {
    pub bytes: Slice,
    daemon_pipe: Option<DaemonPipe>,
    outputs: Rc<Outputs>,
}

impl Held {
    pub fn deliver(self) {
        self.outputs.make_way(Stream::Stdout, self.bytes.tail(1).pop());
        self.outputs.stdout.deliver(self.bytes);
        if let Some(pipe) = self.daemon_pipe {
            pipe.relay_to(Stream::Stdout, &self.outputs);
        }
    }
}

/// A pipe that a daemon still has open. Closing it would kill the daemon at its next write.
struct DaemonPipe(Option<OwnedFd>);

impl DaemonPipe {
    fn relay_to(mut self, stream: Stream, outputs: &Outputs) {
        if let Some(pipe) = self.0.take() {
            outputs.sink(stream).relay(pipe);
        }
    }
}

impl Drop for DaemonPipe {
    fn drop(&mut self) {
        if let Some(pipe) = self.0.take() {
            let _ = sys::detach_relay(pipe, None);
        }
    }
}
