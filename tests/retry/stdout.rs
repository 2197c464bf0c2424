//! Data gets one attempt's output, whole. A log gets every attempt's, as it happens.

use std::io::{Read, pipe};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::thread;

use rustix::fs::{OFlags, fcntl_getfl, fcntl_setfl};

use crate::common::http::{Reply, Server};
use crate::common::{Sandbox, Signal, sh, sh_timed};

/// Prints 3.4 MB that differ by attempt, and succeeds the second time.
const LARGE: &str = "-qd 0 -c 'seq $RETRY_ATTEMPT 500000; [ $RETRY_ATTEMPT = 2 ]'";

#[test]
fn data_gets_only_the_last_attempt() {
    sh("v=$(retry -d 0 flaky 1); echo $v").stdout("v2\n");
    sh("retry -d 0 flaky 1 | cat").stdout("v2\n");
    sh("retry -d 0 flaky 9").code(1).stdout("v4\n");
    sh("retry --stop-on-exit 1 flaky 9").code(1).stdout("v1\n");
}

#[test]
fn dropped_output_is_counted_but_not_shown() {
    sh("retry -d 0 flaky 1").stderr_has("3 B of stdout (--live").stderr_lacks("v1");
}

#[test]
fn a_log_gets_every_attempt() {
    sh("retry -qd 0 flaky 1 2>&1 | cat").stdout("v1\nv2\n");
    sh("retry -qd 0 flaky 1 >log 2>&1").file("log", "v1\nv2\n");
    sh("retry -qd 0 --live flaky 1").stdout("v1\nv2\n");
    sh("retry -qd 0 --hold flaky 1 2>&1").stdout("v2\n");
}

#[test]
fn stderr_and_an_attempt_that_none_can_follow_are_live() {
    Sandbox::new().spawn("retry --retry-on-stderr x -c 'printf hi >&2; hang'").await_stderr("hi");
    Sandbox::new()
        .spawn("retry -a 2 -d 0 --retry-on-stdout v -c 'flaky 1; hang'")
        .await_stdout("v2");
}

#[test]
fn a_stream_that_nothing_needs_is_inherited() {
    sh("retry --live --attempt-timeout 1h -c '[ /dev/fd/1 -ef out ]; [ /dev/fd/2 -ef err ]' >out 2>err")
        .code(0);
    sh("retry -c '[ /dev/fd/1 -ef /dev/null ]' >/dev/null").code(0);
}

#[test]
fn a_cancelled_attempt_is_delivered() {
    let sandbox = Sandbox::new();
    let job = sandbox.spawn("exec retry -c 'echo partial; exec hang pid'");
    sandbox.await_lines("pid", 1);
    assert_eq!(job.stdout(), "");
    job.signal(Signal::TERM);
    job.wait().killed_by(Signal::TERM).stdout("partial\n");
}

#[test]
fn a_long_hold_is_explained_once() {
    let sandbox = Sandbox::new();
    let script = "-c 'echo hi; await test -e go'";
    let chosen = sandbox.spawn(&format!("retry --hold {script}"));
    let job = sandbox.spawn(&format!("retry {script}"));
    job.await_stderr("--live");
    sandbox.write("go", "");
    let ran = job.wait();
    ran.stdout("hi\n").same("the number of notices", ran.err.lines().count(), 1);
    chosen.wait().stderr("");
}

#[test]
fn a_cut_download_arrives_exact() {
    let body: Vec<u8> = (0..3_000_000).map(|at| (at % 251) as u8).collect();
    for sink in [">got", "| cat >got"] {
        let server = Server::start(vec![Reply::Cut(body.clone()), Reply::Body(body.clone())]);
        let sandbox = Sandbox::new().env("URL", server.url());
        sandbox.sh(&format!("retry -d 0 curl -fsS $URL {sink}")).code(0).stderr_has("exit 18");
        assert!(sandbox.bytes("got") == body);
    }
}

#[test]
fn dev_stdout_and_appending_work() {
    sh("retry -d 0 -c 'echo a >/dev/stdout; flaky 1 >/dev/stdout' >out").file("out", "a\nv2\n");
    sh(&format!("echo 1 >out; retry {LARGE} >>out; seq 500000 | cmp - out")).code(0);
    sh(&format!("{{ echo 1; retry {LARGE}; echo 500001; }} >out; seq 500001 | cmp - out")).code(0);
}

#[test]
fn sockets_and_non_blocking_pipes_get_every_byte() {
    let (socket, pipe) = (UnixStream::pair().unwrap(), pipe().unwrap());
    let ends: [(OwnedFd, OwnedFd); 2] =
        [(socket.0.into(), socket.1.into()), (pipe.0.into(), pipe.1.into())];
    let wanted: String = (2..=500_000).map(|number| format!("{number}\n")).collect();
    for (ours, theirs) in ends {
        fcntl_setfl(&theirs, OFlags::NONBLOCK).unwrap();
        let job = Sandbox::new().spawn_with(&format!("retry {LARGE}"), |sh| _ = sh.stdout(theirs));
        let reader = thread::spawn(|| std::io::read_to_string(std::fs::File::from(ours)).unwrap());
        job.wait().code(0);
        assert!(reader.join().unwrap() == wanted);
    }
}

#[test]
fn a_shared_pipe_is_never_made_non_blocking() {
    let (mut ours, theirs) = pipe().unwrap();
    let script = "retry --live --until-stdout x -c 'echo x; hang'";
    let _job = Sandbox::new().spawn_with(script, |sh| _ = sh.stdout(theirs.try_clone().unwrap()));
    crate::common::wait_until("output comes", || rustix::io::ioctl_fionread(&ours).unwrap() > 0);
    ours.read_exact(&mut [0]).unwrap();
    assert!(!fcntl_getfl(&theirs).unwrap().contains(OFlags::NONBLOCK));
}

#[test]
fn closed_descriptors_stay_closed() {
    sh("retry --events events test ! -e /proc/self/fd/1 >&-").code(0);
    sh("retry -d 0 --events events flaky 1 2>&-").code(0).stdout("v2\n");
    sh("retry -a 2 -d 0 echo lost >&-").code(1);
    sh("retry --until-stdout lost echo lost >&-").code(125);
}

#[test]
fn output_that_cannot_be_delivered_is_never_success() {
    sh("retry echo hi >/dev/full").code(125).stderr_has("No space left");
    sh(&format!("retry {LARGE} >/dev/full")).code(125).stderr_has("No space left");
    sh("retry --live --until-stdout hi echo hi >/dev/full").code(125);
    sh("ulimit -f 1; retry seq 9999 >out").code(125).stderr_has("File too large");
    sh("set -o pipefail; retry seq 500000 | head -1").code(141).stdout("1\n");
}

#[test]
fn a_full_stderr_does_not_stop_the_work() {
    sh("retry -d 0 --retry-on-stderr 1 -c 'seq 99999 >&2; flaky 1' 2>/dev/full")
        .code(0)
        .stdout("v2\n");
}

#[test]
fn no_attempt_starts_once_the_reader_has_gone() {
    for options in ["--live", "--live --retry-on-stdout y"] {
        sh(&format!("set -o pipefail; retry -d 1h {options} -c 'echo >>runs; yes' | head -1"))
            .code(141)
            .runs(1);
    }
    sh("set -o pipefail; retry -d 1h flaky 9 7 2>err | await grep -q 'next in' err")
        .code(7)
        .runs(1);
    sh("set -o pipefail; retry -d 1h yes | true").code(141);
}

#[test]
fn output_that_cannot_be_held_rules_out_a_retry() {
    for (setting, why) in [
        ("retry --spool-limit 0", "--spool-limit"),
        ("retry --spool-limit 2MB", "--spool-limit"),
        ("TMPDIR=/missing retry", "/missing"),
        ("prlimit --fsize=100000 retry", "File too large"),
    ] {
        sh(&format!(
            "set -o pipefail; {setting} -d 0 -c 'echo >>runs; seq 500000; exit 7' | cmp - <(seq 500000)"
        ))
        .code(7)
        .stdout("")
        .runs(1)
        .stderr_has(why)
        .stderr_has("will not be retried");
    }
}

#[test]
fn a_full_temporary_folder_loses_no_byte() {
    for limit in ["", "--spool-limit 1GB"] {
        sh(&format!(
            r#"seq 500000 | unshare -rm sh -c 'mount -t tmpfs -o size=256k none $TMPDIR &&
                   retry {limit} -c "echo >>runs; cat; false"' | cmp - <(seq 500000)"#
        ))
        .code(0)
        .runs(1)
        .stderr_has("will not be retried");
    }
}

#[test]
fn the_spool_is_unlinked_and_small_output_needs_none() {
    sh("retry -c 'seq 900000; ls -A $TMPDIR >seen' | wc -l").stdout("900000\n").file("seen", "");
    sh("TMPDIR=/missing retry -d 0 flaky 1").code(0).stdout("v2\n");
}

#[test]
fn a_slow_reader_never_delays_a_timeout() {
    sh_timed(
        "retry -a 1 --attempt-timeout $LIMIT --retry-on-stdout x --events events -c 'touch ready; yes' |
             { await grep -q attempt_finished events; head -1; }",
    )
    .stdout("y\n")
    .stderr_has("timed out");
}

#[test]
fn a_reader_that_takes_nothing_cannot_outlast_the_total_timeout() {
    sh("retry --total-timeout 100ms --kill-after 50ms --live --retry-on-stdout x yes > >(hang)")
        .code(124);
    sh_timed(
        "retry --total-timeout $LIMIT --kill-after 0 --on-success 'touch ready' seq 99999 > >(hang)",
    )
    .code(141)
    .stderr_has("stdout is cut short");
}

#[test]
fn a_slow_reader_gets_everything_while_there_is_time() {
    sh("retry -d 1h --total-timeout 30m --kill-after 0 -c 'seq 99999; false' 2>err |
            { await grep -q 'gave up' err; wc -l; }")
    .stdout("99999\n");
}

#[test]
fn streams_and_timeouts_work_without_proc() {
    let without = "unshare -rm sh -c 'mount -t tmpfs none /proc && exec \"$@\"' sh retry";
    sh(&format!("{without} {LARGE} | cmp - <(seq 2 500000)")).code(0);
    sh(&format!("{without} -a 2 -d 0 --attempt-timeout 20ms hang")).code(124);
}

#[test]
fn a_log_folder_keeps_each_attempt() {
    sh("retry -qd 0 --log-dir a/logs -c 'echo e$RETRY_ATTEMPT >&2; flaky 1'
        cd a/logs; cat *.1.stdout *.1.stderr *.2.stdout *.2.stderr; stat -c %a * | uniq")
    .stdout("v2\nv1\ne1\nv2\ne2\n600\n")
    .stderr("e1\ne2\n");
}

#[test]
fn a_file_that_several_writers_share_loses_nothing() {
    sh("{ for i in 1 2 3 4; do retry head -c 20000000 /dev/zero & done; wait; } >out; wc -c <out")
        .stdout("80000000\n");
}

#[test]
fn a_large_file_is_left_with_no_space_set_aside() {
    sh("retry head -c 20M /dev/zero >out && (( $(du -m out | cut -f1) < 24 ))").code(0);
}
