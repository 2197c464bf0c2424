//! What to wait for before the first attempt.

use std::ffi::OsStr;
use std::time::Duration;

use clap::builder::TypedValueParser;
use clap::error::ErrorKind;
use clap::{Arg, Args, Command, Error};

use crate::policy::duration;
use crate::probe::Target;
use crate::wait::Services;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Args, Default)]
#[group(skip)]
#[command(next_help_heading = "Waiting for services")]
pub struct WaitArgs {
    /// First wait for HOST:PORT, a URL, unix:PATH or file:PATH
    ///
    /// http:// and https:// must answer 2xx; postgres://, mysql:// and redis:// must be past
    /// starting up. Repeat it to wait for several at once. With no command, exit 0 when all are
    /// ready. With -a 1 and no timeout or hook, exec the command.
    #[arg(long, value_name = "TARGET", value_parser = TargetParser)]
    wait_for: Vec<Target>,

    /// Exit 124 if they are not ready by then; 0 is none [default: 1m]
    #[arg(long, value_name = "D", requires = "wait_for", value_parser = duration::parse)]
    wait_timeout: Option<Duration>,
}

impl WaitArgs {
    /// `total` is `--total-timeout`, which covers this wait too.
    pub fn services(self, total: Option<Duration>) -> Services {
        let own = Some(self.wait_timeout.unwrap_or(DEFAULT_TIMEOUT)).filter(|own| !own.is_zero());
        Services { targets: self.wait_for, timeout: own.into_iter().chain(total).min() }
    }
}

/// For a plain function, clap would print the value beside the complaint, password and all.
#[derive(Clone)]
struct TargetParser;

impl TypedValueParser for TargetParser {
    type Value = Target;

    fn parse_ref(&self, _: &Command, _: Option<&Arg>, text: &OsStr) -> Result<Target, Error> {
        Target::parse(text)
            .map_err(|error| Error::raw(ErrorKind::ValueValidation, format!("{error:#}\n")))
    }
}
