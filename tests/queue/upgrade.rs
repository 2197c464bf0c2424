//! A queue that version 1 wrote must go on working. Never make the `queue-v1` fixtures anew: add
//! files for each later version beside them.

use std::thread;
use std::time::{Duration, Instant};

use crate::common::wait_until;
use crate::fixture::{Kind, Queue, kind, peak_memory};

fn version_1_queue() -> Queue {
    let queue = Queue::without_tables();
    match kind() {
        Kind::Sqlite => _ = queue.write("queue.db", include_bytes!("../fixtures/queue-v1.db")),
        Kind::Postgres => _ = queue.sql(include_str!("../fixtures/queue-v1.postgres.sql")),
        Kind::MySql => _ = queue.sql(include_str!("../fixtures/queue-v1.mysql.sql")),
    }
    queue
}

/// Adds 10, 100, ... copies of job 9, with ids from a million up.
fn add_copies(queue: &Queue, digits: u32) {
    let tables: Vec<_> = (0..digits).map(|place| format!("retry_jobs d{place}")).collect();
    let id: String =
        (0..digits).map(|place| format!(" + d{place}.id * {}", 10u32.pow(place))).collect();
    queue.sql(&format!(
        "INSERT INTO retry_jobs (id, name, gates, run_id, recipe, command, created_at, state, progress, \
         attempts, due_at, claims, cancelling) SELECT 1000000 {id}, j.name, j.gates, j.run_id, j.recipe, \
         j.command, j.created_at, j.state, j.progress, 0, j.due_at, 0, 0 FROM retry_jobs j, {} WHERE j.id = 9",
        tables.join(", ")
    ));
}

#[test]
fn programs_may_race_to_migrate() {
    let queue = version_1_queue();
    add_copies(&queue, 4);
    let race = "await test -e go; retry-queue add -q --key k true";
    let racers = [(); 6].map(|()| queue.spawn(race));
    queue.write("go", "");
    for racer in racers {
        racer.wait().code(0).stdout("11\n").stderr("");
    }
    queue.check_counts();
}

#[test]
fn a_migration_that_is_killed_loses_nothing_and_finishes_next_time() {
    let queue = version_1_queue();
    add_copies(&queue, 4);
    let rows =
        || queue.sql("SELECT id, name, gates, state, due_at, progress FROM retry_jobs ORDER BY id");
    let before = rows();
    // Each try lives a little longer than the last, so the kills fall all through the migration.
    let mut lifetime = Duration::ZERO;
    wait_until("a try finishes", || {
        let started = Instant::now();
        let migrator = queue.spawn("exec retry-queue show 1");
        thread::sleep(lifetime.saturating_sub(started.elapsed()));
        lifetime += lifetime / 16 + Duration::from_millis(1);
        !migrator.stdout().is_empty()
    });
    assert!(rows() == before);
    queue.check_counts();
}

#[test]
fn memory_does_not_grow_with_the_rows_to_migrate() {
    let peaks = [1, 5].map(|digits| {
        let queue = version_1_queue();
        add_copies(&queue, digits);
        let migrator = queue.spawn("exec retry-queue dashboard");
        migrator.await_stdout("http");
        peak_memory(&migrator).unwrap()
    });
    assert!(peaks[1] < peaks[0] + (8 << 10), "{peaks:?} KiB");
}

#[test]
fn a_version_1_queue_is_listed_and_its_jobs_are_finished() {
    let queue = version_1_queue();
    let list = || queue.sh("retry-queue list | awk 'NR > 1 { print $1, $2, $3, $4, $5 }' | tac");
    list().stdout(
        "1 done succeeded 1 0\n2 lost failed 1 7\n3 dropped cancelled 0 -\n4 cut running 1 -\n\
         5 waiting pending 1 7\n6 full pending 0 -\n7 cron pending 0 -\n8 paused pending 0 -\n\
         9 item pending 0 -\n10 item pending 0 -\n",
    );
    queue.sh("retry-queue list --ids --grep ORDER-6").stdout("6\n");
    queue.sh("retry-queue logs 2").stdout("out\n").stderr("err\n");
    queue.sh("retry-queue add --key order-6 false").stdout("6\n");
    let policies = queue.sh("for id in 5 6 7 8 9; do retry-queue show $id | grep ^policy; done");
    policies.stdout(include_str!("../fixtures/queue-v1.policies"));

    queue.check_counts();
    queue.expire_leases();
    queue.sh("retry-queue run-now 3 5 6 7 8 9 10 && retry-queue work --drain").code(0);
    queue.sh("retry-queue list --state pending").stdout_has("paused");
    queue.sh("retry-queue resume paused && retry-queue work --drain").code(0);
    list().stdout(
        "1 done succeeded 1 0\n2 lost failed 1 7\n3 dropped succeeded 1 0\n4 cut succeeded 2 0\n\
         5 waiting succeeded 2 0\n6 full succeeded 2 3\n7 cron succeeded 1 0\n8 paused succeeded 1 1\n\
         9 item succeeded 1 0\n10 item succeeded 1 0\n",
    );
    let logs = queue.sh("for id in 5 6 10; do retry-queue logs $id; done; cat ~/hook");
    logs.stdout("attempt 2/6 after 7\nready in / with stored input\nb c\nsuccess\n");
    queue.check_counts();
}

#[test]
fn a_job_that_version_1_stored_to_be_turned_away_waits() {
    let queue = version_1_queue();
    let _holders = [(); 2].map(|()| queue.spawn("exec retry --concurrency-limit api=2 hang held"));
    queue.await_lines("held", 2);
    queue.sql("UPDATE retry_jobs SET deadline_at = NULL");
    let later = queue.add("--name full true");
    let _worker = queue.worker("--name full -j 1");
    queue.sh(&format!("retry-queue wait {later}")).code(0);
    assert_eq!(queue.story(6), "pending:");
}
