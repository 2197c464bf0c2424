//! Concurrency limits and circuits, across processes.

use crate::common::{Job, Sandbox, Signal, sh};

/// Reads the file `log`, where each command writes `+` as it starts and `-` as it ends.
pub fn most_at_once(sandbox: &Sandbox) -> i32 {
    let mut running = 0;
    let count = |line| {
        running += if line == "+" { 1 } else { -1 };
        running
    };
    sandbox.read("log").lines().map(count).max().unwrap()
}

/// Takes the only place under the name `x`.
fn holder(sandbox: &Sandbox) -> Job {
    let job = sandbox.spawn("exec retry --concurrency-limit x=1 -c 'hang daemon & exec hang pid'");
    sandbox.await_lines("pid", 1);
    job
}

const REJECT: &str = "retry --concurrency-limit x=1 --when-full reject";

#[test]
fn racing_processes_fill_the_limit_and_never_exceed_it() {
    for (processes, places) in [(8, 2), (200, 3), (45, 40)] {
        let ran = sh(&format!(
            "for _ in $(seq {processes}); do
                 retry --concurrency-limit x={places} --when-full wait -- sh -c \
                     'echo + >>log; [ -e full ] || await has-lines {places} log; : >full; echo - >>log' ||
                     echo failed &
             done; wait; wc -l <log"
        ));
        ran.stdout(&format!("{}\n", 2 * processes)).stderr("");
        assert_eq!(most_at_once(&ran.sandbox), places);
    }
}

#[test]
fn a_full_limit_can_turn_runs_away() {
    sh("for _ in $(seq 8); do
            { retry --concurrency-limit x=2 --when-full reject await has-lines 6 codes; echo $? >>codes; } &
        done; wait")
    .file("codes", "75\n75\n75\n75\n75\n75\n0\n0\n")
    .stderr_has("is full");
}

#[test]
fn a_killed_holder_frees_its_place_though_its_daemon_lives() {
    let sandbox = Sandbox::new();
    let holder = holder(&sandbox);
    sandbox.await_lines("daemon", 1);
    let waiter = sandbox.spawn("retry -v --concurrency-limit x=1 echo in");
    waiter.await_stderr("is full");
    holder.signal(Signal::KILL);
    waiter.wait().code(0).stdout("in\n").then("gone daemon").code(1);
}

#[test]
fn a_place_is_held_only_during_an_attempt() {
    let sandbox = Sandbox::new();
    let job = sandbox.spawn("retry --concurrency-limit x=1 -d 1h -c 'hang & false'");
    job.await_stderr("next in");
    sandbox.sh("retry --concurrency-limit x=1 true").code(0);
    sh(&format!("{REJECT} --until '{REJECT} true' --on-success '{REJECT} true' true"))
        .code(0)
        .stderr("");
}

#[test]
fn waiting_for_a_place_ends_with_a_signal_or_the_total_timeout() {
    let sandbox = Sandbox::new();
    let _holder = holder(&sandbox);
    sandbox.sh("retry --concurrency-limit x=1 --total-timeout 50ms flaky 0").code(124).runs(0);
    let waiter = sandbox.spawn("exec retry -v --concurrency-limit x=1 flaky 0");
    waiter.await_stderr("is full");
    waiter.signal(Signal::INT);
    waiter.wait().killed_by(Signal::INT).runs(0);
}

#[test]
fn names_and_state_folders_are_independent() {
    let sandbox = Sandbox::new();
    let _holder = holder(&sandbox);
    sandbox.sh(&format!("{REJECT} true")).code(75);
    sandbox.sh("retry --concurrency-limit y=1 --when-full reject true").code(0);
    sandbox.sh(&format!("XDG_STATE_HOME= {REJECT} true && test -d ~/.local/state/retry")).code(0);
}

#[test]
fn a_name_cannot_leave_the_private_state_folder() {
    sh("for name in ../out .. $PWD/out 'a=b c'; do
            retry -qa 1 --concurrency-limit \"$name=1\" --circuit \"$name\" false
        done; ls -A . $XDG_STATE_HOME | grep -v :; cd $XDG_STATE_HOME; stat -c %a retry; ls -A retry | wc -l")
    .stdout("\nretry\n700\n8\n");
}

#[test]
fn state_that_cannot_be_kept_is_our_own_error() {
    sh("XDG_STATE_HOME=/dev/null retry --circuit x flaky 0")
        .code(125)
        .runs(0)
        .stderr_has("XDG_STATE_HOME");
}

#[test]
fn a_limit_holds_for_the_items_of_several_batches() {
    let ran = sh("for _ in 1 2; do seq 20 | retry --each - -j 8 --concurrency-limit x=3 -c \
                      'echo + >>log; await has-lines 3 log; echo - >>log' & done; wait; wc -l <log");
    assert_eq!(most_at_once(&ran.stdout("80\n").sandbox), 3);
}

#[test]
fn five_failures_in_a_row_open_a_circuit_for_30s() {
    sh("for _ in $(seq 7); do retry -a 1 --circuit x flaky 9; echo $? >>codes; done")
        .runs(5)
        .file("codes", "1\n1\n1\n1\n1\n75\n75\n")
        .stderr_has("--circuit 'x' is open for another")
        .then("retry --circuit y true")
        .code(0);
}

#[test]
fn only_retryable_failures_in_a_row_count() {
    sh("for command in false true false '--stop-on-exit 1 false' true; do
            retry -qa 1 --circuit x --circuit-threshold 2 $command; echo $?
        done")
    .stdout("1\n0\n1\n1\n0\n");
}

#[test]
fn a_run_under_way_and_an_item_wait_for_the_cooldown() {
    let circuit = "--circuit x --circuit-threshold 1 -d 0 --circuit-cooldown";
    sh(&format!("retry {circuit} 30ms flaky 2")).code(0).runs(3);
    sh(&format!("seq 4 | retry --each - -j 2 {circuit} 10ms -c 'flaky 1'")).code(0).runs(8);
    Sandbox::new().spawn(&format!("retry {circuit} 1h false")).await_stderr("waiting: --circuit");
    sh(&format!("retry {circuit} 1h --total-timeout 30m flaky 9 7"))
        .code(7)
        .runs(1)
        .then("echo 0 | retry --each - --circuit x --total-timeout 30m flaky")
        .code(124)
        .runs(1);
}

/// Opens the circuit `x`, with no cooldown left.
const OPEN: &str = "retry -qa 1 --circuit x --circuit-threshold 1 --circuit-cooldown 0 false";

#[test]
fn exactly_one_of_many_processes_probes() {
    sh(&format!(
        "{OPEN}; for _ in $(seq 200); do
             {{ retry -q --circuit x -c 'echo >>runs; await has-lines 199 codes'; echo $? >>codes; }} &
         done; wait; uniq -c codes"
    ))
    .runs(1)
    .stdout("    199 75\n      1 0\n")
    .then("retry --circuit x retry --circuit x true")
    .code(0);
}

#[test]
fn a_failed_probe_opens_the_circuit_again() {
    sh(&format!(
        "{OPEN}; retry -a 1 --circuit x --circuit-cooldown 1h false; retry --circuit x true"
    ))
    .code(75);
}

#[test]
fn a_killed_probe_makes_way_for_another() {
    let sandbox = Sandbox::new();
    let probe = sandbox.spawn(&format!("{OPEN}; exec retry --circuit x hang pid"));
    sandbox.await_lines("pid", 1);
    let waiter = sandbox.spawn("echo in | retry --each - --circuit x echo");
    waiter.await_stderr("trial attempt");
    probe.signal(Signal::KILL);
    waiter.wait().code(0).stdout("in\n");
}

#[test]
fn a_probe_that_hangs_makes_way_after_a_cooldown() {
    let sandbox = Sandbox::new();
    let hanging = "retry --circuit x --circuit-cooldown 100ms hang pid";
    let _first = sandbox.spawn(&format!("{OPEN}; {hanging}"));
    sandbox.await_lines("pid", 1);
    let _second = sandbox.spawn(&format!("await {hanging}"));
    sandbox.await_lines("pid", 2);
    sandbox
        .sh("echo in | retry --each - --circuit x echo && retry --circuit x true")
        .code(0)
        .stdout("in\n");
}

#[test]
fn a_damaged_circuit_starts_afresh() {
    let open_for = |secs| {
        format!(
            r#"{{"open":{{"since":{{"secs_since_epoch":1,"nanos_since_epoch":0}},"cooldown":{{"secs":{secs},"nanos":0}}}}}}"#
        )
    };
    for junk in
        ["x".repeat(5000), r#"{"closed":{"failures":4294967295}}"#.into(), open_for(u64::MAX)]
    {
        let script = "mkdir -p $XDG_STATE_HOME/retry; cp junk $XDG_STATE_HOME/retry/x.circuit
                      for _ in 1 2 3; do retry -qa 1 --circuit x --circuit-threshold 2 false; echo $?; done";
        Sandbox::new().write("junk", junk).sh(script).stdout("1\n1\n75\n");
    }
}

#[test]
fn a_locked_circuit_delays_no_time_limit() {
    let lock = "flock $XDG_STATE_HOME/retry/x.circuit hang pid >/dev/null & await test -s pid";
    sh(&format!("retry --circuit x true; {lock}; retry --circuit x --total-timeout 50ms flaky 0"))
        .code(124)
        .runs(0);
    sh(&format!("retry --circuit x --total-timeout 1h -c '{lock}'")).code(0);
}

#[test]
fn a_user_with_no_home_is_told_so() {
    let script = "echo 'passwd: files compat systemd' >nsswitch.conf
                  unshare -rm sh -c 'mount --bind nsswitch.conf /etc/nsswitch.conf &&
                      unshare --map-user 54321 env -u HOME -u XDG_STATE_HOME retry --circuit x true'";
    sh(script).code(125).stderr_has("no home folder; set XDG_STATE_HOME");
}
