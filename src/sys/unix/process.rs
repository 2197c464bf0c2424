//! Other processes: who they are, signalling them, and collecting our children.

use std::io;
use std::num::NonZeroU32;

use rustix::process::{WaitOptions, wait};

use crate::policy::{Exit, Signal};

/// Always above zero, so it can never mean "my group" or "everyone" to `kill`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pid(NonZeroU32);

impl Pid {
    pub const INIT: Self = Self(NonZeroU32::MIN);

    pub(super) fn new(raw: i32) -> Option<Self> {
        u32::try_from(raw).ok().and_then(NonZeroU32::new).map(Self)
    }

    pub fn own() -> Self {
        Self::new(std::process::id() as i32).expect("a process has an id")
    }

    pub fn own_group() -> Option<Self> {
        // SAFETY: `getpgrp` has no memory effects. It gives 0 for a group outside our namespace.
        Self::new(unsafe { libc::getpgrp() })
    }

    /// The leader of its session, unless that is outside our namespace or this process is gone.
    pub(super) fn session(self) -> Option<Self> {
        // SAFETY: `getsid` has no memory effects. rustix's own takes the answer to be above 0.
        Self::new(unsafe { libc::getsid(self.number()) })
    }

    pub fn number(self) -> i32 {
        self.0.get() as i32
    }

    pub fn signal(self, signal: Signal) -> io::Result<()> {
        kill(self.number(), signal)
    }

    /// Fails as sending a signal would, without sending one.
    pub fn may_signal(self) -> io::Result<()> {
        kill(self.number(), Signal(0))
    }

    /// Signals the process group that this process leads.
    pub fn signal_group(self, signal: Signal) -> io::Result<()> {
        match self.number() {
            1 => Err(io::ErrorKind::InvalidInput.into()),
            leader => kill(-leader, signal),
        }
    }
}

fn kill(target: i32, signal: Signal) -> io::Result<()> {
    // SAFETY: `kill` has no memory effects.
    match unsafe { libc::kill(target, signal.0) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Running,
    /// It waits inside the kernel, for a disk or for a child to call `exec`.
    Blocked,
    /// Or stopped.
    Asleep,
}

/// One row of the system's process table.
#[derive(Clone, Copy, Debug)]
pub struct Process {
    pub pid: Pid,
    pub parent: Option<Pid>,
    pub group: Option<Pid>,
    /// In the system's own unit. With the pid, it tells a process from a later namesake.
    pub started: u64,
    /// It has ended, and only waits to be collected.
    pub is_zombie: bool,
    /// It has ended, or is past the point where a signal could reach it.
    pub is_exiting: bool,
    pub activity: Activity,
    pub is_one_thread: bool,
    /// In hundredths of a second.
    pub cpu_ticks: u64,
    /// It has been forked, and has not called `exec`.
    pub is_fork: bool,
    /// The start of its program's name, padded with NULs.
    pub(super) name: [u8; 16],
    pub(super) ignored: u64,
    pub(super) caught: u64,
}

impl Process {
    pub fn name(&self) -> &[u8] {
        self.name.split(|&byte| byte == 0).next().unwrap_or_default()
    }

    pub fn ignores(&self, signal: Signal) -> bool {
        self.ignored >> (signal.0 - 1) & 1 == 1
    }

    pub fn catches(&self, signal: Signal) -> bool {
        self.caught >> (signal.0 - 1) & 1 == 1
    }

    pub fn is_younger_than(&self, other: &Self) -> bool {
        // The clock is coarse. Within one tick pids rise, unless they have just wrapped around.
        const WRAPPED: i32 = 16_384;
        let rise = self.pid.number() - other.pid.number();
        let later_pid = (rise > 0) == (rise.abs() < WRAPPED);
        self.started > other.started || (self.started == other.started && later_pid)
    }
}

/// Collects one child that has ended, if there is one.
pub fn reap() -> Option<(Pid, Exit)> {
    let (pid, status) = wait(WaitOptions::NOHANG).ok()??;
    let exit = match status.terminating_signal() {
        Some(number) => Exit::Signal(Signal(number)),
        None => Exit::Code(status.exit_status()? as u8),
    };
    Some((Pid::new(pid.as_raw_pid())?, exit))
}

/// A variable of the environment that a process started with, if we may read it.
pub fn variable_of(pid: Pid, name: &str) -> Option<String> {
    let environment = super::table::environment_of(pid)?;
    let mut entries = environment.split(|&byte| byte == 0);
    let value =
        entries.find_map(|entry| entry.strip_prefix(name.as_bytes())?.strip_prefix(b"="))?;
    String::from_utf8(value.into()).ok()
}
