//! The manual's least-privilege roles.

use url::Url;

use crate::client::Client;
use crate::fixture::{Kind, Queue, examples, kind};

#[test]
#[ignore = "needs a server, without a pooler"]
fn a_worker_needs_no_more_than_rows_and_an_application_only_the_inbox() {
    let queue = Queue::new();
    let database = Url::parse(&queue.db).unwrap().path()[1..].to_owned();
    // Roles belong to the whole server, so each test has its own.
    let suffix = &database[database.len() - 8..];
    let [worker, app] = ["worker", "app"].map(|role| format!("{role}_{suffix}"));
    let (heading, login) = match kind() {
        Kind::Postgres => ("-- PostgreSQL", "PASSWORD"),
        _ => ("-- MySQL", "IDENTIFIED BY"),
    };
    for role in [&worker, &app] {
        queue.sql(&format!("CREATE USER {role} {login} 'pw'"));
    }
    let grants = examples("sql").into_iter().find(|sql| sql.contains(heading)).unwrap();
    let grants = grants
        .replace("TO worker", &format!("TO {worker}"))
        .replace("TO app", &format!("TO {app}"));
    queue.sql(&grants.replace("jobs.", &format!("{database}.")));
    let url_of = |role: &str| {
        let mut url = Url::parse(&queue.db).unwrap();
        url.set_username(role).and(url.set_password(Some("pw"))).unwrap();
        url.to_string()
    };

    let mut app = Client::connect(&url_of(&app)).unwrap();
    app.run("INSERT INTO retry_inbox (name, payload, job_key) VALUES ('pay', 'paid', 'k')")
        .unwrap();
    for table in ["retry_inbox", "retry_jobs", "retry_definitions"] {
        assert!(app.run(&format!("SELECT name FROM {table}")).is_err());
        assert!(app.run(&format!("UPDATE {table} SET name = 'x'")).is_err());
    }
    let script = "retry-queue define pay --circuit c --rate 9/s cat; retry-queue work --drain; \
        retry-queue status >/dev/null; retry-queue logs 1; retry-queue prune 1";
    let ran = queue.sh(&format!("set -e; export RETRY_QUEUE_DB={}; {script}", url_of(&worker)));
    ran.code(0).stdout("paiddeleted 1 job\n");
}
