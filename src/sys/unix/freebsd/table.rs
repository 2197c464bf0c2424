//! The process table, from `sysctl`.

use std::ffi::{CStr, OsStr, c_int};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::{array, ptr};

use libc::{
    CTL_KERN, KERN_PROC, KERN_PROC_ARGS, KERN_PROC_ENV, KERN_PROC_PATHNAME, KERN_PROC_PID,
    KERN_PROC_PROC, kinfo_proc,
};

use super::{Activity, Pid, Process, sysctl};

fn rows(which: &[c_int]) -> Vec<kinfo_proc> {
    // SAFETY: a row is all integers and raw pointers.
    unsafe { sysctl::read_rows(&[&[CTL_KERN, KERN_PROC], which].concat()) }
}

pub fn pids() -> Vec<Pid> {
    processes().iter().map(|process| process.pid).collect()
}

pub fn processes() -> Vec<Process> {
    rows(&[KERN_PROC_PROC]).iter().filter_map(describe).collect()
}

pub fn process(pid: Pid) -> Option<Process> {
    match rows(&[KERN_PROC_PID, pid.number()]).first() {
        Some(row) => describe(row),
        // A zombie is not found by its pid, but is in the list.
        None if pid.may_signal().is_ok() => processes().into_iter().find(|found| found.pid == pid),
        None => None,
    }
}

fn describe(row: &kinfo_proc) -> Option<Process> {
    let has_flag = |flag: c_int| row.ki_flag & libc::c_long::from(flag) != 0;
    let is_zombie = row.ki_stat == libc::SZOMB;
    Some(Process {
        pid: Pid::new(row.ki_pid)?,
        parent: Pid::new(row.ki_ppid),
        group: Pid::new(row.ki_pgid),
        started: row.ki_start.tv_sec as u64 * 1_000_000 + row.ki_start.tv_usec as u64,
        is_zombie,
        is_exiting: is_zombie || has_flag(libc::P_WEXIT),
        activity: match row.ki_stat {
            libc::SRUN => Activity::Running,
            libc::SIDL | libc::SLOCK => Activity::Blocked,
            libc::SSLEEP if row.ki_tdflags & libc::c_long::from(libc::TDF_SINTR) == 0 => {
                Activity::Blocked
            }
            _ => Activity::Asleep,
        },
        is_one_thread: row.ki_numthreads == 1,
        cpu_ticks: row.ki_runtime / 10_000,
        is_fork: !has_flag(libc::P_EXEC),
        name: array::from_fn(|index| row.ki_comm[index] as u8),
        ignored: first_signals(&row.ki_sigignore),
        caught: first_signals(&row.ki_sigcatch),
    })
}

fn first_signals(set: &libc::sigset_t) -> u64 {
    // SAFETY: a set is four words of 32 bits, and the first has the signals 1 to 32.
    unsafe { ptr::from_ref(set).cast::<u32>().read() }.into()
}

fn ask(what: c_int, pid: Pid) -> Option<Vec<u8>> {
    sysctl::read(&[CTL_KERN, KERN_PROC, what, pid.number()]).ok()
}

/// Each ends with a NUL.
pub fn arguments_of(pid: Pid) -> Option<Vec<u8>> {
    ask(KERN_PROC_ARGS, pid)
}

pub fn environment_of(pid: Pid) -> Option<Vec<u8>> {
    ask(KERN_PROC_ENV, pid)
}

pub fn program_of(pid: Pid) -> Option<PathBuf> {
    let path = ask(KERN_PROC_PATHNAME, pid)?;
    Some(OsStr::from_bytes(CStr::from_bytes_until_nul(&path).ok()?.to_bytes()).into())
}

/// Reads from a pipe are not counted here.
pub fn has_read_nothing(_: Pid) -> bool {
    false
}
