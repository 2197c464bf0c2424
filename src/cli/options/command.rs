//! The command to run, and the list to run it on.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueHint};

use crate::batch::{Separator, Template};
use crate::shell::Shell;

#[derive(Args)]
#[group(skip)]
pub struct CommandArgs {
    /// Run a script with bash -eo pipefail
    ///
    /// A failure on any line, or anywhere in a pipeline, fails the attempt.
    #[cfg_attr(
        windows,
        arg(help = "Run a script with cmd, or the shell that RETRY_SHELL names", long_help = None)
    )]
    #[arg(short = 'c', long, value_name = "SCRIPT", conflicts_with = "command")]
    pub shell: Option<OsString>,

    /// Take options from this file, as if typed here
    ///
    /// Words are quoted as in a shell, and # starts a comment. Nothing is expanded. Of an option
    /// that is given twice the later wins, except that lists add up.
    // `CommandLine::expand` takes it out before clap parses.
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    options: Option<PathBuf>,

    /// The program and its arguments, passed on with no shell
    #[arg(trailing_var_arg = true, value_hint = ValueHint::CommandWithArguments)]
    pub command: Vec<OsString>,
}

impl CommandArgs {
    pub fn is_empty(&self) -> bool {
        self.shell.is_none() && self.command.is_empty()
    }

    /// The first word of [`Self::argv`].
    #[cfg(all(unix, feature = "queue"))]
    pub fn program(&self) -> Option<&std::ffi::OsStr> {
        match self.shell {
            Some(_) => Some(Shell::BASH.as_ref()),
            None => self.command.first().map(OsString::as_os_str),
        }
    }

    pub fn argv(self) -> Result<Vec<OsString>> {
        let Some(script) = self.shell else {
            ensure!(
                !self.command.is_empty(),
                "no command was given; put one after the options, or see --help"
            );
            return Ok(self.command);
        };
        Shell::for_command().command(&script)
    }

    pub fn template(self) -> Result<Template> {
        match self.shell.clone() {
            Some(script) => Template::script(&script, Shell::for_command().syntax, self.argv()?),
            None => self.argv().and_then(Template::command),
        }
    }
}

#[derive(Args, Default)]
#[group(skip)]
#[command(next_help_heading = "Many items")]
pub struct ListArgs {
    /// Run once for each line, put in place of {} or last
    ///
    /// `-` is stdin. Blank lines, and spaces around an item, are dropped, unless they are part of an
    /// existing file's name. Under -c the item is $1.
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub each: Option<PathBuf>,

    /// Items end with NUL, and are taken byte for byte
    #[arg(short = '0', long, requires = "each", hide_short_help = true)]
    null: bool,
}

impl ListArgs {
    pub fn separator(&self) -> Separator {
        if self.null { Separator::Null } else { Separator::Line }
    }
}
