//! Outcome and history in, "stop" or "wait this long" out. No I/O: time and chance are passed in.

mod codes;
mod decision;
pub mod duration;
mod exit;
mod filter;
mod gates;
mod outcome;
mod pattern;
mod schedule;
mod sieve;
mod signal;
mod success;
pub mod transient;

use std::time::Duration;

pub use codes::Codes;
pub use decision::{History, Moment, Stop, fit};
pub use exit::{Code, Exit, SpawnError};
pub use filter::{Filter, Rule, Ruling};
pub use gates::{Barrier, Circuit, ConcurrencyLimit, Gates, Name, Rate, WhenFull};
pub use outcome::{Failure, Findings, Limit, Outcome, PerStream, Stream};
pub use pattern::Pattern;
pub use schedule::{Backoff, Jitter, Schedule};
pub use signal::Signal;
pub use success::Success;

#[derive(Clone, Debug)]
pub struct Policy {
    /// `None` retries forever.
    pub max_retries: Option<u64>,
    pub schedule: Schedule,
    pub timeouts: Timeouts,
    pub success: Success,
    pub filter: Filter,
}

#[derive(Clone, Copy, Debug)]
pub struct Timeouts {
    pub attempt: Option<Duration>,
    pub idle: Option<Duration>,
    pub total: Option<Duration>,
    pub hook: Option<Duration>,
    pub kill_after: Duration,
    pub signal: Signal,
}

impl Policy {
    /// The patterns whose presence in a stream bears on a decision.
    pub fn patterns(&self, stream: Stream) -> impl Iterator<Item = &Pattern> {
        let (success, filter) = (&self.success, &self.filter);
        [&success.until, &success.unless, &filter.retry_on, &filter.stop_on]
            .into_iter()
            .flat_map(move |patterns| &patterns[stream])
            .chain(success.nonempty.iter().filter(move |_| stream == Stream::Stdout))
    }
}
