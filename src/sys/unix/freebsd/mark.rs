//! The child of ours from which a process descends. The kernel records that for a reaper, and gives
//! the child's pid to no other process while a descendant lives.

use rustix::process::get_reaper_status;

use crate::sys::Pid;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark(Pid);

/// `procctl_reaper_pids` of `<sys/procctl.h>`. Rustix's call fills 7 MB each time.
#[repr(C)]
struct Request {
    count: u32,
    _padding: [u32; 15],
    descendants: *mut Descendant,
}

/// `procctl_reaper_pidinfo`.
#[repr(C)]
#[derive(Clone, Default)]
struct Descendant {
    pid: i32,
    subtree: i32,
    _flags: [u32; 16],
}

impl Mark {
    /// A child needs none to be put on it.
    pub fn issue() -> Option<Self> {
        None
    }

    pub fn implied_by(child: Pid) -> Option<Self> {
        Some(Self(child))
    }

    pub fn of(pid: Pid) -> Option<Self> {
        // With room for some that start in between.
        let room = get_reaper_status(None).ok()?.descendants + 64;
        let mut all = vec![Descendant::default(); room];
        let mut request =
            Request { count: room as u32, _padding: [0; 15], descendants: all.as_mut_ptr() };
        let own = Pid::own().number().into();
        // SAFETY: the request gives the array's own length. After a failure it still holds no pid.
        unsafe {
            libc::procctl(libc::P_PID, own, libc::PROC_REAP_GETPIDS, (&raw mut request).cast())
        };
        Pid::new(all.iter().find(|found| found.pid == pid.number())?.subtree).map(Self)
    }

    pub fn is_known(self) -> bool {
        true
    }

    pub(in crate::sys) fn variable(self) -> Option<(&'static str, String)> {
        None
    }

    pub(in crate::sys) fn put_on_self(self) {}
}
