//! Where the code for macOS takes another way to the same result. `.ci/unixes` runs that code.

use std::io::Read;
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;

use crate::common::{Sandbox, sh};

#[path = "../../src/sys/unix/macos/start_strings.rs"]
mod start_strings;

#[test]
fn an_argument_is_never_taken_for_a_variable() {
    let answer = |count: u32, strings: &[u8]| [&count.to_ne_bytes(), strings].concat();
    let shown = answer(3, b"/usr/bin/grep\0\0\0grep\0\0MARK=1\0HOME=/\0");
    assert_eq!(start_strings::split(&shown), Some((&b"grep\0\0MARK=1\0"[..], &b"HOME=/\0"[..])));
    let hidden = answer(1, b"/bin/sh\0sh\0");
    assert_eq!(start_strings::split(&hidden), Some((&b"sh\0"[..], &b""[..])));
    assert_eq!(start_strings::split(b"\0"), None);
}

#[test]
fn a_caller_that_shows_no_environment_is_not_taken_for_a_runner() {
    sh(r#"env -i $(type -P capture) env -C $PWD PATH=$PATH GITHUB_RUN_ID=7 retry -d 0 flaky 1"#)
        .file("out", "v2\n");
}

#[test]
fn a_full_socket_never_delays_a_timeout() {
    let (_ours, theirs) = UnixStream::pair().unwrap();
    let script = "retry -a 1 --total-timeout 200ms --kill-after 10ms --until-stdout x --live yes";
    let job = Sandbox::new().spawn_with(script, |sh| _ = sh.stdout(OwnedFd::from(theirs)));
    job.wait().stderr_has("timed out");
}

#[test]
fn a_socket_that_will_send_nothing_still_has_a_reader_until_it_closes() {
    let (mut ours, theirs) = UnixStream::pair().unwrap();
    ours.shutdown(Shutdown::Write).unwrap();
    let script = "retry --live --exponential -d 1ms --multiplier 1e9 --max-delay 1h flaky 9";
    let job = Sandbox::new().spawn_with(script, |sh| _ = sh.stdout(OwnedFd::from(theirs)));
    ours.read_exact(&mut [0; 6]).unwrap();
    job.await_stderr("next in 1h");
    drop(ours);
    job.wait().runs(2).stderr_has("has gone");
}

#[test]
fn int_that_a_script_sends_in_the_foreground_reaches_the_command() {
    let sandbox = Sandbox::new();
    let asleep = "await grep -q sleeping /proc/$$/status";
    let script = format!("(await test -s pid; {asleep}; kill -INT $$) & exec retry hang pid");
    sandbox.terminal(&script).finish();
    sandbox.sh("gone pid").code(0);
}
