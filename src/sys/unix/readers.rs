//! Who reads our stdout, when it is a pipe: a CI runner, `tee`, a container's log, or a program.

use std::time::Duration;
use std::{env, thread};

use rustix::fs::FileType;

use super::descriptors::all_open;
use super::open::Open;
use super::table::environment_of;
use super::{Activity, Kind, Pid, STDERR, process, processes};

/// Variables that a runner gives to a step, but does not have itself. `CI` and `GITHUB_ACTIONS`
/// will not do: GitHub's worker has them too, and test harnesses set them.
const STEP_VARIABLES: [&str; 13] = [
    "GITHUB_RUN_ID=",
    "GITLAB_CI=true",
    "CI_JOB_ID=",
    "TF_BUILD=True",
    "BUILD_BUILDID=",
    "BUILD_TAG=",
    "BUILDKITE_JOB_ID=",
    "CIRCLE_BUILD_NUM=",
    "TRAVIS_JOB_ID=",
    "BITBUCKET_BUILD_NUMBER=",
    "DRONE_BUILD_NUMBER=",
    "CI_PIPELINE_NUMBER=",
    "CODEBUILD_BUILD_ID=",
];

/// Azure runs a script through a Node program that has the step's variables and copies the script's
/// output to the log. Only that program has this input: it removes it before it starts the script.
const AZURE_SCRIPT_TASK: &str = "INPUT_FAILONSTDERR=";

/// Whether stdout and stderr are pipes that one process made, and that process is outside the step.
pub fn is_step_log() -> bool {
    // A container's first process gets the variables of whoever ran it, perhaps to capture its output.
    Pid::own() != Pid::INIT && may_be_in_step() && writes_to_step_log(Pid::own()) == Some(true)
}

/// Whether stdout is held as data, though whoever reads stderr would have seen it too: it is a
/// container's own stdout, or `tee` copies it to a terminal or a log.
pub fn is_seen_with_stderr() -> bool {
    let (Some(stdout), Some(stderr)) = (Open::at(Pid::own(), 1), Open::at(Pid::own(), 2)) else {
        return false;
    };
    let is_containers = |stdout| outputs(Pid::INIT) == [Some(stdout), Some(stderr)];
    if !stdout.has_peer() {
        return false;
    }
    if is_containers(stdout) {
        return true;
    }
    if !stderr.has_peer() && Kind::of(STDERR) != Kind::Terminal {
        return false;
    }
    let Some((tee, copy)) = last_tee(stdout) else { return false };
    copy == stderr
        || is_containers(copy)
        || Open::at(tee, 2) == Some(stderr) && writes_to_step_log(tee) == Some(true)
}

/// Spares a look at other processes outside CI. `sudo` drops the variables, but has them itself.
fn may_be_in_step() -> bool {
    let is_set = |entry: &&str| entry.split('=').next().and_then(env::var_os).is_some();
    STEP_VARIABLES.iter().any(is_set) || env::var_os("SUDO_USER").is_some()
}

fn writes_to_step_log(writer: Pid) -> Option<bool> {
    let [stdout, stderr] = outputs(writer).map(|open| open.filter(Open::has_peer));
    let pipes = [stdout?, stderr?];
    // Climbs to the first process that was given these pipes.
    let (mut first, mut firsts_variables) = (writer, Variables::of(writer)?);
    let mut variables = firsts_variables;
    loop {
        // In a container job the runner is out of sight.
        let Some(parent) = process(first)?.parent else { return Some(!variables.is_empty()) };
        // It is another user's, like the `su` in which GitLab runs a shell that exports the variables.
        let Some(parents_variables) = Variables::of(parent) else {
            return Some(variables.exceed(firsts_variables) && !is_ssh_server(parent));
        };
        let theirs = outputs(parent);
        if theirs != pipes.map(Some) {
            let made_both = theirs[0] != stdout && theirs[1] != stderr && reads(parent, pipes);
            return Some(
                made_both && variables.exceed(parents_variables) && !is_ssh_server(parent),
            );
        }
        first = parent;
        firsts_variables = parents_variables;
        variables.bits |= parents_variables.bits;
    }
}

/// Its client may be `$(ssh ...)`.
fn is_ssh_server(pid: Pid) -> bool {
    process(pid).is_some_and(|found| found.name().starts_with(b"sshd"))
}

/// A shell that makes pipes hands their read ends to other programs, whereas a runner keeps them.
fn reads(pid: Pid, pipes: [Open; 2]) -> bool {
    let mut held = all_open(pid);
    // The two ends of a socket have nothing in common, but shells make none.
    let mut unseen: Vec<_> = pipes.into_iter().filter(|pipe| pipe.kind == FileType::Fifo).collect();
    while !unseen.is_empty() {
        let Some((_, open)) = held.next() else { return false };
        unseen.retain(|pipe| !open.is_joined_to(*pipe));
    }
    true
}

/// The last `tee` in an unbroken row of them that reads this pipe, and its stdout.
fn last_tee(mut pipe: Open) -> Option<(Pid, Open)> {
    wait_for_pipeline();
    let mut tees = processes();
    tees.retain(|found| found.name() == b"tee");
    let mut last = None;
    let is_fed_by = |tee: Pid, pipe| Open::at(tee, 0).is_some_and(|input| input.is_joined_to(pipe));
    while let Some(index) = tees.iter().position(|tee| is_fed_by(tee.pid, pipe)) {
        let tee = tees.swap_remove(index).pid;
        pipe = Open::at(tee, 1)?;
        last = Some((tee, pipe));
    }
    last
}

/// A quick attempt can fail before the shell has started the rest of our pipeline.
fn wait_for_pipeline() {
    let Some(shell) = process(Pid::own()).and_then(|own| own.parent) else { return };
    let is_starting = || {
        processes().iter().any(|found| {
            found.activity != Activity::Asleep
                && (found.pid == shell || found.parent == Some(shell) && found.is_fork)
        })
    };
    for _ in 0..100 {
        // Twice: during one look, the shell can fork a child that is not listed, and fall asleep.
        if !is_starting() && !is_starting() {
            return;
        }
        thread::sleep(Duration::from_millis(1));
    }
}

/// Which of [`STEP_VARIABLES`] a process started with.
#[derive(Clone, Copy)]
struct Variables {
    bits: u32,
    /// It shows no environment at all. macOS hides those of its own programs.
    may_be_hidden: bool,
}

impl Variables {
    fn of(pid: Pid) -> Option<Self> {
        let environment = environment_of(pid)?;
        let has = |start: &str| {
            environment.split(|&byte| byte == 0).any(|entry| entry.starts_with(start.as_bytes()))
        };
        let bits = if has(AZURE_SCRIPT_TASK) && has("TF_BUILD=") {
            0
        } else {
            STEP_VARIABLES.iter().fold(0, |bits, start| bits << 1 | u32::from(has(start)))
        };
        Some(Self { bits, may_be_hidden: environment.is_empty() })
    }

    fn is_empty(self) -> bool {
        self.bits == 0
    }

    fn exceed(self, others: Self) -> bool {
        self.bits & !others.bits != 0 && !others.may_be_hidden
    }
}

fn outputs(pid: Pid) -> [Option<Open>; 2] {
    [Open::at(pid, 1), Open::at(pid, 2)]
}
