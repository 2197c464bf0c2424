//! A run is one command retried to its end. It is a pure state machine: an event and the time go
//! in, and actions come out for the engine to carry out.

mod event;
mod judge;
mod settings;
mod turn;

use std::ffi::OsString;
use std::rc::Rc;
use std::time::{Duration, Instant};

pub use event::{Action, Attempt, Child, Ending, Event, LastResult, Next, Now, Report, Verdict};
pub use settings::{Script, ScriptInput, Scripts, Settings};
use turn::{State, Transition};

use crate::policy::{History, Signal, Stop, WhenFull};

pub struct Run {
    pub settings: Rc<Settings>,
    pub argv: Vec<OsString>,
    pub history: History,
    /// Of the latest attempt that has ended.
    pub last: Option<LastResult>,
    pub deadline: Option<Instant>,
    /// Makes the jitter.
    pub seed: u64,
    /// Lengthens each wait, to make it end on a calendar.
    pub align: Option<Box<dyn Fn(Duration) -> Duration>>,
    /// What an open circuit does to the first attempt. Later ones wait.
    pub when_circuit_open: WhenFull,
    state: State,
    interruptions: Interruptions,
}

/// What has happened from outside, and takes effect at the run's next decision.
#[derive(Default)]
struct Interruptions {
    unrepeatable: Option<Stop>,
    reader_is_gone: bool,
    is_halted: bool,
    cancelled_by: Option<Signal>,
}

impl Run {
    /// It starts on [`Event::Scheduled`].
    pub fn new(settings: Rc<Settings>, argv: Vec<OsString>, deadline: Option<Instant>) -> Self {
        Self {
            seed: settings.policy.schedule.seed.unwrap_or_default(),
            settings,
            argv,
            history: History::default(),
            last: None,
            deadline,
            align: None,
            when_circuit_open: WhenFull::Wait,
            state: State::BetweenTurns,
            interruptions: Interruptions::default(),
        }
    }

    /// An event that the run is not waiting for changes nothing.
    pub fn handle(&mut self, event: Event, now: Now) -> Vec<Action> {
        self.interruptions.note(&event);
        let state = std::mem::replace(&mut self.state, State::Finished);
        let mut transition = Transition { run: self, now, actions: Vec::new() };
        transition.run.state = transition.handle(state, event);
        transition.actions
    }

    /// Makes it give up with this error, instead of starting an attempt.
    pub fn rule_out(&mut self, why: String) {
        self.interruptions.unrepeatable = Some(Stop::Error(why));
    }

    /// What is left of the total timeout.
    pub fn remaining(&self, now: Instant) -> Option<Duration> {
        self.deadline.map(|deadline| deadline.saturating_duration_since(now))
    }

    pub fn is_alerting(&self) -> bool {
        matches!(self.state, State::ClosingHook(Script::Alert, _))
    }

    /// Whether it has given up, and only its last hooks are left.
    pub fn is_giving_up(&self) -> bool {
        matches!(
            self.state,
            State::OnFailureHook(_, Next::End(Ending::GaveUp(..)))
                | State::ClosingHook(_, Ending::GaveUp(..))
        )
    }
}

impl Interruptions {
    fn note(&mut self, event: &Event) {
        match event {
            Event::Unrepeatable(stop @ Stop::Error(_)) => self.unrepeatable = Some(stop.clone()),
            Event::Unrepeatable(stop) => _ = self.unrepeatable.get_or_insert(stop.clone()),
            Event::ReaderGone => self.reader_is_gone = true,
            Event::Halt => self.is_halted = true,
            Event::Cancel(signal) => _ = self.cancelled_by.get_or_insert(*signal),
            _ => {}
        }
    }
}
