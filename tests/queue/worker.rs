//! `work`: what it takes, how it stops, and how it idles.

use std::fs;
use std::time::Instant;

use crate::common::{Job, Signal, wait_until};
use crate::fixture::Queue;

#[test]
fn it_takes_only_its_names_and_the_longest_due_first() {
    let queue = Queue::new();
    for (id, name) in (1..).zip(["b", "a", "other", "b"]) {
        queue.add(&format!("--name {name} -c 'echo {id} >>runs'"));
    }
    queue.worker("-j 1 --name a --name b --drain").wait().code(0).file("runs", "1\n2\n4\n");
    assert_eq!(queue.story(3), "pending:");
    assert!(queue.sql("SELECT id FROM retry_workers").is_empty());
}

#[test]
fn it_finds_a_job_behind_many_names_that_cannot_start() {
    let queue = Queue::new();
    let _holder = queue.spawn("exec retry --concurrency-limit x=1 hang held");
    queue.await_file("held");
    queue.sh("for n in $(seq 9); do retry-queue add --name $n --concurrency-limit x=1 true; done");
    let free = queue.add("true");
    let _worker = queue.worker("-j 1");
    queue.sh(&format!("retry-queue wait {free}")).code(0);
}

#[test]
fn it_runs_as_many_at_once_as_it_is_told() {
    let queue = Queue::new();
    queue.add("-d 1h false");
    queue.sh("seq 5 | retry-queue add --each - -c 'flaky 0; await test -e go'").code(0);
    let _worker = queue.worker("-j 3");
    queue.await_lines("runs", 3);
    assert_eq!(queue.sql("SELECT COUNT(*) FROM retry_jobs WHERE state = 'running'"), ["3"]);
    queue.sh("touch go; retry-queue wait 2 3 4 5 6").code(0).runs(5);
}

#[test]
fn workers_share_many_quick_jobs_and_run_each_once() {
    let queue = Queue::new();
    queue.sh(r#"seq 600 | retry-queue add --each - -- sh -c 'echo $1 >>runs' sh"#).code(0);
    let workers = [(); 3].map(|()| queue.worker("-j 2 --drain"));
    workers.into_iter().for_each(|worker| _ = worker.wait().code(0).stderr(""));
    queue.sh("retry-queue wait $(seq 600) && seq 600 | cmp - <(sort -n runs)").code(0);
    assert_eq!(queue.sql("SELECT COUNT(*) FROM retry_attempts"), ["600"]);
    queue.check_counts();
}

#[test]
fn drain_waits_for_another_workers_job() {
    let queue = Queue::new();
    queue.add("-c 'touch started; await test -e go; touch done'");
    let _busy = queue.worker("-j 1");
    queue.await_file("started");
    let drainer = queue.spawn("retry-queue work --drain && test -e done");
    wait_until("both work", || queue.sql("SELECT id FROM retry_workers").len() == 2);
    queue.write("go", "");
    drainer.wait().code(0);
}

#[test]
fn the_first_signal_lets_attempts_finish() {
    let queue = Queue::new();
    for signal in [Signal::TERM, Signal::INT] {
        let id = queue.add("-c 'touch started; await test -e go'");
        let worker = queue.worker("-j 2");
        queue.await_file("started");
        worker.signal(signal);
        worker.await_stderr("signal again");
        let late = queue.add("flaky 0");
        queue.write("go", "");
        worker.wait().code(0).runs(0);
        assert_eq!([id, late].map(|id| queue.story(id)), ["succeeded: success", "pending:"]);
        queue.sh(&format!("rm started go; retry-queue cancel {late}")).code(0);
    }
}

fn stop_twice(worker: Job) {
    worker.signal(Signal::TERM);
    worker.await_stderr("signal again");
    worker.signal(Signal::TERM);
    worker.wait().code(0);
}

#[test]
fn the_second_signal_puts_jobs_back_without_using_a_retry() {
    let queue = Queue::new();
    queue.add("-a 2 -d 0 -c '[ -e pids ] || { hang pids & hang pids; }; flaky 9'");
    let worker = queue.worker("");
    queue.await_lines("pids", 2);
    stop_twice(worker);
    queue.sh("gone pids").code(0);
    assert_eq!(queue.story(1), "pending: cancelled");
    queue.drain();
    assert_eq!(queue.story(1), "failed: cancelled exit exit");
}

#[test]
fn a_signal_during_a_hook_keeps_the_result_and_the_backoff() {
    let queue = Queue::new();
    queue.add("--on-success 'hang pids' true");
    queue.add("-d 1h --on-failure 'hang pids' false");
    let worker = queue.worker("-j 2");
    queue.await_lines("pids", 2);
    stop_twice(worker);
    assert_eq!([1, 2].map(|id| queue.story(id)), ["succeeded: success", "pending: exit"]);
    assert_eq!(queue.show(2)["history"][0]["wait_ms"], 3_600_000);
}

#[test]
fn notices_and_events_name_the_job_but_not_its_arguments() {
    let queue = Queue::new();
    queue.add("-a 2 -d 0 flaky 9 7 hunter2");
    let ran = queue.worker("--drain --events events").wait();
    ran.code(0).stdout("").stderr_has("job 1").stderr_has("exit 7").stderr_lacks("hunter2");
    let events = queue.json_lines("events");
    assert_eq!(events.iter().filter(|line| line["event"] == "attempt_finished").count(), 2);
    assert_eq!(events.last().unwrap()["id"], queue.show(1)["retry_id"]);
}

/// The processor time that a process has used, in hundredths of a second.
fn ticks(job: &Job) -> u64 {
    let stat = fs::read_to_string(format!("/proc/{}/stat", job.pid())).unwrap();
    let fields = stat.rsplit_once(") ").unwrap().1.split(' ');
    fields.skip(11).take(2).map(|ticks| ticks.parse::<u64>().unwrap()).sum()
}

#[test]
fn those_who_have_nothing_to_do_do_not_spin() {
    let queue = Queue::new();
    let _holder = queue.spawn("exec retry --concurrency-limit x=1 hang held");
    let circuit = "--circuit c --circuit-threshold 1 --circuit-cooldown 1h";
    queue.sh(&format!("await test -e held; retry -a 1 {circuit} false; retry-queue pause paused"));
    queue.add("--name limit --concurrency-limit x=1 true");
    queue.add(&format!("--name circuit {circuit} true"));
    queue.add("--name paused true");
    queue.add("--name later --at 1h true");
    queue.sh("seq 2 | retry-queue add --each - --name full -c 'hang pids'").code(0);
    let commands = [
        "work --name none",
        "work --name limit --drain",
        "work --name circuit",
        "work --name paused",
        "work --name later --drain",
        "work --name full -j 1",
        "wait 1",
        "logs 5 --follow",
    ];
    let idlers = commands.map(|words| queue.spawn(&format!("exec retry-queue {words}")));
    wait_until("all work", || queue.sql("SELECT id FROM retry_workers").len() == 6);
    let (before, began) = (idlers.each_ref().map(ticks), Instant::now());
    // A span to measure over, long enough for a heartbeat.
    std::thread::sleep(std::time::Duration::from_secs(2));
    for ((idler, before), words) in idlers.iter().zip(before).zip(commands) {
        let (used, passed) = (ticks(idler) - before, began.elapsed().as_millis() as u64 / 10);
        assert!(used < passed / 4, "`{words}` used {used} of {passed} ticks");
    }
    let notices = ["", "", "retry-queue: circuit 'c' is open, so its jobs wait\n", "", ""];
    for (worker, notice) in idlers.into_iter().zip(notices) {
        worker.signal(Signal::TERM);
        worker.wait().code(0).stderr(notice);
    }
}
