//! A second copy of this program, which outlives us to keep a daemon's output flowing.

use std::os::windows::io::AsHandle;
use std::{env, io};

use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, DETACHED_PROCESS};

use super::program::system_folder;
use super::spawn::Start;
use super::{Descriptor, PipeReader, STDIN, STDOUT, console, null, writer};

/// The relay's whole command line. No file has such a name, so no user types it.
pub(super) const NAME: &str = "retry:relay";

/// Copies `pipe` to `destination`, or to nowhere, until its last writer closes it.
pub fn detach_relay(pipe: PipeReader, destination: Option<Descriptor>) -> io::Result<()> {
    let (pipe, null) = (pipe.into_handle()?, null()?);
    let destination = destination.unwrap_or(null);
    let start = Start {
        program: &env::current_exe()?,
        line: NAME.as_ref(),
        changes: &[],
        // A working folder cannot be removed.
        folder: Some(&system_folder()),
        streams: [pipe.as_handle(), destination.file().as_handle(), null.file().as_handle()],
        job: None,
        // Neither way does Ctrl-C reach it.
        flags: match console::mode(destination) {
            Some(_) => CREATE_NEW_PROCESS_GROUP,
            None => DETACHED_PROCESS,
        },
    };
    start.create().map(drop)
}

pub(super) fn run() -> io::Result<u64> {
    io::copy(&mut STDIN.file(), &mut writer::blocking(STDOUT))
}
