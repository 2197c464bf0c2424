//! `retry-queue define`.

use std::io::Write;

use anyhow::{Result, ensure};
use clap::Args;

use super::PROGRAM;
use super::job::JobArgs;
use crate::cli::options::{CommandArgs, VerbosityArgs};
use crate::queue::add::check_label;
use crate::queue::job::pack_command;
use crate::queue::store::Store;
use crate::queue::view;

#[derive(Args)]
#[group(skip)]
#[command(
    after_help = "These are the common options. `retry-queue define --help` has all of them.",
    after_long_help = ""
)]
pub struct Define {
    /// The name that rows in retry_inbox give
    #[arg(value_name = "NAME", value_parser = check_label)]
    name: Option<String>,

    #[command(flatten)]
    command: CommandArgs,

    /// Delete this definition; the jobs that were made from it stay
    #[arg(long, value_name = "NAME", value_parser = check_label, conflicts_with_all = ["name", "shell"])]
    remove: Option<String>,

    #[command(flatten)]
    verbosity: VerbosityArgs,
    #[command(flatten)]
    job: JobArgs,
}

impl Define {
    pub fn stores_one(&self) -> bool {
        self.name.is_some()
    }

    pub fn run(self, open: impl FnOnce() -> Result<Store>, out: &mut impl Write) -> Result<()> {
        if let Some(name) = self.remove {
            return open()?.remove_definition(&name);
        }
        let Some(name) = self.name else {
            ensure!(
                self.command.is_empty(),
                "give a name first: retry-queue define NAME -c SCRIPT"
            );
            return view::definitions(&mut open()?, out);
        };
        let spec = self.job.spec(&name, &self.command, self.verbosity.logger(PROGRAM))?;
        let command = pack_command(&self.command.argv()?);
        open()?.define(&name, &command, &spec)
    }
}
