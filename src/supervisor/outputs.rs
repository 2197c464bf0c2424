//! Everything that this process writes to while children run.

use std::cell::RefCell;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::rc::Rc;
use std::time::Instant;

use super::OutputSink;
use super::status_line::StatusLine;
use crate::policy::Stream;
use crate::sys::{self, Kind};

pub struct Outputs {
    pub stdout: Rc<OutputSink>,
    pub stderr: Rc<OutputSink>,
    /// Those two, and any that were opened since.
    pub(super) sinks: RefCell<Vec<Rc<OutputSink>>>,
    pub(super) status: StatusLine,
}

impl Outputs {
    pub fn new() -> Rc<Self> {
        let [stdout, stderr] = [sys::STDOUT, sys::STDERR].map(|own| Rc::new(OutputSink::new(own)));
        let sinks = RefCell::new(vec![stdout.clone(), stderr.clone()]);
        Rc::new(Self { stdout, stderr, sinks, status: StatusLine::default() })
    }

    /// Appends to a file. A named pipe is waited for until it has a reader, or until the deadline.
    pub fn open(&self, path: &Path, deadline: Option<Instant>) -> io::Result<Rc<OutputSink>> {
        let descriptor = sys::open_output(path, deadline)?;
        let mut sinks = self.sinks.borrow_mut();
        if let Some(own) =
            sinks.iter().find(|sink| sys::is_same_descriptor(sink.descriptor, descriptor))
        {
            return Ok(own.clone());
        }
        let sink = Rc::new(OutputSink::new(descriptor));
        sinks.push(sink.clone());
        Ok(sink)
    }

    pub(super) fn sink(&self, stream: Stream) -> &OutputSink {
        match stream {
            Stream::Stdout => &self.stdout,
            Stream::Stderr => &self.stderr,
        }
    }

    pub fn write(&self, stream: Stream, bytes: &[u8]) {
        self.make_way(stream, bytes.last().copied());
        self.sink(stream).write(bytes);
    }

    pub fn are_idle(&self) -> bool {
        self.sinks.borrow().iter().all(|sink| sink.is_idle())
    }

    /// When a reader last took something that was queued.
    pub fn last_progress(&self) -> Option<Instant> {
        self.sinks.borrow().iter().filter_map(|sink| sink.last_progress.get()).max()
    }

    /// Makes each sink that still has a queue fail with `TimedOut`.
    pub fn abandon_queued(&self) {
        for sink in self.sinks.borrow().iter().filter(|sink| !sink.is_idle()) {
            sink.fail(io::Error::new(ErrorKind::TimedOut, "its reader takes nothing"));
        }
    }

    /// Whether people read stdout as it comes, rather than a program taking it as data.
    pub fn stdout_is_log(&self) -> bool {
        let kind = self.stdout.kind();
        kind == Kind::Terminal
            || self.stdout.is_discarded()
            || sys::same_place(sys::STDOUT, sys::STDERR)
            || kind.has_peer() && sys::is_step_log()
    }
}
