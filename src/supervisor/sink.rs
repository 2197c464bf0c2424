//! One output of our own, behind a queue so that a slow reader holds up nothing else.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::time::Instant;

use super::platform::write_some;
use crate::streams::Slice;
use crate::sys::{self, Descriptor, Kind, PipeReader, Writer};

pub struct OutputSink {
    pub(super) descriptor: Descriptor,
    kind: OnceCell<Kind>,
    writer: OnceCell<Writer>,
    queue: RefCell<VecDeque<Piece>>,
    failure: OnceCell<io::Error>,
    accepted: Cell<u64>,
    written: Cell<u64>,
    /// When the queue last moved.
    pub(super) last_progress: Cell<Option<Instant>>,
}

enum Piece {
    Bytes(Slice),
    /// A pipe that a daemon still writes to. Its relay starts once all before it is out.
    Relay(PipeReader),
}

impl OutputSink {
    pub(super) fn new(descriptor: Descriptor) -> Self {
        Self {
            descriptor,
            kind: OnceCell::new(),
            writer: OnceCell::new(),
            queue: RefCell::default(),
            failure: OnceCell::new(),
            accepted: Cell::new(0),
            written: Cell::new(0),
            last_progress: Cell::new(None),
        }
    }

    pub(super) fn kind(&self) -> Kind {
        *self.kind.get_or_init(|| Kind::of(self.descriptor))
    }

    fn writer(&self) -> &Writer {
        self.writer.get_or_init(|| Writer::inherited(self.descriptor, self.kind()))
    }

    pub fn is_idle(&self) -> bool {
        self.queue.borrow().is_empty()
    }

    /// Whether all that is written to it is thrown away.
    pub fn is_discarded(&self) -> bool {
        matches!(self.kind(), Kind::Null | Kind::Closed)
    }

    /// What to wait on for room, while something is queued.
    pub(super) fn blocked_on(&self) -> Option<&Writer> {
        (!self.is_idle()).then(|| self.writer())
    }

    /// Why nothing more can be written.
    pub fn failure(&self) -> Option<&io::Error> {
        self.failure.get()
    }

    /// The same, if it means that some output is lost.
    pub fn loss(&self) -> Option<&io::Error> {
        self.failure().filter(|_| self.written() < self.accepted())
    }

    pub fn reader_is_gone(&self) -> bool {
        self.failure().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
    }

    /// How many bytes it has been given.
    pub fn accepted(&self) -> u64 {
        self.accepted.get()
    }

    pub fn written(&self) -> u64 {
        self.written.get()
    }

    /// Notes a reader that has left, without having to write.
    pub(super) fn check_reader(&self) {
        if self.kind().has_peer() && sys::reader_is_gone(self.descriptor) {
            self.fail(ErrorKind::BrokenPipe.into());
        }
    }

    pub(super) fn fail(&self, error: io::Error) {
        self.queue.take();
        self.failure.get_or_init(|| error);
    }

    pub fn write(&self, mut bytes: &[u8]) {
        while self.is_idle() && self.failure().is_none() && !bytes.is_empty() {
            // An error shows again when the queue is flushed, and is dealt with there.
            let Ok(count @ 1..) = self.writer().write(bytes) else { break };
            self.count_unqueued(count);
            bytes = &bytes[count..];
        }
        if !bytes.is_empty() {
            self.deliver(bytes.into());
        }
    }

    /// The writer, if bytes would go straight into a pipe.
    #[cfg(unix)]
    pub(super) fn open_pipe(&self) -> Option<&Writer> {
        let is_open = self.kind() == Kind::Pipe && self.is_idle() && self.failure().is_none();
        is_open.then(|| self.writer())
    }

    pub(super) fn count_unqueued(&self, count: usize) {
        self.accepted.update(|total| total + count as u64);
        self.written.update(|total| total + count as u64);
    }

    pub fn deliver(&self, slice: Slice) {
        self.accepted.update(|total| total + slice.size());
        if slice.size() > 0 && self.failure().is_none() {
            self.enqueue(Piece::Bytes(slice));
        }
    }

    pub(super) fn relay(&self, pipe: PipeReader) {
        self.enqueue(Piece::Relay(pipe));
    }

    fn enqueue(&self, piece: Piece) {
        let was_idle = self.is_idle();
        self.queue.borrow_mut().push_back(piece);
        if was_idle {
            self.flush_some();
        }
    }

    /// For a file, that is all of the queue.
    pub fn write_what_fits(&self) {
        while self.flush_some() {}
    }

    /// Takes one step, so that a large delivery delays no timer. Returns whether that got anywhere.
    pub(super) fn flush_some(&self) -> bool {
        let piece = self.queue.borrow_mut().pop_front();
        match piece {
            None => return false,
            Some(Piece::Relay(pipe)) => {
                // Without a relay the daemon finds its pipe closed; there is no better fallback.
                let _ =
                    sys::detach_relay(pipe, self.failure().is_none().then_some(self.descriptor));
            }
            Some(Piece::Bytes(mut slice)) => {
                let result = write_some(&mut slice, self.writer());
                if slice.size() > 0 {
                    self.queue.borrow_mut().push_front(Piece::Bytes(slice));
                }
                match result {
                    Ok(count) => self.written.update(|total| total + count),
                    Err(error) => {
                        match error.kind() {
                            ErrorKind::WouldBlock | ErrorKind::Interrupted => {}
                            ErrorKind::ConnectionReset => self.fail(ErrorKind::BrokenPipe.into()),
                            _ => self.fail(error),
                        }
                        return false;
                    }
                }
            }
        }
        self.last_progress.set(Some(Instant::now()));
        true
    }
}
