//! `status`, and being told why a job is not running.

use serde_json::json;

use crate::common::{Job, Signal, wait_until};
use crate::fixture::{Queue, example};

/// A queue with something of everything, and its worker.
fn troubled() -> (Queue, Job) {
    let queue = Queue::new();
    let circuit = "--circuit api --circuit-threshold 1 --circuit-cooldown 1h";
    queue.add(&format!("--name pay -d 0 {circuit} false"));
    queue.add("--name pay true");
    queue.add("--name $'odd \"\\\\\\n\\e[0m' true");
    queue.sh("retry-queue pause held").code(0);
    queue.sql("INSERT INTO retry_inbox (name) VALUES ('typo'), ('typo')");
    let worker = queue.ready_worker("--name pay -j 3");
    queue.await_story(1, "pending: exit");
    queue.await_story(2, "succeeded: success");
    (queue, worker)
}

#[test]
fn json_has_all_that_needs_attention() {
    let (queue, _worker) = troubled();
    let status = queue.json("status");
    let counts = json!({"pending": 2, "running": 0, "succeeded": 1, "failed": 0, "cancelled": 0});
    assert_eq!(status["counts"], counts);
    assert!(status["oldest_due_seconds"].as_f64().unwrap() > 0.0);
    assert_eq!(status["workers"][0]["slots"], 3);
    assert_eq!(status["workers"][0]["names"], json!(["pay"]));
    assert_eq!(status["paused"], json!(["held"]));
    assert_eq!(status["unserved"], json!(["odd \"\\\n\x1b[0m"]));
    assert_eq!(status["open_circuits"][0]["name"], "api");
    assert_eq!(status["inbox"], json!([{"name": "typo", "rows": 2, "defined": false}]));
    assert_eq!(status["names"][2]["counts"]["succeeded"], 1);
}

#[test]
fn text_has_the_same_and_no_control_codes() {
    let (queue, _worker) = troubled();
    let ran = queue.sh("retry-queue status");
    for part in [
        "2 pending",
        "0 of 3 busy",
        "'api' is open",
        "2 rows for 'typo'",
        "paused",
        "no worker serves",
    ] {
        ran.stdout_has(part);
    }
    ran.check(!ran.out.contains('\x1b'), "no escape");
}

#[test]
fn metrics_have_the_same() {
    let (queue, _worker) = troubled();
    let ran = queue.sh("retry-queue status --prometheus");
    let samples = [
        r#"jobs{name="pay",state="succeeded"} 1"#,
        "jobs{name=\"odd \\\"\\\\\\n\x1b[0m\",state=\"pending\"} 1",
        r#"paused{name="held"} 1"#,
        r#"serving_workers{name="pay"} 1"#,
        r#"circuit_open{circuit="api"} 1"#,
        r#"inbox_rows{name="typo",defined="false"} 2"#,
        "workers 1",
    ];
    for sample in samples {
        ran.stdout_has(&format!("\nretry_queue_{sample}\n"));
    }
}

#[test]
#[ignore = "needs Prometheus"]
fn promtool_accepts_the_metrics_and_the_manuals_alerts() {
    let (queue, _worker) = troubled();
    let check = "set -o pipefail; retry-queue status --prometheus | promtool check metrics";
    queue.sh(check).code(0).stderr("");
    queue.write("rules.yml", example("yaml"));
    queue.sh("promtool check rules rules.yml").code(0);
}

#[test]
fn a_dead_worker_and_its_job_are_shown_as_lost() {
    let queue = Queue::new();
    queue.add("hang pids");
    let worker = queue.worker("--lease 2s");
    queue.await_lines("pids", 1);
    worker.signal(Signal::KILL);
    wait_until("it is lost", || queue.json("status")["lost_workers"][0]["running"] == 1);
    assert_eq!(queue.json("status")["workers"], json!([]));
    queue.sh("retry-queue list").stdout_has("is lost");
}

/// Adds a job, and checks that every command gives this reason why it waits.
#[track_caller]
fn is_explained(queue: &Queue, options: &str, why: &str) {
    let id =
        queue.sh(&format!("retry-queue add {options} true")).code(0).stderr_has(why).out.clone();
    let id = id.trim();
    queue.sh(&format!("retry-queue wait --timeout 1ms {id}")).code(124).stderr_has(why);
    for command in ["list --limit 1", &format!("show {id}"), &format!("show {id} --json")] {
        queue.sh(&format!("retry-queue {command}")).stdout_has(why);
    }
}

#[test]
fn every_command_says_what_holds_a_job() {
    let queue = Queue::new();
    is_explained(&queue, "--name alone", "no worker serves");
    let _worker = queue.ready_worker("--name true --name hang --name false --name held");
    is_explained(&queue, "--name other", "no worker serves");
    queue.sh("retry-queue pause held").code(0);
    is_explained(&queue, "--name held", "paused");

    queue.add("--concurrency-limit db=1 hang pids");
    queue.await_lines("pids", 1);
    is_explained(&queue, "--concurrency-limit db=1", "--concurrency-limit 'db' is full");

    let first = queue.add("--rate api=1/h true");
    queue.await_story(first, "succeeded: success");
    is_explained(&queue, "--rate api=1/h", "--rate 'api'=1/1h allows");

    let first = queue.add("-a 1 --circuit c --circuit-threshold 1 --circuit-cooldown 1h false");
    queue.await_story(first, "failed: exit");
    is_explained(&queue, "--circuit c", "--circuit 'c' is open");
}

#[test]
fn a_job_that_nothing_holds_is_added_in_silence() {
    let queue = Queue::new();
    queue.sh("retry-queue add -q true").code(0).stderr("");
    let _worker = queue.ready_worker("");
    queue.sh("retry-queue wait $(retry-queue add true)").code(0).stderr("");
}

#[test]
fn a_limit_that_a_command_fills_on_the_workers_machine_is_explained() {
    let queue = Queue::new();
    let _holder = queue.spawn("exec retry --concurrency-limit db=1 hang held");
    queue.await_lines("held", 1);
    queue.add("--concurrency-limit db=1 true");
    let _worker = queue.worker("");
    queue
        .spawn("exec retry-queue wait 1")
        .await_stderr("machine, --concurrency-limit 'db' is full");
}
