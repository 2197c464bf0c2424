//! Hooks.

use std::ffi::OsString;
use std::time::Duration;

use clap::Args;

use crate::policy::duration;
use crate::run::{Script, Scripts};

#[derive(Args, Default)]
#[group(skip)]
#[cfg_attr(unix, command(next_help_heading = "Hooks (run by sh -c)"))]
#[cfg_attr(windows, command(next_help_heading = "Hooks (run by cmd, or RETRY_SHELL)"))]
pub struct HookArgs {
    /// Run after each failed attempt
    ///
    /// Its stdin is the last 64 KiB of the attempt's stderr. Hooks write to stderr, and never
    /// change the exit code.
    #[arg(long, value_name = "SCRIPT")]
    on_failure: Option<OsString>,

    /// Run after the wait, just before the next attempt
    #[arg(long, value_name = "SCRIPT", hide_short_help = true)]
    on_retry: Option<OsString>,

    /// Run once, after success
    #[arg(long, value_name = "SCRIPT", hide_short_help = true)]
    on_success: Option<OsString>,

    /// Run once, on giving up
    ///
    /// Its stdin is the last 64 KiB of the last attempt's stderr.
    #[arg(long, value_name = "SCRIPT")]
    on_give_up: Option<OsString>,

    /// Limit each hook or check script [default: 1m]
    #[arg(long, value_name = "D", value_parser = duration::parse, hide_short_help = true)]
    pub hook_timeout: Option<Duration>,
}

impl HookArgs {
    pub fn scripts(self, until: Option<OsString>, retry_if: Option<OsString>) -> Scripts {
        let all = [
            (Script::Until, until),
            (Script::RetryIf, retry_if),
            (Script::OnFailure, self.on_failure),
            (Script::OnRetry, self.on_retry),
            (Script::OnSuccess, self.on_success),
            (Script::OnGiveUp, self.on_give_up),
        ];
        all.into_iter().filter_map(|(script, text)| Some((script, text?))).collect()
    }
}
