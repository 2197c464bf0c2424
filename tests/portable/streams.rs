//! Held stdout and replayed stdin.

use std::fs::File;
use std::io::{self, Read, Write};
use std::process::Stdio;
use std::thread;

use crate::child::bytes;
use crate::sandbox::{Running, Sandbox, retry, run};

tests![
    a_pipe_or_a_file_gets_only_the_last_attempts_stdout,
    stdout_is_live_where_stderr_goes_too,
    held_output_is_exact_past_what_memory_takes,
    output_past_the_spool_limit_is_delivered_and_not_retried,
    a_reader_that_takes_nothing_delays_no_timeout,
    no_attempt_follows_a_reader_that_has_gone,
    a_piped_stdin_is_replayed,
    a_file_as_stdin_is_rewound,
    stdin_is_not_read_to_its_end_first,
    #[cfg(any(all(target_os = "linux", not(like_macos)), windows))]
    what_no_attempt_read_is_left_for_the_next_reader,
];

const THREE_ATTEMPTS: &str = "-q -d 0 child 'out:#' fail-before:3";

fn a_pipe_or_a_file_gets_only_the_last_attempts_stdout() {
    let sandbox = Sandbox::new();
    sandbox.run(THREE_ATTEMPTS).code(0).stdout("3\n");
    sandbox.run(&format!("--live {THREE_ATTEMPTS}")).stdout("1\n2\n3\n");
    run(sandbox.retry(THREE_ATTEMPTS).stdout(File::create(sandbox.path("data")).unwrap())).code(0);
    assert_eq!(sandbox.read("data"), "3\n");
}

fn stdout_is_live_where_stderr_goes_too() {
    let (sandbox, (reader, writer)) = (Sandbox::new(), io::pipe().unwrap());
    run(sandbox.retry(THREE_ATTEMPTS).stdout(writer.try_clone().unwrap()).stderr(writer)).code(0);
    assert_eq!(io::read_to_string(reader).unwrap(), "1\n2\n3\n");
    let log = File::create(sandbox.path("log")).unwrap();
    let line = format!("--idle-timeout 1m {THREE_ATTEMPTS} err:end");
    run(sandbox.retry(&line).stdout(log.try_clone().unwrap()).stderr(log)).code(0);
    assert_eq!(sandbox.read("log"), "1\n2\n3\nend\n");
}

fn held_output_is_exact_past_what_memory_takes() {
    assert!(retry("-d 0 child bytes:5000000 fail-before:2").code(0).bytes == bytes(5_000_000));
}

fn output_past_the_spool_limit_is_delivered_and_not_retried() {
    let ran = retry("-d 0 --spool-limit 100kB child bytes:3000000 exit:4").code(4);
    assert!(ran.stderr_has("after 1 attempt").bytes == bytes(3_000_000));
}

fn a_reader_that_takes_nothing_delays_no_timeout() {
    let sandbox = Sandbox::new();
    let mut running = sandbox.start(
        "--live --until-stdout never --total-timeout 2s --kill-after 100ms child bytes:9000000",
    );
    running.await_exit();
    running.finish().code(124);
}

fn no_attempt_follows_a_reader_that_has_gone() {
    let sandbox = Sandbox::new();
    let mut running = sandbox.start("-d 0 child note:attempts await:gone exit:1");
    sandbox.await_file("attempts");
    running.0.stdout = None;
    sandbox.write("gone", "");
    running.finish().stderr_has("after 1 attempt");
}

fn a_piped_stdin_is_replayed() {
    let sandbox = Sandbox::new();
    let mut running =
        Running::start(sandbox.retry("-d 0 child cat fail-before:3").stdin(Stdio::piped()));
    let mut stdin = running.0.stdin.take().unwrap();
    thread::spawn(move || stdin.write_all(&bytes(3_000_000)));
    assert!(running.finish().code(0).bytes == bytes(3_000_000));
}

fn a_file_as_stdin_is_rewound() {
    let sandbox = Sandbox::new();
    sandbox.write("input", "head,rest");
    let mut input = File::open(sandbox.path("input")).unwrap();
    input.read_exact(&mut [0; 5]).unwrap();
    run(sandbox.retry("-d 0 child cat fail-before:2").stdin(input)).code(0).stdout("rest");
}

/// Each attempt reads a byte more than the one before.
fn read_some_of(input: &str) -> (io::PipeReader, io::PipeWriter) {
    let (reader, mut writer) = io::pipe().unwrap();
    writer.write_all(input.as_bytes()).unwrap();
    let line = "--live -d 0 child 'read:#' out: fail-before:3";
    run(Sandbox::new().retry(line).stdin(reader.try_clone().unwrap()))
        .code(0)
        .stdout("a\nab\nabc\n");
    (reader, writer)
}

fn stdin_is_not_read_to_its_end_first() {
    read_some_of("abc");
}

#[cfg(any(all(target_os = "linux", not(like_macos)), windows))]
fn what_no_attempt_read_is_left_for_the_next_reader() {
    let (reader, writer) = read_some_of("abcdef");
    run(Sandbox::new().retry("child").stdin(reader.try_clone().unwrap())).code(0);
    drop(writer);
    assert_eq!(io::read_to_string(reader).unwrap(), "def");
}
