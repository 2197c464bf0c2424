//! Entering and leaving the program, and the inherited state that children must get back.
//!
//! Rust's own entry point would overwrite the SIGPIPE disposition and reopen closed standard
//! descriptors before `main` could see either, so the programs use [`entry_point!`] instead.

use std::ffi::{CStr, OsStr, OsString, c_char, c_int};
use std::os::unix::ffi::OsStrExt;
use std::sync::OnceLock;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::catch;
use crate::policy::Exit;
use crate::sys::Room;

/// The descriptor limit at start-up, if it has been raised since.
pub(super) static DESCRIPTOR_LIMIT: OnceLock<Rlimit> = OnceLock::new();

/// Defines the C entry point of a `#![no_main]` program from a `fn(Vec<OsString>) -> Exit`.
#[macro_export]
macro_rules! entry_point {
    ($run:path) => {
        #[allow(unsafe_code)]
        // SAFETY: the program is `no_main`, so nothing else defines this symbol.
        #[unsafe(no_mangle)]
        extern "C" fn main(count: std::ffi::c_int, words: *const *const std::ffi::c_char) -> ! {
            // SAFETY: these are the arguments that the C runtime gave to `main`.
            $run(unsafe { $crate::sys::enter(count, words) }).leave()
        }
    };
}

/// Notes what was inherited, and returns the command line.
///
/// # Safety
/// `words` points to `count` C strings, as in the arguments of C's `main`.
pub unsafe fn enter(count: c_int, words: *const *const c_char) -> Vec<OsString> {
    fill_closed_descriptors();
    catch::silence_failed_writes();
    (0..count as usize)
        // SAFETY: the caller promises `count` valid strings.
        .map(|index| unsafe { CStr::from_ptr(*words.add(index)) })
        .map(|word| OsStr::from_bytes(word.to_bytes()).to_owned())
        .collect()
}

impl Exit {
    /// Ends this process. Dying of the signal itself is what makes a calling shell stop its loop.
    pub fn leave(self) -> ! {
        if let Self::Signal(signal) = self {
            // A core file of ours would overwrite the command's.
            let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
            // This returns in PID 1, which the kernel shields from its own signals.
            signal.raise_with_default_action();
        }
        std::process::exit(self.code().into())
    }
}

/// Keeps our own files off a closed 0, 1 or 2. The filler is a folder, which can be neither read
/// nor written, and closes on `exec`: it still acts as closed, both here and in children.
fn fill_closed_descriptors() {
    for number in 0..3 {
        // SAFETY: neither call touches memory beyond the literal. `open` takes the lowest free
        // number, which is `number`.
        let failed = unsafe {
            libc::fcntl(number, libc::F_GETFD) < 0
                && libc::open(c"/".as_ptr(), libc::O_RDONLY | libc::O_CLOEXEC) < 0
        };
        if failed {
            Exit::OWN_ERROR.leave();
        }
    }
}

/// Raises the descriptor limit as far as these children need and the system allows.
pub fn make_room_for(wanted: usize, descriptors_each: u64) -> Room {
    const OUR_OWN: u64 = 56;
    let limit =
        allow_descriptors(descriptors_each.saturating_mul(wanted as u64).saturating_add(OUR_OWN));
    let children = wanted.min((limit.saturating_sub(OUR_OWN) / descriptors_each).max(1) as usize);
    Room { children, short_limit: (children < wanted).then_some(limit) }
}

/// Returns the limit now in force.
fn allow_descriptors(wanted: u64) -> u64 {
    let inherited = getrlimit(Resource::Nofile);
    let current = inherited.current.unwrap_or(u64::MAX);
    let raised = wanted.min(inherited.maximum.unwrap_or(u64::MAX));
    let limit = Rlimit { current: Some(raised), ..inherited };
    if raised <= current || setrlimit(Resource::Nofile, limit).is_err() {
        return current;
    }
    DESCRIPTOR_LIMIT.get_or_init(|| inherited);
    raised
}
