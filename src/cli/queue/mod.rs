//! The `retry-queue` command line.

mod add;
mod define;
mod folder;
mod job;
mod select;
mod stdin;
mod time;
mod work;

use std::ffi::OsString;
use std::io::{BufWriter, Write};
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::{Command, CommandFactory, Parser, Subcommand, ValueHint};
use clap_complete::Shell;
use select::{SelectorArgs, TargetArgs};

use super::{completions, print};
use crate::cli::at_least_one;
use crate::policy::{Exit, duration};
use crate::queue::add::check_label;
use crate::queue::dashboard::Dashboard;
use crate::queue::job::{Action as JobAction, JobId};
use crate::queue::selector::Targets;
use crate::queue::status::Status;
use crate::queue::store::{IfMissing, Location, Store, schema};
use crate::queue::{control, view, wait, watch};
use crate::report::{Level, Logger, Verbosity, count};
use crate::sys::Stdout;

const PROGRAM: &str = "retry-queue";
const LOGGER: Logger = Logger { program: PROGRAM, verbosity: Verbosity::Normal };

/// Retry commands until they work, across crashes and reboots
#[derive(Parser)]
#[command(
    name = PROGRAM,
    version,
    max_term_width = 100,
    arg_required_else_help = true,
    args_override_self = true,
    after_long_help = include_str!("retry-queue.txt"),
)]
struct Queue {
    /// A SQLite file, or a postgres:// or mysql:// URL
    ///
    /// The default is RETRY_QUEUE_DB, or else a file under XDG_STATE_HOME. Put a URL that has a
    /// password in the variable: other users can see a command line.
    #[arg(long, global = true, value_name = "DB", value_hint = ValueHint::FilePath)]
    db: Option<OsString>,

    /// Print the completion script for a shell
    #[arg(long, value_name = "SHELL")]
    completions: Option<Shell>,

    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Store a job, and print its id once it is on disk
    Add(Box<add::Add>),

    /// Run jobs as they come due
    ///
    /// The first TERM or Ctrl-C lets running attempts finish. A second ends them, and puts their
    /// jobs back without using up a retry.
    Work(work::WorkArgs),

    /// Show counts, workers, and whatever holds jobs back
    Status {
        /// Print a JSON object
        #[arg(long)]
        json: bool,
        /// Print metrics in Prometheus's text format
        #[arg(long, conflicts_with = "json")]
        prometheus: bool,
    },

    /// List jobs, newest first
    List {
        /// How many [default: 50, or all with --json or --ids]
        #[arg(long, value_name = "N", value_parser = at_least_one::<usize>)]
        limit: Option<usize>,
        /// Print a JSON array
        #[arg(long)]
        json: bool,
        /// Print only the ids, one on a line
        #[arg(long, conflicts_with = "json")]
        ids: bool,
        #[command(flatten)]
        selector: SelectorArgs,
    },

    /// Show a job with its attempts
    Show {
        /// The job's id
        id: JobId,
        /// Print a JSON object
        #[arg(long)]
        json: bool,
    },

    /// Print an attempt's stdout and stderr; the last 1 MiB of each is kept
    ///
    /// A job keeps the output of its first attempt and of its latest 100.
    Logs {
        /// The job's id
        id: JobId,
        /// Which attempt [default: the latest]
        #[arg(long, value_name = "N", value_parser = at_least_one::<i64>)]
        attempt: Option<i64>,
        /// Go on printing until the job, or the chosen attempt, has ended
        #[arg(short, long)]
        follow: bool,
    },

    /// Wait for jobs to end; exit 0 only if all succeeded
    Wait {
        /// Exit 124 if they have not ended by then; 0 is no limit
        #[arg(long, value_name = "D", value_parser = duration::parse)]
        timeout: Option<Duration>,
        #[command(flatten)]
        jobs: TargetArgs,
    },

    /// Put jobs ahead of the backlog; failed or cancelled ones get a fresh set of retries
    RunNow(TargetArgs),

    /// Cancel jobs, ending any running attempt
    Cancel(TargetArgs),

    /// Start no more attempts for the jobs of a name
    Pause(Name),

    /// Undo a pause
    Resume(Name),

    /// Delete ended jobs with their output
    Prune {
        /// Only those that ended at least this long ago
        #[arg(long, value_name = "D", value_parser = duration::parse, conflicts_with = "ids")]
        older_than: Option<Duration>,
        #[command(flatten)]
        jobs: TargetArgs,
    },

    /// Store a command under a name, for applications to ask for with SQL
    ///
    /// Workers turn each row of the table retry_inbox (name, payload, job_key) into a job of the
    /// definition that it names, with the payload as its stdin. With no arguments, list the
    /// definitions.
    Define(Box<define::Define>),

    /// Print the SQL that creates the tables, for the kind of database that --db names
    Schema,

    /// Serve a web page for the queue, and print its URL
    ///
    /// For one user and database the URL stays the same, so links outlive a restart.
    Dashboard {
        /// HOST:PORT to listen on [default: this queue's usual port on 127.0.0.1]
        #[arg(long, value_name = "ADDR")]
        listen: Option<String>,
        /// Replace the URL's token, also for dashboards that are running
        #[arg(long)]
        new_token: bool,
    },
}

#[derive(clap::Args)]
struct Name {
    /// The jobs' name
    #[arg(value_parser = check_label)]
    name: String,
}

pub fn command() -> Command {
    Queue::command().mut_subcommand("add", job::adapt).mut_subcommand("define", job::adapt)
}

pub fn main(words: Vec<OsString>) -> Exit {
    let parse = |words: &[OsString]| super::parse_with(command(), words);
    super::run(PROGRAM, command, parse, words, |queue: Queue| {
        match (queue.completions, queue.action) {
            (Some(shell), None) => print(completions(shell, command())),
            (None, Some(action)) => {
                let mut out = BufWriter::new(Stdout);
                let exit = action.run(queue.db, &mut out)?;
                out.flush().map(|()| exit).map_err(Into::into)
            }
            _ => anyhow::bail!(
                "give either a command, such as add or work, or --completions; see --help"
            ),
        }
    })
}

impl Action {
    fn run(self, db: Option<OsString>, out: &mut impl Write) -> Result<Exit> {
        // An empty queue under a mistyped name would look like the real one with no jobs.
        let fills_queue = match &self {
            Self::Define(define) => define.stores_one(),
            other => matches!(other, Self::Work(_)),
        };
        let may_create = fills_queue || !Location::is_named(db.as_deref());
        let if_missing = if may_create { IfMissing::Create } else { IfMissing::Fail };
        let location = Location::choose(db)?;
        let variables = location.trust_only_named_ca();
        let open = || Store::open(location.clone(), if_missing);
        match self {
            Self::Add(add) => return add.run(location, variables, out),
            Self::Work(args) => return args.work(variables)?.run(open()?),
            Self::Status { json, prometheus } => {
                let status = Status::read(&mut open()?)?;
                match (json, prometheus) {
                    (true, _) => writeln!(out, "{:#}", status.json())?,
                    (_, true) => status.write_metrics(out)?,
                    _ => status.write_text(out)?,
                }
            }
            Self::List { limit, json, ids, selector } => {
                let store = &mut open()?;
                let selector = &selector.selector(store)?;
                match (json, ids) {
                    (true, _) => {
                        view::list_json(store, selector, limit.unwrap_or(usize::MAX), out)?
                    }
                    (_, true) => view::list_ids(store, selector, limit.unwrap_or(usize::MAX), out)?,
                    _ => view::list(store, selector, limit.unwrap_or(50), out)?,
                }
            }
            Self::Show { id, json: true } => view::show_json(&mut open()?, id, out)?,
            Self::Show { id, json: false } => view::show(&mut open()?, id, out)?,
            Self::Logs { id, attempt, follow } => watch::logs(&mut open()?, id, attempt, follow)?,
            Self::Wait { timeout, jobs } => {
                let (jobs, store) = (jobs.require()?, &mut open()?);
                let targets = jobs.targets(store)?;
                return wait::wait(store, &targets, timeout.filter(|it| !it.is_zero()), LOGGER);
            }
            Self::RunNow(jobs) => apply(JobAction::RunNow, jobs.require()?, &mut open()?, out)?,
            Self::Cancel(jobs) => apply(JobAction::Cancel, jobs.require()?, &mut open()?, out)?,
            Self::Pause(Name { name }) => {
                let mut store = open()?;
                store.pause(&name)?;
                if !store.has_name(&name)? {
                    LOGGER.log_now(
                        Level::Warning,
                        &format!("no job is named '{name}' yet; any that is added will wait"),
                    );
                }
            }
            Self::Resume(Name { name }) => open()?.resume(&name)?,
            Self::Prune { older_than, jobs } => {
                ensure!(
                    older_than.is_some() || !jobs.is_empty(),
                    "say which jobs: give --older-than, their ids, or --state, --name, --key, --grep or --since"
                );
                let store = &mut open()?;
                let mut targets = jobs.targets(store)?;
                if let Targets::Matching(selector) = &mut targets {
                    selector.ended_by =
                        older_than.map(|age| store.now().map(|now| now - age)).transpose()?;
                }
                writeln!(out, "deleted {}", count(store.prune(&targets)?, "job"))?;
            }
            Self::Define(define) => define.run(open, out)?,
            Self::Schema => out.write_all(schema(&location).as_bytes())?,
            Self::Dashboard { listen, new_token } => {
                Dashboard { listen, replaces_token: new_token, logger: LOGGER }
                    .serve(open()?, out)?
            }
        }
        Ok(Exit::SUCCESS)
    }
}

/// Whoever gives ids knows how many jobs that is, and is told only of a problem.
fn apply(
    action: JobAction,
    jobs: TargetArgs,
    store: &mut Store,
    out: &mut impl Write,
) -> Result<()> {
    let targets = jobs.targets(store)?;
    let applied = control::apply(store, action, &targets)?;
    if let Some(why) = applied.explain_skipped() {
        LOGGER.log_now(Level::Warning, &why);
    }
    let jobs = count(applied.count, "job");
    match (targets, action) {
        (Targets::Ids(_), _) => {}
        (_, JobAction::RunNow) => writeln!(out, "made {jobs} due")?,
        (_, JobAction::Cancel) => writeln!(out, "cancelled {jobs}")?,
    }
    Ok(())
}
