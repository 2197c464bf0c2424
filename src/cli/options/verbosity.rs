//! How much to log.

use clap::Args;

use crate::report::{Logger, Verbosity};

#[derive(Args, Default)]
#[group(skip)]
pub struct VerbosityArgs {
    /// Print no messages, except errors
    #[arg(short, long, overrides_with = "verbose")]
    quiet: bool,

    /// Also print each start, and the rule that decided
    #[arg(short, long)]
    verbose: bool,
}

impl VerbosityArgs {
    pub fn logger(&self, program: &'static str) -> Logger {
        let verbosity = match (self.quiet, self.verbose) {
            (true, _) => Verbosity::Quiet,
            (_, true) => Verbosity::Verbose,
            _ => Verbosity::Normal,
        };
        Logger { program, verbosity }
    }
}
