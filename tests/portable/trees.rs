//! What becomes of the processes that a command starts.

use crate::sandbox::{Sandbox, retry, wait_until};

tests![
    a_timeout_ends_the_whole_tree,
    a_timeout_is_retried,
    a_silent_command_is_ended,
    a_hook_that_hangs_is_ended,
    a_daemon_lives_on_and_its_output_still_arrives,
    #[cfg(windows)]
    killing_retry_ends_the_whole_tree,
];

const TREE: &str = "child spawn:live:grandchild,hang await:grandchild live:child";

fn a_timeout_ends_the_whole_tree() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("-r 0 --idle-timeout 3s {TREE} out:up hang")).code(124).stdout("up\n");
    wait_until("the tree to end", || !sandbox.is_alive("child") && !sandbox.is_alive("grandchild"));
}

fn a_timeout_is_retried() {
    retry("-a 2 -d 0 --attempt-timeout 300ms --timeout-signal KILL child hang")
        .code(124)
        .stderr_has("after 2 attempts (timed out: --attempt-timeout)");
}

fn a_silent_command_is_ended() {
    retry("-r 0 --idle-timeout 300ms child hang").code(124).stderr_has("--idle-timeout");
}

fn a_hook_that_hangs_is_ended() {
    retry("--hook-timeout 300ms --on-success 'child hang' child")
        .code(0)
        .stderr_has("--hook-timeout");
}

fn a_daemon_lives_on_and_its_output_still_arrives() {
    let sandbox = Sandbox::new();
    let mut running =
        sandbox.start("child spawn:live:daemon,await:go,out:late await:daemon out:early");
    running.await_exit();
    assert!(sandbox.is_alive("daemon"));
    sandbox.write("go", "");
    running.finish().code(0).stdout("early\nlate\n");
}

#[cfg(windows)]
fn killing_retry_ends_the_whole_tree() {
    let sandbox = Sandbox::new();
    let mut running = sandbox.start(&format!("{TREE} hang"));
    sandbox.await_file("child");
    assert!(sandbox.is_alive("child") && sandbox.is_alive("grandchild"));
    running.0.kill().unwrap();
    wait_until("the tree to end", || !sandbox.is_alive("child") && !sandbox.is_alive("grandchild"));
}
