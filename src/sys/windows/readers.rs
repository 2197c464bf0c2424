//! Who reads our stdout, when it is a pipe: a CI runner, or a shell or program that captures it.
//!
//! A pipe tells which process made it. A shell that captures output makes a pipe of its own, and
//! otherwise hands on the runner's.

use std::collections::HashMap;
use std::env;
use std::os::windows::io::AsRawHandle;

use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, PROCESSENTRY32W, Process32FirstW, Process32NextW, TH32CS_SNAPPROCESS,
};
use windows_sys::Win32::System::Pipes::GetNamedPipeServerProcessId;

use super::{Descriptor, STDERR, STDOUT, check, own};

/// Azure's worker runs each task in a program that runs the step's script and copies its output.
const AZURE_WORKER: &str = "agent.worker";

/// A variable that a runner gives to a step, and the start of the runner's file name.
const RUNNERS: [(&str, &str); 3] = [
    ("GITHUB_RUN_ID", "runner.worker"),
    ("GITLAB_CI", "gitlab-runner"),
    ("TF_BUILD", AZURE_WORKER),
];

/// Whether stdout and stderr are pipes that a runner made.
pub fn is_step_log() -> bool {
    let mut runners =
        RUNNERS.iter().filter(|(variable, _)| env::var_os(variable).is_some()).peekable();
    let Some(maker) = maker_of(STDOUT) else { return false };
    if runners.peek().is_none() || maker_of(STDERR) != Some(maker) {
        return false;
    }
    let processes = processes();
    let Some(maker) = processes.get(&maker) else { return false };
    let is_task =
        processes.get(&maker.parent).is_some_and(|parent| parent.name.starts_with(AZURE_WORKER));
    is_task || runners.any(|(_, name)| maker.name.starts_with(name))
}

/// Windows does not tell who reads a pipe, so `tee` is not recognised.
pub fn is_seen_with_stderr() -> bool {
    false
}

fn maker_of(pipe: Descriptor) -> Option<u32> {
    let mut id = 0;
    // SAFETY: the call writes only to `id`.
    check(unsafe { GetNamedPipeServerProcessId(pipe.file().as_raw_handle(), &mut id) }).ok()?;
    Some(id)
}

struct Process {
    /// Of its file, in lower case.
    name: String,
    parent: u32,
}

/// Unlike opening a process, this also works for one of another user.
fn processes() -> HashMap<u32, Process> {
    let mut processes = HashMap::new();
    // SAFETY: the call takes no memory of ours, and the handle is new.
    let Ok(snapshot) = (unsafe { own(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0)) }) else {
        return processes;
    };
    let mut entry =
        PROCESSENTRY32W { dwSize: size_of::<PROCESSENTRY32W>() as u32, ..Default::default() };
    // SAFETY: the call writes only to `entry`, which gives its own size.
    let mut is_found = unsafe { Process32FirstW(snapshot.as_raw_handle(), &mut entry) };
    while is_found != 0 {
        let name = entry.szExeFile.split(|&unit| unit == 0).next().unwrap_or_default();
        let name = String::from_utf16_lossy(name).to_ascii_lowercase();
        processes.insert(entry.th32ProcessID, Process { name, parent: entry.th32ParentProcessID });
        // SAFETY: as above.
        is_found = unsafe { Process32NextW(snapshot.as_raw_handle(), &mut entry) };
    }
    processes
}
