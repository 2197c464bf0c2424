//! A sandbox with an empty queue of its own. That is a SQLite file, unless these name a server:
//!
//! | variable | value |
//! | --- | --- |
//! | `RETRY_TEST_DB` | the URL that `scripts/test-db start KIND DIR` prints |
//! | `RETRY_TEST_DB_CRASH` | `scripts/test-db crash KIND DIR` |
//! | `RETRY_TEST_DB_CA` | `DIR/ca.crt` |
//!
//! The tests that make sense only on a server are ignored; add `-- --include-ignored` there,
//! and `--skip postgres::` or `--skip mysql::` for the other kind. Through a pooler, skip both,
//! and `roles::`.

use std::ops::Deref;
use std::process::{Command, Stdio};
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::{env, fs};

use serde_json::Value;
use url::Url;

use crate::client::{self, Client};
use crate::common::{Job, Sandbox, Signal, wait_until};

/// Shared by the tests that use the server, and held alone by one that crashes it.
static SERVER: RwLock<()> = RwLock::new(());

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Sqlite,
    Postgres,
    MySql,
}

pub fn kind() -> Kind {
    match server() {
        None => Kind::Sqlite,
        Some(url) if url.starts_with("postgres") => Kind::Postgres,
        Some(_) => Kind::MySql,
    }
}

fn server() -> Option<String> {
    env::var("RETRY_TEST_DB").ok().filter(|url| !url.is_empty())
}

#[track_caller]
pub fn setting(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("set {name}; see tests/queue/fixture.rs"))
}

/// The first block in this language on the manual's two pages about the queue.
pub fn example(language: &str) -> String {
    examples(language).remove(0)
}

pub fn examples(language: &str) -> Vec<String> {
    let pages =
        concat!(include_str!("../../docs/queue.md"), include_str!("../../docs/operating.md"));
    let blocks = pages.split("```").skip(1).step_by(2);
    blocks.filter_map(|block| Some(block.strip_prefix(language)?.to_owned())).collect()
}

/// A time in the program's JSON, as milliseconds since 1970.
#[track_caller]
pub fn millis(time: &Value) -> i64 {
    time.as_str().unwrap().parse::<jiff::Timestamp>().unwrap().as_millisecond()
}

/// The most memory that a running program has used, in KiB.
pub fn peak_memory(job: &Job) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{}/status", job.pid())).ok()?;
    status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()
}

/// Use it as a [`Sandbox`]. Have only one at a time, or a test that waits to crash the server
/// could come between the two.
pub struct Queue {
    sandbox: Sandbox,
    /// The value of `RETRY_QUEUE_DB`.
    pub db: String,
    _database: Option<Database>,
    _shared: Option<RwLockReadGuard<'static, ()>>,
    alone: Option<RwLockWriteGuard<'static, ()>>,
}

impl Queue {
    pub fn new() -> Self {
        let queue = Self::without_tables();
        queue.drain();
        queue
    }

    pub fn without_tables() -> Self {
        let shared = server().map(|_| SERVER.read().unwrap_or_else(PoisonError::into_inner));
        Self { _shared: shared, ..Self::create() }
    }

    /// For a test that calls [`Self::crash`].
    pub fn alone() -> Self {
        let alone = server().map(|_| SERVER.write().unwrap_or_else(PoisonError::into_inner));
        let queue = Self { alone, ..Self::create() };
        queue.drain();
        queue
    }

    fn create() -> Self {
        let (sandbox, database) = (Sandbox::new(), server().map(Database::create));
        let file = || sandbox.path("queue.db").to_str().unwrap().to_owned();
        let db = database.as_ref().map_or_else(file, Database::url);
        let sandbox = sandbox.env("RETRY_QUEUE_DB", &db);
        Self { sandbox, db, _database: database, _shared: None, alone: None }
    }

    /// Runs `retry-queue add` with these words, and returns the id.
    #[track_caller]
    pub fn add(&self, words: &str) -> i64 {
        self.sh(&format!("retry-queue add {words}")).code(0).out.trim().parse().unwrap()
    }

    pub fn worker(&self, options: &str) -> Job {
        self.spawn(&format!("exec retry-queue work {options}"))
    }

    /// A worker that has taken its first look at the queue.
    pub fn ready_worker(&self, options: &str) -> Job {
        let worker = self.worker(options);
        let sql = format!("SELECT id FROM retry_workers WHERE label LIKE '%:{}'", worker.pid());
        wait_until("the worker is ready", || !self.sql(&sql).is_empty());
        worker
    }

    #[track_caller]
    pub fn drain(&self) {
        self.worker("--drain").wait().code(0);
    }

    #[track_caller]
    pub fn json(&self, words: &str) -> Value {
        serde_json::from_str(&self.sh(&format!("retry-queue {words} --json")).code(0).out).unwrap()
    }

    #[track_caller]
    pub fn show(&self, id: i64) -> Value {
        self.json(&format!("show {id}"))
    }

    /// A job's state, then how each attempt ended: `succeeded: exit cut success`.
    #[track_caller]
    pub fn story(&self, id: i64) -> String {
        let job = self.show(id);
        let reason = |attempt: &Value| format!(" {}", attempt["reason"].as_str().unwrap());
        let reasons: String = job["history"].as_array().unwrap().iter().map(reason).collect();
        format!("{}:{reasons}", job["state"].as_str().unwrap())
    }

    #[track_caller]
    pub fn await_story(&self, id: i64, story: &str) {
        wait_until(&format!("job {id} is {story:?}"), || self.story(id) == story);
    }

    #[track_caller]
    pub fn sql(&self, sql: &str) -> Vec<String> {
        client::sql(&self.db, sql)
    }

    /// Kills a worker, and spares the test the wait for its lease to run out.
    pub fn kill_and_expire(&self, worker: Job) {
        worker.signal(Signal::KILL);
        worker.wait().killed_by(Signal::KILL);
        self.expire_leases();
    }

    /// Until none is left, because a dead worker's last commit may still be on its way.
    pub fn expire_leases(&self) {
        wait_until("no lease is left", || {
            self.sql("UPDATE retry_workers SET lease_ms = 0");
            self.sql("SELECT id FROM retry_workers WHERE lease_ms > 0").is_empty()
        });
    }

    /// Returns once the worker has renewed its lease.
    pub fn await_heartbeat(&self, worker: &Job) {
        let sql = format!(
            "SELECT lease_ends_at FROM retry_workers WHERE label LIKE '%:{}'",
            worker.pid()
        );
        let before = self.sql(&sql);
        wait_until("the lease is renewed", || self.sql(&sql) != before);
    }

    /// Stops a worker at a moment when it holds no lock, which would make everyone wait for it.
    pub fn freeze(&self, worker: &Job) {
        let blocker = self.block_workers();
        worker.signal(Signal::STOP);
        let is_stopped = |task: fs::DirEntry| {
            fs::read_to_string(task.path().join("stat")).is_ok_and(|stat| stat.contains(") T "))
        };
        let tasks = || fs::read_dir(format!("/proc/{}/task", worker.pid())).unwrap().flatten();
        wait_until("the worker is frozen", || tasks().all(is_stopped));
        blocker.close();
    }

    /// Keeps every worker from renewing its lease until the client is closed.
    pub fn block_workers(&self) -> Client {
        let mut client = Client::connect(&self.db).unwrap();
        let lock = match kind() {
            Kind::Sqlite => "BEGIN IMMEDIATE",
            Kind::Postgres => "BEGIN; LOCK TABLE retry_workers",
            Kind::MySql => "LOCK TABLES retry_workers WRITE",
        };
        client.run(lock).unwrap();
        client
    }

    /// Kills the server and starts it again. SQLite's outage is a foreign writer, who here stays
    /// until `is_felt`.
    pub fn crash(&self, is_felt: impl FnMut() -> bool) {
        if kind() == Kind::Sqlite {
            let writer = self.block_workers();
            wait_until("the outage is felt", is_felt);
            return writer.close();
        }
        assert!(self.alone.is_some(), "only Queue::alone may crash the server");
        let mut crash = Command::new("sh");
        crash.args(["-c", &setting("RETRY_TEST_DB_CRASH")]).stdin(Stdio::null());
        assert!(crash.status().unwrap().success(), "RETRY_TEST_DB_CRASH failed");
        wait_until("the outage is felt", is_felt);
    }

    /// The counts and due times that are kept beside the jobs must equal the rows.
    #[track_caller]
    pub fn check_counts(&self) {
        let states = ["pending", "running", "succeeded", "failed", "cancelled"];
        let sums = states.map(|state| format!("SUM(CASE state WHEN '{state}' THEN 1 ELSE 0 END)"));
        let rows = format!(
            "SELECT name, gates, MIN(due_at), {} FROM retry_jobs GROUP BY 1, 2",
            sums.join(", ")
        );
        let (columns, any) = (states.join(", "), states.join(" <> 0 OR "));
        let kept =
            format!("SELECT name, gates, next_due, {columns} FROM retry_groups WHERE {any} <> 0");
        let sorted = |query| self.sql(&format!("{query} ORDER BY 1, 2"));
        assert_eq!(sorted(kept), sorted(rows));
    }
}

impl Deref for Queue {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

/// One test's database on the server.
struct Database {
    server: String,
    name: String,
}

impl Database {
    fn create(server: String) -> Self {
        let name = format!("retry_test_{:016x}", fastrand::u64(..));
        client::sql(&server, &format!("CREATE DATABASE {name}"));
        Self { server, name }
    }

    fn url(&self) -> String {
        let mut url = Url::parse(&self.server).unwrap();
        url.set_path(&self.name);
        url.into()
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let force = if kind() == Kind::Postgres { "WITH (FORCE)" } else { "" };
        if let Ok(mut client) = Client::connect(&self.server) {
            let _ = client.run(&format!("DROP DATABASE {} {force}", self.name));
            client.close();
        }
    }
}
