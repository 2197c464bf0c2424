//! What `add` and `define` both take: how a job is to be run.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::{Args, Command, ValueHint};
use clap_lex::OsStrExt;

use super::folder;
use crate::cli::options::{CommandArgs, Defaults, RunArgs};
use crate::policy::{Name, WhenFull};
use crate::queue::calendar::Calendar;
use crate::queue::spec::JobSpec;
use crate::report::{Level, Logger};
use crate::supervisor::Replayable;

pub const DEFAULTS: Defaults =
    Defaults { max_retries: 5, delay: Duration::from_secs(300), can_cancel: true };
const LIMIT_HELP: &str = "At most N attempts under NAME at once\n\n\
    This holds across all workers of the database, and with this user's retry processes on each \
    worker's machine. Only a running attempt counts, not a wait or a hook.";

const CRON_NOTICE: &str = "--cron times only the retries: the first attempt does not wait for it, and a \
    success ends the job; to repeat work on a schedule, run `retry-queue add` from crontab";

#[derive(Args)]
#[group(skip)]
pub struct JobArgs {
    /// Retry on this cron schedule instead of a backoff
    #[arg(long, value_name = "EXPR", value_parser = Calendar::parse,
        overrides_with_all = ["delay", "delays", "exponential", "backoff", "multiplier"],
        conflicts_with_all = ["jitter", "reset_after"])]
    cron: Option<Calendar>,

    /// Store a variable with the job, by default with its present value
    ///
    /// No other variable is stored: jobs run in the worker's environment.
    #[arg(long, value_name = "NAME[=VALUE]")]
    env: Vec<OsString>,

    /// Run in this folder [default: the present one]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    cwd: Option<PathBuf>,

    #[command(flatten)]
    run: RunArgs,
}

/// The shared options, with this program's defaults in their help.
pub fn adapt(add: Command) -> Command {
    add.mut_args(|arg| match arg.get_id().as_str() {
        "max_retries" => arg.help("Retries after the first attempt [default: 5]"),
        "delay" => arg.help("The first wait: 250ms, 1.5s, 2m [default: 5m]"),
        "concurrency_limit" => arg.long_help(LIMIT_HELP),
        "when_full" => arg.hide(true),
        _ => arg,
    })
}

impl JobArgs {
    /// For the jobs of this name. It has no stdin.
    pub fn spec(self, name: &str, command: &CommandArgs, logger: Logger) -> Result<JobSpec> {
        let delay = if self.cron.is_some() { Duration::ZERO } else { DEFAULTS.delay };
        let mut settings = self.run.settings(&Defaults { delay, ..DEFAULTS })?;
        if settings.policy.schedule.retry_after
            || settings.gates.rate.as_ref().is_some_and(|rate| rate.name.is_none())
        {
            // What a batch would keep to itself, the jobs of one name share.
            settings.gates.batch = Some(Name::truncated(&format!("jobs:{name}")));
        }
        ensure!(
            settings.gates.limit.as_ref().is_none_or(|limit| limit.when_full == WhenFull::Wait),
            "--when-full reject would fail a job just for being queued; leave it out, and the job waits for a place"
        );
        ensure!(
            Replayable::named_in(&command.command, None).is_empty(),
            "a <(...) or /dev/fd argument will be gone when the job runs; save it to a file, or give it as --stdin"
        );
        let spec = JobSpec {
            folder: folder::choose(self.cwd.as_deref(), logger)?.into(),
            env: self.env.iter().map(|given| variable(given)).collect::<Result<_>>()?,
            has_stdin: false,
            calendar: self.cron,
            settings,
        };
        if spec.calendar.is_some() {
            logger.log_now(Level::Warning, CRON_NOTICE);
        }
        Ok(spec)
    }
}

/// Not a value parser, because clap would print the value beside any complaint.
fn variable(given: &OsStr) -> Result<(String, OsString)> {
    let (name, value) = given.split_once("=").unzip();
    let name = name.unwrap_or(given).to_str().filter(|name| !name.is_empty());
    let name = name.context("--env needs a name, as in --env TOKEN or --env MODE=fast")?;
    let value = value.map(OsStr::to_owned).or_else(|| std::env::var_os(name));
    Ok((
        name.into(),
        value.with_context(|| {
            format!("--env {name} is not set here; export it, or write {name}=VALUE")
        })?,
    ))
}
