//! One command: its schedule, how it is judged, and its hooks.

use serde_json::Value;

use crate::sandbox::{AWKWARD, Sandbox, retry, run};

tests![
    a_first_success_prints_nothing,
    giving_up_keeps_the_exit_code,
    the_waits_follow_the_schedule,
    arguments_arrive_intact,
    a_missing_command_is_not_retried,
    the_command_gets_the_variables,
    output_decides_success_and_retries,
    a_transient_error_is_retried_and_a_permanent_one_is_not,
    check_scripts_read_the_output,
    hooks_run_in_order_and_write_to_stderr,
    a_script_runs_in_a_shell,
    an_options_file_saved_by_powershell_is_read,
    each_attempt_is_logged,
];

fn a_first_success_prints_nothing() {
    assert_eq!(retry("child out:hello").code(0).stdout("hello\n").stderr, "");
}

fn giving_up_keeps_the_exit_code() {
    retry("-d 0 child exit:7").code(7).stderr_has("gave up on child after 4 attempts (exit 7)");
    retry("-d 0 --stop-on-exit 5-9 child exit:7").code(7).stderr_has("after 1 attempt");
    retry("--success-exit 7 child exit:7").code(0);
}

fn the_waits_follow_the_schedule() {
    let sandbox = Sandbox::new();
    sandbox.run("--exponential -d 20ms --events log child fail-before:4").code(0);
    let log = sandbox.read("log");
    let events = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let waits: Vec<_> = events.filter(|event| event["event"] == "waited").collect();
    assert_eq!(Vec::from_iter(waits.iter().map(|wait| &wait["planned_ms"])), [20, 40, 80]);
    assert!(waits.iter().all(|wait| wait["actual_ms"].as_u64() >= wait["planned_ms"].as_u64()));
}

fn arguments_arrive_intact() {
    let words = [&AWKWARD[..], &["", "two\nlines"]].concat();
    assert_eq!(run(Sandbox::new().retry("child args").args(&words)).code(0).arguments(), [words]);
}

fn a_missing_command_is_not_retried() {
    let ran = retry("no-such-program").code(127);
    assert_eq!(ran.stderr, "retry: no-such-program: command not found\n");
}

fn the_command_gets_the_variables() {
    let line =
        "-d 0 child fail-before:2 env:RETRY_ATTEMPT env:RETRY_LAST_EXIT env:RETRY_ITEM env:OWN";
    run(Sandbox::new().retry(line).env("RETRY_ITEM", "outer").env("OWN", "é"))
        .stdout("2\n1\nunset\né\n");
}

fn output_decides_success_and_retries() {
    retry("-d 0 --until-stdout '^3$' child 'out:#'").code(0).stdout("3\n");
    retry("-d 0 --stop-on 'fatal 2' child 'err:fatal #' exit:1")
        .code(1)
        .stderr_has("after 2 attempts");
}

fn a_transient_error_is_retried_and_a_permanent_one_is_not() {
    retry("-d 0 --retry-on-transient child 'err:Connection refused' fail-before:2").code(0);
    retry("-d 0 --retry-on-transient child 'err:Access is denied.' fail-before:2").code(1);
}

fn check_scripts_read_the_output() {
    let sandbox = Sandbox::new();
    sandbox.run("-d 0 --until 'child save:seen fail-before:2' child 'out:#'").code(0).stdout("2\n");
    assert_eq!(sandbox.read("seen"), "2\n");
    sandbox.run("-d 0 --retry-if 'child save:seen exit:1' child err:why exit:3").code(3);
    assert_eq!(sandbox.read("seen"), "why\n");
}

fn hooks_run_in_order_and_write_to_stderr() {
    let ran = retry(
        "-q -d 0 --on-failure 'child cat env:RETRY_EXIT' --on-retry 'child out:again' \
         --on-success 'child env:RETRY_REASON' child 'err:try#' fail-before:2",
    );
    assert_eq!(ran.code(0).stdout("").stderr, "try1\ntry1\n1\nagain\ntry2\nsuccess\n");
}

fn a_script_runs_in_a_shell() {
    retry(r#"-r 0 -c 'child "out:a b" && child exit:9 && child out:never'"#)
        .code(9)
        .stdout("a b\n");
}

fn an_options_file_saved_by_powershell_is_read() {
    let sandbox = Sandbox::new();
    let text = "\u{feff}# Twice.\r\n--attempts 2\r\n-d 0 --name 'a\\b'\r\n";
    sandbox.write("policy", Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)));
    sandbox.run("--options policy child exit:1").stderr_has("gave up on a\\b after 2 attempts");
}

fn each_attempt_is_logged() {
    let sandbox = Sandbox::new();
    let ran = sandbox.run("-d 0 --log-dir logs child 'err:#' fail-before:2 env:RETRY_ID").code(0);
    let id = str::from_utf8(&ran.bytes).unwrap().trim();
    assert_eq!(
        [1, 2].map(|number| sandbox.read(&format!("logs/{id}.{number}.stderr"))),
        ["1\n", "2\n"]
    );
}
