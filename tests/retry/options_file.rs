//! One policy for many scripts: the later option wins, and `--options`.

use crate::common::{Ran, Sandbox, sh};

#[track_caller]
fn with_file(bytes: impl AsRef<[u8]>, script: &str) -> Ran {
    Sandbox::new().write("policy", bytes).sh(script)
}

#[test]
fn the_later_option_wins() {
    for (given, meant) in [
        ("-a 2 -a 5 -d 1 --delay=3 --plan", "-a 5 -d 3"),
        ("-a 2 -r 5", "-r 5"),
        ("-r 5 --forever", "--forever"),
        ("--forever -r 5 -a 2", "-a 2"),
        ("-a 2 --forever -a 3", "-a 3"),
        ("--exponential --exponential", "--exponential"),
        ("--exponential --backoff linear", "--backoff linear"),
        ("--backoff linear --exponential", "--exponential"),
        ("--multiplier 3 --backoff linear", "--backoff linear"),
        ("--backoff linear --multiplier 3", "--multiplier 3"),
        ("--multiplier 3 --backoff exponential", "--multiplier 3"),
        ("--multiplier 3 --exponential", "--multiplier 3"),
        ("-d 5 --multiplier 3 --exponential --delays 7,8", "--delays 7,8"),
        ("--delays 7,8 -d 5", "-d 5"),
        ("--delays 7,8 --backoff linear", "--backoff linear"),
        ("--attempt-timeout 5 --attempt-timeout 0", ""),
    ] {
        let wanted = sh(&format!("retry --plan {meant}"));
        sh(&format!("retry --plan {given}")).code(0).stdout(&wanted.code(0).out);
    }
    sh("retry --on-success 'touch a' --on-success 'touch b' true").no_file("a").file("b", "");
}

#[test]
fn lists_still_add_up() {
    sh("retry -d 0 --retry-on-exit 1 --retry-on-exit 2 -c 'echo >>runs; exit $RETRY_ATTEMPT'")
        .code(3)
        .runs(3);
}

#[test]
fn a_files_options_count_as_typed_in_its_place() {
    let policy = "-d 0\n-a 5\n";
    with_file(policy, "retry -a 2 --options policy flaky 9").runs(5);
    with_file(policy, "retry --options=policy -qa 2 flaky 9").runs(2);
    with_file("-a 9 --options more", "echo -a 2 >more; retry -d0 --options policy flaky 9").runs(2);
    sh("retry --options <(echo -a 2 -d 0) --options /dev/null flaky 9").runs(2);
}

#[test]
fn only_an_option_names_a_file() {
    sh("retry -q echo --options missing; retry -q -- echo --options=missing")
        .code(0)
        .stdout("--options missing\n--options=missing\n");
}

#[test]
fn words_are_quoted_as_in_a_shell_and_not_expanded() {
    let policy = "# It's a comment.\n--name \"$HOME *\"\\ ~'#1' \\\n  -a 1 # Another.\n\
                  --on-give-up 'echo a >hook\n# Not one.\necho \"b\" >>hook'";
    with_file(policy, "retry --options policy false")
        .stderr_has("gave up on $HOME * ~#1 ")
        .file("hook", "a\nb\n");
}

#[test]
fn a_file_works_however_it_was_saved() {
    let text = "# Für alle.\n\n\t-d 0  \n--attempts \\\n 2\n--name 'café'\n";
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for bytes in [
        text.trim_end().into(),
        text.replace('\n', "\r").into_bytes(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.into_bytes(),
        [b"# F\xfcr alle.\n", text.as_bytes()].concat(),
    ] {
        with_file(bytes, "retry --options policy flaky 9").runs(2).stderr_has("on café after");
    }
}

#[test]
fn an_error_names_the_line() {
    for (line, cause) in [
        (&b"-d 5M"[..], "minutes or months"),
        (b"-d -1s", "negative"),
        (b"--no-such-option 5", "--no-such-option"),
        (b"--sleep 5", "--delay D"),
        (b"--attempts", "needs a value"),
        (b"--name 'open\n-a 2", "quote is not closed"),
        (b"--name two words", "quotes"),
        (b"-- touch ran", "command"),
        (b"-c 'touch ran'", "command"),
        (b"--name caf\xe9", "UTF-8"),
        (b"--seed 1", "--jitter"),
        (b"--kill-after 1s", "--attempt-timeout"),
        (b"--each list", "--no-replay"),
        (b"--wait-for db", "port is missing"),
        (b"--options missing", "missing"),
        (b"--options policy", "retry: policy:3: there are more than 16"),
    ] {
        let policy = [b"# Shared.\r\n-r 1 \\\r\n", line].concat();
        with_file(policy, "retry --no-replay --options policy touch ran")
            .code(125)
            .stderr_has("policy:3")
            .stderr_has(cause)
            .stderr_lacks("use '-- ")
            .no_file("ran");
    }
    with_file("-d 1", "retry --options policy -d 5M true").code(125).stderr_lacks("policy:");
}

#[test]
fn a_file_that_cannot_be_used_is_refused() {
    for (file, cause) in [("missing", "No such file"), (".", "directory"), ("/dev/zero", "64 KiB")]
    {
        sh(&format!("retry --options {file} touch ran")).code(125).stderr_has(cause).no_file("ran");
    }
    sh("retry --options").code(125).stderr_has("--options");
}

#[test]
fn the_later_of_two_opposites_wins() {
    sh("retry -q -v true").stderr_has("starts true");
    sh("retry -v -q -a 1 false").stderr("");
    sh("retry -d 0 --hold --live flaky 1").stdout("v1\nv2\n");
    sh("retry -d 0 --live --hold flaky 1").stdout("v2\n");
}
