//! Decides which run goes next, carries out its actions, and tells it what came of them.
//!
//! One command, a batch and a queue worker each call [`Engine::submit`] and [`Engine::next`].

mod actions;
mod flush;
mod gates;
mod launch;
mod task;

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::io;
use std::rc::Rc;
use std::time::{Duration, Instant};

use gates::Line;
pub use task::{JobLabels, Label, Output, RECORDED, Task, new_id};

use crate::gate::{Gatekeeper, News, Store};
use crate::policy::{Signal, Stop, Stream};
use crate::run::{Ending, Event, Report};
use crate::streams::Tail;
use crate::supervisor::{self, Incident, Key, Outputs, Supervisor};
use crate::sys::Watch;

/// Hears of each thing before the next one happens, so that notices come in the right order.
pub trait Observer {
    fn report(&mut self, task: &Task, report: &Report);
    fn incident(&mut self, task: &Task, incident: &Incident);
    /// Every run has ended. `sum_up` prints what the caller has to say of them all.
    fn close(&mut self, sum_up: &dyn Fn());
}

pub enum Step {
    /// Its next attempt is due after this wait. The caller submits it again, or stores it.
    Waiting(Box<Task>, Duration),
    Finished(Box<Task>, Ending),
    /// A gate is closed to it. It waits, unless the caller takes it back.
    Blocked(Key),
    /// A run has given up, though its last hooks have yet to end.
    GivingUp,
    /// Its stdout can be held no longer. The caller releases it when stdout is free.
    Committed(Key),
    /// A signal asks us to stop.
    Signal(Signal),
    /// The caller's watch is ready.
    Ready,
    /// Something else has changed: the time has come, or output has been written.
    Woken,
}

pub struct Engine {
    supervisor: Supervisor,
    outputs: Rc<Outputs>,
    gatekeeper: Gatekeeper,
    observer: Box<dyn Observer>,
    /// How many tasks may be in their turn at once. One that sleeps takes no slot.
    slots: usize,
    tasks: HashMap<Key, Entry>,
    sleeping: BTreeSet<(Instant, Key)>,
    /// The tasks at the gates, in one line for each set of gates.
    lines: Vec<Line>,
    steps: VecDeque<Step>,
    /// An event that waits until the caller has dealt with a deadline of its own.
    postponed: Option<supervisor::Event>,
    urgent: Option<Key>,
    is_halted: bool,
    cancelled_by: Option<Signal>,
}

struct Entry {
    task: Box<Task>,
    activity: Activity,
}

#[derive(Clone, Copy, PartialEq)]
enum Activity {
    Sleeping(Instant),
    AtGates,
    Attempt,
    Other,
}

impl Engine {
    pub fn new(
        supervisor: Supervisor,
        slots: usize,
        gate_store: impl Store + 'static,
        observer: impl Observer + 'static,
    ) -> Self {
        Self {
            outputs: supervisor.outputs(),
            supervisor,
            gatekeeper: Gatekeeper::new(gate_store),
            observer: Box::new(observer),
            slots,
            tasks: HashMap::new(),
            sleeping: BTreeSet::new(),
            lines: Vec::new(),
            steps: VecDeque::new(),
            postponed: None,
            urgent: None,
            is_halted: false,
            cancelled_by: None,
        }
    }

    pub fn cancelled_by(&self) -> Option<Signal> {
        self.cancelled_by
    }

    pub fn is_halted(&self) -> bool {
        self.is_halted
    }

    pub fn sleeping(&self) -> usize {
        self.sleeping.len()
    }

    pub fn is_empty(&self) -> bool {
        self.tasks.is_empty() && self.steps.is_empty()
    }

    fn free_slots(&self) -> usize {
        self.slots.saturating_sub(self.tasks.len() - self.sleeping.len())
    }

    /// Whether a task submitted now would start at once.
    pub fn has_room(&self) -> bool {
        let free = self.free_slots();
        let due = self.sleeping.range(..=(Instant::now(), Key::MAX)).take(free).count();
        due < free && !self.is_halted && self.outputs.are_idle()
    }

    pub fn submit(&mut self, mut task: Box<Task>, wait: Duration) {
        // So that a task that sleeps holds no descriptor, and little memory.
        task.attempt = None;
        task.captured = Default::default();
        let key = task.key;
        self.tasks.insert(key, Entry { task, activity: Activity::Other });
        let event = if self.is_halted { Event::Halt } else { Event::Scheduled(wait) };
        self.dispatch(key, self.cancelled_by.map_or(event, Event::Cancel));
    }

    /// Starts no further attempt. Those that are running go on.
    pub fn halt(&mut self) {
        self.is_halted = true;
        let mut keys: Vec<_> = self.tasks.keys().copied().collect();
        keys.sort_unstable();
        for key in keys {
            self.dispatch(key, self.cancelled_by.map_or(Event::Halt, Event::Cancel));
        }
    }

    /// Cancels every run, for a signal that the supervisor has passed on to their children.
    pub fn cancel_all(&mut self, signal: Signal) {
        self.cancelled_by.get_or_insert(signal);
        self.halt();
    }

    /// Cancels one run, ending its child as a timeout would and killing it after `grace`.
    pub fn cancel(&mut self, key: Key, grace: Duration) {
        if self.tasks.get(&key).is_some_and(|entry| entry.task.run.is_alerting()) {
            return;
        }
        // It is too late for a child that has succeeded.
        if let Some(supervisor::Event::Ended(ended, end)) = &self.postponed
            && *ended == key
            && end.outcome.as_result().is_ok()
        {
            return;
        }
        self.dispatch(key, Event::Halt);
        self.dispatch(key, Event::Cancel(Signal::TERM));
        self.supervisor.end(key, grace);
    }

    /// Stops holding a running attempt's stdout.
    pub fn release_stdout(&mut self, key: Key) {
        self.supervisor.release_stdout(key);
    }

    /// The end of a running attempt's output.
    pub fn tail(&self, key: Key, stream: Stream) -> Option<&Tail> {
        self.supervisor.tail(key, stream)
    }

    /// What a task has done to its gates since this was last asked.
    pub fn take_gate_news(&mut self, key: Key) -> News {
        let entry = self.tasks.get_mut(&key);
        entry.map(|entry| std::mem::take(&mut entry.task.gate_news)).unwrap_or_default()
    }

    /// Works until there is something for the caller to do, or until `wake_at`.
    pub fn next(&mut self, watch: Option<&Watch>, wake_at: Option<Instant>) -> io::Result<Step> {
        let is_time = || wake_at.is_some_and(|at| at <= Instant::now());
        loop {
            if let Some(step) = self.steps.pop_front() {
                return Ok(step);
            }
            if let Some(event) = self.postponed.take() {
                self.on_event(event);
            } else if self.has_work() && !self.supervisor.has_events() {
                self.work();
                // On a loaded machine a long row of starts takes seconds, and the caller cannot wait.
                if watch.is_some_and(Watch::is_ready) {
                    self.steps.push_back(Step::Ready);
                } else if is_time() {
                    self.steps.push_back(Step::Woken);
                }
            } else {
                let until = [self.next_due().map(|(due, _)| due), self.gates_due_at(), wake_at];
                let gate_watches = self.lines.iter().flat_map(Line::watches);
                let watches: Vec<_> = watch.into_iter().chain(gate_watches).collect();
                match self.supervisor.next(&watches, until.into_iter().flatten().min())? {
                    supervisor::Event::Ready(0) if watch.is_some() => return Ok(Step::Ready),
                    event @ supervisor::Event::Ended(..) if is_time() => {
                        self.postponed = Some(event);
                        return Ok(Step::Woken);
                    }
                    event => self.on_event(event),
                }
            }
        }
    }

    fn on_event(&mut self, event: supervisor::Event) {
        match event {
            supervisor::Event::Ended(key, ended) => self.on_child_ended(key, *ended),
            supervisor::Event::Incident(key, incident) => self.on_incident(key, incident),
            supervisor::Event::Ready(_) => self.reopen_lines(),
            supervisor::Event::Signal(signal) => self.steps.push_back(Step::Signal(signal)),
            supervisor::Event::Woken => self.steps.push_back(Step::Woken),
        }
    }

    fn on_incident(&mut self, key: Key, incident: Incident) {
        let Some(entry) = self.tasks.get(&key) else { return };
        self.observer.incident(&entry.task, &incident);
        match incident {
            Incident::Overflow(_) => {
                self.dispatch(key, Event::Unrepeatable(Stop::Committed));
                self.steps.push_back(Step::Committed(key));
            }
            Incident::InputTaken => self.dispatch(key, Event::Unrepeatable(Stop::InputTaken)),
            Incident::InputFailed(why) => self.dispatch(key, Event::Unrepeatable(Stop::Error(why))),
            Incident::HeldLong | Incident::LogFailed(_) | Incident::MayNotSignal(_) => {}
        }
    }

    /// The sleeping task that will start next, and when, unless something else must happen first.
    fn next_due(&self) -> Option<(Instant, Key)> {
        let &(due, key) = self.sleeping.first()?;
        if self.free_slots() == 0 {
            let urgent = self.urgent?;
            let Activity::Sleeping(due) = self.tasks.get(&urgent)?.activity else { return None };
            return Some((due, urgent));
        }
        let task = &self.tasks[&key].task;
        if task.run.history.attempts > 0 && self.outputs.stdout.reader_is_gone() {
            return Some((task.started, key));
        }
        // Output would pile up behind a slow reader, so only the deadline can start a turn then.
        Some((if self.outputs.are_idle() { due } else { task.run.deadline? }, key))
    }

    fn has_work(&self) -> bool {
        let due = self.next_due().map(|(due, _)| due);
        due.into_iter().chain(self.gates_due_at()).any(|at| at <= Instant::now())
    }

    fn work(&mut self) {
        if !self.ask_next_line()
            && let Some((_, key)) = self.next_due()
        {
            self.check_reader(key);
            self.dispatch(key, Event::Due);
        }
    }
}
