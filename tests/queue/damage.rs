//! Jobs that a worker cannot read, or whose results the database will not take.

use crate::fixture::{Kind, Queue, kind};

#[test]
fn an_unreadable_job_fails_alone() {
    let endless = r#"'"secs":18446744073709551615'"#;
    let body = match kind() {
        Kind::Postgres => "convert_to(REPLACE(convert_from(body, 'UTF8'), OLD, NEW), 'UTF8')",
        _ => "REPLACE(body, OLD, NEW)",
    };
    let body = body.replace("OLD", r#"'"secs":77'"#).replace("NEW", endless);
    let mut damage = vec![
        ("UPDATE retry_recipes SET body = 'rubbish'".into(), "policy is damaged"),
        (format!("UPDATE retry_recipes SET body = {body}"), "over 100 years"),
        ("DELETE FROM retry_recipes".into(), "policy is missing"),
        ("UPDATE retry_jobs SET progress = '['".into(), "progress is damaged"),
        ("UPDATE retry_jobs SET state = 'odd'".into(), "state is damaged"),
        ("UPDATE retry_jobs SET state = 'running'".into(), "state is damaged"),
        ("UPDATE retry_jobs SET gates = 'rubbish'".into(), "limit or circuit is damaged"),
        ("UPDATE retry_jobs SET timeout_ms = -1".into(), "timeout_ms is damaged"),
        ("UPDATE retry_jobs SET command = ''".into(), "cannot run"),
    ];
    if kind() == Kind::Sqlite {
        damage.push(("UPDATE retry_jobs SET attempts = 'many'".into(), "attempts is damaged"));
    }
    let queue = Queue::new();
    for (id, (change, _)) in (1..).zip(&damage) {
        queue.add("-a 1 --attempt-timeout 77s flaky 0");
        queue.sql(&format!("{change} WHERE id = {id}"));
    }
    let sound = queue.add("flaky 0");
    queue.sh("retry-queue list").code(0);
    queue.worker("--drain").wait().code(0).runs(1);
    assert_eq!(queue.story(sound), "succeeded: success");
    for (id, (_, why)) in (1..).zip(damage) {
        queue.sh(&format!("retry-queue wait {id}")).code(1).stderr_has(why);
        queue.sh(&format!("retry-queue show {id} && retry-queue list")).code(0);
    }
    queue.check_counts();
}

#[test]
fn a_job_of_a_later_format_is_left_for_a_newer_worker() {
    let queue = Queue::new();
    queue.sh("seq 5 | retry-queue add --each - -c 'flaky 0'; retry-queue add -c 'flaky 0'").code(0);
    queue.sql(r#"UPDATE retry_recipes SET body = '{"version":99,"anything":0}' WHERE id = 1"#);
    for _ in 0..2 {
        queue.worker("-j 1 --drain").wait().code(0).runs(1).stderr_has("version 99");
    }
    assert_eq!([1, 5, 6].map(|id| queue.story(id)), ["pending:", "pending:", "succeeded: success"]);
    for view in ["show 1", "list", "status"] {
        queue.sh(&format!("retry-queue {view}")).code(0).stdout_has("needs a newer retry-queue");
    }
    queue.check_counts();
}

#[test]
fn a_field_that_a_later_program_adds_is_passed_over() {
    let queue = Queue::new();
    queue.add("--concurrency-limit x=1 flaky 0");
    // A new field must not change this key for the jobs that do not use it.
    assert_eq!(queue.sql("SELECT gates FROM retry_jobs"), [r#"{"limit":{"name":"x","places":1}}"#]);
    queue.sql(r#"UPDATE retry_jobs SET progress = REPLACE(progress, '"cut"', '"new":1,"cut"')"#);
    queue.worker("--drain").wait().code(0).runs(1).stderr("");
}

#[test]
fn what_the_database_refuses_holds_up_no_other_job() {
    let queue = Queue::new();
    for (table, job) in [("retry_output", 1), ("retry_attempts", 2)] {
        queue.sql(&match kind() {
            Kind::Sqlite => format!(
                "CREATE TRIGGER refuse_{job} BEFORE INSERT ON {table} WHEN NEW.job = {job} \
                 BEGIN SELECT RAISE(ABORT, 'no'); END"
            ),
            _ => format!("ALTER TABLE {table} ADD CHECK (job <> {job})"),
        });
    }
    queue.sh("seq 3 | retry-queue add --each - -c 'flaky 0'").code(0);
    let ran = queue.worker("-j 3 --drain").wait();
    ran.code(0).runs(3).stderr_has("job 1: the database refuses its output");
    let stories = ["succeeded: success", "failed:", "succeeded: success"];
    assert_eq!([1, 2, 3].map(|id| queue.story(id)), stories);
    queue
        .sh("retry-queue logs 3; retry-queue wait 2")
        .stdout("v1\n")
        .stderr_has("refuses its result");
    queue.check_counts();
}
