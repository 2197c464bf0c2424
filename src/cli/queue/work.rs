//! `retry-queue work`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::{Args, ValueHint};

use super::PROGRAM;
use super::job::DEFAULTS;
use crate::cli::options::{RunArgs, VerbosityArgs};
use crate::cli::{at_least_one, jobs_or_cores};
use crate::policy::duration;
use crate::queue::add::check_label;
use crate::queue::store::DEFAULT_LEASE;
use crate::queue::worker::{Scope, Variables, Work};
use crate::report::Reporting;
use crate::run::{Script, Settings};

#[derive(Args)]
#[group(skip)]
pub struct WorkArgs {
    /// Attempts at once [default: cores]
    #[arg(short, long, value_name = "N", value_parser = at_least_one::<usize>)]
    jobs: Option<usize>,
    /// Run only jobs of this name; may be repeated
    #[arg(long, value_parser = check_label)]
    name: Vec<String>,
    /// Exit when no job is running or pending, paused names aside
    #[arg(long)]
    drain: bool,
    /// How long a silent worker keeps its jobs [default: 10s]
    ///
    /// Attempts run on through a database outage that is a few seconds shorter than this. The
    /// jobs of a worker that dies wait this long for another.
    #[arg(long, value_name = "D", value_parser = lease)]
    lease: Option<Duration>,
    /// Run this for every job that fails for good, after the job's own hooks
    ///
    /// It runs in the worker's folder, with RETRY_JOB_ID, RETRY_JOB_NAME and RETRY_JOB_KEY, and
    /// has the end of the job's stderr as its stdin.
    #[arg(long, value_name = "SCRIPT")]
    on_give_up: Option<OsString>,
    /// Delete the jobs that succeeded this long ago
    #[arg(long, value_name = "D", value_parser = duration::parse)]
    prune_after: Option<Duration>,
    #[command(flatten)]
    verbosity: VerbosityArgs,
    /// Append JSON Lines to this file as things happen
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    events: Option<PathBuf>,
}

impl WorkArgs {
    pub fn work(self, variables: Variables) -> Result<Work> {
        Ok(Work {
            slots: jobs_or_cores(self.jobs),
            scope: Scope::Names(self.name),
            drains: self.drain,
            lease: self.lease.unwrap_or(DEFAULT_LEASE),
            alert: self.on_give_up.map(alert).transpose()?,
            prune_after: self.prune_after,
            variables,
            reporting: Reporting::plain(self.verbosity.logger(PROGRAM), self.events),
        })
    }
}

fn alert(script: OsString) -> Result<Settings> {
    let defaults = RunArgs::default().settings(&DEFAULTS)?;
    Ok(Settings { scripts: [(Script::Alert, script)].into(), ..defaults })
}

fn lease(text: &str) -> Result<Duration, String> {
    match duration::parse(text)? {
        lease if lease >= Duration::from_secs(2) => Ok(lease),
        _ => Err("a lease must be at least 2s, to leave time to renew it".into()),
    }
}
