//! What an operator does: `pause`, `resume`, `cancel`, `run-now`, `wait` and `prune`.

use crate::fixture::Queue;

#[test]
fn a_paused_name_waits_until_it_is_resumed() {
    let queue = Queue::new();
    queue.sh("retry-queue pause flaky").code(0).stderr_has("no job is named 'flaky' yet");
    queue.sh("retry-queue add flaky 0; retry-queue add true; retry-queue pause flaky").code(0);
    queue.worker("--drain").wait().code(0).runs(0).then("retry-queue list").stdout_has("paused");
    assert_eq!([1, 2].map(|id| queue.story(id)), ["pending:", "succeeded: success"]);
    let _worker = queue.ready_worker("");
    queue.sh("retry-queue resume flaky && retry-queue wait 1").code(0).runs(1);
    queue.sh("retry-queue resume flaky").code(0).then("retry-queue resume typo").code(125);
}

#[test]
fn a_pause_lets_the_running_attempt_finish_and_the_drain_go_on() {
    let queue = Queue::new();
    queue.add("--name n -d 0 -c 'touch started; await test -e go; flaky 1'");
    let worker = queue.worker("--drain");
    queue.await_file("started");
    queue.sh("retry-queue pause n").code(0);
    queue.await_heartbeat(&worker);
    queue.sh("retry-queue add true; touch go").code(0);
    worker.wait().code(0).runs(1);
    assert_eq!([1, 2].map(|id| queue.story(id)), ["pending: exit", "succeeded: success"]);
}

#[test]
fn cancel_ends_pending_jobs_and_refuses_ended_ones() {
    let queue = Queue::new();
    queue
        .sh("retry-queue add --now true; retry-queue add flaky 0; retry-queue add flaky 0")
        .code(0);
    queue.sh("retry-queue cancel 2 2 && retry-queue cancel 2").code(0).stderr("");
    queue.sh("retry-queue cancel 1 3").code(125).stderr_has("job 1 has succeeded already");
    queue.worker("--drain").wait().code(0).runs(0);
    assert_eq!(
        [1, 2, 3].map(|id| queue.story(id)),
        ["succeeded: success", "cancelled:", "cancelled:"]
    );
    queue.check_counts();
}

#[test]
fn cancel_returns_once_the_whole_attempt_has_ended() {
    let queue = Queue::new();
    let job =
        r#"trap "touch asked" TERM; (trap "" TERM; setsid hang pids) & hang pids & wait; wait"#;
    queue.add(&format!("-d 0 --kill-after 1s --on-give-up 'touch hook' -- sh -c '{job}'"));
    let _worker = queue.worker("");
    queue.await_lines("pids", 2);
    queue.sh("retry-queue cancel 1 && gone pids").code(0).file("asked", "").no_file("hook");
    assert_eq!(queue.story(1), "cancelled: cancelled");
}

#[test]
fn cancel_ends_what_a_dead_worker_left() {
    let queue = Queue::new();
    queue.add("-c 'hang pids & hang pids'");
    let worker = queue.worker("");
    queue.await_lines("pids", 2);
    queue.kill_and_expire(worker);
    queue.sh("gone pids").code(1).then("retry-queue cancel 1 && gone pids").code(0);
    assert_eq!(queue.story(1), "cancelled: cut");
    queue.check_counts();
}

#[test]
fn many_jobs_are_changed_in_many_short_transactions() {
    let queue = Queue::new();
    queue.sh("seq 3000 | retry-queue add --each - --at 1h true").code(0);
    // A transaction gives all its jobs the same time.
    for (command, column) in [("cancel", "ended_at"), ("run-now", "progress")] {
        queue.sh(&format!("retry-queue {command} $(seq 3000) 3001")).code(125).stderr_has("3001");
        queue.sh(&format!("retry-queue {command} $(seq 3000)")).code(0);
        let sizes = queue.sql(&format!("SELECT COUNT({column}) FROM retry_jobs GROUP BY {column}"));
        let sizes: Vec<u32> = sizes.iter().map(|size| size.parse().unwrap()).collect();
        assert!(sizes.iter().sum::<u32>() == 3000 && sizes.len() > 2, "{command}: {sizes:?}");
    }
    queue.check_counts();
}

#[test]
fn run_now_gives_a_fresh_set_of_retries() {
    let queue = Queue::new();
    queue.add("-a 2 --delays 1ms,1h -c 'echo $RETRY_ID >>ids; flaky 9'");
    queue.sh("retry-queue work --drain; retry-queue run-now 1; retry-queue work --drain").code(0);
    assert_eq!(queue.story(1), "failed: exit exit exit exit");
    queue.sh("uniq ids | wc -l").stdout("1\n").file("runs", "1\n2\n3\n4\n");

    queue.add("--at 1h true");
    queue.sh("retry-queue cancel 2; retry-queue run-now 2; retry-queue work --drain").code(0);
    assert_eq!(queue.story(2), "succeeded: success");
    queue.check_counts();
}

#[test]
fn run_now_wakes_a_worker_and_refuses_running_and_succeeded_jobs() {
    let queue = Queue::new();
    queue.add("--at 1h -c 'touch started; await test -e go'");
    let _worker = queue.ready_worker("");
    queue.sh("retry-queue run-now 1; await test -e started").code(0);
    queue.sh("retry-queue run-now 1").code(125).stderr_has("is running");
    queue
        .sh("touch go; retry-queue wait 1; retry-queue run-now 1")
        .code(125)
        .stderr_has("succeeded");
    assert_eq!(queue.story(1), "succeeded: success");
}

#[test]
fn run_now_never_gives_two_jobs_one_key() {
    let queue = Queue::new();
    queue
        .sh("for id in 1 2; do retry-queue add --key k true; retry-queue cancel $id; done")
        .code(0);
    queue.sh("retry-queue run-now 1 2").code(125).stderr_has("job 2 has the same key as job 1");
    assert_eq!([1, 2].map(|id| queue.story(id)), ["pending:", "cancelled:"]);
}

#[test]
fn wait_blocks_until_all_have_ended() {
    let queue = Queue::new();
    queue.add("-c 'await test -e go; touch done'");
    queue.sh("retry-queue add -a 1 false; retry-queue add true; retry-queue cancel 3").code(0);
    let good = queue.spawn("retry-queue wait 1 1 && test -e done");
    let bad = queue.spawn("retry-queue wait 1 2 3; echo $?; ls done");
    let _worker = queue.worker("-j 2");
    queue.await_story(2, "failed: exit");
    queue.write("go", "");
    good.wait().code(0).stderr("");
    bad.wait().stdout("1\ndone\n").stderr_has("job 2 failed: exit 1").stderr_has("job 3 cancelled");
}

#[test]
fn prune_deletes_only_jobs_that_ended_long_enough_ago() {
    let queue = Queue::new();
    queue.write("input", "kept\n");
    queue
        .sh("seq 3 | retry-queue add --each - --stdin input -c cat; retry-queue cancel 2 3")
        .code(0);
    queue.sh("retry-queue add --now -a 1 flaky 1; retry-queue add --now flaky 0").code(0);
    queue.sql("UPDATE retry_jobs SET created_at = 1");
    queue.sql("UPDATE retry_jobs SET ended_at = ended_at - 7200000 WHERE id IN (2, 4)");
    queue.sh("retry-queue prune").code(125).stderr_has("--older-than");
    queue.sh("retry-queue prune --older-than 1h").code(0).stdout("deleted 2 jobs\n");
    assert_eq!(queue.sql("SELECT id FROM retry_jobs ORDER BY id"), ["1", "3", "5"]);
    queue.sh("retry-queue prune --older-than 0").stdout("deleted 2 jobs\n");
    queue.check_counts();

    queue.sh("retry-queue work --drain; retry-queue logs 1").stdout("kept\n");
    queue.sh("retry-queue prune --older-than 0").stdout("deleted 1 job\n");
    for table in ["jobs", "attempts", "output", "recipes", "inputs", "groups"] {
        assert_eq!(queue.sql(&format!("SELECT COUNT(*) FROM retry_{table}")), ["0"], "{table}");
    }
    assert_eq!(queue.add("true"), 6, "an id is never used again");
}
