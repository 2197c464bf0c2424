//! Entering and leaving the program.

use std::ffi::OsString;
use std::{env, process};

use super::relay;
use crate::policy::Exit;
use crate::sys::Room;

/// Defines the C entry point of a `#![no_main]` program from a `fn(Vec<OsString>) -> Exit`.
#[macro_export]
macro_rules! entry_point {
    ($run:path) => {
        #[allow(unsafe_code)]
        // SAFETY: the program is `no_main`, so nothing else defines this symbol.
        #[unsafe(no_mangle)]
        extern "C" fn main() -> ! {
            $run($crate::sys::enter()).leave()
        }
    };
}

/// Returns the command line, unless this process is a relay.
pub fn enter() -> Vec<OsString> {
    let words: Vec<_> = env::args_os().collect();
    if words == [relay::NAME] {
        relay::run().map_or(Exit::FAILURE, |_| Exit::SUCCESS).leave();
    }
    words
}

impl Exit {
    /// Ends this process. Shells know by the code that it was interrupted.
    pub fn leave(self) -> ! {
        let exit = if let Self::Signal(_) = self { Self::INTERRUPTED } else { self };
        process::exit(exit.code().cast_signed())
    }
}

/// Windows allows millions of handles.
pub fn make_room_for(children: usize, _descriptors_each: u64) -> Room {
    Room { children, short_limit: None }
}
