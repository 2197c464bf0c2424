//! The command lines. Only this module knows clap; it hands on plain, checked settings.

mod options;
mod options_file;
#[cfg(all(unix, feature = "queue"))]
pub mod queue;
pub mod retry;
mod usage;
mod wait;

use std::ffi::OsString;
use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::num::NonZero;
use std::str::FromStr;

use anyhow::Result;
use clap::{Command, FromArgMatches};
use clap_complete::Shell;
use options_file::CommandLine;

use crate::policy::Exit;
use crate::report::{Level, Logger, Verbosity};
use crate::sys;

/// The first try at a command line, which need not build the whole command.
type Parse<Args> = fn(&[OsString]) -> Result<Args, clap::Error>;

/// Parses a command line and acts on it. Any error is ours, and ends with 125.
fn run<Args: FromArgMatches>(
    program: &'static str,
    command: fn() -> Command,
    parse: Parse<Args>,
    words: Vec<OsString>,
    act: impl FnOnce(Args) -> Result<Exit>,
) -> Exit {
    conclude(program, parse_and_act(command, parse, words, act))
}

fn parse_and_act<Args: FromArgMatches>(
    command: fn() -> Command,
    parse: Parse<Args>,
    words: Vec<OsString>,
    act: impl FnOnce(Args) -> Result<Exit>,
) -> Result<Exit> {
    let line = CommandLine::expand(words, command)?;
    let parsed =
        parse(&line.words).or_else(|_| parse_with(take_negative_values(command()), &line.words));
    match parsed {
        Ok(args) => act(args).map_err(|error| match line.place_named_in(&error.to_string()) {
            Some(place) => error.context(place.to_owned()),
            None => error,
        }),
        Err(error) => {
            let place = line.place_of(&error, take_negative_values(command()));
            usage::explain(error, place)
        }
    }
}

fn parse_with<Args: FromArgMatches>(
    command: Command,
    words: &[OsString],
) -> Result<Args, clap::Error> {
    // Freeing it piece by piece would only delay the start.
    let mut command = ManuallyDrop::new(command);
    Args::from_arg_matches_mut(&mut command.try_get_matches_from_mut(words)?)
}

fn conclude(program: &'static str, result: Result<Exit>) -> Exit {
    result.unwrap_or_else(|error| {
        let cause = error.downcast_ref::<io::Error>().map(io::Error::kind);
        if cause == Some(io::ErrorKind::BrokenPipe) && sys::Stdout::reader_is_gone() {
            return Exit::READER_GONE;
        }
        Logger { program, verbosity: Verbosity::Normal }
            .log_now(Level::Error, &format!("{error:#}"));
        // Waiting for a named pipe's reader.
        let is_late = program == retry::PROGRAM && cause == Some(io::ErrorKind::TimedOut);
        if is_late { Exit::TIMED_OUT } else { Exit::OWN_ERROR }
    })
}

/// Lets `-d -1s` reach the value's parser, which can say what is wrong with it. This copies every
/// option, so it is done only once a command line has failed to parse.
fn take_negative_values(command: Command) -> Command {
    let is_quantity =
        |name: &str| ["D", "D,D,...", "N", "X", "CODES", "SPREAD", "SIZE"].contains(&name);
    command.mut_subcommands(take_negative_values).mut_args(|arg| {
        let names = arg.get_value_names().unwrap_or_default();
        let takes_them = names.iter().any(|name| is_quantity(name));
        arg.allow_hyphen_values(takes_them)
    })
}

fn print(bytes: impl AsRef<[u8]>) -> Result<Exit> {
    sys::Stdout.write_all(bytes.as_ref())?;
    Ok(Exit::SUCCESS)
}

pub fn completions(shell: Shell, mut command: Command) -> Vec<u8> {
    let (name, mut script) = (command.get_name().to_owned(), Vec::new());
    clap_complete::generate(shell, &mut command, &name, &mut script);
    // For bash, clap_complete spells a hyphen in the program's name in two ways that never meet.
    String::from_utf8_lossy(&script)
        .replace(&name.replace('-', "__subcmd__"), &name.replace('-', "__"))
        .into()
}

fn jobs_or_cores(jobs: Option<usize>) -> usize {
    jobs.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, NonZero::get))
}

fn at_least_one<T: FromStr + PartialOrd + From<u8>>(text: &str) -> Result<T, &'static str> {
    text.parse()
        .ok()
        .filter(|count| *count >= T::from(1))
        .ok_or("expected a whole number of at least 1")
}
