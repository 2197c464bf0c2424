//! What follows an attempt: the count, the wait, and the reasons to stop.

use std::fmt;
use std::time::{Duration, SystemTime};

use super::duration::{self, LONGEST, show};
use super::{Outcome, Policy, Rule, Stream};

/// All that a run carries from one attempt to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct History {
    pub attempts: u64,
    pub failures: u64,
    /// Successes since the last failure.
    pub streak: u64,
    /// Waits since the backoff last started over.
    pub step: u64,
    /// Attempts that used up no retry: interrupted ones, and those before a fresh start.
    pub spared: u64,
}

impl History {
    /// A whole new set of retries. The numbering of attempts goes on.
    pub fn start_afresh(&mut self) {
        *self = Self { attempts: self.attempts, spared: self.attempts, ..Self::default() };
    }

    pub fn record(&mut self, succeeded: bool) {
        self.failures += u64::from(!succeeded);
        self.streak = if succeeded { self.streak + 1 } else { 0 };
    }
}

/// The time and the chance that a decision depends on.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    pub now: SystemTime,
    /// What is left of the total timeout.
    pub remaining: Option<Duration>,
    pub seed: u64,
}

/// Why no further attempt is made.
#[derive(Clone, Debug, PartialEq)]
pub enum Stop {
    NoRetriesLeft,
    Rule(Rule),
    /// `--total-timeout` has passed, or would during the next wait.
    OutOfTime,
    AskedTooLong {
        asked: Duration,
        max_delay: Duration,
    },
    /// Its input or output outgrew the spool, so it cannot be repeated.
    Committed,
    /// It has read from a pipe that our caller shares, on a system that cannot record that.
    InputTaken,
    ReaderGone,
    /// By a concurrency limit or a circuit, as described.
    TurnedAway(String),
    /// We cannot go on, as described.
    Error(String),
}

impl Stop {
    /// One word for scripts and the event log.
    pub fn keyword(&self) -> &'static str {
        match self {
            Self::NoRetriesLeft => "exhausted",
            Self::Rule(_) => "not_retryable",
            Self::OutOfTime => "total_timeout",
            Self::AskedTooLong { .. } => "delay_too_long",
            Self::Committed | Self::InputTaken => "committed",
            Self::ReaderGone => "reader_gone",
            Self::TurnedAway(_) => "turned_away",
            Self::Error(_) => "error",
        }
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NoRetriesLeft => f.write_str("no retries left (--max-retries or --attempts)"),
            Self::Rule(rule) => rule.fmt(f),
            Self::OutOfTime => f.write_str("--total-timeout leaves no time for an attempt"),
            Self::AskedTooLong { asked, max_delay } => write!(
                f,
                "--delay-from or --retry-after found a wait of {}, which is over --max-delay {}",
                show(*asked),
                show(*max_delay)
            ),
            Self::Committed => f.write_str("its input or output was too large to keep"),
            Self::InputTaken => f.write_str(
                "it read from a pipe that the calling script shares; to replay that, write `cat | retry ...`",
            ),
            Self::ReaderGone => f.write_str("the reader of stdout has gone"),
            Self::TurnedAway(why) | Self::Error(why) => f.write_str(why),
        }
    }
}

impl Policy {
    /// The most attempts that a run can make, where that is a simple count.
    pub fn max_attempts(&self, history: &History) -> Option<u64> {
        let retries = self.max_retries.filter(|_| self.success.consecutive == 1)?;
        Some(retries.saturating_add(1 + history.spared))
    }

    pub fn has_retries_left(&self, history: &History) -> bool {
        self.max_retries.is_none_or(|retries| history.failures <= retries)
    }

    pub fn is_satisfied(&self, history: &History) -> bool {
        history.streak >= self.success.consecutive
    }

    /// Whether the coming attempt ends the run however it turns out.
    pub fn is_last(&self, history: &History) -> bool {
        let after = |succeeded| {
            let mut history = *history;
            history.record(succeeded);
            history
        };
        self.is_satisfied(&after(true)) && !self.has_retries_left(&after(false))
    }

    /// The wait after an attempt that `history` already records.
    pub fn next_wait(
        &self,
        history: &mut History,
        outcome: &Outcome,
        moment: Moment,
    ) -> Result<Duration, Stop> {
        if !self.has_retries_left(history) {
            return Err(Stop::NoRetriesLeft);
        }
        let schedule = &self.schedule;
        if schedule.reset_after.is_some_and(|enough| outcome.ran >= enough) {
            history.step = 0;
        }
        let wait = if history.streak > 0 {
            // A success on the way to `--consecutive` is no cause to back off.
            schedule.draw(0, moment.seed, history.attempts)
        } else {
            history.step += 1;
            schedule.draw(history.step - 1, moment.seed, history.attempts)
        };
        let asked = asked_wait(outcome, moment.now);
        if asked > schedule.max_delay {
            return Err(Stop::AskedTooLong { asked, max_delay: schedule.max_delay });
        }
        self.fit_wait(wait.max(asked), outcome, moment)
    }

    /// How long a failed attempt's output asks other runs to hold back.
    pub fn shared_pause(&self, outcome: &Outcome, now: SystemTime) -> Option<Duration> {
        let pause = asked_wait(outcome, now).min(self.schedule.max_delay);
        (self.schedule.retry_after && !pause.is_zero()).then_some(pause)
    }

    /// With no count, a wait that would pass the total timeout is shortened to fit one more attempt.
    pub fn fit_wait(
        &self,
        wait: Duration,
        outcome: &Outcome,
        moment: Moment,
    ) -> Result<Duration, Stop> {
        fit(wait, moment.remaining).or_else(|stop| {
            let shortened =
                self.last_wait(moment.remaining.unwrap_or_default(), outcome.ran).ok_or(stop)?;
            fit(shortened.max(asked_wait(outcome, moment.now)), moment.remaining)
        })
    }

    /// The longest wait that leaves time for an attempt like one that `ran` this long.
    pub fn last_wait(&self, remaining: Duration, ran: Duration) -> Option<Duration> {
        let total = self.timeouts.total.filter(|_| self.max_retries.is_none())?;
        let margin = (total / 10).min(Duration::from_secs(1));
        remaining.checked_sub(margin.max(ran * 2)).filter(|wait| !wait.is_zero())
    }
}

/// Refuses a wait after which no attempt could start.
pub fn fit(wait: Duration, remaining: Option<Duration>) -> Result<Duration, Stop> {
    match remaining {
        Some(remaining) if wait >= remaining => Err(Stop::OutOfTime),
        _ => Ok(wait),
    }
}

fn asked_wait(outcome: &Outcome, now: SystemTime) -> Duration {
    let asked = |stream| read_wait(outcome.findings[stream].asked_delay.as_ref()?, now);
    Stream::BOTH.into_iter().filter_map(asked).max().unwrap_or_default()
}

/// Reads a `Retry-After` value. Text that is neither a duration nor a date asks for nothing.
fn read_wait(text: &str, now: SystemTime) -> Option<Duration> {
    let text = text.trim();
    if let Ok(date) = httpdate::parse_http_date(text) {
        return Some(date.duration_since(now).unwrap_or_default());
    }
    let is_huge_number = || !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    duration::parse(text).ok().or_else(|| is_huge_number().then_some(LONGEST))
}
