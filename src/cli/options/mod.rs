//! The options that `retry` and `retry-queue add` share.

mod command;
mod gates;
mod judging;
mod pacing;
mod schedule;
mod scripts;
mod timeouts;
mod verbosity;

use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Args;
pub use command::{CommandArgs, ListArgs};
pub use verbosity::VerbosityArgs;

use crate::policy::Policy;
use crate::run::Settings;

/// What differs between the two programs when an option is not given.
pub struct Defaults {
    pub max_retries: u64,
    pub delay: Duration,
    /// Something other than a timeout can end an attempt, so `--kill-after` always has a use.
    pub can_cancel: bool,
}

#[derive(Args, Default)]
#[group(skip)]
pub struct RunArgs {
    #[command(flatten)]
    pub timing: TimingArgs,
    #[command(flatten)]
    pub rules: RuleArgs,
}

#[derive(Args, Default)]
#[group(skip)]
pub struct TimingArgs {
    #[command(flatten)]
    schedule: schedule::ScheduleArgs,
    #[command(flatten)]
    timeouts: timeouts::TimeoutArgs,
}

#[derive(Args, Default)]
#[group(skip)]
pub struct RuleArgs {
    #[command(flatten)]
    success: judging::SuccessArgs,
    #[command(flatten)]
    filter: judging::FilterArgs,
    #[command(flatten)]
    hooks: scripts::HookArgs,
    #[command(flatten)]
    gates: gates::GateArgs,
    #[command(flatten)]
    pacing: pacing::PacingArgs,
}

impl RunArgs {
    pub fn has_count(&self) -> bool {
        self.timing.schedule.has_count()
    }

    pub fn settings(self, defaults: &Defaults) -> Result<Settings> {
        let TimingArgs { schedule, timeouts } = self.timing;
        let RuleArgs { mut success, mut filter, hooks, gates, pacing } = self.rules;
        let hook_timeout = hooks.hook_timeout;
        let scripts = hooks.scripts(success.until.take(), filter.retry_if.take());
        ensure!(
            hook_timeout.is_none() || !scripts.is_empty(),
            "--hook-timeout needs a script to limit: --until, --retry-if or an --on-* hook"
        );
        ensure!(
            !filter.stop_on_timeout || timeouts.has_limit(),
            "--stop-on-timeout needs --attempt-timeout, --idle-timeout or --total-timeout"
        );
        let policy = Policy {
            max_retries: schedule.max_retries(defaults),
            schedule: schedule.schedule(defaults, pacing.retry_after),
            timeouts: timeouts
                .timeouts(hook_timeout, defaults.can_cancel || !scripts.is_empty())?,
            success: success.success()?,
            filter: filter.filter(),
        };
        Ok(Settings {
            policy,
            scripts,
            gates: gates.gates(pacing.rate),
            log_dir: None,
            spool_limit: None,
        })
    }
}
