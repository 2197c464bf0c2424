//! The process table, from `/proc`.

use std::fs;
use std::path::PathBuf;
use std::sync::OnceLock;

use crate::sys::{Activity, Pid, Process};

/// Every process that we can see, or none if `/proc` is missing or counts pids another way.
pub fn pids() -> Vec<Pid> {
    if !is_ours() {
        return Vec::new();
    }
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| Pid::new(entry.file_name().to_str()?.parse().ok()?)).collect()
}

pub fn processes() -> Vec<Process> {
    pids().into_iter().filter_map(process).collect()
}

fn is_ours() -> bool {
    static IS_OURS: OnceLock<bool> = OnceLock::new();
    *IS_OURS.get_or_init(|| {
        let own = Pid::own().number().to_string();
        fs::read_link("/proc/self").is_ok_and(|seen| seen.as_os_str() == own.as_str())
    })
}

pub fn process(pid: Pid) -> Option<Process> {
    // From the kernel's `sched.h`.
    const PF_EXITING: u32 = 0x4;
    const PF_FORKNOEXEC: u32 = 0x40;
    /// This file leaves real-time signals out, so they are taken as caught.
    const REAL_TIME: u64 = !0 << 31;

    if !is_ours() {
        return None;
    }
    let line = fs::read(format!("/proc/{}/stat", pid.number())).ok()?;
    // The second field is the program's name in brackets, and may hold any byte.
    let after_name = memchr::memrchr(b')', &line)? + 1;
    let fields: Vec<&str> = str::from_utf8(&line[after_name..]).ok()?.split_whitespace().collect();
    // Numbered as in proc_pid_stat(5).
    let field = |number: usize| fields.get(number - 3).copied();
    let flags: u32 = field(9)?.parse().ok()?;
    // The state and flags are the main thread's, which may end while other threads run.
    let is_one_thread = matches!(field(20)?, "0" | "1");
    let mut name = [0; 16];
    let whole_name = &line[memchr::memchr(b'(', &line)? + 1..after_name - 1];
    let kept = whole_name.len().min(name.len());
    name[..kept].copy_from_slice(&whole_name[..kept]);
    Some(Process {
        pid,
        parent: Pid::new(field(4)?.parse().ok()?),
        group: Pid::new(field(5)?.parse().ok()?),
        started: field(22)?.parse().ok()?,
        is_zombie: is_one_thread && matches!(field(3)?, "Z" | "X"),
        is_exiting: is_one_thread && flags & PF_EXITING != 0,
        activity: match field(3)? {
            "R" => Activity::Running,
            "D" => Activity::Blocked,
            _ => Activity::Asleep,
        },
        is_one_thread,
        cpu_ticks: field(14)?.parse::<u64>().ok()? + field(15)?.parse::<u64>().ok()?,
        is_fork: flags & PF_FORKNOEXEC != 0,
        name,
        ignored: field(33)?.parse().ok()?,
        caught: field(34)?.parse::<u64>().ok()? | REAL_TIME,
    })
}

/// Each ends with a NUL.
pub fn arguments_of(pid: Pid) -> Option<Vec<u8>> {
    fs::read(format!("/proc/{}/cmdline", pid.number())).ok()
}

pub fn program_of(pid: Pid) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{}/exe", pid.number())).ok()
}

/// The NUL-separated environment that a process started with, if we may read it.
pub fn environment_of(pid: Pid) -> Option<Vec<u8>> {
    fs::read(format!("/proc/{}/environ", pid.number())).ok()
}

/// Whether neither it nor any child that it has collected has read a byte.
pub fn has_read_nothing(pid: Pid) -> bool {
    fs::read(format!("/proc/{}/io", pid.number()))
        .is_ok_and(|counts| counts.starts_with(b"rchar: 0\n"))
}
