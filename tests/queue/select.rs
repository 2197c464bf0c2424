//! Choosing jobs by state, name, key, text and time.

use crate::common::wait_until;
use crate::fixture::{Queue, millis};

/// Jobs 1 and 2 have failed, 3 has succeeded, and 4 and 5 are pending.
fn mixed() -> Queue {
    let queue = Queue::new();
    queue.add("--name pay --key Order-1234 -a 1 false");
    queue.add("--name mail -a 1 -c 'echo ОШИБКА für Zoë; false'");
    queue.add("--name pay true order 77");
    queue.drain();
    queue.add("--name pay --at 1h -- echo 100% 'a_b\\c' --force");
    queue.add("--name mail --at 1h echo $(seq 3000) needle");
    queue
}

#[test]
fn each_selector_finds_its_jobs() {
    let queue = mixed();
    let cases = [
        ("", "5 4 3 2 1"),
        ("--limit 2", "5 4"),
        ("--state failed", "2 1"),
        ("--state failed --state succeeded", "3 2 1"),
        ("--state pending,failed --name mail", "5 2"),
        ("--name pay --name mail --limit 4", "5 4 3 2"),
        ("--key Order-1234", "1"),
        ("--key order-1234", ""),
        ("--grep ORDER", "3 1"),
        ("--grep 'order 77'", "3"),
        ("--grep '77 order'", ""),
        ("--grep MAIL", "5 2"),
        ("--grep ошибка", "2"),
        ("--grep 'FÜR ZOË'", "2"),
        ("--grep Needle", "5"),
        ("--grep %", "4"),
        ("--grep '_b\\c'", "4"),
        ("--grep --force", "4"),
        ("--grep \"' OR 1=1\"", ""),
        ("--grep pipefail", ""),
        ("--grep e --state failed,succeeded --name pay", "3 1"),
        ("--grep false --key Order-1234", "1"),
        ("--since 1h --state failed", "2 1"),
        ("--since 2090-01-01", ""),
    ];
    for (selector, ids) in cases {
        queue
            .sh(&format!("set -o pipefail; retry-queue list --ids {selector} | paste -sd ' '"))
            .code(0)
            .stdout(&format!("{ids}\n"));
    }
}

#[test]
fn since_counts_from_when_a_job_ended() {
    let queue = mixed();
    queue.sql("UPDATE retry_jobs SET created_at = created_at - 3 * 86400000");
    queue.sql("UPDATE retry_jobs SET ended_at = created_at WHERE id = 1");
    for since in ["2h", "'2h ago'", "$(date -d '-1 hour' +%H:%M)"] {
        queue.sh(&format!("retry-queue list --ids --since {since}")).stdout("3\n2\n");
    }
    queue.sh("retry-queue list --since 5").code(125).stderr_has("write 90s");
}

#[test]
fn a_change_says_how_many_jobs_it_touched() {
    let queue = mixed();
    queue.sh("retry-queue run-now --state failed --name pay").code(0).stdout("made 1 job due\n");
    queue.sh("retry-queue cancel --name pay").code(0).stdout("cancelled 2 jobs\n").stderr("");
    queue.sh("retry-queue cancel --state succeeded").code(0).stdout("cancelled 0 jobs\n");
    queue.sh("retry-queue prune --name mail").code(0).stdout("deleted 1 job\n");
    queue.sh("retry-queue prune --name pay --older-than 1h").stdout("deleted 0 jobs\n");
    queue.sh("retry-queue prune 3 5").code(125).stderr_has("job 5 has not ended");
    queue.sh("retry-queue prune 3").code(0).stdout("deleted 1 job\n");
    assert_eq!([1, 4, 5].map(|id| queue.story(id)), ["cancelled: exit", "cancelled:", "pending:"]);
    queue.check_counts();
}

#[test]
fn a_change_to_no_named_jobs_is_refused() {
    let queue = mixed();
    for command in ["run-now", "cancel", "wait", "prune"] {
        queue.sh(&format!("retry-queue {command}")).code(125).stderr_has("say which jobs");
        for words in ["--grep ''", "--name ''", "1 --state failed", "--grep pay --grep 1"] {
            queue.sh(&format!("retry-queue {command} {words}")).code(125).stdout("");
        }
    }
    assert_eq!(queue.json("status")["counts"]["pending"], 2);
}

#[test]
fn of_the_failed_jobs_with_one_key_the_newest_runs_again() {
    let queue = Queue::new();
    queue.sh("for _ in 1 2; do retry-queue add --key k -a 1 --now false; done");
    let ran = queue.sh("retry-queue run-now --state failed");
    ran.code(0).stdout("made 1 job due\n").stderr_has("job 1 has the same key as job 2");
}

#[test]
fn run_now_puts_a_job_ahead_of_the_backlog() {
    let queue = Queue::new();
    let note = "-c 'echo $RETRY_JOB_ID >>order'";
    queue.sh(&format!("seq 4 | retry-queue add --each - --name bulk {note}")).code(0);
    queue.add(&format!("--name urgent {note}"));
    queue.sh("retry-queue run-now 3 && retry-queue run-now --name urgent").code(0);
    let [oldest, urgent] = [1, 5].map(|id| millis(&queue.show(id)["due"]));
    let ages = queue.json("status")["names"].clone();
    let age = |name: usize| ages[name]["oldest_due_seconds"].as_f64().unwrap();
    assert_eq!(((age(0) - age(1)) * 1000.0).round() as i64, urgent - oldest);
    queue.sh("retry-queue work -j 1 --drain").file("order", "5\n3\n1\n2\n4\n");
}

#[test]
fn cancelling_by_name_misses_no_job_that_a_worker_is_retrying() {
    let queue = Queue::new();
    queue.sh("seq 3000 | retry-queue add --each - --name loop --forever -d 0 false").code(0);
    let _worker = queue.worker("-q -j 4");
    wait_until("jobs are retried", || queue.show(200)["attempts"] != 0);
    queue.sh("retry-queue cancel --name loop").code(0).stdout("cancelled 3000 jobs\n");
    assert_eq!(queue.json("status")["counts"]["cancelled"], 3000);
    queue.check_counts();
}

#[test]
fn a_few_jobs_are_found_among_many() {
    let queue = Queue::new();
    queue.add("--name few true");
    queue.sh("seq 9000 | retry-queue add --each - --name many true").code(0);
    queue.add("--name few true");
    queue.sh("retry-queue list --ids --name few").stdout("9002\n1\n");
    queue.sh("retry-queue list --ids --grep 'true 4321'").stdout("4322\n");
    queue.sh("retry-queue list --ids --name few --grep TRUE").stdout("9002\n1\n");
    queue.sh("retry-queue list --ids --name many | cmp - <(seq 9001 -1 2)").code(0);
}

#[test]
fn wait_takes_a_selector_and_a_timeout() {
    let queue = mixed();
    queue.sh("retry-queue wait --state succeeded").code(0).stderr("");
    queue.sh("retry-queue wait --key Order-1234").code(1).stderr_has("job 1 failed");
    queue.sh("retry-queue wait --name none").code(0).stderr_has("no job matches");
    let ran = queue.sh("retry-queue wait --timeout 100ms --state pending");
    ran.code(124).stderr_has("no worker serves").stderr_has("job 4 has not ended after 100ms");
}

#[test]
fn a_script_is_shown_as_a_script() {
    let queue = Queue::new();
    queue.sh("echo item | retry-queue add --each - -c 'echo \"$1\" | wc'").code(0);
    for command in ["list", "show 1"] {
        let ran = queue.sh(&format!("retry-queue {command}"));
        ran.stdout_has("-c 'echo \"$1\" | wc' item")
            .check(!ran.out.contains("pipefail"), "no shell");
    }
    assert_eq!(queue.show(1)["script"], "echo \"$1\" | wc");
}

#[test]
fn a_selector_leaves_a_failed_job_whose_key_has_succeeded_since() {
    let queue = Queue::new();
    queue.sh("for program in false true; do retry-queue add --key k -a 1 --now $program; done");
    queue.sh("retry-queue run-now --state failed").code(0).stdout("made 0 jobs due\n");
    queue.sh("retry-queue run-now 1").code(0);
}
