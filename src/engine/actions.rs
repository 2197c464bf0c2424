//! Giving a run an event, and carrying out the actions that come of it.

use std::time::{Instant, SystemTime};

use super::launch::STDERR_TAIL;
use super::{Activity, Engine, Entry, Output, Step, Task};
use crate::policy::{Exit, SpawnError};
use crate::run::{Action, Child, Event, Now, Report};
use crate::supervisor::{Ended, Key};

impl Engine {
    /// A task that has left the engine gets nothing.
    pub(super) fn dispatch(&mut self, key: Key, event: Event) {
        let Some(entry) = self.tasks.get_mut(&key) else { return };
        let now = Now { instant: Instant::now(), wall: SystemTime::now() };
        let actions = entry.task.run.handle(event, now);
        if entry.task.run.is_giving_up() && !actions.is_empty() {
            self.steps.push_back(Step::GivingUp);
        }
        for action in actions {
            self.perform(key, action);
        }
    }

    fn perform(&mut self, key: Key, action: Action) {
        let Some(Entry { task, .. }) = self.tasks.get_mut(&key) else { return };
        match action {
            Action::SleepUntil(due) => self.set_activity(key, Activity::Sleeping(due)),
            Action::AskGates => {
                if task.leaves_at_gates {
                    self.steps.push_back(Step::Blocked(key));
                }
                self.set_activity(key, Activity::AtGates);
            }
            Action::Start(child) => self.start(key, &child),
            Action::RecordInCircuit(has_failed) => {
                let permit = task.permit.take().unwrap_or_default();
                let gates = &task.run.settings.gates;
                let result = self.gatekeeper.record(gates, permit.is_probe(), has_failed);
                task.gate_news.has_failed = Some(has_failed);
                drop(permit);
                self.dispatch(key, Event::Recorded(result.map_err(|error| error.to_string())));
            }
            Action::EndTurn(wait) => self.hand_back(key, |task| Step::Waiting(task, wait)),
            Action::Finish(ending) => self.hand_back(key, |task| Step::Finished(task, ending)),
            Action::PauseOthers(wait) => {
                task.gate_news.pause = Some(wait);
                // If the state cannot be written, the next to ask the gates finds that out.
                let _ = self.gatekeeper.pause(&task.run.settings.gates, wait);
            }
            Action::ReleasePermit => task.permit = None,
            Action::DeliverOutput => match task.captured.held.take() {
                Some(held) if task.output != Output::Returned => held.deliver(),
                held => task.returned = held,
            },
            Action::Report(report) => {
                match &report {
                    Report::AttemptFinished(attempt, next) => {
                        task.attempt = Some((attempt.clone(), next.clone()))
                    }
                    Report::Blocked(..) => self.steps.push_back(Step::Blocked(key)),
                    _ => {}
                }
                self.observer.report(task, &report);
            }
        }
    }

    /// Keeps the list of sleepers and the lines at the gates in step with each task's activity.
    fn set_activity(&mut self, key: Key, activity: Activity) {
        let Some(entry) = self.tasks.get_mut(&key) else { return };
        match std::mem::replace(&mut entry.activity, activity) {
            Activity::Sleeping(due) => _ = self.sleeping.remove(&(due, key)),
            Activity::AtGates => self.leave_line(key),
            Activity::Attempt | Activity::Other => {}
        }
        match activity {
            Activity::Sleeping(due) => _ = self.sleeping.insert((due, key)),
            Activity::AtGates => self.join_line(key),
            Activity::Attempt | Activity::Other => {}
        }
    }

    fn hand_back(&mut self, key: Key, step: impl FnOnce(Box<Task>) -> Step) {
        let task = self.remove(key);
        self.steps.extend(task.map(step));
    }

    /// Takes a task out of the engine, if it is still waiting at a gate.
    pub fn take_blocked(&mut self, key: Key) -> Option<Box<Task>> {
        self.tasks.get(&key).filter(|entry| entry.activity == Activity::AtGates)?;
        self.remove(key)
    }

    fn remove(&mut self, key: Key) -> Option<Box<Task>> {
        self.set_activity(key, Activity::Other);
        self.tasks.remove(&key).map(|entry| entry.task)
    }

    fn start(&mut self, key: Key, child: &Child) {
        let is_attempt = child.script.is_none();
        self.set_activity(key, if is_attempt { Activity::Attempt } else { Activity::Other });
        let Some(Entry { task, .. }) = self.tasks.get_mut(&key) else { return };
        if child.script.as_ref().is_some_and(|(script, _)| script.is_closing()) {
            // The hook may well read the file that stdout goes to.
            self.outputs.stdout.write_what_fits();
        }
        let Err(error) = task.launch(child, &mut self.supervisor) else { return };
        let program = if is_attempt { task.program() } else { "the shell".into() };
        if is_attempt {
            task.end_attempt(Vec::new());
        }
        let why = format!("cannot run {program}: {error}");
        self.dispatch(key, Event::SpawnFailed(SpawnError::of(&error), why));
    }

    pub(super) fn on_child_ended(&mut self, key: Key, Ended { outcome, captured }: Ended) {
        if let Some(Entry { task, activity: Activity::Attempt }) = self.tasks.get_mut(&key) {
            let stderr = &outcome.findings.stderr.tail;
            task.end_attempt(stderr[stderr.len().saturating_sub(STDERR_TAIL)..].to_vec());
            task.captured = captured;
        }
        if outcome.exit != Exit::SUCCESS {
            self.check_reader(key);
        }
        self.dispatch(key, Event::ChildEnded(outcome));
    }

    /// The supervisor reports a reader that has gone only when it next polls, which may be too late.
    pub(super) fn check_reader(&mut self, key: Key) {
        let has_attempted =
            self.tasks.get(&key).is_some_and(|entry| entry.task.run.history.attempts > 0);
        if has_attempted && self.supervisor.reader_is_gone() {
            self.dispatch(key, Event::ReaderGone);
        }
    }
}
