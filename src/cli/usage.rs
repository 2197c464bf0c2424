//! Explaining a command line that did not parse.

use std::io::{self, Write};

use anstream::{AutoStream, ColorChoice};
use anyhow::{Result, bail};
use clap::Error;
use clap::error::{ContextKind, ContextValue, ErrorKind};

use crate::policy::Exit;
use crate::report::{defuse, for_log, printable};
use crate::sys;

/// `place` is where in an options file the mistake is. Help and the version come here too.
pub fn explain(mut error: Error, place: Option<&str>) -> Result<Exit> {
    if !error.use_stderr() {
        let printed = error.print().and_then(|()| io::stdout().flush());
        printed.map_err(|error| sys::Stdout::explain(&error))?;
        return Ok(Exit::SUCCESS);
    }
    if place.is_some() {
        // clap's tip is about passing it to the command, which a file cannot hold.
        error.remove(ContextKind::Suggested);
    }
    let place = place.map(|place| format!("{}: ", for_log(place))).unwrap_or_default();
    if error.kind() == ErrorKind::UnknownArgument
        && let Some(ContextValue::String(option)) = error.get(ContextKind::InvalidArg)
        && let Some(tip) = tip_for_habit(option)
    {
        bail!("{place}{option} {tip}");
    }
    for kind in [ContextKind::InvalidArg, ContextKind::InvalidValue] {
        if let Some(ContextValue::String(text)) = error.get(kind) {
            error.insert(kind, ContextValue::String(printable(text)));
        }
    }
    let text = match AutoStream::choice(&io::stderr()) {
        ColorChoice::Never => format!("{place}{}", error.render()),
        _ => format!("{place}{}", error.render().ansi()),
    };
    let _ =
        sys::write_stderr(text.split_inclusive('\n').map(defuse).collect::<String>().as_bytes());
    Ok(Exit::OWN_ERROR)
}

/// For options that people bring from other tools. clap's own guess goes by spelling, and would
/// offer `--seed` for `--sleep`.
fn tip_for_habit(option: &str) -> Option<&'static str> {
    Some(match option {
        "--timeout" | "--times" | "-t" => {
            "means different things in other tools; say which you want: --attempt-timeout, \
             --idle-timeout or --total-timeout, or for a count --attempts or --max-retries"
        }
        "--sleep" | "--interval" | "--retry-delay" => {
            "is not an option here; the wait between attempts is --delay D, or -d D"
        }
        "--tries" | "--max-tries" | "--max-attempts" => {
            "is not an option here; the number of attempts in all is --attempts N, or -a N"
        }
        "--retries" | "--retry" => {
            "is not an option here; the number of retries after the first attempt is \
             --max-retries N, or -r N"
        }
        "-n" => {
            "is not an option here; write --attempts N for attempts in all, or --max-retries N \
             for retries after the first"
        }
        _ => return None,
    })
}
