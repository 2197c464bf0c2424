//! Time limits, and how they end a process tree.

use crate::common::{sh, sh_timed};

#[test]
fn a_timeout_is_retried_and_ends_with_124() {
    sh("retry -a 2 -d 0 --attempt-timeout 20ms hang").code(124).stderr_has("2 attempts (timed out");
    sh("retry -a 2 -d 0 --idle-timeout 20ms hang")
        .code(124)
        .stderr_has("timed out: --idle-timeout");
    sh("retry --forever -d 0 --total-timeout 50ms hang").code(124).stderr_lacks("attempt 2");
}

#[test]
fn zero_means_no_limit() {
    sh("retry --attempt-timeout 0 --idle-timeout 0 --total-timeout 0 sleep 0.05")
        .code(0)
        .stderr("");
}

#[test]
fn filters_do_not_stop_a_timeout_unless_they_say_so() {
    let limited = "retry -a 2 -d 0 --attempt-timeout 20ms";
    for (filter, made) in [
        ("--retry-on-exit 75", "2 attempts"),
        ("--retry-on-stderr x", "2 attempts"),
        ("--stop-on-exit 143", "2 attempts"),
        ("--stop-on-timeout", "1 attempt (timed out: --attempt-timeout): --stop-on-timeout"),
        ("--retry-if false", "1 attempt (timed out: --attempt-timeout): --retry-if"),
    ] {
        sh(&format!("{limited} {filter} hang")).code(124).stderr_has(made);
    }
    sh_timed(
        "retry -a 2 -d 0 --attempt-timeout $LIMIT --stop-on-stdout no -c \
             'echo no; [ $RETRY_ATTEMPT = 2 ] || touch ready; hang'",
    )
    .code(124)
    .stderr_has("1 attempt (timed out: --attempt-timeout): --stop-on-stdout");
}

#[test]
fn the_whole_tree_is_gone_before_the_next_attempt() {
    sh_timed(
        "retry -a 2 -d 0 --attempt-timeout $LIMIT --kill-after 1h --on-retry 'gone pids; echo $? >left' -c '
             [ $RETRY_ATTEMPT = 1 ] || exit 7
             hang pids & setsid hang pids & (hang pids &); (setsid hang pids &)
             ($CLEAR_ENV SANDBOX=$SANDBOX setsid $(type -P hang) pids &)
             await has-lines 5 pids; touch ready; wait'",
    )
    .file("left", "0\n");
}

#[test]
fn a_tree_that_is_still_forking_is_ended_by_the_first_signal() {
    sh("retry -a 12 -d 0 --attempt-timeout 15ms --kill-after 1h -- sh -c 'for _ in $(seq 300); do sleep 600 & done; wait'")
        .code(124);
}

#[test]
fn a_timeout_spares_the_orphans_of_a_service_that_was_started_before_exec() {
    sh_timed(
        "(await test -e begun; (setsid hang service &)) &
         exec retry -a 1 --attempt-timeout $LIMIT -c 'touch begun
             ($CLEAR_ENV SANDBOX=$SANDBOX setsid $(type -P hang) own &)
             await test -s own -a -s service; touch ready; hang'",
    )
    .code(124)
    .then("gone own && ! gone service")
    .code(0);
}

#[test]
fn with_no_count_the_last_wait_is_shortened_to_fit_an_attempt() {
    sh("retry --forever -d 1h --total-timeout 3s flaky 1").code(0).runs(2);
    sh("retry --forever -d 1h --total-timeout 3s --on-failure 'sleep 0.5' flaky 1").code(0).runs(2);
    sh("retry --forever -d 1h --total-timeout 30m --delay-from '(.+)' -c 'echo 40m; flaky 9 7 >/dev/null'").code(7).runs(1);
    sh("retry --plan --forever --exponential -d 200ms --total-timeout 2800ms")
        .stdout_has("wait 1.12s before attempt 5\ngive up");
}

#[test]
fn a_time_limit_with_the_default_count_names_forever() {
    sh("retry -d 0 --total-timeout 1h false").stderr_has("add --forever");
    sh("retry -d 0 -a 4 --total-timeout 1h false").stderr_lacks("--forever");
    sh("retry -d 0 false").stderr_lacks("--forever");
}

#[test]
fn what_ignores_the_signal_is_killed() {
    sh("trap '' TERM; retry -a 2 -d 0 --attempt-timeout 20ms --kill-after 30ms hang")
        .code(124)
        .stderr_has("2 attempts");
    sh_timed(
        r#"retry -a 1 --attempt-timeout $LIMIT --kill-after 30ms -c \
               '(trap "" TERM; exec hang pid) & await test -s pid; touch ready; wait'"#,
    )
    .code(124)
    .then("gone pid")
    .code(0);
}

#[test]
fn exiting_0_on_the_signal_is_still_a_timeout() {
    sh_timed(
        r#"retry -a 1 --attempt-timeout $LIMIT -c \
               'trap "echo cleaned; exit 0" TERM; (touch ready; exec hang) & wait'"#,
    )
    .code(124)
    .stdout("cleaned\n");
}

#[test]
fn the_signal_can_be_chosen_and_reaches_a_stopped_command() {
    for signal in ["USR1", "sigusr1", "$(kill -l USR1)"] {
        sh_timed(&format!(
            r#"retry -a 1 --attempt-timeout $LIMIT --kill-after 1h --timeout-signal {signal} -c \
                   'trap "echo got it; exit" USR1; : >ready; kill -STOP $$'"#
        ))
        .code(124)
        .stdout("got it\n");
    }
}

#[test]
fn output_on_either_stream_keeps_an_attempt_alive() {
    // Each stream is silent for over twice the limit while the other one prints.
    sh_timed(
        "retry -a 1 --idle-timeout $LIMIT -c 'for fd in 1 2; do
             retry -qa 1 --attempt-timeout $LIMIT$LIMIT$LIMIT --live -c \
                 \"while echo >&$fd; do sleep 0.02; done\" || [ $? = 124 ]; done' && touch ready",
    )
    .code(0);
    sh_timed("retry -a 1 --idle-timeout $LIMIT -c 'echo hi; touch ready; hang'")
        .code(124)
        .stdout("hi\n");
}

#[test]
fn waiting_for_a_slow_reader_is_not_idleness() {
    sh_timed(
        "set -o pipefail; retry -a 1 --idle-timeout $LIMIT seq 900000 |
             retry --initial-delay $LIMIT$LIMIT wc -l && touch ready",
    )
    .code(0)
    .stdout("900000\n");
}

#[test]
fn watching_for_idleness_keeps_the_order_of_a_shared_log() {
    sh("retry --idle-timeout 1h -c 'for n in $(seq 200); do echo $n >&$((n % 2 + 1)); done' 2>&1 | cmp - <(seq 200)")
        .code(0);
}

#[test]
#[ignore = "needs root"]
fn a_command_that_we_may_not_signal_is_waited_for() {
    // Without CAP_KILL, root may not signal another user's process.
    sh_timed(
        "chmod 777 . ..; mkfifo -m 666 go
         setpriv --bounding-set -kill retry -a 2 -d 0 --attempt-timeout $LIMIT --kill-after 0 -- \
             setpriv --reuid 65534 sh -c '[ $RETRY_ATTEMPT = 1 ] || exec echo second >>log
                                          read line <go; echo first >>log' 2>err &
         await grep -q -e 'not permitted' -e 'timed out' err
         if grep -q 'not permitted' err; then touch ready; echo >go; fi; wait",
    )
    .then("head -1 log; grep -c 'attempt 1/2 failed (timed out' err")
    .stdout("first\n1\n");
}
