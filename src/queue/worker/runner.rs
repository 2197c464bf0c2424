//! Giving each job one turn in the engine. Nothing else in the queue knows the engine.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::io::{self, Seek};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::Result;
use tempfile::{SpooledData, SpooledTempFile, TempDir};

use crate::engine::{Engine, JobLabels, Label, Output, Step, Task};
use crate::gate::{self, News, Permit};
use crate::policy::{Exit, PerStream, Stream};
use crate::queue::job::{Job, JobId};
use crate::queue::leftovers;
use crate::queue::report::EndedAttempt;
use crate::queue::store::{Claim, Location};
use crate::report::{Level, Logger, Reporter, Reporting};
use crate::run::{self, Ending, Run, Script, Settings, Verdict};
use crate::streams::Slice;
use crate::supervisor::{Input, Key, Outputs, Role, Supervisor};
use crate::sys::{Group, Watch};

/// Changes to the environment; `None` unsets a variable.
pub type Variables = Vec<(OsString, Option<OsString>)>;

pub struct Runner {
    engine: Engine,
    logger: Logger,
    outputs: Rc<Outputs>,
    is_foreground: bool,
    variables: Variables,
    /// What jobs are told of the database.
    database: Option<OsString>,
    /// Settings whose only script is the worker's `--on-give-up`.
    alert: Option<Rc<Settings>>,
    /// The alerts under way for jobs that the worker does not hold.
    lone_alerts: usize,
    /// Their keys count down from the top, where no job has its id.
    last_alert_key: Key,
    /// Where each job's hooks run if its own folder is gone.
    spare_folders: HashMap<JobId, TempDir>,
}

pub enum Event {
    /// The watch that the caller gave is ready.
    Readable,
    TurnEnded(Box<Turn>),
    /// A signal asks the worker to stop.
    Signal,
    Nothing,
}

pub struct Turn {
    pub job: JobId,
    pub took: Duration,
    pub next: Next,
    pub attempt: Option<EndedAttempt>,
    /// The attempt was ended from outside, and so was not judged.
    pub was_interrupted: bool,
    pub output: PerStream<Tail>,
    pub gate_news: News,
}

pub enum Next {
    Wait(Duration),
    /// It has yet to pass its gates, as after its `--on-retry`. It does that in its next claim.
    AtGate,
    End(Ending),
}

/// The end of a stream.
#[derive(Default)]
pub struct Tail {
    /// Of the whole stream.
    pub size: u64,
    pub data: Vec<u8>,
}

impl Runner {
    /// In the foreground, one job runs as `retry` would run it.
    pub fn new(
        slots: usize,
        is_foreground: bool,
        variables: Variables,
        alert: Option<Settings>,
        reporting: &Reporting,
    ) -> Result<Self> {
        let outputs = Outputs::new();
        let reporter = Reporter::open(reporting, &outputs, None)?;
        let role = if is_foreground { Role::Wrapper } else { Role::Service };
        Ok(Self {
            engine: Engine::new(Supervisor::new(role, &outputs)?, slots, gate::Files, reporter),
            logger: reporting.logger,
            outputs,
            is_foreground,
            variables,
            database: Location::variable_for_jobs(),
            alert: alert.map(Rc::new),
            lone_alerts: 0,
            last_alert_key: Key::MAX,
            spare_folders: HashMap::new(),
        })
    }

    pub fn start(&mut self, claim: &Claim, permit: Option<Permit>, stdin: Option<Input>) {
        let Claim { job, spec, deadline, starts_at, .. } = claim;
        let mut settings = spec.settings.clone();
        if let Some(alert) = &self.alert {
            settings.scripts.extend(alert.scripts.clone());
        }
        if job.progress.has_run_on_retry {
            settings.scripts.remove(&Script::OnRetry);
        }
        let mut run = Run::new(Rc::new(settings), job.argv(), *deadline);
        run.history = job.progress.history;
        run.last = job.progress.last.clone();
        if let Some(calendar) = spec.calendar.clone() {
            run.align = Some(Box::new(move |least| calendar.align(least)));
        }
        let mut task = self.task_for(job, job.id as Key, run);
        let mut env: HashMap<_, _> = self.variables.iter().cloned().collect();
        env.insert(Location::VARIABLE.into(), self.database.clone());
        env.insert("PWD".into(), Some(spec.folder.clone()));
        env.extend(spec.env.iter().map(|(name, value)| (name.into(), Some(value.clone()))));
        env.insert(leftovers::VARIABLE.into(), Some(leftovers::mark(job, job.claims).into()));
        env.extend(job_variables(job));
        task.folder = Some(spec.folder.clone().into());
        task.env = env.into_iter().collect();
        task.inputs = vec![stdin.unwrap_or(Input::Null)];
        task.output = Output::Recorded { echo: self.is_foreground };
        task.permit = permit;
        task.leaves_at_gates = claim.is_for_on_retry();
        if !spec.settings.scripts.is_empty()
            && let Ok(folder) = private_folder()
        {
            task.spare_folder = Some(folder.path().into());
            self.spare_folders.insert(job.id, folder);
        }
        let wait = starts_at.map(|at| at.saturating_duration_since(Instant::now()));
        self.engine.submit(task, wait.unwrap_or_default());
    }

    /// Runs the worker's `--on-give-up` for a job that has failed without a turn here.
    pub fn alert(&mut self, job: &Job) {
        let Some(alert) = self.alert.clone() else { return };
        let mut run = Run::new(alert, job.argv(), None);
        run.rule_out(job.reason.clone().unwrap_or_default());
        self.last_alert_key -= 1;
        self.lone_alerts += 1;
        let task = self.task_for(job, self.last_alert_key, run);
        self.engine.submit(task, Duration::ZERO);
    }

    pub fn is_alerting(&self) -> bool {
        self.lone_alerts > 0
    }

    fn task_for(&self, job: &Job, key: Key, run: Run) -> Box<Task> {
        let mut task = Task::new(key, job.run_id.clone(), run);
        task.label = Label::Job(job.id);
        let (job_name, job_key) = (job.name.clone(), job.key.clone());
        task.job = Some(Box::new(JobLabels { job_id: job.id, job_name, job_key }));
        task.item = job.item.as_deref().map(|item| OsStr::from_bytes(item).into());
        if self.alert.is_some() {
            task.alert_env = self.variables.iter().cloned().chain(job_variables(job)).collect();
        }
        // A worker's attempts are out of the terminal's reach, so that Ctrl-C lets them finish.
        task.group = if self.is_foreground { Group::Shared } else { Group::Own };
        task
    }

    pub fn take_gate_news(&mut self, job: JobId) -> News {
        self.engine.take_gate_news(job as Key)
    }

    /// Ends a job's child as a timeout would, and kills it after `grace` at the latest.
    pub fn cancel(&mut self, job: JobId, grace: Duration) {
        self.engine.cancel(job as Key, grace);
    }

    /// What a running attempt has printed from this position on.
    pub fn output_since(&mut self, job: JobId, stream: Stream, position: u64) -> Option<Tail> {
        let tail = self.engine.tail(job as Key, stream)?;
        Some(Tail { size: tail.total(), data: tail.since(position) })
    }

    pub fn log(&mut self, level: Level, text: &str) {
        self.logger.log(level, text, &self.outputs);
    }

    /// Once `wake_at` has passed, it returns before it acts on the end of any child.
    pub fn next(&mut self, watch: &Watch, wake_at: Option<Instant>) -> io::Result<Event> {
        Ok(match self.engine.next(Some(watch), wake_at)? {
            Step::Ready => Event::Readable,
            Step::Waiting(task, wait) => self.end_turn(*task, Next::Wait(wait)),
            Step::Finished(task, _) if task.key >= self.last_alert_key => {
                self.lone_alerts -= 1;
                Event::Nothing
            }
            Step::Finished(task, ending) => match task.attempt {
                // It was cancelled during `--on-failure`, and must keep its backoff.
                Some((_, run::Next::Again { wait, .. }))
                    if !self.is_foreground && matches!(ending, Ending::Cancelled(_)) =>
                {
                    self.end_turn(*task, Next::Wait(wait))
                }
                _ => self.end_turn(*task, Next::End(ending)),
            },
            Step::Blocked(key) => match self.engine.take_blocked(key) {
                Some(task) => self.end_turn(*task, Next::AtGate),
                None => Event::Nothing,
            },
            Step::Signal(signal) => {
                if self.is_foreground {
                    self.engine.cancel_all(signal);
                }
                Event::Signal
            }
            Step::GivingUp | Step::Committed(_) | Step::Woken => Event::Nothing,
        })
    }

    fn end_turn(&mut self, task: Task, next: Next) -> Event {
        let mut turn = Turn {
            job: task.key as JobId,
            took: task.started.elapsed(),
            next,
            attempt: None,
            was_interrupted: false,
            output: PerStream::default(),
            gate_news: task.gate_news,
        };
        self.spare_folders.remove(&turn.job);
        if let Some((attempt, _)) = task.attempt {
            let mut attempt = Rc::unwrap_or_clone(attempt);
            turn.output = PerStream::from_fn(|stream| Tail {
                size: task.captured.sizes[stream],
                data: std::mem::take(&mut attempt.outcome.findings[stream].tail),
            });
            turn.was_interrupted = attempt.verdict == Verdict::Unjudged;
            let outcome = &attempt.outcome;
            let mut history = task.run.history;
            history.spared += u64::from(turn.was_interrupted);
            turn.attempt = Some(EndedAttempt {
                history,
                last: attempt.result(),
                age: attempt.started.elapsed().unwrap_or(outcome.ran).min(turn.took),
                ran: outcome.ran,
                detail: match &attempt.verdict {
                    Verdict::Succeeded => outcome.exit.to_string(),
                    Verdict::Failed(failure) => failure.to_string(),
                    Verdict::Unjudged => format!("interrupted ({})", outcome.exit),
                },
            });
        }
        Event::TurnEnded(Box::new(turn))
    }

    /// Writes out what is left of our messages, unless that takes too long.
    pub fn close(mut self, exit: Exit) -> io::Result<Exit> {
        self.engine.flush(exit, Some(Instant::now()), Duration::from_secs(5))
    }
}

fn job_variables(job: &Job) -> [(OsString, Option<OsString>); 3] {
    [
        ("RETRY_JOB_ID".into(), Some(job.id.to_string().into())),
        ("RETRY_JOB_NAME".into(), Some(job.name.clone().into())),
        ("RETRY_JOB_KEY".into(), job.key.clone().map(Into::into)),
    ]
}

pub fn as_input(mut stdin: SpooledTempFile) -> io::Result<Input> {
    let size = stdin.stream_position()?;
    Ok(Input::Given(match stdin.into_inner() {
        SpooledData::InMemory(bytes) => bytes.get_ref().as_slice().into(),
        SpooledData::OnDisk(file) => Slice::of_file(file, size),
    }))
}

fn private_folder() -> io::Result<TempDir> {
    let private = PermissionsExt::from_mode(0o700);
    tempfile::Builder::new().prefix("retry-queue-").permissions(private).tempdir()
}
