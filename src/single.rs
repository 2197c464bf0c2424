//! One command, retried in the foreground.

use std::ffi::OsString;
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::engine::{Engine, Output, Step, Task, new_id};
use crate::gate;
use crate::policy::{Exit, Signal, Stream, Success, Timeouts, WhenFull};
use crate::report::{Level, Reporter, Reporting, countdown, explain_cut_output};
use crate::run::{Ending, Run, Settings};
use crate::supervisor::{Input, Outputs, Replayable, Role, Supervisor};
use crate::wait::Services;

/// A shorter wait gets no countdown.
const LONG_WAIT: Duration = Duration::from_secs(3);

pub struct Single {
    /// Empty if there is only the wait for services.
    pub argv: Vec<OsString>,
    pub services: Services,
    pub settings: Settings,
    pub reporting: Reporting,
    pub stdout: StdoutMode,
    pub replays: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StdoutMode {
    /// Live to a terminal or a log, held anywhere else.
    Auto,
    Live,
    Hold,
}

impl Single {
    pub fn run(self) -> Result<Exit> {
        let replaces_process = !self.services.targets.is_empty() && !self.needs_supervision();
        let (settings, logger) = (Rc::new(self.settings), self.reporting.logger);
        let policy = &settings.policy;
        let deadline = policy.timeouts.total.map(|total| Instant::now() + total);
        let outputs = Outputs::new();
        let reporter = Reporter::open(&self.reporting, &outputs, deadline)?;
        let supervisor = Supervisor::new(Role::Wrapper, &outputs)?.watch_reader();
        let mut engine = Engine::new(supervisor, 1, gate::Files, reporter);

        let stopped = self.services.wait(&mut engine, logger, &outputs)?;
        if stopped.is_some() || self.argv.is_empty() {
            let exit = stopped.unwrap_or(Exit::SUCCESS);
            return Ok(engine.flush(exit, Some(Instant::now()), policy.timeouts.kill_after)?);
        }

        let mut task = Task::new(0, new_id()?, Run::new(settings.clone(), self.argv, deadline));
        task.replaces_process = replaces_process;
        task.run.when_circuit_open = WhenFull::Reject;
        let may_repeat = !policy.is_last(&task.run.history);
        task.inputs = vec![Input::Inherited];
        if self.replays && may_repeat {
            let named = Replayable::named_in(&task.run.argv, settings.spool_limit);
            let sources = Replayable::stdin(settings.spool_limit).into_iter().chain(named);
            task.inputs = sources.map(Input::Replayed).collect();
        }
        task.output = match self.stdout {
            StdoutMode::Hold => Output::HeldUntilLast,
            StdoutMode::Auto if may_repeat && !outputs.stdout_is_log() => Output::HeldUntilLast,
            StdoutMode::Auto | StdoutMode::Live => Output::Live,
        };

        let mut step = Step::Waiting(task, policy.schedule.initial_delay);
        let mut due = None;
        let ending = loop {
            match step {
                Step::Finished(_, ending) => break ending,
                Step::Waiting(task, wait) => {
                    let counts_down = wait >= LONG_WAIT
                        && logger.is_enabled(Level::Warning)
                        && outputs.can_show_status();
                    due = counts_down.then(|| Instant::now() + wait);
                    engine.submit(task, wait);
                }
                Step::Committed(key) => engine.release_stdout(key),
                Step::Signal(signal) => engine.cancel_all(signal),
                Step::Blocked(_) | Step::GivingUp | Step::Ready | Step::Woken => {}
            }
            let tick = show_countdown(due.filter(|_| engine.sleeping() > 0), &outputs);
            step = engine.next(None, tick)?;
        };
        engine.close_report(|| {});

        // A shell stops its loop only for a command that died of Ctrl-C.
        let exit = match (&ending, engine.cancelled_by()) {
            (Ending::Succeeded | Ending::GaveUp(..), Some(Signal::INT)) => {
                Exit::Signal(Signal::INT)
            }
            _ => ending.exit(),
        };
        let exit = engine.flush(exit, deadline, policy.timeouts.kill_after)?;
        explain_cut_output(exit, logger, &outputs);
        Ok(exit)
    }

    /// Whether anything is left to do once the first attempt has started.
    fn needs_supervision(&self) -> bool {
        let Settings { policy, scripts, gates, log_dir, spool_limit: _ } = &self.settings;
        let Timeouts { attempt, idle, total, .. } = policy.timeouts;
        policy.max_retries != Some(0)
            || attempt.or(idle).or(total).is_some()
            || !is_plain(&policy.success)
            || !scripts.is_empty()
            || gates.are_used()
            || log_dir.is_some()
            || self.reporting.events.is_some()
            || self.reporting.logger.is_enabled(Level::Verbose)
    }
}

/// Whether success is exit 0 and nothing else, as for a shell.
fn is_plain(success: &Success) -> bool {
    let Success { codes, until_fail, nonempty, until, unless, consecutive } = success;
    (0..=255).all(|code| codes.contains(code) == (code == 0))
        && !until_fail
        && nonempty.is_none()
        && Stream::BOTH.iter().all(|&stream| until[stream].is_empty() && unless[stream].is_empty())
        && *consecutive == 1
}

/// Returns when to show it again.
fn show_countdown(due: Option<Instant>, outputs: &Outputs) -> Option<Instant> {
    let now = Instant::now();
    let Some(left) = due.and_then(|due| due.checked_duration_since(now)) else {
        outputs.clear_status();
        return None;
    };
    let (line, lasts) = countdown(left);
    outputs.show_status(&line);
    Some(now + lasts)
}
