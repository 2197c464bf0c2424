//! What counts as success, and which failures are retried.

use crate::common::http::{Reply, Server};
use crate::common::{Sandbox, sh};

/// Each case is the options, the script, the exit code and how many of three attempts are made.
#[track_caller]
fn judges(cases: &[(&str, &str, i32, usize)]) {
    for &(options, script, code, runs) in cases {
        let script = format!("retry -a 3 -d 0 {options} -- sh -c 'echo >>runs; {script}'");
        sh(&script).code(code).runs(runs);
    }
}

#[test]
fn exit_codes_decide_success() {
    judges(&[
        ("--success-exit 1,7,64-78", "exit 70", 0, 1),
        ("--success-exit 1 --success-exit 2", "exit 2", 0, 1),
        ("--success-exit 7", "exit 0", 1, 3),
        ("--success-exit 7", "exit 8", 8, 3),
        ("--success-exit 143", "kill $$", 0, 1),
        ("--until-fail", "[ $RETRY_ATTEMPT != 2 ]", 0, 2),
        ("--until-fail", "true", 1, 3),
    ]);
}

#[test]
fn every_condition_must_hold() {
    judges(&[
        ("--until-stdout-nonempty", r#"printf " \t\r\n"; echo x >&2"#, 1, 3),
        ("--until-stdout-nonempty", r#"printf "\377""#, 0, 1),
        ("--until-stdout ^v2$", "echo v$RETRY_ATTEMPT", 0, 2),
        ("--until-stdout up", "echo up >&2", 1, 3),
        ("--until-stdout up", "echo up; exit 4", 4, 3),
        ("--until-stdout a --until-stdout b", "echo a", 1, 3),
        ("--until-stdout a --until-stdout b", "echo b; echo a", 0, 1),
        ("--until-stderr v3", "echo v$RETRY_ATTEMPT >&2", 0, 3),
        ("--while-stdout v1", "echo v$RETRY_ATTEMPT", 0, 2),
        ("--while-stderr v[12]", "echo v$RETRY_ATTEMPT >&2", 0, 3),
        ("--until 'grep -q v2'", "echo v$RETRY_ATTEMPT", 0, 2),
        ("--until false", "true", 1, 3),
        ("--until true", "exit 4", 4, 3),
    ]);
}

#[test]
fn a_value_that_comes_late_is_delivered_once() {
    sh(r#"ip=$(retry -d 0 --until-stdout-nonempty --attempt-timeout 30m -c \
              'echo >>runs; [ $RETRY_ATTEMPT -lt 3 ] || echo 10.0.0.1'); echo "<$ip>""#)
    .runs(3)
    .stdout("<10.0.0.1>\n");
}

#[test]
fn only_failures_use_up_retries_on_the_way_to_a_streak() {
    judges(&[
        ("--consecutive 5", "true", 0, 5),
        ("--consecutive 3", "[ $RETRY_ATTEMPT != 3 ]", 0, 6),
        ("--consecutive 2", "exit $((RETRY_ATTEMPT % 2 ? 0 : 9))", 9, 6),
    ]);
}

#[test]
fn retry_rules_choose_among_failures() {
    judges(&[
        ("--retry-on-exit 75", "exit 75", 75, 3),
        ("--retry-on-exit 75", "exit 74", 74, 1),
        ("--retry-on-exit 1 --retry-on-exit 70-80", "exit 74", 74, 3),
        ("--retry-on-exit 137", "kill -KILL $$", 137, 3),
        (
            "--retry-on-stderr 'connection (reset|refused)'",
            "echo connection reset >&2; false",
            1,
            3,
        ),
        ("--retry-on-stderr busy", "echo busy; false", 1, 1),
        ("--retry-on-stderr busy", "echo busy >&2", 0, 1),
        ("--retry-on-stdout busy", "echo busy; false", 1, 3),
        ("--retry-on-exit 9 --retry-on-stdout busy", "echo busy; false", 1, 3),
        ("--retry-on-stdout v1", "echo v$RETRY_ATTEMPT; false", 1, 2),
        ("--retry-on-exit 75 --until-stdout up", "true", 1, 3),
    ]);
}

#[test]
fn a_stop_rule_wins() {
    judges(&[
        ("--stop-on-exit 2-4", "exit $RETRY_ATTEMPT", 2, 2),
        ("--retry-on-exit 74 --stop-on-stderr denied", "echo denied >&2; exit 74", 74, 1),
        ("--stop-on-stdout denied --until-stdout up", "echo denied", 1, 1),
        ("--stop-on-stdout denied", "echo denied", 0, 1),
        ("--stop-on-exit 3 --retry-if true", "exit 3", 3, 1),
    ]);
}

#[test]
fn a_script_has_the_last_word_on_a_retry() {
    judges(&[
        ("--retry-if 'grep -q v1'", "echo v$RETRY_ATTEMPT >&2; exit 5", 5, 2),
        ("--retry-if '[ $RETRY_EXIT = 5 ]'", "exit 5", 5, 3),
        ("--retry-if true --retry-on-exit 9", "exit 5", 5, 1),
        ("--retry-if false --until-stdout up", "true", 1, 1),
    ]);
}

#[test]
fn a_check_that_cannot_answer_does_not_repeat_the_work() {
    judges(&[
        ("--until no-such-program", "true", 125, 1),
        ("--until /", "true", 125, 1),
        ("--until hang --hook-timeout 50ms", "true", 125, 1),
        ("--retry-if no-such-program", "false", 125, 1),
        ("--retry-if hang --hook-timeout 50ms", "false", 125, 1),
    ]);
    sh("retry --until no-such-program echo kept").stdout("kept\n").stderr_has("--until");
}

#[test]
fn a_check_reads_all_of_a_large_output_or_none_of_it() {
    sh("seq 500000 >want; retry --until 'cmp - want' cat want | cmp - want").code(0).stderr("");
    sh("seq 500000 >want; retry --until true cat want | cmp - want").code(0).stderr("");
    sh("seq 500000 >want; retry --spool-limit 1kB --until true cat want >got")
        .code(125)
        .then("cmp got want")
        .code(0);
}

#[test]
fn patterns_match_lines_of_bytes() {
    judges(&[
        ("--until-stdout '^up$'", r#"printf "a\r\nup\r\nb""#, 0, 1),
        ("--until-stdout '^up$'", "printf up", 0, 1),
        ("--until-stdout '^up$'", r#"printf "up\rdown\n""#, 1, 3),
        (r"--until-stdout 'a\s+b'", "echo a; echo b", 1, 3),
        ("--until-stdout a.b", r#"printf "a\377b""#, 0, 1),
        ("--until-stdout '[éè]tat'", "echo état", 0, 1),
        (r"--until-stdout '^HTTP(?:\d+)? ok'", "echo HTTP ok", 0, 1),
    ]);
}

#[test]
fn all_of_the_output_is_searched_and_nothing_else() {
    judges(&[
        ("--retry-on-stderr IOException", "(echo IOException; seq 5000) >&2; false", 1, 3),
        ("--until-stdout needle", "head -c 3000000 /dev/zero; echo needle", 0, 1),
    ]);
    sh("retry -d 1h --retry-on-stderr timeout -- false --timeout")
        .code(1)
        .stderr_has("after 1 attempt ");
}

#[test]
fn a_transient_error_is_retried_and_a_permanent_one_is_not() {
    let server = Server::start(vec![Reply::Status(503), Reply::Status(404)]);
    Sandbox::new()
        .env("URL", server.url())
        .sh("retry -d 0 -v --retry-on-transient curl -fsS $URL")
        .code(22)
        .stderr_has("--retry-on-transient recognised");
    assert_eq!(server.received().len(), 2);
}

#[test]
fn until_fail_catches_a_hang_and_says_when() {
    crate::common::sh_timed(
        "retry --until-fail -d 0 --attempt-timeout $LIMIT -c \
             '[ $RETRY_ATTEMPT = 1 ] || { touch ready; hang; }'",
    )
    .code(0)
    .stderr_has("attempt 1/4 passed; next")
    .stderr_has("caught a failure on attempt 2/4 (timed out")
    .stderr_lacks("failed");
    sh("retry --until-fail -a 2 -d 0 true")
        .code(1)
        .stderr_has("caught no failure of true in 2 attempts");
    sh("retry --until-fail --total-timeout 50ms hang").code(124);
}

#[test]
fn a_command_that_cannot_run_is_no_catch() {
    sh("retry --until-fail -c 'echo >>runs; no-such-program'").code(127).runs(1);
    sh("touch x; retry --until-fail -c ./x").code(126);
    sh("retry --until-fail no-such-program").code(127);
}

#[test]
fn retry_on_and_stop_on_look_at_both_streams() {
    for stream in [1, 2] {
        let command = format!("-c 'echo >>runs; echo busy >&{stream}; false'");
        sh(&format!("retry -d 0 --retry-on busy {command}")).runs(4);
        sh(&format!("retry -d 0 --retry-on locked {command}")).runs(1);
        sh(&format!("retry -d 0 --stop-on busy {command}")).runs(1);
        sh(&format!("retry -d 0 --stop-on denied {command}")).runs(4);
    }
    sh("retry -d 0 --retry-on v1 --retry-on-stdout v2 flaky 9").runs(3);
}

#[test]
fn a_rule_is_named_by_the_option_that_was_given() {
    sh("retry --stop-on v1 flaky 9").stderr_has(": --stop-on 'v1' matched");
    sh("retry -v -d 0 --retry-on v1 flaky 1").stderr_has("because --retry-on 'v1' matched");
    sh("retry --retry-on busy false").stderr_has(": --retry-on did not match");
    sh("retry --retry-on-stdout busy false").stderr_has(": --retry-on-stdout did not match");
}
