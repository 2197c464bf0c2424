//! A number that a child and all its descendants carry, so that an orphan can be traced to it.
//!
//! Daemons leave their session and overwrite their environment, but keep their resource limits. The
//! number is the soft limit on file locks, which Linux has not enforced since 2.4.25.

use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::sys::Pid;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark(u64);

impl Mark {
    /// `None` if the hard limit leaves no room for one.
    pub fn issue() -> Option<Self> {
        static ISSUED: AtomicU32 = AtomicU32::new(0);
        let serial = u64::from(ISSUED.fetch_add(1, Ordering::Relaxed));
        inherited().maximum.is_none().then(|| Self(own_prefix() << 32 | serial))
    }

    /// A child has only the one that was put on it.
    pub fn implied_by(_child: Pid) -> Option<Self> {
        None
    }

    /// `None` for another user's process.
    pub fn of(pid: Pid) -> Option<Self> {
        let mut limit = libc::rlimit64 { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: with no new limit, this only fills in `limit`.
        let status =
            unsafe { libc::prlimit64(pid.number(), libc::RLIMIT_LOCKS, ptr::null(), &mut limit) };
        (status == 0).then_some(Self(limit.rlim_cur))
    }

    /// Whether we issued or inherited it. Another `retry` below us, or `sudo`, sets its own.
    pub fn is_known(self) -> bool {
        self.0 >> 32 == own_prefix() || self.0 == inherited().current.unwrap_or(u64::MAX)
    }

    pub(in crate::sys) fn variable(self) -> Option<(&'static str, String)> {
        None
    }

    /// Safe between `fork` and `exec`.
    pub(in crate::sys) fn put_on_self(self) {
        let _ = setrlimit(Resource::Locks, Rlimit { current: Some(self.0), maximum: None });
    }
}

fn own_prefix() -> u64 {
    1 << 30 | Pid::own().number() as u64
}

fn inherited() -> Rlimit {
    static LIMIT: OnceLock<Rlimit> = OnceLock::new();
    *LIMIT.get_or_init(|| getrlimit(Resource::Locks))
}
