//! Workers that die, freeze or lose the database. A few tests sit out a real lease; the others
//! end it in the database.

use jiff::Timestamp;

use crate::common::{Signal, wait_until};
use crate::fixture::Queue;

/// The first attempt leaves processes of each kind; a later one fails if any is still there.
const LITTER: &str = r#"
    echo $RETRY_ATTEMPT/$RETRY_MAX_ATTEMPTS >>counts
    if [ -e pids ]; then echo $RETRY_ID >>ids; gone pids; exit; fi
    echo $RETRY_ID >>ids; echo before
    (setsid hang pids &)
    (trap '' TERM HUP; hang pids) &
    (env -i PATH="$PATH" SANDBOX="$SANDBOX" hang pids; :) &
    hang pids
"#;

fn add_litterer(queue: &Queue) {
    queue.write("job", LITTER);
    queue.add("-a 2 -d 1h sh job");
}

#[test]
fn a_killed_workers_attempt_is_recorded_and_its_rerun_overlaps_nothing() {
    let queue = Queue::new();
    add_litterer(&queue);
    let worker = queue.worker("--lease 4s");
    queue.await_lines("pids", 4);
    queue.sh("await sh -c 'retry-queue logs 1 | grep before'");
    worker.signal(Signal::KILL);
    queue.drain();
    assert_eq!(queue.story(1), "succeeded: cut success");
    queue
        .sh("uniq -c ids")
        .stdout_has(" 2 ")
        .then("retry-queue logs 1 --attempt 1")
        .stdout("before\n");
    assert!(queue.sql("SELECT id FROM retry_workers").is_empty());
    queue.check_counts();
}

#[test]
fn leftovers_of_a_retry_inside_the_job_are_killed_too() {
    let queue = Queue::new();
    queue.add("-- retry -a 1 sh -c '[ -e pids ] && exec gone pids; hang pids & wait'");
    let worker = queue.worker("");
    queue.await_lines("pids", 1);
    queue.kill_and_expire(worker);
    queue.drain();
    assert_eq!(queue.story(1), "succeeded: cut success");
}

#[test]
fn a_job_that_kills_its_workers_ends_too() {
    let queue = Queue::new();
    queue.add("-a 2 --on-give-up 'echo $RETRY_REASON >>hook' -- sh -c 'flaky 0; kill -KILL $PPID'");
    for _ in 0..2 {
        queue.worker("").wait().killed_by(Signal::KILL);
        queue.expire_leases();
    }
    let workers = [(); 3].map(|()| queue.worker("--drain"));
    workers.into_iter().for_each(|worker| _ = worker.wait().code(0));
    queue
        .sh("retry-queue wait 1")
        .code(1)
        .stderr_has("worker died")
        .runs(2)
        .file("hook", "exhausted\n");
    assert_eq!(queue.story(1), "failed: cut cut");
}

#[test]
fn a_job_that_kills_its_workers_takes_no_other_with_it() {
    let queue = Queue::new();
    // The healthy ones are still running each time that the killer strikes beside them.
    let healthy = "echo >>begun; [ $RETRY_ATTEMPT -gt 2 ] || exec hang";
    queue.add("-a 2 sh -c '[ $RETRY_ATTEMPT -gt 2 ] || await has-lines $((RETRY_ATTEMPT * 3)) begun; kill -KILL $PPID'");
    queue.sh(&format!("seq 3 | retry-queue add --each - -a 2 -c '{healthy}'")).code(0);
    for _ in 0..4 {
        queue.worker("-j 4 --drain").wait().killed_by(Signal::KILL);
        queue.expire_leases();
    }
    queue.drain();
    assert_eq!(queue.story(1), "failed: cut cut cut cut");
    assert_eq!([2, 3, 4].map(|id| queue.story(id)), ["succeeded: cut cut success"; 3]);
    queue.check_counts();
}

#[test]
fn a_job_that_must_run_alone_waits_for_the_running_ones_and_lets_no_other_start() {
    let queue = Queue::new();
    queue.add("--name first -c 'await test -e go; echo first >>order'");
    let _worker = queue.worker("-j 3 --name first --name suspect --name last");
    queue.await_story(1, "running:");
    queue.add("--name suspect --at 1h -c 'echo suspect >>order; sleep 0.2; echo suspect >>order'");
    queue.sql(r#"UPDATE retry_jobs SET progress = REPLACE(progress, '"cut"', '"lost_workers":2,"cut"') WHERE id = 2"#);
    queue.sh("retry-queue run-now 2").code(0);
    queue.await_story(2, "running:");
    queue.add("--name last -c 'echo last >>order'");
    queue.sh("touch go; retry-queue wait 1 2 3").file("order", "first\nsuspect\nsuspect\nlast\n");
}

#[test]
fn a_job_with_no_retries_is_never_run_again() {
    let queue = Queue::new();
    queue.sh("seq 2 | retry-queue add --each - -r 0 -c 'flaky 0; hang pids'").code(0);
    let worker = queue.worker("-j 2");
    queue.await_lines("pids", 2);
    queue.kill_and_expire(worker);
    queue.worker("--drain").wait().code(0).runs(2);
    assert_eq!([1, 2].map(|id| queue.story(id)), ["failed: cut"; 2]);
}

#[test]
fn jobs_that_were_claimed_ahead_lose_nothing_with_their_worker() {
    let kill_worker = |_| {
        let queue = Queue::new();
        queue.sh("seq 150 | retry-queue add --each - --name n -a 2 true").code(0);
        queue.add("--name n -a 2 sh -c 'mkdir struck || exit 0; kill -KILL $PPID'");
        queue.sh("seq 100 | retry-queue add --each - --name n -a 2 -d 0 false").code(0);
        queue.worker("-j 1").wait().killed_by(Signal::KILL);
        let ahead = queue.sql("SELECT id FROM retry_jobs WHERE id > 151 AND state = 'running'");
        (!ahead.is_empty()).then_some(queue)
    };
    // A worker claims ahead only while its jobs are quick, which on a busy machine they may not be.
    let queue = (0..20).find_map(kill_worker).expect("no job was claimed ahead");
    queue.expire_leases();
    queue.drain();
    let unrun = "SELECT reason, COUNT(*) FROM retry_attempts WHERE job > 151 GROUP BY reason";
    assert_eq!(queue.sql(unrun), ["exit 200"]);
    queue.sh("retry-queue wait $(seq 151)").code(0);
    queue.check_counts();
}

#[test]
fn a_longer_lease_rides_out_a_longer_outage() {
    let queue = Queue::new();
    queue.add("--name patient -c 'touch patient; await test -e go'");
    queue.add("--name hasty hang hasty");
    let patient = queue.worker("--name patient --lease 1m");
    let hasty = queue.worker("--name hasty --lease 4s");
    queue.await_file("patient");
    queue.await_file("hasty");
    let blocker = queue.block_workers();
    hasty.await_stderr("cannot renew the lease");
    patient.await_stderr("trying again");
    blocker.close();
    patient.await_stderr("answers again");
    queue.sh("touch go; retry-queue wait 1").code(0);
    assert_eq!(queue.story(1), "succeeded: success");
    queue.sh("retry-queue work --lease 1s").code(125).stderr_has("at least 2s");
}

/// A step of the database's clock is the opposite step of all that it has stored.
#[test]
fn a_step_of_the_databases_clock_neither_cuts_a_job_nor_hides_a_dead_worker() {
    let queue = Queue::new();
    queue.add("-c 'touch started; await test -e go'");
    let healthy = queue.worker("-j 1 --lease 1m");
    queue.await_file("started");
    queue.freeze(&healthy);
    queue.sql("UPDATE retry_workers SET lease_ends_at = lease_ends_at - 3600000");
    let other = queue.ready_worker("--name none --lease 2s");
    queue.await_heartbeat(&other);
    healthy.signal(Signal::CONT);
    queue.sh("touch go; retry-queue wait 1").code(0);
    assert_eq!(queue.story(1), "succeeded: success");
    drop([healthy, other]);

    queue.add("-c '[ -e pids ] || exec hang pids'");
    let doomed = queue.worker("--lease 3s");
    queue.await_lines("pids", 1);
    drop(doomed);
    queue.sql("UPDATE retry_workers SET lease_ends_at = lease_ends_at + 3600000");
    queue.drain();
    assert_eq!(queue.story(2), "succeeded: cut success");
}

#[test]
fn a_last_hook_that_kills_its_worker_is_not_run_for_ever() {
    let queue = Queue::new();
    queue.add("-a 1 --on-give-up 'kill -KILL $PPID' -- sh -c 'kill -KILL $PPID'");
    for _ in 0..2 {
        queue.worker("").wait().killed_by(Signal::KILL);
        queue.expire_leases();
    }
    queue.drain();
    assert_eq!(queue.story(1), "failed: cut");
}

#[test]
fn recovering_many_jobs_does_not_kill_their_last_hooks() {
    let queue = Queue::new();
    let hook =
        "--on-give-up 'echo >>begun; await has-lines 40 begun; echo >>runs' --hook-timeout 20s";
    queue.sh(&format!("seq 40 | retry-queue add --each - -a 1 {hook} -c 'hang pids'")).code(0);
    let doomed = queue.worker("-j 40");
    queue.await_lines("pids", 40);
    let heirs = [(); 2].map(|()| queue.worker("-j 40 --drain"));
    wait_until("all work", || queue.sql("SELECT id FROM retry_workers").len() == 3);
    doomed.signal(Signal::KILL);
    doomed.wait();
    queue.sql("UPDATE retry_workers SET lease_ms = 0 WHERE id IN (SELECT worker FROM retry_jobs)");
    heirs.into_iter().for_each(|heir| _ = heir.wait().code(0).runs(40));
}

#[test]
fn a_frozen_workers_stale_result_is_ignored() {
    let queue = Queue::new();
    let job = "echo from $RETRY_ATTEMPT; echo $$ >>pids; await test -e go$RETRY_ATTEMPT; flaky 1 9";
    queue.add(&format!("--success-exit 9 -a 2 -c '{job}'"));
    let frozen = queue.worker("-j 1");
    queue.await_lines("pids", 1);
    queue.freeze(&frozen);
    queue.sh("touch go1; await gone pids");
    queue.expire_leases();
    let heir = queue.worker("--drain");
    queue.await_lines("pids", 2);

    frozen.signal(Signal::CONT);
    frozen.signal(Signal::TERM);
    frozen.wait().code(0);
    assert_eq!(queue.story(1), "running: cut");
    queue.write("go2", "");
    heir.wait().code(0).then("retry-queue logs 1").stdout("from 2\nv2\n");
    assert_eq!(queue.story(1), "failed: cut exit");
    queue.check_counts();
}

#[test]
fn a_worker_that_thaws_past_its_lease_runs_no_hook_for_the_lost_attempt() {
    let queue = Queue::new();
    queue.add("--on-failure 'touch hook' -c '[ -e pids ] || exec hang pids'");
    let worker = queue.worker("--lease 4s");
    queue.await_lines("pids", 1);
    worker.signal(Signal::STOP);
    // As the job's next worker would.
    queue.sh("kill -KILL $(cat pids) && await gone pids").code(0);
    let lease_end: i64 = queue.sql("SELECT lease_ends_at FROM retry_workers")[0].parse().unwrap();
    wait_until("the lease is over", || Timestamp::now().as_millisecond() > lease_end);
    worker.signal(Signal::CONT);
    wait_until("the attempt is recorded", || queue.story(1) != "running:");
    assert!(queue.story(1).contains(": cut"), "{}", queue.story(1));
    queue.sh("retry-queue wait 1").code(0).no_file("hook");
}

#[test]
fn a_worker_that_cannot_renew_ends_its_attempts_and_later_goes_on() {
    let queue = Queue::new();
    add_litterer(&queue);
    let worker = queue.worker("--name sh");
    queue.await_lines("pids", 4);
    let guest = queue.spawn("exec retry-queue add --now --name guest hang guest");
    queue.await_lines("guest", 1);
    let blocker = queue.block_workers();
    worker.await_stderr("cannot renew the lease");
    queue.sh("await gone pids; await gone guest");
    blocker.close();
    queue.sh("retry-queue wait 1").code(0);
    assert_eq!(queue.story(1), "succeeded: cut success");
    assert_eq!(queue.read("counts"), "1/2\n2/3\n", "the outage used no retry");
    // Whether or not it could still say so to the database, its job is left to the workers.
    guest.wait().code(75).stdout("2\n");
    worker.signal(Signal::TERM);
    worker.wait().code(0);
}

#[test]
fn a_worker_and_a_follower_outlive_an_outage() {
    let queue = Queue::alone();
    queue.add("-d 0 -c 'echo started; await test -e go'");
    queue.add("--at 1h true");
    let (worker, follower) = (queue.worker(""), queue.spawn("exec retry-queue logs 1 --follow"));
    follower.await_stdout("started");
    queue.crash(|| queue.write("go", "").exists("go") && worker.stderr().contains("trying again"));
    queue.sh("retry-queue run-now 2 && retry-queue wait 1 2").code(0);
    follower.wait().code(0);
    worker.signal(Signal::TERM);
    worker.wait().code(0).stderr_has("answers again");
    queue.check_counts();
}
