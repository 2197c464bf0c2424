//! The `retry` command line.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use bytesize::ByteSize;
use clap::builder::NonEmptyStringValueParser;
use clap::{Args, Command, CommandFactory, Parser, ValueHint};
use clap_complete::Shell;

use super::options::{
    CommandArgs, Defaults, ListArgs, RuleArgs, RunArgs, TimingArgs, VerbosityArgs,
};
use super::options_file::knows_every_option;
use super::wait::WaitArgs;
use super::{completions, parse_with, print};
use crate::batch::Batch;
use crate::cli::at_least_one;
use crate::policy::Exit;
use crate::report::{Reporting, plan};
use crate::single::{Single, StdoutMode};
use crate::{shell, sys};

pub(super) const PROGRAM: &str = "retry";
const DEFAULTS: Defaults =
    Defaults { max_retries: 3, delay: Duration::from_secs(1), can_cancel: false };

#[derive(Args)]
#[group(skip)]
struct Retry {
    #[command(flatten)]
    basic: BasicArgs,
    #[command(flatten)]
    further: FurtherArgs,
}

/// Run a command again until it works
#[derive(Parser)]
#[command(
    name = PROGRAM,
    version,
    max_term_width = 100,
    override_usage = "retry [OPTIONS] [--] COMMAND [ARG]...\n       retry [OPTIONS] -c SCRIPT",
    args_override_self = true,
    after_help = include_str!("retry-short.txt"),
    after_long_help = include_str!("retry.txt"),
)]
struct BasicArgs {
    #[command(flatten)]
    command: CommandArgs,
    #[command(flatten)]
    timing: TimingArgs,
}

#[derive(Args, Default)]
#[group(skip)]
struct FurtherArgs {
    #[command(flatten)]
    rules: RuleArgs,
    #[command(flatten)]
    wait: WaitArgs,
    #[command(flatten)]
    list: ListArgs,
    #[command(flatten)]
    pool: PoolArgs,
    #[command(flatten)]
    streams: StreamArgs,
    #[command(flatten)]
    show: ShowArgs,
}

#[derive(Args, Default)]
#[group(skip)]
#[command(next_help_heading = "Many items")]
struct PoolArgs {
    /// Attempts at once [default: cores]
    ///
    /// An item that is waiting for its retry does not count.
    #[arg(short, long, value_name = "N", requires = "each", value_parser = at_least_one::<usize>)]
    jobs: Option<usize>,

    /// Deliver output in the order of the list
    #[arg(long, requires = "each", conflicts_with = "live", hide_short_help = true)]
    keep_order: bool,

    /// Start nothing more once an item gives up
    #[arg(long, requires = "each", hide_short_help = true)]
    fail_fast: bool,

    /// List the items that did not succeed, fit for --each
    ///
    /// The file is replaced in one step at the end, so it may be the list itself.
    #[arg(long, value_name = "FILE", requires = "each", value_hint = ValueHint::FilePath)]
    failed_to: Option<PathBuf>,

    /// Note each item here once it is done, and skip those already here
    ///
    /// Run the same command again to go on after a crash or a kill.
    #[arg(long, value_name = "FILE", requires = "each", value_hint = ValueHint::FilePath)]
    resume: Option<PathBuf>,
}

#[derive(Args, Default)]
#[group(skip)]
#[command(next_help_heading = "Streams")]
struct StreamArgs {
    /// Pass on every attempt's stdout as it comes
    ///
    /// By default this is done only for a terminal or a log. Into a pipe, a file or $(...), stdout
    /// is held, and only the last attempt's is delivered.
    #[arg(long, overrides_with = "hold")]
    live: bool,

    /// Deliver only the last attempt's stdout, wherever it goes
    #[arg(long, hide_short_help = true)]
    hold: bool,

    /// Leave stdin and <(...) alone, so each attempt goes on where the last stopped
    #[arg(long, conflicts_with = "each", hide_short_help = true)]
    no_replay: bool,

    /// Keep each attempt's stdout and stderr in this folder
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath, hide_short_help = true)]
    log_dir: Option<PathBuf>,

    /// The most of a stream to hold or record [default: 4GiB, or half the free space]
    ///
    /// An attempt with more than this loses no input or output, but is not retried.
    #[arg(long, value_name = "SIZE", value_parser = size, hide_short_help = true)]
    spool_limit: Option<u64>,
}

#[derive(Args, Default)]
#[group(skip)]
#[command(next_help_heading = "Seeing what happens")]
struct ShowArgs {
    #[command(flatten)]
    verbosity: VerbosityArgs,

    /// What notices and events call the run [default: the program]
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    name: Option<String>,

    /// Print the waits and the worst case; run nothing
    #[arg(long)]
    plan: bool,

    /// Append JSON Lines to this file as things happen
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, hide_short_help = true)]
    events: Option<PathBuf>,

    /// Print the completion script for a shell
    #[arg(long, value_name = "SHELL", exclusive = true, hide_short_help = true)]
    completions: Option<Shell>,
}

pub fn command() -> Command {
    FurtherArgs::augment_args(BasicArgs::command())
}

pub fn main(words: Vec<OsString>) -> Exit {
    super::run(PROGRAM, command, parse, words, Retry::run)
}

/// Builds [`command`] only as far as these words need. All of it would be a tenth of a start.
fn parse(words: &[OsString]) -> Result<Retry, clap::Error> {
    let parser = BasicArgs::command();
    if knows_every_option(&parser, words) {
        return Ok(Retry { basic: parse_with(parser, words)?, further: FurtherArgs::default() });
    }
    parse_with(FurtherArgs::augment_args(parser), words)
}

impl Retry {
    fn run(self) -> Result<Exit> {
        let BasicArgs { command, timing } = self.basic;
        let FurtherArgs { rules, wait, list, pool, streams, show } = self.further;
        let run = RunArgs { timing, rules };
        if let Some(shell) = show.completions {
            return print(completions(shell, self::command()));
        }
        let suggests_forever = !run.has_count();
        let mut settings = run.settings(&DEFAULTS)?;
        for script in settings.scripts.values() {
            shell::Shell::for_hooks().check(script)?;
        }
        let services = wait.services(settings.policy.timeouts.total);
        if show.plan {
            return print(plan(&settings.policy) + &services.plan());
        }
        let stdout = match (streams.live, streams.hold) {
            (true, _) => StdoutMode::Live,
            (_, true) => StdoutMode::Hold,
            _ => StdoutMode::Auto,
        };
        let reporting = Reporting {
            logger: show.verbosity.logger(PROGRAM),
            name: show.name,
            events: show.events,
            explains_holding: stdout == StdoutMode::Auto,
            suggests_forever,
        };
        settings.spool_limit = streams.spool_limit;

        let separator = list.separator();
        let Some(list) = list.each else {
            let only_waits = command.is_empty() && !services.targets.is_empty();
            let argv = if only_waits { Vec::new() } else { command.argv()? };
            settings.log_dir = streams.log_dir.map(writable_folder).transpose()?;
            let replays = !streams.no_replay;
            return Single { argv, services, settings, reporting, stdout, replays }.run();
        };
        let template = command.template()?;
        settings.log_dir = streams.log_dir.map(writable_folder).transpose()?;
        let PoolArgs { jobs, keep_order: keeps_order, fail_fast: fails_fast, failed_to, resume } =
            pool;
        let jobs = super::jobs_or_cores(jobs);
        Batch {
            list,
            separator,
            template,
            jobs,
            keeps_order,
            fails_fast,
            failed_to,
            resume,
            services,
            settings,
            reporting,
            stdout,
        }
        .run()
    }
}

fn writable_folder(path: PathBuf) -> Result<PathBuf> {
    let ready = fs::create_dir_all(&path).and_then(|()| sys::check_writable(&path));
    ready.with_context(|| format!("cannot write to the --log-dir {}", path.display()))?;
    Ok(path)
}

fn size(text: &str) -> Result<u64, &'static str> {
    text.parse::<ByteSize>()
        .map(|size| size.as_u64())
        .map_err(|_| "write a size like 500MB or 4GiB")
}
