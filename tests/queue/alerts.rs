//! `work --on-give-up`, and how jobs, hooks and events know which job they are about.

use crate::common::Signal;
use crate::fixture::Queue;

const ALERT: &str = "--on-give-up 'echo \"$RETRY_JOB_ID $RETRY_JOB_NAME $RETRY_JOB_KEY $RETRY_EXIT $(cat)\" >>alerts'";

#[test]
fn each_job_that_fails_gives_one_alert_after_its_own_hook() {
    let queue = Queue::new();
    queue.sh("mkdir sub").code(0);
    queue.add("--name pay --key k --cwd sub -a 2 -d 0 --on-give-up 'echo own $RETRY_JOB_KEY >>../alerts' -c 'echo why >&2; exit 7'");
    queue.add("-d 0 flaky 1");
    queue.add("--at 1h false");
    queue
        .sh(&format!("retry-queue cancel 3; retry-queue work --drain {ALERT}"))
        .code(0)
        .file("alerts", "own k\n1 pay k 7 why\n");
}

#[test]
fn a_job_cannot_change_the_alerts_environment() {
    let queue = Queue::new();
    queue.add("--env TO=job --env RETRY_JOB_NAME=forged -a 1 false");
    let work = "TO=ops retry-queue work --drain --on-give-up 'echo $TO $RETRY_JOB_NAME >alerts'";
    queue.sh(work).code(0).file("alerts", "ops false\n");
}

#[test]
fn a_job_that_fails_without_running_gives_an_alert_too() {
    let queue = Queue::new();
    queue.add("--name damaged true");
    queue.sql("UPDATE retry_recipes SET body = 'junk'");
    queue
        .sh(&format!("retry-queue work --drain {ALERT}"))
        .code(0)
        .file("alerts", "1 damaged  125 \n");
}

#[test]
fn an_alert_that_its_workers_death_cut_short_is_given_again() {
    let queue = Queue::new();
    queue.add("-a 1 false");
    let worker = queue.worker("--on-give-up 'hang pids'");
    queue.await_lines("pids", 1);
    queue.kill_and_expire(worker);
    queue.sh(&format!("retry-queue work --drain {ALERT}; cut -d ' ' -f 1 alerts")).stdout("1\n");
}

#[test]
fn events_name_the_job() {
    let queue = Queue::new();
    queue.add("--name pay --key k true");
    queue.sh("retry-queue work --drain --events events").code(0);
    let events = queue.json_lines("events");
    assert_eq!(events.len(), 3);
    for event in events {
        assert!(
            event["job_id"] == 1 && event["job_name"] == "pay" && event["job_key"] == "k",
            "{event}"
        );
    }
}

#[test]
fn a_worker_that_is_told_to_end_a_jobs_hook_still_gives_the_alert() {
    let queue = Queue::new();
    queue.add("-a 1 --on-give-up 'hang pids' false");
    let worker = queue.worker(ALERT);
    queue.await_lines("pids", 1);
    worker.signal(Signal::TERM);
    worker.await_stderr("signal again");
    worker.signal(Signal::TERM);
    worker.wait().code(0).file("alerts", "1 false  1 \n");
}

#[test]
fn a_jobs_time_limits_do_not_end_the_alert() {
    let queue = Queue::new();
    queue.add("-a 1 --hook-timeout 1ms --on-success true false");
    queue
        .sh("retry-queue work --drain --on-give-up 'sleep 0.3; touch alerted'")
        .file("alerted", "");
}
