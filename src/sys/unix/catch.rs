//! Catching signals, and giving children the signal state that we inherited.
//!
//! Some fifty signals are caught at every start, so this has one small handler of its own in place
//! of a library's registry.

use std::ffi::{c_int, c_void};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64};
use std::{io, mem};

use rustix::fs::{OFlags, fcntl_setfl};
use rustix::process::getpid;

use super::{Pid, pipe, platform};
use crate::policy::Signal;

/// These would kill us for a failed write, which we would rather see as an error.
const SILENCED: [c_int; 2] = [libc::SIGPIPE, libc::SIGXFSZ];

/// From the kernel, these concern this very process, and must take effect at once.
const OUR_OWN: [c_int; 10] = [
    libc::SIGILL,
    libc::SIGTRAP,
    libc::SIGBUS,
    libc::SIGFPE,
    libc::SIGSEGV,
    libc::SIGSYS,
    libc::SIGXCPU,
    libc::SIGTSTP,
    libc::SIGTTIN,
    libc::SIGTTOU,
];

/// These do nothing by default on macOS and FreeBSD, where Ctrl-T sends the first.
#[cfg(not(target_os = "linux"))]
const BSD_NOTICES: [c_int; 2] = [libc::SIGINFO, libc::SIGIO];
#[cfg(target_os = "linux")]
const BSD_NOTICES: [c_int; 0] = [];

/// The process that installed the handler. Its forks have the handler too, until they `exec`.
static OWNER: AtomicI32 = AtomicI32::new(0);
/// Where the handler writes two bytes for each signal: its number, and whether the kernel sent it.
static PIPE: AtomicI32 = AtomicI32::new(-1);
/// What a new child writes there, to show which signals came before it. No signal has this number.
const NEW_CHILD: [u8; 2] = [0, 0];
static IS_RELEASED: AtomicBool = AtomicBool::new(false);

/// A bit for each signal that was inherited as ignored.
static IGNORED: AtomicU64 = AtomicU64::new(0);
static INHERITED_MASK: OnceLock<libc::sigset_t> = OnceLock::new();

#[derive(Clone, Copy, Debug)]
pub struct Received {
    pub signal: Signal,
    /// The terminal sent it to our whole process group, and no child has joined that since.
    pub reached_group: bool,
    /// `nohup` or a shell's `&` told us to ignore it.
    pub is_ignored: bool,
}

/// Signals as something to poll and read.
pub struct Signals {
    read_end: OwnedFd,
}

impl Signals {
    /// Catches every signal that can be caught, for the rest of the process's life.
    pub fn catch() -> io::Result<Self> {
        let (read_end, write_end) = pipe()?;
        fcntl_setfl(&read_end, OFlags::NONBLOCK)?;
        fcntl_setfl(&write_end, OFlags::NONBLOCK)?;
        PIPE.store(write_end.as_raw_fd(), SeqCst);
        mem::forget(write_end);
        OWNER.store(getpid().as_raw_pid(), SeqCst);

        // Blocked meanwhile, so that the handler never meets a signal whose inherited state is unknown.
        INHERITED_MASK.get_or_init(|| set_mask(libc::SIG_SETMASK, &all()));
        let handler = action(on_signal as *const () as libc::sighandler_t);
        for number in (1..=Signal::HIGHEST).filter(|number| !SILENCED.contains(number)) {
            let inherited = set_action(number, &handler);
            if inherited.sa_sigaction == libc::SIG_IGN {
                IGNORED.fetch_or(bit(number), SeqCst);
                if OUR_OWN.contains(&number) {
                    set_action(number, &inherited);
                }
            }
        }
        set_mask(libc::SIG_UNBLOCK, &all());
        Ok(Self { read_end })
    }

    pub fn arrived(&mut self) -> Vec<Received> {
        let (mut arrived, mut bytes) = (Vec::<Received>::new(), [0; 256]);
        loop {
            let count = rustix::io::read(&self.read_end, &mut bytes).unwrap_or(0);
            for &record in bytes[..count].as_chunks().0 {
                match record {
                    NEW_CHILD => {
                        for earlier in &mut arrived {
                            earlier.reached_group = false;
                        }
                    }
                    [number, origin] => arrived.push(describe(number.into(), origin == 1)),
                }
            }
            if count < bytes.len() {
                return arrived;
            }
        }
    }

    /// From now on a signal has its usual effect on us, since nothing is left to pass it to.
    pub fn release(&mut self) {
        IS_RELEASED.store(true, SeqCst);
    }
}

impl AsFd for Signals {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.read_end.as_fd()
    }
}

fn describe(number: c_int, is_from_kernel: bool) -> Received {
    let terminal_sends_to_group = match number {
        libc::SIGINT | libc::SIGQUIT | libc::SIGWINCH => true,
        // A hang-up goes to the session's leader alone, and to the group only after it exits.
        libc::SIGHUP => Pid::own().session() != Some(Pid::own()),
        #[cfg(not(target_os = "linux"))]
        libc::SIGINFO => true,
        _ => false,
    };
    Received {
        signal: Signal(number),
        reached_group: is_from_kernel && terminal_sends_to_group,
        is_ignored: was_ignored(number),
    }
}

extern "C" fn on_signal(number: c_int, info: *mut libc::siginfo_t, _context: *mut c_void) {
    // The interrupted code may be about to read it, and the calls below set it outside Linux.
    let interrupted_error = errno::errno();
    // SAFETY: under SA_SIGINFO the kernel passes a valid `siginfo_t`.
    let is_from_kernel = platform::is_from_kernel(unsafe { &*info });
    let is_for_children = getpid().as_raw_pid() == OWNER.load(SeqCst)
        && !(is_from_kernel && OUR_OWN.contains(&number))
        && !(IS_RELEASED.load(SeqCst) && Signal(number).cancels());
    if is_for_children {
        write_record([number as u8, is_from_kernel.into()]);
    } else if !was_ignored(number) {
        Signal(number).raise_with_default_action();
    }
    errno::set_errno(interrupted_error);
}

/// A child's first act. A key that was pressed before it existed has to be passed on to it, and one
/// that was pressed later must not be.
pub(super) fn note_new_child() {
    write_record(NEW_CHILD);
}

fn write_record(record: [u8; 2]) {
    // SAFETY: the pipe is opened before there is a handler or a child, and never closed.
    let pipe = unsafe { BorrowedFd::borrow_raw(PIPE.load(SeqCst)) };
    let _ = rustix::io::write(pipe, &record);
}

impl Signal {
    pub const CHLD: Self = Self(libc::SIGCHLD);
    pub const CONT: Self = Self(libc::SIGCONT);
    pub const STOP: Self = Self(libc::SIGSTOP);
    pub const TSTP: Self = Self(libc::SIGTSTP);
    pub const WINCH: Self = Self(libc::SIGWINCH);

    /// Whether its sender wants the work to stop.
    pub fn cancels(self) -> bool {
        [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT].contains(&self.0)
    }

    /// Whether it ends a process that has no handler for it, and is not the command's own business.
    pub fn is_fatal(self) -> bool {
        use libc::{SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH};
        let harmless = [SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGWINCH];
        ![&harmless[..], &BSD_NOTICES, &[libc::SIGUSR1, libc::SIGUSR2]]
            .iter()
            .any(|set| set.contains(&self.0))
    }

    /// Ends or suspends this process, as the signal would without a handler. Safe in a handler.
    pub fn raise_with_default_action(self) {
        let handler = set_action(self.0, &action(libc::SIG_DFL));
        let mask = set_mask(libc::SIG_UNBLOCK, &only(self.0));
        // SAFETY: `raise` has no memory effects.
        unsafe { libc::raise(self.0) };
        set_mask(libc::SIG_SETMASK, &mask);
        set_action(self.0, &handler);
    }
}

pub(super) fn silence_failed_writes() {
    for number in SILENCED {
        if set_action(number, &action(libc::SIG_IGN)).sa_sigaction == libc::SIG_IGN {
            IGNORED.fetch_or(bit(number), SeqCst);
        }
    }
}

/// Puts back the ignored signals and the mask that we started with; `exec` resets the handlers.
/// Safe between `fork` and `exec`.
pub(super) fn restore_inherited() {
    for number in 1..=Signal::HIGHEST {
        if was_ignored(number) {
            set_action(number, &action(libc::SIG_IGN));
        } else if SILENCED.contains(&number) {
            set_action(number, &action(libc::SIG_DFL));
        }
    }
    if let Some(mask) = INHERITED_MASK.get() {
        set_mask(libc::SIG_SETMASK, mask);
    }
}

fn was_ignored(number: c_int) -> bool {
    IGNORED.load(SeqCst) & bit(number) != 0
}

fn bit(number: c_int) -> u64 {
    1 << (number - 1)
}

fn action(handler: libc::sighandler_t) -> libc::sigaction {
    // SAFETY: all zeros is a valid `sigaction`.
    let mut action: libc::sigaction = unsafe { mem::zeroed() };
    action.sa_sigaction = handler;
    action.sa_mask = all();
    action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART | libc::SA_NOCLDSTOP;
    action
}

/// Returns the action as it was before. A signal that cannot be caught stays as it is.
fn set_action(number: c_int, new: &libc::sigaction) -> libc::sigaction {
    // SAFETY: both actions are valid for the call, and our one handler is async-signal-safe.
    unsafe {
        let mut before = mem::zeroed();
        libc::sigaction(number, new, &mut before);
        before
    }
}

fn all() -> libc::sigset_t {
    // SAFETY: `sigfillset` initialises the set.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigfillset(&mut set);
        set
    }
}

fn only(number: c_int) -> libc::sigset_t {
    // SAFETY: all zeros is the empty set.
    unsafe {
        let mut set = mem::zeroed();
        libc::sigaddset(&mut set, number);
        set
    }
}

/// Returns the mask as it was before.
fn set_mask(how: c_int, set: &libc::sigset_t) -> libc::sigset_t {
    // SAFETY: both sets are valid for the call.
    unsafe {
        let mut before = mem::zeroed();
        libc::pthread_sigmask(how, set, &mut before);
        before
    }
}
