//! How the lines of a failure, its two streams and its exit status are weighed.

use std::ffi::OsString;

use retry::policy::Code;
use retry::policy::transient::{Evidence, recognise};

const REFUSED: &str = "curl: (7) Failed to connect to db port 80: Connection refused\n";
const DENIED: &str = "cp: cannot create regular file 'a': Permission denied\n";
const MISSING: &str = "cp: cannot stat 'a': No such file or directory\n";
const NO_DOWNLOAD: &str = "Error: failed to download a\n";

fn rule(exit_code: Code, stderr: &[u8], stdout: &[u8]) -> Option<&'static str> {
    recognise(&Evidence { argv: &[], exit_code, stderr, stdout }).map(|finding| finding.rule.name)
}

fn rule_for(stderr: &[&str]) -> Option<&'static str> {
    rule(1, stderr.concat().as_bytes(), b"")
}

fn retries_silent(argv: &[&str], exit_code: Code) -> bool {
    let argv: Vec<_> = argv.iter().map(OsString::from).collect();
    recognise(&Evidence { argv: &argv, exit_code, stderr: b"", stdout: b"" })
        .is_some_and(|finding| finding.is_transient())
}

#[test]
fn three_exit_statuses_decide_whatever_was_printed() {
    assert_eq!(rule(75, DENIED.as_bytes(), b""), Some("exit status 75"));
    for exit_code in [126, 127] {
        assert_eq!(rule(exit_code, REFUSED.as_bytes(), b""), Some("exit status 126 or 127"));
    }
}

#[test]
fn the_silence_of_an_unknown_program_is_not_transient() {
    for exit_code in (1..=255).filter(|&code| code != 75) {
        assert!(!retries_silent(&["deploy", "curl"], exit_code), "exit {exit_code}");
    }
}

#[test]
fn a_known_program_is_found_behind_a_path_or_a_wrapper() {
    for command in [
        "/usr/bin/curl -s",
        r"C:\bin\curl.exe -s",
        "sudo -u app env A=1 timeout -k 1 5s curl -s",
        "docker compose exec -T web curl -s",
        "sudo sh -ec curl",
    ] {
        let argv: Vec<_> = command.split(' ').collect();
        assert!(retries_silent(&argv, 7), "{command}");
        assert!(!retries_silent(&argv, 22), "{command}");
    }
}

#[test]
fn a_script_of_cmd_is_read_like_one_of_sh() {
    assert!(retries_silent(&["cmd", "/d", "/s", "/c", "cd out && curl.exe -sf URL"], 7));
    assert!(!retries_silent(&["cmd", "/c", "deploy", "curl"], 7));
}

#[test]
fn in_a_script_a_common_status_belongs_to_the_last_command() {
    for (script, exit_code, is_retried) in [
        ("cd db && PGPORT=1 pg_isready -q >/dev/null 2>&1\n", 2, true),
        ("pg_isready -q && migrate", 2, false),
        ("curl -s \"$url\" | jq .a", 7, true),
        ("a=$(curl -s \"$url\"); echo \"$a\"", 28, true),
        ("curl -s \"$url\" | jq .a", 5, false),
        ("echo curl; exit 7", 7, false),
    ] {
        let argv = ["bash", "-eo", "pipefail", "-c", "--", script, "bash"];
        assert_eq!(retries_silent(&argv, exit_code), is_retried, "{script}");
    }
}

#[test]
fn a_permanent_cause_overrules_the_programs_status() {
    let stderr = b"curl: (56) CONNECT tunnel failed, response 403";
    let evidence = Evidence { argv: &["curl".into()], exit_code: 56, stderr, stdout: b"" };
    assert_eq!(recognise(&evidence).unwrap().rule.name, "request rejected");
}

#[test]
fn the_later_cause_decides() {
    assert_eq!(rule_for(&[REFUSED, DENIED]), Some("denied"));
    assert_eq!(rule_for(&[DENIED, REFUSED]), Some("could not connect"));
}

#[test]
fn an_unknown_line_overrules_nothing() {
    for line in ["deploy.sh: cleaning up", "Error: the manifest lists two owners"] {
        assert_eq!(rule_for(&[REFUSED, line]), Some("could not connect"));
    }
}

#[test]
fn a_vague_error_follows_from_a_cause_above_unless_the_command_got_past_that() {
    assert_eq!(rule_for(&[REFUSED, MISSING]), Some("could not connect"));
    assert_eq!(rule_for(&[REFUSED, "Retrying in 1s\n", MISSING]), Some("not found"));
    assert_eq!(rule_for(&[REFUSED, &"still working\n".repeat(100), MISSING]), Some("not found"));
    assert_eq!(rule_for(&[REFUSED, "HTTP/1.1 200 OK\n"]), Some("recovered"));
}

#[test]
fn a_symptom_yields_to_an_error_beside_it_but_not_to_a_warning() {
    assert_eq!(rule_for(&[NO_DOWNLOAD]), Some("request failed"));
    assert_eq!(rule_for(&[DENIED, NO_DOWNLOAD]), Some("denied"));
    assert_eq!(rule_for(&[MISSING, NO_DOWNLOAD]), Some("not found"));
    assert_eq!(rule_for(&[NO_DOWNLOAD, MISSING]), Some("not found"));
    assert_eq!(rule_for(&["warning: ", MISSING, NO_DOWNLOAD]), Some("request failed"));
}

#[test]
fn stdout_counts_when_stderr_is_inconclusive_or_a_test_failed() {
    let rule = |stderr: &str, stdout: &str| rule(1, stderr.as_bytes(), stdout.as_bytes());
    assert_eq!(rule(MISSING, REFUSED), Some("could not connect"));
    assert_eq!(rule(DENIED, REFUSED), Some("denied"));
    assert_eq!(rule(REFUSED, DENIED), Some("could not connect"));
    assert_eq!(rule(REFUSED, "2 failed, 9 passed"), Some("failed build or test"));
}

#[test]
fn an_error_long_before_the_end_does_not_count() {
    let followed_by = |lines| rule_for(&[REFUSED, &"still working\n".repeat(lines)]);
    assert_eq!(followed_by(1000), Some("could not connect"));
    assert_eq!(followed_by(10_000), None);
}

#[test]
fn spellings_of_one_error_agree_and_names_are_not_errors() {
    for line in ["ConnectionResetError", "net::ERR_CONNECTION_RESET", "Connection\x1b[0m was RESET"]
    {
        assert_eq!(rule_for(&[line]), Some("connection dropped"), "{line}");
    }
    for name in ["test_connection_reset", "TestConnectionReset", "src/econnreset.js", "--timeout"] {
        assert_eq!(rule_for(&[name]), None, "{name}");
    }
}

#[test]
fn quoted_source_code_is_not_an_error() {
    let source = "throw new Error('connection refused')\n";
    assert_eq!(rule_for(&[source]), Some("could not connect"));
    assert_eq!(rule_for(&["  12 | ", source]), None);
    assert_eq!(rule_for(&[source, "      ^~~\n"]), None);
}

#[test]
fn a_message_may_be_wrapped_at_any_space() {
    let message = "Error: reading the index: read tcp 192.0.2.1:443: no route to host";
    for (space, _) in message.match_indices(' ') {
        for (first, second) in [("", ""), ("│ ", "│ "), ("09:59 [app] ", "10:00 [app] ")] {
            let wrapped = [first, &message[..space], "\r\n", second, &message[space + 1..]];
            assert_eq!(rule_for(&wrapped), Some("could not connect"), "{wrapped:?}");
        }
    }
}

#[test]
fn binary_output_neither_matches_nor_hides_a_match() {
    let mut output: Vec<u8> = (0..=u8::MAX).cycle().take(1 << 20).collect();
    assert_eq!(rule(1, &output, &output), None);
    // An escape sequence that is never closed must not swallow the next line.
    output.extend(b"\x1b]0;\n");
    output.extend(REFUSED.as_bytes());
    assert_eq!(rule(1, &output, b""), Some("could not connect"));
}
