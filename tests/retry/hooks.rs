//! Hooks, and the variables that commands and scripts are given.

use crate::common::{Sandbox, Signal, sh};

const ALL: &str = "--on-failure 'echo failure $RETRY_ATTEMPT $RETRY_EXIT $RETRY_REASON >>log' \
                   --on-retry 'echo retry >>log' \
                   --on-success 'echo success $RETRY_ATTEMPT $RETRY_EXIT >>log' \
                   --on-give-up 'echo give-up $RETRY_EXIT $RETRY_REASON >>log'";

#[test]
fn hooks_run_in_order() {
    sh(&format!("retry -a 2 -d 0 {ALL} flaky 9 7"))
        .code(7)
        .file("log", "failure 1 7 exit\nretry\nfailure 2 7 exit\ngive-up 7 exhausted\n");
    sh(&format!("retry -d 0 {ALL} flaky 1")).file("log", "failure 1 1 exit\nretry\nsuccess 2 0\n");
    sh(&format!("retry {ALL} --stop-on-exit 7 flaky 9 7"))
        .file("log", "failure 1 7 exit\ngive-up 7 not_retryable\n");
}

#[test]
fn success_on_the_very_last_attempt_is_success() {
    sh("retry -a 3 -d 0 --on-give-up 'touch lost' -- sh -c '[ $RETRY_ATTEMPT = 3 ]'")
        .code(0)
        .no_file("lost");
}

#[test]
fn on_retry_comes_after_the_wait() {
    sh("retry -d 1ms --events events --on-retry 'tail -1 events >seen' flaky 1; cat seen >&2")
        .stderr_has(r#""event":"waited""#);
}

#[test]
fn hooks_write_to_stderr_and_never_change_the_exit_code() {
    sh("retry -d 0 --on-failure 'echo noise; exit 3' --on-retry false --on-success 'exit 127' flaky 1")
        .code(0)
        .stdout("v2\n")
        .stderr_has("noise\n")
        .stderr_has("the --on-failure hook failed (exit 3)")
        .stderr_has("the --on-retry hook failed")
        .stderr_has("the --on-success hook failed");
    sh("retry -a 1 --on-give-up 'exit 3' flaky 1 7").code(7).stderr_has("--on-give-up hook failed");
}

#[test]
fn alerts_get_the_end_of_stderr() {
    sh("retry -qa 1 --on-failure 'cat >one' --on-give-up 'cat >two' -c 'seq 99999 >&2; false' 2>all
        seq 99999 | cmp - all && tail -c 65536 all | cmp - one && cmp one two")
    .code(0);
}

#[test]
fn hooks_leave_stdin_to_the_command() {
    sh("echo data | retry -d 0 --on-retry 'cat >taken' -c '[ $RETRY_ATTEMPT = 2 ]; cat'")
        .stdout("data\n")
        .file("taken", "");
}

#[test]
fn a_closing_hook_sees_the_delivered_file() {
    sh("retry --on-success 'wc -c <out >size' head -c 9000000 /dev/zero >out")
        .file("size", "9000000\n");
}

#[test]
fn a_hook_that_hangs_is_ended() {
    sh("retry -d 0 --hook-timeout 50ms --on-failure hang flaky 1")
        .code(0)
        .stderr_has("timed out: --hook-timeout");
}

#[test]
fn the_total_timeout_ends_a_hook_but_lets_the_alert_run() {
    let ran = crate::common::sh_timed(
        "retry -d 0 --hook-timeout 0 --total-timeout $LIMIT --on-retry 'touch ready; hang' \
             --on-give-up 'echo $RETRY_REASON >alert' flaky 9 7",
    );
    ran.code(7).runs(1).file("alert", "total_timeout\n");
}

#[test]
fn a_signal_during_a_script_ends_it_and_starts_nothing_more() {
    for (script, failures) in [("on-failure", 9), ("on-retry", 9), ("retry-if", 9), ("until", 0)] {
        let sandbox = Sandbox::new();
        let job = sandbox.spawn(&format!(
            "exec retry -d 0 --{script} 'hang pid' --on-give-up 'touch lost' flaky {failures}"
        ));
        sandbox.await_lines("pid", 1);
        job.signal(Signal::TERM);
        job.wait().killed_by(Signal::TERM).runs(1).no_file("lost").then("gone pid").code(0);
    }
}

#[test]
fn a_signal_during_a_closing_hook_keeps_the_result() {
    let sandbox = Sandbox::new();
    let job = sandbox.spawn("exec retry -a 1 --on-give-up 'hang pid' flaky 1 7");
    sandbox.await_lines("pid", 1);
    job.signal(Signal::TERM);
    job.wait().code(7).stdout("v1\n").then("gone pid").code(0);
}

#[test]
fn the_command_is_told_where_it_stands() {
    sh("retry -a 3 -d 0 --live -c 'echo $RETRY_ATTEMPT/$RETRY_MAX_ATTEMPTS ${RETRY_LAST_EXIT-none}
                                   exit 1$RETRY_ATTEMPT'")
    .stdout("1/3 none\n2/3 11\n3/3 12\n");
    let left: u64 =
        sh("retry --total-timeout 1h printenv RETRY_REMAINING_MS").out.trim().parse().unwrap();
    assert!((3_500_000..=3_600_000).contains(&left), "{left}");
}

#[test]
fn the_id_lasts_for_one_run() {
    sh("for run in 1 2; do retry -d 0 --live -c 'printenv RETRY_ID; false'; done | uniq -c | cut -c7")
        .stdout("4\n4\n");
}

#[test]
fn variables_that_do_not_apply_are_unset_under_an_outer_retry() {
    sh("echo x | retry --each - --total-timeout 1h -d 0 \
            --on-retry 'retry --forever env | grep -o ^RETRY_[A-Z_]* | grep -vx RETRY_MARK | sort >names' flaky 1")
    .file("names", "RETRY_ATTEMPT\nRETRY_ID\n");
}
