//! The databases that the queue is timed on: SQLite, and each server that is installed.

use anyhow::Result;

use crate::bench::Bench;

const TEST_DB: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/test-db");

pub struct Database<'a> {
    pub label: &'static str,
    /// `retry-queue` with its `--db`.
    pub queue: String,
    /// Leaves the queue empty, with its tables made.
    pub reset: String,
    /// Its own client, which runs the SQL on its stdin.
    pub client: String,
    stop: Option<(&'a Bench, String)>,
}

impl Drop for Database<'_> {
    fn drop(&mut self) {
        self.stop.iter().for_each(|(bench, stop)| _ = bench.run(stop));
    }
}

pub fn databases(bench: &Bench) -> Result<Vec<Database<'_>>> {
    let database = |label, db: &str, empty: &str, client, stop| {
        let queue = format!("retry-queue --db {db}");
        Database { label, reset: format!("{empty}; {queue} work --drain"), queue, client, stop }
    };
    let sqlite = "sqlite3 -cmd '.timeout 60000' queue.db".into();
    let mut all = vec![database("SQLite", "queue.db", "rm -f queue.db*", sqlite, None)];
    for (label, kind, client) in
        [("PostgreSQL", "postgres", "psql"), ("MariaDB", "mysql", "mariadb")]
    {
        if bench.find(client).is_none() {
            println!("\n{label} is not installed.");
            continue;
        }
        let folder = bench.path(kind).display().to_string();
        let server = url::Url::parse(&bench.run(&format!("{TEST_DB} start {kind} {folder}"))?)?;
        let (port, password) =
            (server.port().unwrap_or_default(), server.password().unwrap_or_default());
        let (drop, create) = ("'DROP DATABASE IF EXISTS bench'", "'CREATE DATABASE bench'");
        let url = server.join("bench")?;
        let mariadb =
            format!("mariadb --no-defaults -h 127.0.0.1 -P {port} -u tester -p{password}");
        let (empty, client) = match kind {
            "postgres" => (format!("psql {server} -c {drop} -c {create}"), format!("psql {url}")),
            _ => (format!("{mariadb} -e {drop}\\;{create}"), format!("{mariadb} bench")),
        };
        all.push(database(
            label,
            url.as_str(),
            &empty,
            client,
            Some((bench, format!("{TEST_DB} stop {kind} {folder}"))),
        ));
    }
    Ok(all)
}
