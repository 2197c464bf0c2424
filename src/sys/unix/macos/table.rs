//! The process table, from `sysctl`. Unlike libproc, that shows zombies, other users' processes and
//! which signals are caught.

mod start_strings;

use std::ffi::{OsString, c_int};
use std::mem::{self, offset_of};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use libc::{CTL_KERN, KERN_PROC, KERN_PROC_ALL, KERN_PROC_PID, KERN_PROCARGS2};

use super::{Activity, Pid, Process, sysctl};

/// `kinfo_proc` of `<sys/sysctl.h>`, which the libc crate lacks.
#[repr(C)]
struct Row {
    start: libc::timeval,
    _addresses: [u8; 16],
    flags: u32,
    state: u8,
    pid: i32,
    _scheduling: [u8; 188],
    ignored: u32,
    caught: u32,
    _priorities: [u8; 3],
    name: [u8; 16],
    _credentials: [u8; 301],
    parent: i32,
    group: i32,
    _terminal: [u8; 80],
}

const _: () = assert!(size_of::<Row>() == 648 && offset_of!(Row, parent) == 560);

fn rows(which: &[c_int]) -> Vec<Row> {
    // SAFETY: a row is all integers.
    unsafe { sysctl::read_rows(&[&[CTL_KERN, KERN_PROC], which].concat()) }
}

pub fn pids() -> Vec<Pid> {
    rows(&[KERN_PROC_ALL]).iter().filter_map(|row| Pid::new(row.pid)).collect()
}

pub fn processes() -> Vec<Process> {
    rows(&[KERN_PROC_ALL]).iter().filter_map(describe).collect()
}

pub fn process(pid: Pid) -> Option<Process> {
    describe(rows(&[KERN_PROC_PID, pid.number()]).first()?)
}

fn describe(row: &Row) -> Option<Process> {
    // From `<sys/proc.h>`.
    const P_WEXIT: u32 = 0x2000;
    const P_EXEC: u32 = 0x4000;

    let pid = Pid::new(row.pid)?;
    let task = task_of(pid);
    let is_zombie = u32::from(row.state) == libc::SZOMB;
    Some(Process {
        pid,
        parent: Pid::new(row.parent),
        group: Pid::new(row.group),
        started: row.start.tv_sec as u64 * 1_000_000 + row.start.tv_usec as u64,
        is_zombie,
        is_exiting: is_zombie || row.flags & P_WEXIT != 0,
        // A process that sleeps has the state `SRUN` too.
        activity: match u32::from(row.state) {
            libc::SIDL => Activity::Blocked,
            libc::SRUN if task.pti_numrunning > 0 => Activity::Running,
            _ => Activity::Asleep,
        },
        is_one_thread: task.pti_threadnum == 1,
        cpu_ticks: ticks(task.pti_total_user + task.pti_total_system),
        is_fork: row.flags & P_EXEC == 0,
        name: row.name,
        ignored: row.ignored.into(),
        caught: row.caught.into(),
    })
}

/// All zeros for a zombie, or another user's process.
fn task_of(pid: Pid) -> libc::proc_taskinfo {
    // SAFETY: all zeros is a valid `proc_taskinfo`, and the size given is its own.
    unsafe {
        let mut task: libc::proc_taskinfo = mem::zeroed();
        let size = size_of_val(&task) as c_int;
        libc::proc_pidinfo(pid.number(), libc::PROC_PIDTASKINFO, 0, (&raw mut task).cast(), size);
        task
    }
}

/// From Mach's unit, which depends on the processor, to hundredths of a second.
fn ticks(time: u64) -> u64 {
    unsafe extern "C" {
        safe fn mach_timebase_info(nanoseconds_as_fraction: &mut [u32; 2]) -> c_int;
    }
    let mut unit = [1, 1];
    mach_timebase_info(&mut unit);
    time / u64::from(unit[1]) * u64::from(unit[0]) / 10_000_000
}

/// Each ends with a NUL.
pub fn arguments_of(pid: Pid) -> Option<Vec<u8>> {
    Some(start_strings::split(&start_strings_of(pid)?)?.0.to_vec())
}

/// It is empty for a program that System Integrity Protection covers.
pub fn environment_of(pid: Pid) -> Option<Vec<u8>> {
    Some(start_strings::split(&start_strings_of(pid)?)?.1.to_vec())
}

fn start_strings_of(pid: Pid) -> Option<Vec<u8>> {
    sysctl::read(&[CTL_KERN, KERN_PROCARGS2, pid.number()]).ok()
}

pub fn program_of(pid: Pid) -> Option<PathBuf> {
    let mut path = vec![0; libc::PROC_PIDPATHINFO_MAXSIZE as usize];
    // SAFETY: the size given is the buffer's own.
    let length =
        unsafe { libc::proc_pidpath(pid.number(), path.as_mut_ptr().cast(), path.len() as u32) };
    path.truncate(usize::try_from(length).ok().filter(|&length| length > 0)?);
    Some(OsString::from_vec(path).into())
}

/// Reads from a pipe are not counted here.
pub fn has_read_nothing(_: Pid) -> bool {
    false
}
