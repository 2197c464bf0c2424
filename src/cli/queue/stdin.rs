//! What `add` stores as a job's stdin.
//!
//! Without `--stdin`, that is the input which was piped or redirected to `add` alone. Input that
//! the caller also has may be a loop's, and must be left to it.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::report::{Level, Logger};
use crate::sys::{self, Interest, Kind, Poll, STDIN, StdinOwner};

const MOST_BYTES: u64 = 64 << 20;

/// A program that starts us may leave our stdin open and never write to it. One that has input
/// for us sends it at once.
const CALLER_WAIT: Duration = Duration::from_millis(250);
/// A pipe that a wrapper may read after us is copied, which takes all of it being there.
const PIPELINE_WAIT: Duration = Duration::from_secs(3);
const MOST_COPIED: usize = 1 << 20;

/// `-` is our own.
pub fn read_named(path: &Path) -> Result<Vec<u8>> {
    if path == "-" {
        return read(io::stdin());
    }
    let failure = || format!("cannot read the --stdin file {}", path.display());
    read(File::open(path).with_context(failure)?).with_context(failure)
}

fn read(source: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(MOST_BYTES + 1).read_to_end(&mut bytes).context("cannot read stdin")?;
    check_size(bytes.len() as u64)?;
    Ok(bytes)
}

fn check_size(size: u64) -> Result<()> {
    ensure!(size <= MOST_BYTES, "stdin is over 64 MiB; keep it in a file that the job opens");
    Ok(())
}

/// Empty if there is no input that is ours to take.
pub fn read_implied(logger: Logger) -> Result<Vec<u8>> {
    let kind = Kind::of(STDIN);
    if !matches!(kind, Kind::File | Kind::Pipe | Kind::Socket) {
        return Ok(Vec::new());
    }
    let stdin = File::from(STDIN.try_clone_to_owned()?);
    let left_alone = |why: &str| {
        let advice = "give --stdin - to store it, or </dev/null if there is none";
        logger.log_now(Level::Warning, &format!("the job gets no stdin, since {why}; {advice}"));
        Ok(Vec::new())
    };
    match (StdinOwner::find(Some("add")), kind) {
        (StdinOwner::Caller, _) => Ok(Vec::new()),
        (StdinOwner::Us, _) => read(stdin),
        (StdinOwner::UsIfWritten, _) if is_ready(Interest::Read, CALLER_WAIT) => read(stdin),
        (StdinOwner::UsIfWritten, _) => left_alone("none has come"),
        (StdinOwner::Unknown | StdinOwner::UsOrLoop | StdinOwner::Wrapper, Kind::File) => {
            copy_if_unread(&stdin)
        }
        (StdinOwner::UsOrLoop, Kind::Pipe) if is_ready(Interest::HangUp, CALLER_WAIT) => {
            copy_pipe()
        }
        (StdinOwner::Wrapper, _) => {
            sys::resize_pipe(STDIN, MOST_COPIED);
            if is_ready(Interest::HangUp, PIPELINE_WAIT) {
                return copy_pipe();
            }
            left_alone("it came through a function or script, and is over 1 MiB or still open")
        }
        _ if sys::unread(STDIN) == 0 => Ok(Vec::new()),
        _ => left_alone("it may be meant for another command"),
    }
}

fn is_ready(interest: Interest, within: Duration) -> bool {
    let mut poll = Poll::default();
    poll.add(STDIN, interest, ());
    poll.wait(Some(Instant::now() + within)).is_ok_and(|ready| !ready.is_empty())
        || interest.is_met(STDIN)
}

/// A loop has read its first line by now. The file's position stays where it is.
fn copy_if_unread(file: &File) -> Result<Vec<u8>> {
    if rustix::fs::tell(file)? > 0 {
        return Ok(Vec::new());
    }
    let size = file.metadata()?.len();
    check_size(size)?;
    let mut bytes = vec![0; size as usize];
    file.read_exact_at(&mut bytes, 0).context("cannot read stdin")?;
    Ok(bytes)
}

fn copy_pipe() -> Result<Vec<u8>> {
    let advice = "cannot tell whether stdin is the job's; give --stdin - or </dev/null";
    read(sys::copy_pipe(STDIN).ok().context(advice)?)
}
