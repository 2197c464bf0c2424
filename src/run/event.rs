//! What goes into a run, and what comes out of it.

use std::rc::Rc;
use std::time::{Duration, Instant, SystemTime};

use super::Script;
use crate::policy::{Barrier, Code, Exit, Failure, Limit, Outcome, Rule, Signal, SpawnError, Stop};

/// The time at which an event happens.
#[derive(Clone, Copy, Debug)]
pub struct Now {
    pub instant: Instant,
    pub wall: SystemTime,
}

#[derive(Clone, Debug)]
pub enum Event {
    /// The next attempt is to come after this wait. Answers [`Action::EndTurn`], and starts a new run.
    Scheduled(Duration),
    /// Answers [`Action::SleepUntil`].
    Due,
    /// The three answers to [`Action::AskGates`]. After `GateClosed`, another follows later.
    Admitted,
    GateClosed(Barrier, String),
    GateFailed(String),
    /// The two answers to [`Action::Start`].
    ChildEnded(Outcome),
    SpawnFailed(SpawnError, String),
    /// Answers [`Action::RecordInCircuit`].
    Recorded(Result<(), String>),

    /// What has happened to the running attempt's streams rules out another attempt.
    Unrepeatable(Stop),
    /// Nobody reads stdout any more.
    ReaderGone,
    /// Start no further attempt. A child that is running goes on, and hooks still run.
    Halt,
    /// Start nothing more. A child that is running has been sent this signal.
    Cancel(Signal),
}

#[derive(Clone, Debug)]
pub enum Action {
    SleepUntil(Instant),
    AskGates,
    Start(Child),
    /// Whether the attempt was a failure that could be retried.
    RecordInCircuit(bool),
    /// The next attempt is due after this wait. Until then, the run can be stored.
    EndTurn(Duration),
    Finish(Ending),

    /// Hold back, for this long, every run that shares a batch or a gate's name with this one.
    PauseOthers(Duration),
    ReleasePermit,
    /// The latest attempt's held stdout is the run's output.
    DeliverOutput,
    Report(Report),
}

#[derive(Clone, Debug)]
pub struct Child {
    /// A script and the result that it is run about, or `None` for an attempt.
    pub script: Option<(Script, LastResult)>,
    pub deadline: Option<(Instant, Limit)>,
}

/// Something that the user may want to hear of.
#[derive(Clone, Debug)]
pub enum Report {
    Waited { planned: Duration, actual: Duration },
    Blocked(Barrier, String),
    AttemptStarted,
    AttemptFinished(Rc<Attempt>, Next),
    HookFailed(Script, Failure),
    Finished(Ending),
}

/// An attempt that has ended.
#[derive(Clone, Debug)]
pub struct Attempt {
    pub started: SystemTime,
    pub outcome: Outcome,
    pub verdict: Verdict,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Succeeded,
    Failed(Failure),
    /// It was cancelled, or its check could not be made.
    Unjudged,
}

/// How an attempt or a run ended, as later attempts and scripts are told.
#[derive(Clone, Debug)]
pub struct LastResult {
    pub exit_code: Code,
    pub reason: String,
}

impl Attempt {
    pub fn result(&self) -> LastResult {
        let exit = match self.outcome.timed_out {
            Some(_) if self.verdict != Verdict::Unjudged => Exit::TIMED_OUT,
            _ => self.outcome.exit,
        };
        let reason = match &self.verdict {
            Verdict::Succeeded => "success",
            Verdict::Failed(failure) => failure.keyword(),
            Verdict::Unjudged => "cancelled",
        };
        LastResult { exit_code: exit.code(), reason: reason.into() }
    }
}

/// What follows an attempt.
#[derive(Clone, Debug)]
pub enum Next {
    Again { wait: Duration, rule: Rule },
    End(Ending),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Succeeded,
    GaveUp(Stop, Exit),
    Cancelled(Exit),
    /// It was halted before it was through.
    Abandoned,
}

impl Ending {
    pub fn exit(&self) -> Exit {
        match self {
            Self::Succeeded => Exit::SUCCESS,
            Self::GaveUp(_, exit) | Self::Cancelled(exit) => *exit,
            Self::Abandoned => Exit::FAILURE,
        }
    }

    pub fn result(&self) -> LastResult {
        let reason = match self {
            Self::Succeeded => "success",
            Self::GaveUp(stop, _) => stop.keyword(),
            Self::Cancelled(_) => "cancelled",
            Self::Abandoned => "abandoned",
        };
        LastResult { exit_code: self.exit().code(), reason: reason.into() }
    }
}
