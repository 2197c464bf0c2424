//! Workers on several machines, each of which is a state folder of its own.

use std::collections::BTreeSet;
use std::io::Write;
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use crate::common::http::read_request;
use crate::common::{Job, Signal, wait_until};
use crate::fixture::Queue;

fn worker_on(queue: &Queue, machine: usize, options: &str) -> Job {
    queue.spawn(&format!("XDG_STATE_HOME=$HOME/{machine} exec retry-queue work {options}"))
}

/// Three workers, which have all seen what is in the queue.
fn fleet(queue: &Queue, options: &str) -> [Job; 3] {
    let workers = [0, 1, 2].map(|machine| worker_on(queue, machine, options));
    wait_until("all work", || queue.sql("SELECT id FROM retry_workers").len() == 3);
    workers
}

#[test]
fn a_limit_holds_across_machines_until_a_dead_workers_jobs_are_freed() {
    let queue = Queue::new();
    queue.sh("seq 9 | retry-queue add --each - --concurrency-limit api=2 -c 'hang pids'").code(0);
    let first = worker_on(&queue, 0, "-j 4 --lease 4s");
    queue.await_lines("pids", 2);
    let second = worker_on(&queue, 1, "-j 4");
    wait_until("both work", || queue.sql("SELECT id FROM retry_workers").len() == 2);
    assert_eq!(queue.json("status")["counts"]["running"], 2);
    first.signal(Signal::KILL);
    queue.await_lines("pids", 4);
    queue.await_heartbeat(&second);
    queue.sh("wc -l <pids; head -n 2 pids >old; gone old").code(0).stdout("4\n");
}

#[test]
fn a_rate_and_a_retry_after_hold_across_machines() {
    let queue = Queue::new();
    queue.add("--name asked -d 0 --retry-after -c 'echo Retry-After: 200; false'");
    let first = worker_on(&queue, 9, "");
    queue.await_story(1, "pending: exit");
    first.signal(Signal::TERM);
    first.wait();
    queue.add("--name asked --retry-after true");
    queue.sh("seq 9 | retry-queue add --each - --rate 1/h true").code(0);
    let _workers = fleet(&queue, "");
    queue.await_story(3, "succeeded: success");
    assert_eq!(queue.json("status")["counts"]["pending"], 10);
}

#[test]
fn one_circuit_stops_every_machine_and_each_says_so() {
    let queue = Queue::new();
    let circuit = "--circuit api --circuit-threshold 2 --circuit-cooldown 1h";
    let add =
        format!("seq 2 | retry-queue add --each - -d 0 {circuit} -c 'echo >>runs; [ -e up ]'");
    queue.sh(&add).code(0);
    let first = worker_on(&queue, 9, "-j 1");
    first.await_stderr("circuit 'api' is open");
    first.signal(Signal::TERM);
    first.wait();
    let workers = fleet(&queue, "");
    for worker in &workers {
        worker.await_stderr("circuit 'api' is open");
    }
    queue.sh("touch up").runs(2);
    queue.sql("DELETE FROM retry_gates WHERE name = 'api'");
    queue.sh("retry-queue wait 1 2").code(0);
    for worker in &workers {
        worker.await_stderr("circuit 'api' is closed again");
    }
}

#[test]
fn a_hook_holds_no_place_on_any_machine() {
    for hook in ["--on-failure", "--on-retry", "-a 1 --on-give-up"] {
        let queue = Queue::new();
        queue.add(&format!("-d 0 --concurrency-limit api=1 {hook} 'hang pids' false"));
        let _first = worker_on(&queue, 0, "-j 1");
        queue.await_lines("pids", 1);
        queue.add("--concurrency-limit api=1 true");
        let _second = worker_on(&queue, 1, "");
        queue.await_story(2, "succeeded: success");
    }
}

#[test]
fn a_retry_passes_the_shared_gates_after_its_hook() {
    let queue = Queue::new();
    queue.add(
        "-d 0 --concurrency-limit api=1 --on-retry 'touch hooked; await test -e pids' flaky 1",
    );
    let first = worker_on(&queue, 0, "-j 1");
    queue.await_file("hooked");
    let holder = queue.add("--name hang --concurrency-limit api=1 hang pids");
    let _second = worker_on(&queue, 1, "--name hang");
    queue.await_lines("pids", 1);
    queue.await_story(1, "pending: exit");
    queue.await_heartbeat(&first);
    queue
        .sh(&format!("cp runs before; retry-queue cancel {holder}; retry-queue wait 1"))
        .code(0)
        .file("before", "1\n")
        .runs(2);
}

#[test]
fn a_busy_name_does_not_keep_a_shared_limit_from_another_workers_name() {
    let queue = Queue::new();
    let limit = "--concurrency-limit api=1";
    let busy =
        format!("seq 3 | retry-queue add --each - --name busy --forever -d 0 {limit} flaky 999999");
    queue.sh(&busy).code(0);
    let _first = worker_on(&queue, 0, "-q --name busy");
    queue.await_lines("runs", 10);
    let _second = worker_on(&queue, 1, "--name quiet");
    let id = queue.add(&format!("--name quiet {limit} true"));
    queue.await_story(id, "succeeded: success");
}

#[test]
fn a_busy_worker_and_a_command_take_turns_under_a_rate() {
    let queue = Queue::new();
    queue
        .sh("seq 3 | retry-queue add --each - --forever -d 0 --rate api=10/s flaky 999999")
        .code(0);
    let _worker = queue.worker("-q");
    queue.await_lines("runs", 2);
    queue.sh("seq 3 | retry --each - --rate api=10/s true").code(0);
}

const WEBHOOKS: usize = 5000;
const LIMIT: usize = 4;
const RATE: (usize, Duration) = (300, Duration::from_secs(2));
const COOLDOWN: Duration = Duration::from_millis(500);
/// The requests, by their order of arrival, during which the service is down.
const OUTAGE: std::ops::Range<usize> = 3000..3018;

#[derive(Default)]
struct Log {
    arrivals: Vec<Instant>,
    at_once: usize,
    most_at_once: usize,
    delivered: BTreeSet<Vec<u8>>,
}

/// A service that fails every tenth request, and has one outage. Returns its URL.
fn serve(log: &Arc<Mutex<Log>>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    for _ in 0..4 * LIMIT {
        let (listener, log) = (listener.try_clone().unwrap(), Arc::clone(log));
        thread::spawn(move || {
            for mut client in listener.incoming().flatten() {
                let Ok(body) = read_request(&client) else { continue };
                let mut seen = log.lock().unwrap();
                let fails = seen.arrivals.len() % 10 == 9 || OUTAGE.contains(&seen.arrivals.len());
                seen.arrivals.push(Instant::now());
                seen.at_once += 1;
                seen.most_at_once = seen.most_at_once.max(seen.at_once);
                seen.delivered.extend((!fails).then_some(body));
                drop(seen);
                // The service's own work, during which requests can overlap.
                thread::sleep(Duration::from_millis(5));
                log.lock().unwrap().at_once -= 1;
                let status = if fails { 503 } else { 200 };
                let _ = write!(client, "HTTP/1.1 {status} -\r\nContent-Length: 0\r\n\r\n");
            }
        });
    }
    url
}

#[test]
#[ignore = "takes a minute"]
fn three_machines_deliver_webhooks_within_one_limit_rate_and_circuit() {
    let queue = Queue::new();
    let log = Arc::default();
    let (url, (count, period)) = (serve(&log), RATE);
    let gates = format!(
        "--concurrency-limit api={LIMIT} --rate api={count}/{period:?} --circuit api --circuit-cooldown {COOLDOWN:?}"
    );
    queue
        .sh(&format!("retry-queue define hook --forever -d 10ms {gates} -- curl -fs -d @- {url}"))
        .code(0);
    let rows: Vec<_> = (0..WEBHOOKS).map(|number| format!("('hook', '{number}')")).collect();
    queue.sql(&format!("INSERT INTO retry_inbox (name, payload) VALUES {}", rows.join(", ")));

    let mut workers = fleet(&queue, "-j 4");
    for step in (250..=WEBHOOKS).step_by(250) {
        wait_until("more are delivered", || log.lock().unwrap().delivered.len() >= step);
        if step == 1000 {
            let victim = std::mem::replace(&mut workers[0], worker_on(&queue, 0, "-j 4"));
            victim.signal(Signal::KILL);
        }
    }
    queue.sh("retry-queue wait --name hook").code(0);
    assert_eq!(queue.json("status")["counts"]["succeeded"], WEBHOOKS);
    for worker in &workers {
        worker.await_stderr("circuit 'api' is open");
        // A machine's own circuit closes only with its next job, and the others may have had all the rest.
        wait_until("its circuit closes", || {
            queue.sql("INSERT INTO retry_inbox (name) VALUES ('hook')");
            queue.sh("retry-queue wait --name hook").code(0);
            worker.stderr().contains("circuit 'api' is closed again")
        });
    }

    let Log { arrivals, most_at_once, .. } = &*log.lock().unwrap();
    assert!(*most_at_once <= LIMIT, "{most_at_once} at once");
    let tightest = arrivals.windows(count + 1).map(|some| some[count] - some[0]).min().unwrap();
    assert!(tightest >= period, "{} requests in {tightest:?}", count + 1);
    // By then only probes were let through, one for the whole fleet after each cooldown.
    let probing = arrivals[OUTAGE.end - 1] - arrivals[OUTAGE.end - 5];
    assert!(probing >= 3 * COOLDOWN, "five requests in {probing:?}");
    println!("{} requests, {most_at_once} at once, {} in {tightest:?}", arrivals.len(), count + 1);
}

#[test]
fn a_worker_that_is_stopping_serves_no_name() {
    let queue = Queue::new();
    queue.add("--name old hang pids");
    let stopping = worker_on(&queue, 0, "-j 4 --name old");
    queue.await_lines("pids", 1);
    stopping.signal(Signal::TERM);
    stopping.await_stderr("signal again");
    queue.add("--name old --concurrency-limit api=1 true");
    queue.add("--name new --concurrency-limit api=1 true");
    let _worker = worker_on(&queue, 1, "--name new");
    queue.await_story(3, "succeeded: success");
    queue.sh("retry-queue show 2").stdout_has("no worker serves");
}

#[test]
fn a_hook_before_a_retry_uses_no_turn_of_the_rate() {
    let queue = Queue::new();
    queue.add("-d 1h --rate api=1/h --on-retry 'touch hooked' flaky 1");
    let _worker = queue.worker("");
    queue.await_story(1, "pending: exit");
    queue.sql("DELETE FROM retry_gates");
    queue.sh("rm $XDG_STATE_HOME/retry/api.rate; retry-queue run-now 1").code(0);
    queue.await_story(1, "succeeded: exit success");
    assert!(queue.exists("hooked"));
}
