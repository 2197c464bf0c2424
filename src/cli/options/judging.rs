//! What counts as success, and which failures are retried.

use std::ffi::OsString;

use anyhow::{Result, anyhow, bail};
use clap::Args;

use crate::cli::at_least_one;
use crate::policy::{Code, Codes, Filter, Pattern, PerStream, Stream, Success};

#[derive(Args, Default)]
#[group(skip)]
#[command(next_help_heading = "What counts as success")]
pub struct SuccessArgs {
    /// The exit codes that are allowed, like 0,2,64-78 [default: 0]
    #[arg(long, value_name = "CODES", hide_short_help = true)]
    success_exit: Vec<Codes>,

    /// Succeed when the command fails or times out, to catch a flaky test
    #[arg(long, conflicts_with = "success_exit", hide_short_help = true)]
    until_fail: bool,

    /// Stdout must have more than white space
    #[arg(long)]
    until_stdout_nonempty: bool,

    /// A line of stdout must match
    #[arg(long, value_name = "RE")]
    until_stdout: Vec<Pattern>,

    /// A line of stderr must match
    #[arg(long, value_name = "RE", hide_short_help = true)]
    until_stderr: Vec<Pattern>,

    /// No line of stdout may match
    #[arg(long, value_name = "RE")]
    while_stdout: Vec<Pattern>,

    /// No line of stderr may match
    #[arg(long, value_name = "RE", hide_short_help = true)]
    while_stderr: Vec<Pattern>,

    /// This script, given the stdout, must exit 0
    #[arg(long, value_name = "SCRIPT")]
    pub until: Option<OsString>,

    /// Want this many successes in a row; only failures use up retries
    #[arg(long, value_name = "N", value_parser = at_least_one::<u64>, hide_short_help = true)]
    consecutive: Option<u64>,
}

impl SuccessArgs {
    pub fn success(self) -> Result<Success> {
        let until = PerStream { stdout: self.until_stdout, stderr: self.until_stderr };
        let unless = PerStream { stdout: self.while_stdout, stderr: self.while_stderr };
        for stream in Stream::BOTH {
            if let Some(both) =
                until[stream].iter().find(|pattern| unless[stream].contains(pattern))
            {
                bail!(
                    "--until-{stream} and --while-{stream} both have {both}, so nothing could succeed; drop one"
                );
            }
        }
        let nonempty = self.until_stdout_nonempty.then(|| "[^[:space:]]".parse());
        Ok(Success {
            codes: match (self.until_fail, self.success_exit.is_empty()) {
                (true, _) => Codes::of(1..=Code::MAX),
                (false, true) => Codes::of(0..=0),
                (false, false) => Codes::union(self.success_exit),
            },
            until_fail: self.until_fail,
            nonempty: nonempty.transpose().map_err(|error: String| anyhow!(error))?,
            until,
            unless,
            consecutive: self.consecutive.unwrap_or(1),
        })
    }
}

#[derive(Args, Default)]
#[group(skip)]
#[command(next_help_heading = "Which failures are retried (by default, all)")]
pub struct FilterArgs {
    /// Retry network, rate-limit and lock errors
    ///
    /// The cause is recognised in the output of common tools and languages. Exit 75 counts too.
    /// With several --retry-on-* options, one match is enough.
    #[arg(long)]
    retry_on_transient: bool,

    /// Retry these exit codes, like 1,7,64-78
    #[arg(long, value_name = "CODES")]
    retry_on_exit: Vec<Codes>,

    /// Retry if a line of stdout or stderr matches
    #[arg(long, value_name = "RE")]
    retry_on: Vec<Pattern>,

    /// Retry if a line of stderr matches
    #[arg(long, value_name = "RE", hide_short_help = true)]
    retry_on_stderr: Vec<Pattern>,

    /// Retry if a line of stdout matches
    #[arg(long, value_name = "RE", hide_short_help = true)]
    retry_on_stdout: Vec<Pattern>,

    /// Never retry these exit codes
    ///
    /// Every --stop-on-* option wins over the --retry-on-* ones.
    #[arg(long, value_name = "CODES")]
    stop_on_exit: Vec<Codes>,

    /// Never retry if a line of stdout or stderr matches
    #[arg(long, value_name = "RE")]
    stop_on: Vec<Pattern>,

    /// Never retry if a line of stderr matches
    #[arg(long, value_name = "RE", hide_short_help = true)]
    stop_on_stderr: Vec<Pattern>,

    /// Never retry if a line of stdout matches
    #[arg(long, value_name = "RE", hide_short_help = true)]
    stop_on_stdout: Vec<Pattern>,

    /// Never retry an attempt that timed out
    #[arg(long, hide_short_help = true)]
    pub stop_on_timeout: bool,

    /// Retry only if this script, given the stderr, exits 0
    #[arg(long, value_name = "SCRIPT", hide_short_help = true)]
    pub retry_if: Option<OsString>,
}

impl FilterArgs {
    pub fn filter(self) -> Filter {
        let with_both = |both: Vec<Pattern>, stdout, stderr| PerStream {
            stdout: [both.clone(), stdout].concat(),
            stderr: [both, stderr].concat(),
        };
        Filter {
            stop_on_exit: Codes::union(self.stop_on_exit),
            stop_on: with_both(self.stop_on, self.stop_on_stdout, self.stop_on_stderr),
            stop_on_timeout: self.stop_on_timeout,
            retry_on_exit: Codes::union(self.retry_on_exit),
            retry_on: with_both(self.retry_on, self.retry_on_stdout, self.retry_on_stderr),
            retry_on_transient: self.retry_on_transient,
            retry_failed_start: false,
        }
    }
}
