//! Whether our stdin was given to us alone, or is shared with whoever started us.

use std::io::ErrorKind;
use std::iter;
use std::os::fd::RawFd;

use memchr::memmem;
use rustix::fs::FileType;

use super::Pid;
use super::descriptors::{all_open, open_at};
use super::open::Open;
use super::table::{arguments_of, has_read_nothing, process, program_of};

/// Whose input our stdin is.
pub enum StdinOwner {
    Us,
    /// Our caller made it for us, but may have nothing to say.
    UsIfWritten,
    /// It was made for a shell function or a script, which may want it for more than us.
    Wrapper,
    /// The shell has redirected it either for us or for a loop around us.
    UsOrLoop,
    Caller,
    Unknown,
}

impl StdinOwner {
    /// A script counts as a wrapper if its own arguments are ours, from `subcommand` on.
    pub fn find(subcommand: Option<&str>) -> Self {
        let (Some(own), Some(stdin)) = (process(Pid::own()), Open::at(Pid::own(), 0)) else {
            return Self::Unknown;
        };
        let is_wrapper = |&pid: &Pid| {
            Open::at(pid, 0) == Some(stdin)
                && (is_fresh_subshell(pid) || subcommand.is_some_and(|it| passes_on(pid, it)))
        };
        let mut ancestors = iter::successors(own.parent, |&pid| process(pid)?.parent)
            .filter(|&pid| !only_runs_us(pid))
            .peekable();
        let wrappers = iter::from_fn(|| ancestors.next_if(is_wrapper)).count();
        match (Self::among(ancestors, stdin), wrappers) {
            (Self::Us, 1..) => Self::Wrapper,
            (Self::UsIfWritten, 1..) => Self::UsOrLoop,
            (owner, _) => owner,
        }
    }

    fn among(mut ancestors: impl Iterator<Item = Pid>, stdin: Open) -> Self {
        // A container's first process has its stdin from outside.
        let Some(caller) = ancestors.next() else {
            return Self::UsIfWritten;
        };
        match open_at(caller, 0) {
            Ok(theirs) if theirs == stdin => {
                let is_redirected = redirects_for_its_child(caller, stdin);
                return if is_redirected { Self::UsOrLoop } else { Self::Caller };
            }
            Err(error) if error.kind() != ErrorKind::NotFound => {
                return if is_login_server(caller) { Self::UsIfWritten } else { Self::Unknown };
            }
            _ => {}
        }
        // The writer of a shell's pipeline is a sibling of ours, which may take its time.
        let writes_to_us =
            |pid| all_open(pid).any(|(_, open)| open.is_writable && open.is_joined_to(stdin));
        match stdin.kind {
            FileType::RegularFile | FileType::BlockDevice => Self::Us,
            FileType::Fifo if !iter::once(caller).chain(ancestors).any(writes_to_us) => Self::Us,
            _ => Self::UsIfWritten,
        }
    }
}

fn is_login_server(pid: Pid) -> bool {
    let servers: [&[u8]; 2] = [b"sshd", b"dropbear"];
    process(pid).is_some_and(|found| servers.iter().any(|name| found.name().starts_with(name)))
}

/// Whether it is a program such as `timeout` or `sudo`, whose command line ends with ours.
fn only_runs_us(pid: Pid) -> bool {
    let (Some(theirs), Some(ours)) = (arguments_of(pid), arguments_of(Pid::own())) else {
        return false;
    };
    theirs.strip_suffix(&*ours).is_some_and(|before| before.ends_with(b"\0"))
}

/// A function in a pipeline runs in one. So does a loop, but that has read its first line by now.
fn is_fresh_subshell(pid: Pid) -> bool {
    process(pid).is_some_and(|found| found.is_fork) && has_read_nothing(pid)
}

fn passes_on(script: Pid, subcommand: &str) -> bool {
    let (Some(theirs), Some(ours)) = (arguments_of(script), arguments_of(Pid::own())) else {
        return false;
    };
    memmem::find(&ours, format!("\0{subcommand}\0").as_bytes())
        .is_some_and(|start| theirs.ends_with(&ours[start..]))
}

/// Dash and ash redirect their own stdin while a child runs, as bash does only for a function or a
/// loop. They keep the old one at a descriptor from 10 up, which the child does not inherit.
fn redirects_for_its_child(shell: Pid, stdin: Open) -> bool {
    let program = program_of(shell).unwrap_or_default();
    let is_file = |open: Open| open.kind == FileType::RegularFile;
    let is_old_stdin = |(number, open): (RawFd, Open)| {
        number >= 10 && open.is_readable && !is_file(open) && Open::at(Pid::own(), number).is_none()
    };
    let is_dash = ["dash", "ash", "busybox"].iter().any(|name| program.ends_with(name));
    let has_old_stdin = || all_open(shell).any(is_old_stdin);
    // Only a file shows whether a loop has begun to read it.
    if is_file(stdin) { is_dash || has_old_stdin() } else { is_dash && has_old_stdin() }
}
