//! `retry-queue add`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::{Args, ValueHint};

use super::job::JobArgs;
use super::{PROGRAM, stdin};
use crate::cli::options::{CommandArgs, ListArgs, VerbosityArgs};
use crate::policy::Exit;
use crate::queue::add::{Labels, List, check_label, explain_hold, print_ids};
use crate::queue::job::JobId;
use crate::queue::spec::JobSpec;
use crate::queue::store::{Added, Addition, DEFAULT_LEASE, Due, IfMissing, Location, Store};
use crate::queue::worker::{Scope, Variables, Work};
use crate::report::{Level, Logger, Reporting};

#[derive(Args)]
#[group(skip)]
#[command(
    after_help = "These are the common options. `retry-queue add --help` has all of them.",
    after_long_help = ""
)]
pub struct Add {
    #[command(flatten)]
    command: CommandArgs,

    /// The kind of job [default: the program's name]
    #[arg(long, value_parser = check_label)]
    name: Option<String>,

    /// While a job with this key has not ended, add nothing and print its id
    ///
    /// With --each, put {} in the key to stand for the item.
    #[arg(long, value_parser = check_label)]
    key: Option<String>,

    /// Run the first attempt right here; exit 75 if workers must go on
    ///
    /// Stdout carries only the id. The attempt's output goes to stderr and to the job's log.
    #[arg(long, conflicts_with_all = ["each", "at", "initial_delay"])]
    now: bool,

    /// When the first attempt is due: 10m, 03:00, '2030-01-31 09:00'
    ///
    /// A duration from now, the next time of day, a local date and time, or RFC 3339.
    #[arg(long, value_name = "TIME", value_parser = super::time::at, conflicts_with = "initial_delay")]
    at: Option<Due>,

    /// Store this file as each attempt's stdin; - is our own
    ///
    /// Without this option, input that is piped or redirected to add alone is stored.
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    stdin: Option<PathBuf>,

    #[command(flatten)]
    verbosity: VerbosityArgs,
    #[command(flatten)]
    job: JobArgs,
    #[command(flatten)]
    list: ListArgs,
}

impl Add {
    pub fn run(
        self,
        location: Location,
        variables: Variables,
        out: &mut impl Write,
    ) -> Result<Exit> {
        let logger = self.verbosity.logger(PROGRAM);
        let labels = Labels { name: self.name, key: self.key };
        let is_stdin = |path: &Option<PathBuf>| path.as_deref() == Some(Path::new("-"));
        ensure!(
            !(is_stdin(&self.stdin) && is_stdin(&self.list.each)),
            "--stdin and --each cannot both read stdin"
        );
        ensure!(
            self.list.each.is_none() || labels.key.as_ref().is_none_or(|key| key.contains("{}")),
            "with --each, all items would share the --key; put {{}} in it to stand for the item"
        );
        let spec =
            self.job.spec(&labels.name_for(self.command.program()), &self.command, logger)?;
        // A job for `--now` is not due until its lease would be over, so that no worker takes it first.
        let wait =
            if self.now { DEFAULT_LEASE } else { spec.settings.policy.schedule.initial_delay };
        let due = self.at.unwrap_or(Due::After(wait));
        // Only once the command line is known to be good, since this may wait for stdin.
        let addition = |has_list: bool| {
            let stdin = match &self.stdin {
                Some(path) => stdin::read_named(path)?,
                None if has_list => Vec::new(),
                None => stdin::read_implied(logger)?,
            };
            anyhow::Ok(Addition {
                spec: JobSpec { has_stdin: !stdin.is_empty(), ..spec },
                stdin,
                due,
            })
        };
        let open = || Store::open(location, IfMissing::Create);
        let separator = self.list.separator();
        if let Some(path) = self.list.each {
            let list = List { path, separator, template: self.command.template()?, labels };
            list.add(open, &addition(true)?, logger, out)?;
            return Ok(Exit::SUCCESS);
        }

        let job = labels.job(self.command.argv()?, None)?;
        let addition = addition(false)?;
        let mut store = open()?;
        let added = store.add(&addition, &[job])?;
        drop(addition);
        print_ids(&added, out)?;
        let Added { id, is_new } = added[0];
        if !self.now {
            explain_hold(&mut store, id, logger);
            return Ok(Exit::SUCCESS);
        }
        let mut later = store.another();
        let exit = if is_new { run_here(id, store, variables, logger) } else { Exit::TRY_LATER };
        if exit == Exit::TRY_LATER {
            later.set_timeout(Duration::from_secs(1));
            explain_hold(&mut later, id, logger);
        }
        Ok(exit)
    }
}

fn run_here(id: JobId, store: Store, variables: Variables, logger: Logger) -> Exit {
    let work = Work {
        slots: 1,
        scope: Scope::Job(id),
        drains: false,
        lease: DEFAULT_LEASE,
        alert: None,
        prune_after: None,
        variables,
        reporting: Reporting::plain(logger, None),
    };
    // The job is stored, so the caller must not be led to add it again.
    work.run(store).unwrap_or_else(|error| {
        logger.log_now(Level::Error, &format!("{error:#}; job {id} is left to the workers"));
        Exit::TRY_LATER
    })
}
