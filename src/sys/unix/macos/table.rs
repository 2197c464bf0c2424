//! The process table, from libproc and `sysctl`.

use std::{mem, ptr};

use crate::sys::{Activity, Pid, Process};

pub fn pids() -> Vec<Pid> {
    // SAFETY: with no buffer, this only counts.
    let count = unsafe { libc::proc_listallpids(ptr::null_mut(), 0) };
    // With room for some that start in between. Unused places stay 0, which is no pid.
    let mut pids = vec![0; count.max(0) as usize + 64];
    // SAFETY: the size given is the buffer's own.
    unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), size_of_val(&*pids) as i32) };
    pids.into_iter().filter_map(Pid::new).collect()
}

pub fn process(pid: Pid) -> Option<Process> {
    let size = size_of::<libc::proc_bsdinfo>() as i32;
    // SAFETY: all zeros is a valid `proc_bsdinfo`, and the size given is its own.
    let (filled, info) = unsafe {
        let mut info: libc::proc_bsdinfo = mem::zeroed();
        let buffer = (&raw mut info).cast();
        (libc::proc_pidinfo(pid.number(), libc::PROC_PIDTBSDINFO, 0, buffer, size), info)
    };
    (filled == size).then(|| Process {
        pid,
        parent: Pid::new(info.pbi_ppid as i32),
        group: Pid::new(info.pbi_pgid as i32),
        started: info.pbi_start_tvsec * 1_000_000 + info.pbi_start_tvusec,
        is_zombie: info.pbi_status == libc::SZOMB,
        is_exiting: info.pbi_status == libc::SZOMB,
        // The status does not tell running from sleeping.
        activity: Activity::Asleep,
        is_one_thread: false,
        cpu_ticks: 0,
        is_fork: false,
        name: info.pbi_comm.map(|letter| letter as u8),
        ignored: 0,
        caught: u64::MAX,
    })
}

/// The arguments and then the environment that a process started with, NUL-separated.
pub fn environment_of(pid: Pid) -> Option<Vec<u8>> {
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, pid.number()];
    let mut bytes = vec![0u8; 1 << 20];
    let mut length = bytes.len();
    // SAFETY: `length` is the buffer's size, and no new value is set.
    let status = unsafe {
        libc::sysctl(
            name.as_mut_ptr(),
            3,
            bytes.as_mut_ptr().cast(),
            &mut length,
            ptr::null_mut(),
            0,
        )
    };
    bytes.truncate(length);
    (status == 0).then_some(bytes)
}
