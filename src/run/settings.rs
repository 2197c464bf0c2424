//! Everything that the user chose about how a command is retried. The queue stores this with a job.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;

use crate::policy::{Gates, Policy, Stream};

#[derive(Clone, Debug)]
pub struct Settings {
    pub policy: Policy,
    pub scripts: Scripts,
    pub gates: Gates,
    pub log_dir: Option<PathBuf>,
    pub spool_limit: Option<u64>,
}

pub type Scripts = BTreeMap<Script, OsString>;

/// The hooks and checks, named for their options.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Script {
    Until,
    RetryIf,
    OnFailure,
    OnRetry,
    OnSuccess,
    OnGiveUp,
    /// A worker's own `--on-give-up`, which follows the job's.
    Alert,
}

/// What a script gets on its stdin.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ScriptInput {
    Empty,
    StderrTail,
    Whole(Stream),
}

impl Script {
    pub fn input(self) -> ScriptInput {
        match self {
            Self::Until => ScriptInput::Whole(Stream::Stdout),
            Self::RetryIf => ScriptInput::Whole(Stream::Stderr),
            Self::OnFailure | Self::OnGiveUp | Self::Alert => ScriptInput::StderrTail,
            Self::OnRetry | Self::OnSuccess => ScriptInput::Empty,
        }
    }

    /// Whether it runs once the run's result is settled.
    pub fn is_closing(self) -> bool {
        matches!(self, Self::OnSuccess | Self::OnGiveUp | Self::Alert)
    }
}

impl fmt::Display for Script {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Until => "--until",
            Self::RetryIf => "--retry-if",
            Self::OnFailure => "--on-failure",
            Self::OnRetry => "--on-retry",
            Self::OnSuccess => "--on-success",
            Self::OnGiveUp => "--on-give-up",
            Self::Alert => "worker's --on-give-up",
        })
    }
}

impl Settings {
    pub fn has(&self, script: Script) -> bool {
        self.scripts.contains_key(&script)
    }

    pub fn needs(&self, input: ScriptInput) -> bool {
        self.scripts.keys().any(|script| script.input() == input)
    }

    /// The most descriptors that one attempt keeps open: a pipe and a spool for each stream, and
    /// any logs and locks.
    pub fn descriptors_per_attempt(&self) -> u64 {
        3 + u64::from(self.has(Script::RetryIf))
            + 2 * u64::from(self.log_dir.is_some())
            + u64::from(self.gates.are_used())
    }
}
