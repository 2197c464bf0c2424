//! Keeping the database from growing for ever.

use crate::common::{Signal, wait_until};
use crate::fixture::Queue;

#[test]
fn a_job_keeps_the_output_of_its_first_attempt_and_its_latest_100() {
    let queue = Queue::new();
    queue.add("-a 120 -d 0 flaky 999");
    queue.drain();
    queue
        .sh("for n in 1 21 120; do retry-queue logs 1 --attempt $n; done")
        .stdout("v1\nv21\nv120\n");
    queue.sh("retry-queue logs 1 --attempt 20").code(125).stderr_has("is gone");
    assert_eq!(queue.sql("SELECT COUNT(DISTINCT attempt) FROM retry_output"), ["101"]);
    assert_eq!(queue.show(1)["history"].as_array().unwrap().len(), 120);
}

#[test]
fn a_job_keeps_the_records_of_its_first_attempt_and_its_latest_10000() {
    let queue = Queue::new();
    queue.add("-a 3 -d 0 false");
    queue.drain();
    queue.sql("UPDATE retry_jobs SET attempts = 9999");
    queue.sh("retry-queue run-now 1; retry-queue work --drain").code(0);
    assert_eq!(
        queue.sql("SELECT number FROM retry_attempts ORDER BY number"),
        ["1", "3", "10000", "10001", "10002"]
    );
}

#[test]
fn prune_gives_a_files_space_back_while_a_worker_has_it_open() {
    let queue = Queue::new();
    queue.write("old.db", include_bytes!("../fixtures/queue-v1.db"));
    for file in ["new.db", "old.db"] {
        let db = format!("export RETRY_QUEUE_DB={file}");
        queue
            .sh(&format!(
                "{db}; seq 30 | retry-queue add --each - --name big -c 'head -c 1M /dev/zero'"
            ))
            .code(0);
        let _worker = queue.spawn(&format!("{db}; exec retry-queue work --name big"));
        let size = || queue.path(file).metadata().unwrap().len();
        queue.sh(&format!("{db}; retry-queue wait --name big")).code(0);
        assert!(size() > 10 << 20);
        queue.sh(&format!("{db}; retry-queue prune --name big")).stdout("deleted 30 jobs\n");
        assert!(size() < 1 << 20, "{file} has {} bytes", size());
    }
}

#[test]
fn a_worker_prunes_only_old_successes_of_its_names() {
    let queue = Queue::new();
    for words in ["true", "-a 1 false", "true", "--name other true"] {
        queue.add(&format!("--name ours {words}"));
    }
    queue.drain();
    queue.sql("UPDATE retry_jobs SET ended_at = ended_at - 7200000 WHERE id <> 3");
    queue
        .sh("retry-queue work --drain --name ours --prune-after 1h; retry-queue list --ids")
        .stdout("4\n3\n2\n");

    let _worker = queue.ready_worker("--prune-after 1ms");
    queue.add("true");
    wait_until("only the failure is left", || queue.sh("retry-queue list --ids").out == "2\n");
    queue.check_counts();
}

#[test]
fn wait_knows_how_its_jobs_ended_though_they_are_pruned_unseen() {
    for (command, end, code, notice) in [
        ("true", "work --drain --name soon", 0, ""),
        ("false", "work --drain --name soon", 1, "job 71 failed"),
        ("true", "cancel 71", 1, "job 71 cancelled"),
    ] {
        let queue = Queue::new();
        queue.sh("seq 70 | retry-queue add --each - --name later true").code(0);
        let id = queue.add(&format!("--name soon -a 1 {command}"));
        let waiter = queue.spawn(&format!("exec retry-queue wait $(seq {id})"));
        waiter.await_stderr("no worker");
        waiter.signal(Signal::STOP);
        queue
            .sh(&format!(
                "retry-queue {end}; retry-queue prune 71; retry-queue work --drain --prune-after 0"
            ))
            .stdout("deleted 1 job\n");
        waiter.signal(Signal::CONT);
        waiter.wait().code(code).stderr_has(notice);
    }
}
