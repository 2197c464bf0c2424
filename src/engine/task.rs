//! A run together with what it takes to carry out its actions.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Instant, SystemTime};

use serde::Serialize;

use crate::gate::{News, Permit};
use crate::run::{Attempt, Next, Run};
use crate::supervisor::{Captured, Held, Input, Key};
use crate::sys::{self, Group};

/// How much of each stream [`Output::Recorded`] keeps.
pub const RECORDED: usize = 1 << 20;

pub struct Task {
    pub key: Key,
    /// `RETRY_ID`.
    pub id: String,
    pub run: Run,
    pub label: Label,
    pub job: Option<Box<JobLabels>>,
    pub item: Option<OsString>,
    pub started: Instant,

    pub folder: Option<PathBuf>,
    /// Where scripts run once `folder` is gone.
    pub spare_folder: Option<PathBuf>,
    /// Changes to the environment, each name once; `None` unsets it.
    pub env: Vec<(OsString, Option<OsString>)>,
    /// The same for [`crate::run::Script::Alert`], which also ignores `folder`.
    pub alert_env: Vec<(OsString, Option<OsString>)>,
    pub group: Group,
    /// Stdin, and any other descriptor that the command names.
    pub inputs: Vec<Input>,
    pub output: Output,
    /// The attempt takes this process's place, and nothing follows it. Windows cannot do that.
    pub replaces_process: bool,
    /// The caller may have obtained one for the next attempt already.
    pub permit: Option<Permit>,
    /// The caller asks the gates itself, so the task is reported as blocked when it comes to them.
    pub leaves_at_gates: bool,
    pub gate_news: News,

    /// The latest attempt, what followed it and its streams, until the task is submitted again.
    pub attempt: Option<(Rc<Attempt>, Next)>,
    pub captured: Captured,
    /// The end of the latest attempt's stderr, for the hooks.
    pub stderr_tail: Vec<u8>,
    /// Under [`Output::Returned`], the stdout to deliver.
    pub returned: Option<Held>,
}

/// Which of several runs a notice is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Label {
    Only,
    /// Its place in the list, counting blank lines too.
    Item(u64),
    Job(i64),
}

/// What a queued job is known by.
#[derive(Serialize)]
pub struct JobLabels {
    pub job_id: i64,
    pub job_name: String,
    pub job_key: Option<String>,
}

/// What becomes of an attempt's output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    Live,
    /// Stdout is held while another attempt may follow.
    HeldUntilLast,
    /// Stdout is always held, and is the caller's to deliver in one piece.
    Returned,
    /// The end of each stream is kept for the caller, and with `echo` also shown on stderr.
    Recorded {
        echo: bool,
    },
}

impl Task {
    pub fn new(key: Key, id: String, mut run: Run) -> Box<Self> {
        let schedule = &run.settings.policy.schedule;
        run.seed = match (schedule.seed, schedule.jitter) {
            // Items that share a seed must not share their waits too.
            (Some(seed), _) => seed.wrapping_add(key),
            (None, Some(_)) => sys::random_bytes().map_or(key, u64::from_ne_bytes),
            (None, None) => 0,
        };
        Box::new(Self {
            key,
            id,
            run,
            label: Label::Only,
            job: None,
            item: None,
            started: Instant::now(),
            folder: None,
            spare_folder: None,
            env: Vec::new(),
            alert_env: Vec::new(),
            group: Group::Shared,
            inputs: vec![Input::Null],
            output: Output::Live,
            replaces_process: false,
            permit: None,
            leaves_at_gates: false,
            gate_news: News::default(),
            attempt: None,
            captured: Captured::default(),
            stderr_tail: Vec::new(),
            returned: None,
        })
    }

    /// The program's name. Its arguments may hold secrets, so notices leave them out, also when they
    /// were quoted into one word with it by mistake.
    pub fn program(&self) -> String {
        let word = self.run.argv.first().map(Path::new).unwrap_or(Path::new(""));
        let text = word.to_string_lossy();
        match text.find([' ', '\t', '\n', '=']).filter(|_| !word.exists()) {
            Some(end) => format!("{}...", &text[..=end]),
            None => text.into(),
        }
    }

    pub fn keep_stderr_tail(&mut self, most: usize) {
        self.stderr_tail = self.stderr_tail[self.stderr_tail.len().saturating_sub(most)..].to_vec();
    }
}

/// A UUID that sorts by time, so that `--log-dir` lists runs in order.
pub fn new_id() -> io::Result<String> {
    let millis = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
    let builder = uuid::Builder::from_unix_timestamp_millis(millis, &sys::random_bytes()?);
    Ok(builder.into_uuid().to_string())
}
