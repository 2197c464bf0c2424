//! Every attempt gets the same input, and what none of them read is left for the next reader.

use std::io::{Write, pipe};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;

use rustix::fs::{OFlags, fcntl_getfl, fcntl_setfl};

use crate::common::http::{Reply, Server};
use crate::common::{Sandbox, sh};

#[test]
fn a_pipe_is_replayed() {
    sh("echo hi | retry -qa 2 -d 0 -- sh -c 'cat >&2; false'").code(1).stderr("hi\nhi\n");
    sh("echo hi | retry -qa 2 -d 0 -- sh -c 'cat /dev/stdin >&2; false'").stderr("hi\nhi\n");
}

#[test]
#[cfg(not(like_macos))] // Replaying a shared pipe takes `tee(2)`.
fn a_replay_goes_on_where_the_recording_ends() {
    sh("seq 9 | { retry -qa 3 -d 0 --live -c \
            'for _ in $(seq $RETRY_ATTEMPT); do read n; printf $n; done; echo; false'; cat; }")
    .stdout("1\n12\n123\n4\n5\n6\n7\n8\n9\n");
}

#[test]
fn a_file_is_rewound_to_where_it_stood() {
    sh("seq 4 >in; { read first; retry -qa 2 -d 0 --live -c 'test -f /dev/stdin; head -1; false'; cat; } <in")
        .stdout("2\n2\n3\n4\n");
}

#[test]
fn a_loop_keeps_its_input() {
    sh("seq 3 | while read i; do retry true; echo $i; done").stdout("1\n2\n3\n");
    sh("printf 'retry -qd 0 false\necho next\n' | bash").stdout("next\n");
}

#[test]
#[cfg(like_macos)]
fn a_shared_pipe_that_cannot_be_recorded_is_retried_only_while_unread() {
    let filled = "seq 3 | { await bash -c 'read -t 0';";
    sh(&format!("{filled} retry -qd 0 flaky 2; cat; }}")).stdout("v3\n1\n2\n3\n").runs(3);
    sh(&format!("{filled} retry head -c 2; cat; }}")).stdout("1\n2\n3\n").stderr("");
    sh(&format!("{filled} retry -d 0 -c 'read n; echo >>runs; exit 7'; echo $?; cat; }}"))
        .runs(1)
        .stdout("7\n2\n3\n")
        .stderr_has("write `cat | retry");
    sh("seq 3 | { cat | retry -a 2 -d 0 --live -c 'wc -l; false'; }").stdout("3\n3\n");
    sh(": | { cat; retry -qd 0 -c 'cat; flaky 1'; :; }").stdout("v2\n");
}

#[test]
#[cfg(not(like_macos))] // Replaying a shared pipe takes `tee(2)`.
fn exactly_the_unread_bytes_are_left() {
    for size in [1, 4095, 4096, 4097, 65535, 65536, 65537, 300_000, 1 << 20, 3_000_001] {
        sh(&format!(
            "seq 900000 >in; cat in | {{ retry -qa 2 -d 0 -c 'head -c {size}; false'; cat; }} | cmp - in"
        ))
        .code(0);
    }
}

#[test]
fn a_loop_that_reads_in_large_pieces_gets_every_byte() {
    for command in [
        "head -c 300000",
        "retry head -c 300000",
        #[cfg(not(like_macos))] // Replaying a shared pipe takes `tee(2)`.
        "-qd 0 -c 'head -c 300000; flaky 1 >/dev/null'",
    ] {
        sh(&format!("seq 1000000 | while retry {command} >p; [ -s p ]; do cat p; done | cmp - <(seq 1000000)"))
            .code(0);
    }
}

#[test]
fn a_command_that_widens_its_pipe_takes_no_more() {
    let program = "import fcntl, os\nfcntl.fcntl(0, fcntl.F_SETPIPE_SZ, 1 << 20)\nleft = 2000000\n\
                   while left: left -= os.write(1, os.read(0, min(left, 9999)))";
    let script = "seq 900000 | { retry /usr/bin/python3 -c \"$P\"; cat; } | cmp - <(seq 900000)";
    Sandbox::new().env("P", program).sh(script).code(0);
}

#[test]
fn a_large_socket_is_exact_too() {
    let (mut ours, theirs) = UnixStream::pair().unwrap();
    let input: String = (1..=300_000).map(|number| format!("{number}\n")).collect();
    std::thread::spawn(move || ours.write_all(input.as_bytes()));
    let script = "{ retry -qa 2 -d 0 -c 'head -c 700001; false'; cat; } | cmp - <(seq 300000)";
    Sandbox::new().spawn_with(script, |sh| _ = sh.stdin(OwnedFd::from(theirs))).wait().code(0);
}

#[test]
fn a_pipe_that_an_argument_names_is_replayed() {
    let count = r#"-qa 2 -d 0 --live -- sh -c 'for f; do wc -l <"${f#*=}"; done; false' -"#;
    sh(&format!("retry {count} <(seq 50000) --file=<(seq 3)")).stdout("50000\n3\n50000\n3\n");
    sh(&format!("retry {count} /proc/self/fd/7 7< <(seq 400000)")).stdout("400000\n400000\n");
    sh(&format!("retry --no-replay {count} <(seq 3)")).stdout("3\n0\n");
    #[cfg(not(like_macos))] // Without `tee(2)` it is read ahead.
    sh("{ retry -qd 0 -c 'head -c 2 /dev/fd/7; false'; cat <&7; } 7< <(seq 3)").stdout("1\n2\n3\n");
    sh("retry cp <(echo hi) >(cat >got); await test -s got").file("got", "hi\n");
}

#[test]
fn every_item_of_a_batch_reads_all_of_a_named_pipe() {
    sh("seq 20 | retry --each - -j 4 -- sh -c 'wc -l <$1' - <(seq 400000) | uniq -c")
        .stdout("     20 400000\n");
    sh("seq 3 | retry --each - -j 1 --spool-limit 1kB -- sh -c 'wc -l <$1' - <(seq 400000)")
        .code(125)
        .stderr_has("too large to keep");
}

#[test]
fn input_arrives_where_the_kernel_cannot_peek() {
    let without_tee = "strace -o /dev/null -e trace=tee -e inject=tee:error=EINVAL";
    sh(&format!("seq 400000 | {without_tee} retry -qa 2 -d 0 --live -c 'wc -l; false'"))
        .stdout("400000\n400000\n");
}

#[test]
fn the_end_of_input_is_not_waited_for() {
    sh("retry true < <(hang)").code(0);
    sh("retry -qd 0 -c 'read line; echo $line; false' < <(echo hi; hang)").stdout("hi\n");
    sh("yes | retry -qd 0 -c 'head -c 3000000 | wc -c; false'").stdout("3000000\n");
}

#[test]
fn input_reaches_the_command_as_it_comes() {
    sh("{ echo a; await test -e got; echo b; } | retry -c 'read a; touch got; read b; echo $a$b'")
        .stdout("ab\n");
}

#[test]
#[cfg(not(like_macos))] // Replaying a shared pipe takes `tee(2)`.
fn a_command_may_close_its_stdin() {
    sh("seq 3 | { retry -qa 2 -d 0 -c 'read n; exec <&-; echo $n; false'; cat; }")
        .stdout("1\n2\n3\n");
}

#[test]
fn no_replay_lets_each_attempt_go_on() {
    for source in ["seq 9 |", "seq 9 >in; <in"] {
        sh(&format!("{source} retry -a 3 -d 0 --no-replay --live -c 'read n; echo $n; false'"))
            .stdout("1\n2\n3\n");
    }
}

#[test]
fn null_and_closed_are_inherited() {
    sh("retry readlink /proc/self/fd/0").stdout("/dev/null\n");
    sh("retry test ! -e /proc/self/fd/0 <&-").code(0).stderr("");
}

#[test]
fn a_socket_is_replayed_and_its_rest_is_left() {
    let (mut ours, theirs) = UnixStream::pair().unwrap();
    ours.write_all(b"a\nb\n").unwrap();
    ours.shutdown(Shutdown::Write).unwrap();
    let script = "retry -a 2 -d 0 --live -c 'read line; echo $line; false'; cat";
    let job = Sandbox::new().spawn_with(script, |sh| _ = sh.stdin(OwnedFd::from(theirs)));
    job.wait().stdout("a\na\nb\n");
}

#[test]
fn a_non_blocking_pipe_is_waited_for_and_stays_as_it_was() {
    let (theirs, mut ours) = pipe().unwrap();
    fcntl_setfl(&theirs, OFlags::NONBLOCK).unwrap();
    let sandbox = Sandbox::new();
    let script = "retry -a 2 -d 0 -c 'touch ready; wc -c >>sizes; false'";
    let job = sandbox.spawn_with(script, |sh| _ = sh.stdin(theirs.try_clone().unwrap()));
    sandbox.await_file("ready");
    std::thread::spawn(move || ours.write_all(&[b'x'; 300_000]));
    job.wait().file("sizes", "300000\n300000\n");
    assert!(fcntl_getfl(&theirs).unwrap().contains(OFlags::NONBLOCK));
}

#[test]
fn input_that_cannot_be_recorded_rules_out_a_retry() {
    for (setting, why) in
        [("retry --spool-limit 10kB", "--spool-limit"), ("TMPDIR=/missing retry", "/missing")]
    {
        sh(&format!("seq 500000 >in; cat in | {setting} -d 0 -c 'echo >>runs; cmp - in; exit 7'"))
            .code(7)
            .runs(1)
            .stderr_has(why)
            .stderr_has("will not be retried");
    }
}

#[test]
fn small_input_needs_no_temporary_folder() {
    sh("head -c 1048576 /dev/zero | TMPDIR=/missing retry -a 2 -d 0 -c 'wc -c >>sizes; false'")
        .file("sizes", "1048576\n1048576\n");
}

#[test]
fn every_upload_gets_the_whole_input() {
    let server = Server::start(vec![Reply::Status(500), Reply::Status(502), Reply::Status(200)]);
    let sandbox = Sandbox::new().env("URL", server.url());
    sandbox
        .sh("seq 400000 | tee in | retry -d 0 curl -fsS -H Expect: --data-binary @- $URL")
        .code(0);
    assert!(server.received() == vec![sandbox.bytes("in"); 3]);
}
