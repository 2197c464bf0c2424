//! A job, and each way in which it changes state. No I/O.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

use serde::Serialize;

pub use super::state::{Counts, State};
pub use super::time::Time;
use crate::policy::{Exit, History, Signal};
use crate::run::LastResult;

pub type JobId = i64;

/// A job keeps the output of its first attempt, and of this many of its latest.
pub const KEPT_OUTPUTS: i64 = 100;
/// The same for the records of how its attempts ended.
pub const KEPT_ATTEMPTS: i64 = 10_000;

/// One worker's hold on a job. A later claim has a higher number, and outdates this one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClaimId {
    pub job: JobId,
    pub number: i64,
}

/// What the jobs of a group share. They can all start, or all not.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct GroupId {
    pub name: String,
    /// See [`super::format::pack_gates`].
    pub gates: String,
}

#[derive(Clone, Debug, Default)]
pub struct Job {
    pub id: JobId,
    pub name: String,
    pub gates: String,
    pub key: Option<String>,
    /// `RETRY_ID`.
    pub run_id: String,
    /// The id of its [`super::spec::JobSpec`].
    pub spec: i64,
    /// See [`pack_command`].
    pub command: Vec<u8>,
    pub item: Option<Vec<u8>>,
    pub max_retries: Option<i64>,
    pub total_timeout: Option<Duration>,
    pub created: Time,

    pub state: State,
    pub progress: Progress,
    /// Those that have ended.
    pub attempts: i64,
    pub exit_code: Option<i64>,
    /// Why it last failed, or why it ended.
    pub reason: Option<String>,
    /// Set exactly while it is pending.
    pub due: Option<Time>,
    /// It is pending, and `run-now` has put it ahead of the jobs that were due before it.
    pub is_urgent: bool,
    pub deadline: Option<Time>,
    /// Of the running attempt. A job that was claimed ahead has none until its worker says so.
    pub started: Option<Time>,
    pub ended: Option<Time>,
    /// Set exactly while it is running.
    pub worker: Option<String>,
    pub claims: i64,
    /// It is running, and its worker is to end it.
    pub is_cancelling: bool,
    /// The limit in which its attempt has a place, among all workers.
    pub place: Option<String>,
    /// The circuit that its attempt probes.
    pub probe: Option<String>,
    /// What is wrong with its row. Such a job is failed instead of run.
    pub damage: Option<String>,
}

/// All that a run needs to go on in another process.
#[derive(Clone, Debug, Default)]
pub struct Progress {
    pub history: History,
    pub last: Option<LastResult>,
    /// The latest claims that were cut, and so may have left processes behind.
    pub cut_claims: Vec<i64>,
    /// How many workers in a row died while they held the job.
    pub lost_workers: u32,
    /// The `--on-retry` for the coming attempt is done.
    pub has_run_on_retry: bool,
    /// How many attempts came before the present set of retries.
    pub earlier_attempts: i64,
    /// The latest ones, oldest first.
    pub interventions: Vec<Intervention>,
}

/// What an operator can do to a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    RunNow,
    Cancel,
}

impl Action {
    /// The states in which it changes a job.
    pub fn applies_to(self) -> &'static [State] {
        match self {
            Self::RunNow => &[State::Pending, State::Failed, State::Cancelled],
            Self::Cancel => &[State::Pending, State::Running],
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Intervention {
    pub action: Action,
    pub at: Time,
    /// How many attempts had ended by then.
    pub attempts: i64,
}

/// Why an attempt was cut short.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cut {
    /// Its worker died or lost its lease, and held no other job.
    WorkerLost,
    /// The same, but any of the worker's jobs may have been the cause.
    SharedWorkerLost,
    /// Its worker ended it, because the database did not answer.
    Outage,
}

#[derive(Clone, Debug, Serialize)]
pub struct AttemptRecord {
    #[serde(skip)]
    pub job: JobId,
    #[serde(rename = "attempt")]
    pub number: i64,
    pub started: Time,
    pub ended: Time,
    pub exit_code: Option<i64>,
    /// One word, as in `RETRY_REASON`.
    pub reason: String,
    pub detail: String,
    /// The wait that was planned after it.
    pub wait_ms: Option<i64>,
    pub worker: String,
}

impl AttemptRecord {
    pub fn has_succeeded(&self) -> bool {
        self.reason == "success"
    }

    pub fn has_failed(&self) -> bool {
        !self.has_succeeded() && self.reason != "cancelled"
    }
}

/// Arguments cannot hold a NUL, so that is what ends each.
pub fn pack_command(argv: &[OsString]) -> Vec<u8> {
    argv.iter().flat_map(|word| word.as_bytes().iter().copied().chain([0])).collect()
}

pub fn unpack_command(packed: &[u8]) -> Vec<OsString> {
    let words =
        packed.split_inclusive(|&byte| byte == 0).filter_map(|word| word.strip_suffix(&[0]));
    words.map(|word| OsStr::from_bytes(word).to_owned()).collect()
}

/// The script of a command that `-c` made, and its arguments.
fn script_in(packed: &[u8]) -> Option<(OsString, Vec<OsString>)> {
    let words = unpack_command(packed.strip_prefix(b"bash\0-eo\0pipefail\0-c\0--\0")?);
    let [script, _its_name, arguments @ ..] = &words[..] else { return None };
    Some((script.clone(), arguments.to_vec()))
}

/// A command's words as they were given to `add`: a script as `-c SCRIPT`, without its shell.
pub fn typed_words(packed: &[u8]) -> Vec<OsString> {
    match script_in(packed) {
        Some((script, arguments)) => ["-c".into(), script].into_iter().chain(arguments).collect(),
        None => unpack_command(packed),
    }
}

impl Job {
    pub fn argv(&self) -> Vec<OsString> {
        unpack_command(&self.command)
    }

    pub fn script(&self) -> Option<(OsString, Vec<OsString>)> {
        script_in(&self.command)
    }

    pub fn has_output_of(&self, attempt: i64) -> bool {
        attempt == 1 || attempt > self.attempts - KEPT_OUTPUTS
    }

    pub fn group(&self) -> GroupId {
        GroupId { name: self.name.clone(), gates: self.gates.clone() }
    }

    pub fn claim_id(&self) -> ClaimId {
        ClaimId { job: self.id, number: self.claims }
    }

    /// With the one that is running.
    pub fn attempts_begun(&self) -> i64 {
        self.attempts + i64::from(self.started.is_some())
    }

    /// A job that is claimed ahead starts before the store knows. If its worker dies just then it
    /// simply runs again, which must not happen to a job that may run only once.
    pub fn can_be_claimed_ahead(&self) -> bool {
        let is_new = self.attempts == 0 && self.progress.lost_workers == 0;
        is_new && self.max_retries != Some(0) && self.deadline.is_none()
    }

    /// It may be what kills its workers. With a worker to itself it harms no other job, and the
    /// next death is known to be its own.
    pub fn must_run_alone(&self) -> bool {
        self.progress.lost_workers >= 2 && self.has_retries_left()
    }

    fn has_retries_left(&self) -> bool {
        self.max_retries.is_none_or(|retries| self.progress.history.failures <= retries as u64)
    }

    /// The total timeout starts with the first attempt, so that a job which no worker got to in
    /// time still runs at least once. Until then, it only bounds the wait at a closed gate.
    pub fn start_clock(&mut self, from: Time) {
        if let Some(total) = self.total_timeout
            && self.progress.earlier_attempts == self.attempts
        {
            self.deadline = Some(from + total);
        }
    }

    pub fn claim(&mut self, worker: &str, started: Option<Time>) {
        self.state = State::Running;
        self.worker = Some(worker.into());
        self.started = started;
        self.due = None;
        self.claims += 1;
    }

    /// Leaves it for the next worker, unless it was cancelled meanwhile.
    pub fn put_back(&mut self, due: Time, now: Time) {
        if self.is_cancelling {
            return self.end(State::Cancelled, now);
        }
        self.state = State::Pending;
        self.due = Some(due);
        let awaits_attempt =
            |it: &Intervention| it.action == Action::RunNow && it.attempts == self.attempts;
        self.is_urgent =
            due <= now && self.progress.interventions.last().is_some_and(awaits_attempt);
        self.ended = None;
        self.leave_worker();
    }

    fn leave_worker(&mut self) {
        self.worker = None;
        self.started = None;
        self.place = None;
        self.probe = None;
    }

    pub fn end(&mut self, state: State, now: Time) {
        self.state = state;
        self.ended = Some(now);
        self.is_cancelling = false;
        self.due = None;
        self.deadline = None;
        self.leave_worker();
    }

    pub fn fail(&mut self, exit_code: u8, why: &str, now: Time) {
        self.exit_code = Some(exit_code.into());
        self.reason = Some(match &self.reason {
            Some(last_failure) => format!("{last_failure}; {why}"),
            None => why.into(),
        });
        self.end(State::Failed, now);
    }

    /// Jobs that are given the same `due` run in the order of their ids.
    pub fn run_now(&mut self, due: Time, now: Time) {
        self.note(Action::RunNow, now);
        if self.state.has_ended() {
            self.progress.history.start_afresh();
            self.progress.earlier_attempts = self.attempts;
        }
        self.start_clock(now);
        self.put_back(due.min(now), now);
    }

    pub fn cancel(&mut self, now: Time) {
        match self.state {
            State::Running if !self.is_cancelling => self.is_cancelling = true,
            State::Pending => self.end(State::Cancelled, now),
            _ => return,
        }
        self.note(Action::Cancel, now);
    }

    fn note(&mut self, action: Action, at: Time) {
        const REMEMBERED: usize = 50;
        let interventions = &mut self.progress.interventions;
        interventions.push(Intervention { action, at, attempts: self.attempts });
        interventions.drain(..interventions.len().saturating_sub(REMEMBERED));
    }

    /// Takes the job from its worker. That uses up a retry only if the job may be to blame, so that
    /// one which kills its workers ends too, or if it may run only once. It is due at once even
    /// with no retry left: its next worker then runs `--on-give-up`.
    pub fn cut(&mut self, cause: Cut, worker: &str, now: Time) -> Option<AttemptRecord> {
        const REMEMBERED_CLAIMS: usize = 8;
        let detail = match cause {
            Cut::WorkerLost | Cut::SharedWorkerLost => "its worker died or lost its lease",
            Cut::Outage => "its worker could not reach the database",
        };
        if !self.has_retries_left() {
            self.reason = Some(detail.into());
            self.end(State::Failed, now);
            return None;
        }
        let progress = &mut self.progress;
        progress.cut_claims.push(self.claims);
        progress.cut_claims.drain(..progress.cut_claims.len().saturating_sub(REMEMBERED_CLAIMS));
        if cause != Cut::Outage {
            progress.lost_workers = progress.lost_workers.saturating_add(1);
        }
        let Some(started) = self.started else {
            self.put_back(self.created.min(now), now);
            return None;
        };

        self.attempts += 1;
        progress.history.attempts = self.attempts as u64;
        progress.has_run_on_retry = false;
        if cause == Cut::WorkerLost || self.max_retries == Some(0) {
            progress.history.record(false);
        } else {
            progress.history.spared += 1;
        }
        progress.last =
            Some(LastResult { exit_code: Exit::Signal(Signal::KILL).code(), reason: "cut".into() });
        self.reason = Some(detail.into());
        self.exit_code = None;
        self.put_back(now, now);
        Some(AttemptRecord {
            job: self.id,
            number: self.attempts,
            started,
            ended: now,
            exit_code: None,
            reason: "cut".into(),
            detail: detail.into(),
            wait_ms: None,
            worker: worker.into(),
        })
    }
}
