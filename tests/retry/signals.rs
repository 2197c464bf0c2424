//! Signals sent to `retry`, and the state that the command starts with.

use std::io::Read;
use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use crate::common::{Job, Sandbox, Signal, sh};

const CANCELLING: [Signal; 4] = [Signal::INT, Signal::TERM, Signal::HUP, Signal::QUIT];

/// Starts a script, and waits until it has written a line to `pid`.
fn started(script: &str) -> (Sandbox, Job) {
    let sandbox = Sandbox::new();
    let job = sandbox.spawn(&format!("ulimit -c 0; {script}"));
    sandbox.await_lines("pid", 1);
    (sandbox, job)
}

#[test]
fn the_run_dies_of_the_signal_that_killed_the_command() {
    for signal in CANCELLING {
        let (_, job) = started("exec retry -d 0 --on-failure 'touch hook' hang pid");
        job.signal(signal);
        job.wait().killed_by(signal).no_file("hook").then("gone pid && wc -l <pid").stdout("1\n");
    }
}

#[test]
fn a_trap_runs_once_and_is_waited_for() {
    let (sandbox, job) = started(
        r#"exec retry -d 0 -c 'echo >>runs
               trap "echo trapped >>log; await test -e go; echo cleaned >>log; exit 9" TERM
               hang pid & wait'"#,
    );
    job.signal(Signal::TERM);
    sandbox.await_lines("log", 1);
    sandbox.write("go", "");
    job.wait().code(9).runs(1).file("log", "trapped\ncleaned\n");
}

#[test]
fn a_signal_reaches_the_whole_tree() {
    let (sandbox, job) =
        started("exec retry -c 'setsid hang pid & (setsid hang pid &); hang pid; :'");
    sandbox.await_lines("pid", 3);
    job.signal(Signal::TERM);
    job.wait().killed_by(Signal::TERM).then("gone pid").code(0);
}

#[test]
fn a_signal_misses_no_child_of_a_tree_that_is_still_forking() {
    for _ in 0..8 {
        let (_, job) = started(
            "exec retry --total-timeout 1h --kill-after 1h -- \
                 sh -c 'for _ in $(seq 300); do sleep 600 & echo $! >>pid; done; wait'",
        );
        job.signal(Signal::TERM);
        job.wait().killed_by(Signal::TERM);
    }
}

#[test]
fn the_clean_up_of_descendants_is_waited_for() {
    let (sandbox, job) = started(
        r#"echo 'trap "await gone root; touch waiting; await test -e go; touch cleaned; exit" TERM
                 hang pid & wait' >child
           exec retry --total-timeout 1h --kill-after 1h -- sh -c 'echo $$ >root; bash child; :'"#,
    );
    job.signal(Signal::TERM);
    sandbox.await_file("waiting");
    sandbox.write("go", "");
    job.wait().killed_by(Signal::TERM).file("cleaned", "");
}

#[test]
fn a_descendant_that_ignores_the_signal_is_not_waited_for() {
    let (_, job) = started(
        "exec retry --total-timeout 1h --kill-after 1h -- sh -c 'nohup hang pid >/dev/null & wait'",
    );
    job.signal(Signal::HUP);
    job.wait().killed_by(Signal::HUP).then("gone pid").code(1);
}

#[test]
fn a_cancelled_run_is_0_only_if_it_has_succeeded() {
    for (options, code) in
        [("", 0), ("--until-stdout x", 1), ("--until true", 1), ("--consecutive 2", 1)]
    {
        let (_, job) =
            started(&format!(r#"exec retry {options} -c 'trap "exit 0" TERM; hang pid & wait'"#));
        job.signal(Signal::TERM);
        job.wait().code(code);
    }
}

#[test]
fn a_signal_ends_a_wait() {
    for signal in CANCELLING {
        let job = Sandbox::new().spawn("exec retry -d 1h --on-give-up 'touch lost' flaky 9");
        job.await_stderr("next in 1h");
        job.signal(signal);
        job.wait().killed_by(signal).runs(1).no_file("lost");
    }
}

#[test]
fn a_signal_ends_a_delivery_that_nobody_reads() {
    let sandbox = Sandbox::new();
    let job = sandbox.spawn("exec retry seq 900000 > >(head -1 >first; hang)");
    sandbox.await_lines("first", 1);
    job.signal(Signal::TERM);
    job.wait().killed_by(Signal::TERM);
}

#[test]
fn user_signals_go_to_the_command_and_cancel_nothing() {
    let (sandbox, job) = started(
        r#"exec retry -d 0 -c '[ $RETRY_ATTEMPT = 1 ] || exit 0
               trap "echo one >>log" USR1; trap "echo two >>log; exit 1" USR2
               hang pid & until wait; do :; done'"#,
    );
    job.signal(Signal::USR1);
    sandbox.await_lines("log", 1);
    job.signal(Signal::USR2);
    job.wait().code(0).file("log", "one\ntwo\n").then("gone pid").code(1);
}

#[test]
fn every_other_signal_reaches_the_command() {
    let mut names = vec!["WINCH", "ALRM", "PWR", "RTMIN+3", "URG", "VTALRM", "ABRT", "CONT"];
    // macOS cannot tell these from the kernel's own, which concern `retry` itself.
    if !cfg!(like_macos) {
        names.extend(["TTIN", "XCPU"]);
    }
    let traps: String =
        names.iter().map(|name| format!("trap 'echo {name} >>log' {name}\n")).collect();
    let sandbox = Sandbox::new();
    sandbox.write("command", traps + "hang pid & until wait; do :; done");
    let job = sandbox.spawn("exec retry bash command");
    sandbox.await_lines("pid", 1);
    for (name, count) in names.iter().zip(1..) {
        sandbox.sh(&format!("kill -{name} {}", job.pid()));
        sandbox.await_lines("log", count);
    }
    assert_eq!(sandbox.read("log"), names.join("\n") + "\n");
}

#[test]
fn a_run_whose_command_dies_of_such_a_signal_is_over() {
    let reraise = r#"trap "trap - ALRM; kill -ALRM $$" ALRM;"#;
    for (name, trap) in [("ALRM", ""), ("ALRM", reraise), ("PWR", ""), ("RTMIN+3", "")] {
        for way in ["", "--each <(seq 2) -j 1"] {
            let (sandbox, job) =
                started(&format!("exec retry {way} -d 0 -c '{trap} echo >>runs; hang pid & wait'"));
            let sent = sandbox.sh(&format!("kill -{name} {}; kill -l {name}", job.pid()));
            let ran = job.wait();
            ran.same("the signal", ran.status.signal(), sent.out.trim().parse().ok()).runs(1);
            ran.then("gone pid").code(0);
        }
    }
}

#[test]
fn a_signal_that_we_were_told_to_ignore_reaches_a_command_that_wants_it() {
    let (_, job) = started("exec nohup retry -a 1 env --default-signal hang pid");
    job.signal(Signal::HUP);
    job.wait().killed_by(Signal::HUP);
}

#[test]
fn a_nested_run_gets_one_signal() {
    // The outer one would send its signal first, so it is enough to know who sent the first.
    let count = "import os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
print(os.getppid(), file=open('pid', 'w'), flush=True)
print(signal.sigwaitinfo([signal.SIGTERM]).si_pid == os.getppid())";
    for outer in ["retry", "retry --each <(echo x)"] {
        let sandbox = Sandbox::new().env("P", count);
        let job = sandbox.spawn(&format!("exec {outer} retry /usr/bin/python3 -c \"$P\""));
        sandbox.await_lines("pid", 1);
        job.signal(Signal::TERM);
        job.wait().stdout("True\n");
    }
}

#[test]
fn a_shell_that_is_still_forking_never_misses_int() {
    let sandbox = Sandbox::new();
    for trial in 0..300 {
        let (begun, theirs) = std::io::pipe().unwrap();
        let script = "exec retry --live --total-timeout 1h --kill-after 1h -- \
                          bash -c 'echo; sleep 600 | sleep 600 | sleep 600 | sleep 600; :'";
        let job = sandbox.spawn_with(script, |sh| _ = sh.stdout(theirs));
        (&begun).read_exact(&mut [0]).unwrap();
        std::thread::sleep(Duration::from_micros(trial % 30 * 50));
        job.signal(Signal::INT);
        job.wait().killed_by(Signal::INT);
        rustix::fs::fcntl_setfl(&begun, rustix::fs::OFlags::NONBLOCK).unwrap();
        crate::common::wait_until("no child is left", || (&begun).read(&mut [0]).is_ok());
    }
}

#[test]
fn a_clean_up_in_the_background_is_not_taken_for_a_missed_child() {
    let (sandbox, job) = started(
        r#"exec retry --total-timeout 1h --kill-after 1h -c 'echo $$ >root
               trap "(await gone root; touch waiting; await test -e go; touch cleaned) & exit 3" TERM
               hang pid & wait'"#,
    );
    job.signal(Signal::TERM);
    sandbox.await_file("waiting");
    sandbox.write("go", "");
    job.wait().code(3).file("cleaned", "");
}

#[test]
fn a_signal_among_quick_failures_is_never_an_ordinary_exit() {
    let sandbox = Sandbox::new();
    for trial in 0..300 {
        let job = sandbox.spawn("exec retry --forever -d 0 false");
        job.await_stderr("failed");
        job.signal([Signal::INT, Signal::ALARM][trial % 2]);
        job.wait().killed_by([Signal::INT, Signal::ALARM][trial % 2]);
    }
}

#[test]
fn a_command_that_dies_by_itself_is_retried() {
    sh("retry -a 1 -- sh -c 'kill -KILL $$'")
        .code(137)
        .stderr_has("SIGKILL")
        .stderr_lacks("timed out");
    sh("exec retry -a 2 -d 0 -- sh -c 'echo >>runs; kill -INT $$'").code(130).runs(2);
}

#[test]
fn the_command_starts_as_it_would_have_without_us() {
    let probes = ["grep -E '^Sig(Blk|Ign)' /proc/self/status", "ls /proc/self/fd", "prlimit -n"];
    for state in [
        "",
        "--ignore-signal=HUP,INT,QUIT",
        "--ignore-signal=CHLD",
        "--ignore-signal=PIPE,XFSZ",
        "--block-signal=TERM,CHLD,USR1,WINCH",
    ] {
        for probe in probes {
            let run =
                |through| sh(&format!("ulimit -Sn 99; env {state} {through} {probe} 7</dev/null"));
            let wanted = run("").out;
            run("retry --events events --concurrency-limit x=1 --retry-on-stderr x")
                .code(0)
                .stdout(&wanted);
        }
    }
}

#[test]
fn nohup_holds_for_the_whole_run() {
    let (sandbox, job) =
        started("exec nohup retry -d 0 -c 'echo $$ >pid; await test -e go; flaky 1'");
    job.signal(Signal::HUP);
    sandbox.write("go", "");
    job.wait().code(0).runs(2);
}

#[test]
fn tstp_suspends_the_command_too() {
    sh("set -m; retry hang pid & await test -s pid; kill -TSTP $!
        await grep -q stopped /proc/$(cat pid)/status; await grep -q stopped /proc/$!/status
        kill -CONT $!; await grep -q sleeping /proc/$(cat pid)/status")
    .code(0);
}

#[test]
#[cfg(not(like_macos))] // macOS has no parent-death signal.
fn the_command_does_not_outlive_a_killed_retry() {
    let (_, job) = started("exec retry hang pid");
    job.signal(Signal::KILL);
    job.wait().killed_by(Signal::KILL).then("await gone pid").code(0);
}

#[test]
fn waiting_takes_no_wake_ups() {
    for script in ["retry -d 1h false", "retry --attempt-timeout 1h --idle-timeout 1h hang"] {
        // A program that polled would never show the same count after a pause.
        sh(&format!(
            r#"{script} < <(hang) & look() {{ grep -e State -e switches /proc/$!/status; }}
               until before=$(look); sleep 0.15; [[ $(look) = "$before" && $before != *running* ]]
               do :; done; echo "$before""#
        ))
        .stdout_has("sleeping");
    }
}

const AS_INIT: &str = "unshare -rpf --mount-proc retry";

#[test]
fn as_pid_1_it_reaps_orphans_and_ends_trees() {
    sh(&format!(
        "{AS_INIT} -d 0 -c '[ $PPID = 1 ]; (true & echo $! >pid); await test ! -e /proc/$(cat pid); flaky 1'"
    ))
    .code(0)
    .stdout("v2\n");
    sh(&format!("{AS_INIT} -a 2 -d 0 --attempt-timeout 50ms -c 'setsid hang & hang'")).code(124);
    // Here /proc is the outer namespace's, and its pids mean nothing.
    sh("unshare -rpf retry -a 2 -d 0 --attempt-timeout 50ms hang").code(124);
}

#[test]
fn as_pid_1_it_can_be_stopped() {
    sh(&format!("{AS_INIT} -c 'echo >>runs; kill -TERM $PPID; exec hang'")).code(143).runs(1);
    sh(&format!("{AS_INIT} -d 1h -c '(await grep -q next err; kill -TERM $PPID) & false' 2>err"))
        .code(143);
}

#[test]
fn the_leader_of_its_session_may_be_outside_its_container() {
    for (name, code) in [("HUP", 129), ("INT", 130)] {
        sh(&format!("{AS_INIT} -c 'echo >>runs; kill -{name} $PPID; exec hang'"))
            .code(code)
            .runs(1);
    }
}
