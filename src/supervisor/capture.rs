//! What becomes of a child's output that passes through us, because something needs to see or
//! hold it. A back end reads the bytes and hands them over.

use std::io::Write;
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::{CaptureConfig, Captured, Incident, Outputs, Route};
use crate::policy::{Findings, Stream};
use crate::streams::{Scanner, Slice, Spool, Tail};
use crate::sys::{self, PipeReader};

/// How long output may be held before the user hears why none has appeared.
const LONG_HOLD: Duration = Duration::from_secs(10);

pub struct Capture {
    stream: Stream,
    config: CaptureConfig,
    outputs: Rc<Outputs>,
    spool: Option<Spool>,
    pub carried: u64,
    has_overflowed: bool,
    /// From the first byte until the user has heard of it.
    long_hold_at: Option<Instant>,
    pub incidents: Vec<Incident>,
}

impl Capture {
    pub fn new(
        stream: Stream,
        mut config: CaptureConfig,
        spool_limit: Option<u64>,
        outputs: &Rc<Outputs>,
    ) -> Self {
        let log_error = config.log.take_if(|log| log.is_err()).and_then(Result::err);
        Self {
            stream,
            outputs: outputs.clone(),
            spool: (config.keep || config.route == Route::Held).then(|| Spool::new(spool_limit)),
            config,
            carried: 0,
            has_overflowed: false,
            long_hold_at: None,
            incidents: log_error.into_iter().map(Incident::LogFailed).collect(),
        }
    }

    /// While the bytes would have nowhere to go, the child waits as it would for any slow reader.
    pub fn has_room(&self) -> bool {
        match self.config.route {
            Route::Live(stream) => self.outputs.sink(stream).is_idle(),
            Route::Held => !self.has_overflowed,
            Route::Nowhere => true,
        }
    }

    pub fn tail(&self) -> Option<&Tail> {
        self.config.tail.as_ref()
    }

    /// The spool, if the bytes go nowhere else.
    #[cfg(unix)]
    pub fn sole_spool(&mut self) -> Option<&mut Spool> {
        self.spool.as_mut().filter(|_| self.config.route == Route::Held && !self.config.inspects())
    }

    /// The stream of ours that gets the bytes as they come.
    pub fn live_stream(&self) -> Option<Stream> {
        if let Route::Live(stream) = self.config.route { Some(stream) } else { None }
    }

    pub fn show(&self, bytes: &[u8]) {
        if let Some(stream) = self.live_stream() {
            self.outputs.write(stream, bytes);
        }
    }

    /// `text` is what scripts get of these bytes.
    pub fn inspect(&mut self, bytes: &[u8], text: &[u8]) {
        if let Some(spool) = &mut self.spool {
            spool.push(text);
        }
        if let Some(tail) = &mut self.config.tail {
            tail.push(text);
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

    /// Counts bytes that were inspected or put in the sole spool.
    pub fn count(&mut self, added: usize) {
        if self.carried == 0 {
            self.long_hold_at = Some(Instant::now() + LONG_HOLD);
        }
        self.carried += added as u64;
        if !self.has_overflowed
            && let Some(why) = self.spool.as_ref().and_then(Spool::overflow)
        {
            self.incidents.push(Incident::Overflow(format!("{} {why}", self.stream)));
            self.has_overflowed = true;
            self.spool.take_if(|_| self.config.route != Route::Held);
        }
    }

    /// When [`Self::note_time`] will have something to say.
    pub fn wake_at(&self) -> Option<Instant> {
        self.long_hold_at.filter(|_| self.config.route == Route::Held)
    }

    pub fn note_time(&mut self, now: Instant) {
        if self.wake_at().is_some_and(|at| at <= now) {
            self.incidents.push(Incident::HeldLong);
            self.long_hold_at = None;
        }
    }

    /// Whether the child's next write should fail, as it would have without us in between.
    pub fn is_undeliverable(&self) -> bool {
        let has_failed = match self.config.route {
            Route::Live(Stream::Stdout) | Route::Held => self.outputs.stdout.failure().is_some(),
            // A log on a full disk is no reason to end the work.
            Route::Live(Stream::Stderr) => self.outputs.stderr.reader_is_gone(),
            Route::Nowhere => false,
        };
        has_failed && self.carried > 0
    }

    /// Delivers what is held, and streams the rest.
    pub fn release(&mut self) {
        if let Some(spool) = self.spool.take_if(|_| self.config.route == Route::Held) {
            Held { bytes: spool.into(), daemon_pipe: None, outputs: self.outputs.clone() }
                .deliver();
            self.config.route = Route::Live(Stream::Stdout);
        }
    }

    /// `pipe` is given if a daemon still has its other end.
    pub fn finish(self, pipe: Option<PipeReader>, captured: &mut Captured) -> Findings {
        let is_kept = self.config.keep && self.spool.is_some() && !self.has_overflowed;
        let Self { stream, config, outputs, spool, carried, .. } = self;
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
struct DaemonPipe(Option<PipeReader>);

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
