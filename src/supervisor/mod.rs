//! Runs any number of children, moves their streams and ends them on time.
//!
//! It reports what happened as events, prints nothing, and knows nothing of retrying. These types
//! and the public methods of the back end are its whole interface, and hold nothing of one system.

mod capture;
mod outputs;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod platform;
mod sink;
mod status_line;
mod wiring;

use std::collections::VecDeque;
use std::fs::File;
use std::io;
use std::time::{Duration, Instant};

pub use capture::Held;
pub use outputs::Outputs;
#[cfg(unix)]
pub use platform::kill_leftovers;
pub use platform::{Replayable, Supervisor};
pub use sink::OutputSink;

use crate::policy::{Limit, Outcome, PerStream, Signal, Stream};
use crate::streams::{Scanner, Slice, Tail};
use crate::sys::Launch;

/// The caller's name for a child.
pub type Key = u64;

/// How this process stands towards its children.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It stands in for them, so they get the signals that it gets.
    Wrapper,
    /// Its signals are its own.
    Service,
}

pub enum Event {
    Ended(Key, Box<Ended>),
    Incident(Key, Incident),
    /// A signal asks us to stop. In a wrapper, every child has had it.
    Signal(Signal),
    /// The caller's watch with this index is ready.
    Ready(usize),
    /// Something else changed that the caller may be waiting for: the time, or one of our outputs.
    Woken,
}

impl Event {
    /// Ahead of any end: a child started on hearing of one would miss this signal.
    fn queue_signal(signal: Signal, events: &mut VecDeque<Self>) {
        let first_end = events.iter().position(|event| matches!(event, Self::Ended(..)));
        events.insert(first_end.unwrap_or(events.len()), Self::Signal(signal));
    }

    fn into_signal(self) -> Option<Signal> {
        if let Self::Signal(signal) = self { Some(signal) } else { None }
    }
}

pub struct ChildSpec<'a> {
    pub launch: Launch<'a>,
    /// No attempt will follow, so its input need not be recorded.
    pub is_last: bool,
    pub inputs: &'a [Input],
    pub captures: PerStream<CaptureConfig>,
    pub spool_limit: Option<u64>,
    pub limits: Limits,
}

#[derive(Clone)]
pub enum Input {
    /// These three are for stdin.
    Inherited,
    Null,
    Given(Slice),
    /// Something that we inherited, which each child reads from the same point.
    Replayed(Replayable),
}

/// Where an output stream goes, and who looks at it on the way.
pub struct CaptureConfig {
    pub route: Route,
    /// Keep all of it for a script to read.
    pub keep: bool,
    /// If it goes live to a terminal, the child is to see one too.
    pub may_use_pty: bool,
    pub scanner: Option<Scanner>,
    pub tail: Option<Tail>,
    /// A file to copy it to. An error is reported as an incident.
    pub log: Option<io::Result<File>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// To this stream of ours, as it comes.
    Live(Stream),
    /// Into the spool, until it is known whether the attempt is the last.
    Held,
    Nowhere,
}

impl CaptureConfig {
    pub fn plain(route: Route) -> Self {
        Self { route, keep: false, may_use_pty: true, scanner: None, tail: None, log: None }
    }

    /// Whether the child could just as well write straight to the destination.
    fn is_plain(&self) -> bool {
        self.route != Route::Held && !self.keep && !self.inspects()
    }

    fn inspects(&self) -> bool {
        self.scanner.as_ref().is_some_and(Scanner::is_looking)
            || self.tail.is_some()
            || self.log.is_some()
    }
}

#[derive(Clone, Copy)]
pub struct Limits {
    pub deadline: Option<(Instant, Limit)>,
    pub idle: Option<Duration>,
    pub signal: Signal,
    pub kill_after: Duration,
    /// When to stop waiting for a process that we may not kill.
    pub abandon_at: Option<Instant>,
}

impl Limits {
    /// The time limit that comes first.
    fn next(&self, last_output: Instant) -> Option<(Instant, Limit)> {
        let idle = self.idle.map(|idle| (last_output + idle, Limit::Idle));
        self.deadline.into_iter().chain(idle).min_by_key(|&(at, _)| at)
    }
}

/// Something about a running child that the user should hear.
#[derive(Debug)]
pub enum Incident {
    /// A stream outgrew its spool, as described.
    Overflow(String),
    HeldLong,
    InputFailed(String),
    /// It has read from a stdin that was not recorded.
    InputTaken,
    LogFailed(io::Error),
    /// With the process's id.
    MayNotSignal(i32),
}

pub struct Ended {
    pub outcome: Outcome,
    pub captured: Captured,
}

/// What is left of an ended child's output.
#[derive(Default)]
pub struct Captured {
    pub held: Option<Held>,
    /// All of each stream that was to be kept, if it fitted.
    pub kept: PerStream<Option<Slice>>,
    /// How much was written to each stream that was captured.
    pub sizes: PerStream<u64>,
}
