//! Definitions, and the jobs that an application adds with SQL.

use std::collections::BTreeSet;

use serde_json::json;
use url::Url;

use crate::client::Client;
use crate::common::{Signal, wait_until};
use crate::fixture::{Kind, Queue, example, kind};

const INSERT: &str = "INSERT INTO retry_inbox (name, payload, job_key) VALUES";

#[test]
fn definitions_are_stored_replaced_listed_and_removed() {
    let queue = Queue::without_tables();
    queue.write("policy", "--delay 7s");
    queue.sh("retry-queue define pay --env TOKEN=hush -r 9 -- ./pay --now").code(0).stdout("");
    queue
        .sh("retry-queue define mail true; retry-queue define mail --options policy -c 'a | b'")
        .code(0);
    let ran = queue.sh("retry-queue define");
    ran.stdout_has("./pay --now")
        .stdout_has("--max-retries 9")
        .stdout_has("-c 'a | b'")
        .stdout_has("--delay 7s");
    ran.check(!ran.out.contains("hush") && ran.out.lines().count() == 3, "two lines and no secret");

    queue.sh("retry-queue define --remove pay && retry-queue define --remove mail").code(0);
    queue.sh("retry-queue define --remove pay").code(125).stderr_has("not defined");
    queue.sh("retry-queue define pay").code(125).stderr_has("no command");
    queue.sh("retry-queue define -c true").code(125).stderr_has("give a name");
    queue.sh("retry-queue define").code(0).stdout("no definitions\n");
}

#[test]
fn a_row_becomes_a_job_with_its_payload_and_key() {
    let queue = Queue::new();
    let script =
        "echo \"$RETRY_JOB_ID $RETRY_JOB_NAME ${RETRY_JOB_KEY-none}\"; cat; [ $RETRY_ATTEMPT = 2 ]";
    queue.sh(&format!("retry-queue define pay -d 0 -c '{script}'")).code(0);
    queue.sql(&format!(
        "{INSERT} ('pay', '{{\"ü\": \"$(id)\"}}', 'k; id'), ('pay', NULL, NULL), ('pay', '', '')"
    ));
    queue.sh("RETRY_JOB_KEY=outer retry-queue work --drain").code(0);
    let logs = queue.sh("for id in 1 2 3; do retry-queue logs $id; done");
    logs.stdout("1 pay k; id\n{\"ü\": \"$(id)\"}2 pay none\n3 pay none\n");
    assert_eq!(queue.story(1), "succeeded: exit success");
    assert_eq!(queue.json("status")["inbox"], json!([]));
    queue.sh("retry-queue prune --name pay").stdout("deleted 3 jobs\n");
    assert_eq!(
        queue.sql("SELECT id FROM retry_recipes UNION SELECT recipe FROM retry_inputs UNION SELECT job FROM retry_search"),
        [""; 0]
    );
}

#[test]
fn a_large_payload_arrives_whole() {
    let queue = Queue::new();
    queue.sh("retry-queue define count -- wc -c").code(0);
    queue.sql(&format!("{INSERT} ('count', '{}', NULL)", "x".repeat(900_000)));
    queue.sh("retry-queue work --drain && retry-queue logs 1").stdout("900000\n");
}

#[test]
fn a_row_that_could_never_be_a_job_fails_the_applications_insert() {
    let queue = Queue::new();
    let mut app = Client::connect(&queue.db).unwrap();
    let long = "x".repeat(256);
    for row in [
        "('', NULL, NULL)".into(),
        format!("('{long}', NULL, NULL)"),
        format!("('a', NULL, '{long}')"),
    ] {
        assert!(app.run(&format!("{INSERT} {row}")).is_err(), "{row}");
    }
}

#[test]
fn a_row_adds_nothing_while_its_key_is_in_use() {
    let queue = Queue::new();
    queue.sh("retry-queue define pay cat").code(0);
    queue.add("--name other --at 1h --key held true");
    queue.sql(&format!(
        "{INSERT} ('pay', 'a', 'held'), ('pay', 'b', 'k'), ('pay', 'c', 'k'), ('pay', 'd', NULL)"
    ));
    queue.sh("retry-queue work --drain --name pay; retry-queue list --ids").stdout("3\n2\n1\n");
    queue.sh("retry-queue logs 2; retry-queue logs 3").stdout("bd");
}

#[test]
fn a_row_waits_for_its_definition_and_holds_up_no_other() {
    let queue = Queue::new();
    queue.sh("retry-queue define known true; retry-queue define broken true").code(0);
    queue.sql("UPDATE retry_definitions SET body = 'junk' WHERE name = 'broken'");
    let worker = queue.ready_worker("");
    queue.sql(&format!(
        "{INSERT} ('later', NULL, 'a'), ('broken', NULL, NULL), ('known', NULL, 'b')"
    ));
    queue.sh("retry-queue wait --key b").code(0).stderr_lacks("no job matches");
    worker.await_stderr("leaving the inbox rows for 'broken'");
    let waiter = queue.spawn("exec retry-queue wait --key a");
    waiter.await_stderr("waits in the inbox for `retry-queue define`");
    queue.sh("retry-queue define later -a 1 false").code(0);
    waiter.wait().code(1);
}

#[test]
fn under_kills_each_committed_row_becomes_one_job_and_a_rolled_back_one_none() {
    let queue = Queue::new();
    queue.sh("retry-queue define note --initial-delay 1h cat").code(0);
    let mut random = fastrand::Rng::with_seed(7);
    let mut app = Client::connect(&queue.db).unwrap();
    let mut workers = [(); 3].map(|()| queue.worker(""));
    let mut committed = BTreeSet::new();
    for round in 0..60 {
        let payloads: Vec<_> =
            (0..random.usize(1..200)).map(|row| format!("{round}-{row}")).collect();
        let rows: Vec<_> =
            payloads.iter().map(|payload| format!("('note', '{payload}', NULL)")).collect();
        let commits = random.u8(0..4) > 0;
        let end = if commits { "COMMIT" } else { "ROLLBACK" };
        app.run(&format!("BEGIN; {INSERT} {}; {end}", rows.join(", "))).unwrap();
        committed.extend(payloads.into_iter().filter(|_| commits));
        // Not a wait for anything: it spreads the kills over the workers' transactions.
        std::thread::sleep(std::time::Duration::from_millis(random.u64(0..60)));
        let victim = std::mem::replace(&mut workers[random.usize(0..3)], queue.worker(""));
        victim.signal(Signal::KILL);
        victim.wait();
    }
    wait_until("the inbox is empty", || queue.sql("SELECT id FROM retry_inbox").is_empty());
    let data = if kind() == Kind::Postgres { "convert_from(data, 'UTF8')" } else { "data" };
    let mut stored = queue.sql(&format!(
        "SELECT {data} FROM retry_jobs j LEFT JOIN retry_inputs i ON i.recipe = j.recipe"
    ));
    stored.sort();
    assert!(stored.iter().eq(&committed), "{} jobs of {} rows", stored.len(), committed.len());
    queue.check_counts();
}

#[test]
fn the_manuals_python_adds_a_job_only_with_its_order() {
    let queue = Queue::new();
    let program = match kind() {
        Kind::Postgres => example("python"),
        Kind::Sqlite => example("python").replace("psycopg2", "sqlite3").replace("%s", "?"),
        Kind::MySql => {
            let url = Url::parse(&queue.db).unwrap();
            let (password, port, name) =
                (url.password().unwrap(), url.port().unwrap(), &url.path()[1..]);
            let login = format!(
                "host='127.0.0.1', port={port}, user='tester', password='{password}', db='{name}'"
            );
            example("python")
                .replace("psycopg2", "pymysql")
                .replace("os.environ[\"DATABASE_URL\"]", &login)
        }
    };
    queue.write("order.py", program).sh("retry-queue define order.payment cat").code(0);
    let run = "DATABASE_URL=$RETRY_QUEUE_DB /usr/bin/python3 order.py";
    queue.sh(run).code(1).stderr_has("orders");
    queue.sql("CREATE TABLE orders (id INTEGER)");
    queue.sh(run).code(0);
    queue
        .sh("retry-queue work --drain; retry-queue list --ids; retry-queue logs 1")
        .stdout("1\n{\"order\": 1234}");
    assert_eq!(queue.show(1)["key"], "pay-1234");
}

#[test]
fn the_printed_schema_makes_a_queue_that_works() {
    let queue = Queue::without_tables();
    let schema = queue.sh("retry-queue schema").code(0).out.clone();
    queue.sh("retry-queue list").code(125).stderr_has("no queue");
    queue.sql(&schema);
    queue.sh("retry-queue list && retry-queue define pay cat").code(0);
    queue.sql(&format!("{INSERT} ('pay', 'paid', NULL)"));
    queue.sh("retry-queue work --drain && retry-queue logs 1").stdout("paid");
}

#[test]
#[ignore = "needs a server, where transactions can overlap"]
fn an_applications_open_transaction_holds_up_no_other_row() {
    let queue = Queue::new();
    queue.sh("retry-queue define pay true").code(0);
    let mut app = Client::connect(&queue.db).unwrap();
    app.run(&format!("BEGIN; {INSERT} ('pay', NULL, NULL)")).unwrap();
    for _ in 0..2 {
        queue.sql(&format!("{INSERT} {}", ["('pay', NULL, NULL)"; 20].join(", ")));
        app.run(&format!("{INSERT} ('pay', NULL, NULL)")).unwrap();
    }
    let _worker = queue.worker("");
    wait_until("the committed rows have run", || queue.json("status")["counts"]["succeeded"] == 40);
    app.run("COMMIT").unwrap();
    wait_until("the others have", || queue.json("status")["counts"]["succeeded"] == 43);
}
