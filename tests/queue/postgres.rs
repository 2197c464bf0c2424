//! What only PostgreSQL has.

use std::net::TcpListener;

use url::Url;

use crate::client::{self, Client};
use crate::common::{Job, wait_until};
use crate::fixture::{Queue, setting};

#[test]
#[ignore = "needs PostgreSQL"]
fn tls_is_used_when_the_url_asks() {
    let queue = Queue::new();
    let ca = setting("RETRY_TEST_DB_CA");
    let url = format!("{}?sslmode=verify-full&sslrootcert={ca}&application_name=worker", queue.db);
    let _worker = queue.ready_worker(&format!("--db '{url}'"));
    let sessions = "SELECT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) \
        WHERE datname = current_database() AND application_name = 'worker'";
    assert_eq!(queue.sql(sessions), ["t", "t"], "the store's and the listener's");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_systems_cas_can_be_named() {
    let queue = Queue::new();
    let list = format!("retry-queue list --db '{}?sslrootcert=system'", queue.db);
    queue.sh(&list).code(125).stderr_has("certificate");
    let trusting = format!("SSL_CERT_FILE={}", setting("RETRY_TEST_DB_CA"));
    queue.sh(&format!("{trusting} {list}")).code(0);
    queue.sh(&format!("{trusting} PGSSLROOTCERT=system retry-queue list")).code(0);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_url_with_a_user_may_leave_out_the_host() {
    let queue = Queue::new();
    let url = Url::parse(&queue.db).unwrap();
    let folder = queue.sql("SHOW unix_socket_directories").remove(0);
    let (password, port) = (url.password().unwrap(), url.port().unwrap());
    let hostless = format!("postgres://{}:{password}@{}?port={port}", url.username(), url.path());
    queue.sh(&format!("retry-queue add --db '{hostless}&host={folder}' true")).stdout("1\n");
    queue.sh(&format!("PGHOST={folder} retry-queue add --db '{hostless}' true")).stdout("2\n");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_schema_that_later_comes_first_on_the_path_does_not_hide_the_queue() {
    let queue = Queue::without_tables();
    queue.sql(include_str!("../fixtures/queue-v1.postgres.sql"));
    queue.sql("CREATE SCHEMA AUTHORIZATION CURRENT_USER");
    assert_eq!(queue.add("true"), 11);
    let schemas = "SELECT DISTINCT schemaname FROM pg_tables WHERE tablename LIKE 'retry%'";
    assert_eq!(queue.sql(schemas), ["public"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_letter_that_the_encoding_lacks_is_spelled_out() {
    let queue = Queue::without_tables();
    let (server, name) = queue.db.rsplit_once('/').unwrap();
    for statement in [
        format!("DROP DATABASE {name}"),
        format!("CREATE DATABASE {name} ENCODING 'LATIN1' TEMPLATE template0"),
    ] {
        client::sql(&format!("{server}/postgres"), &statement);
    }
    queue.add("--stop-on-stderr ошибка -c 'echo ошибка >&2; false'");
    queue.add("true");
    queue.drain();
    assert_eq!([1, 2].map(|id| queue.story(id)), ["failed: exit", "succeeded: success"]);
    queue.sh("retry-queue wait 1").stderr_has(r"--stop-on-stderr '\u{43e}");
    queue.sh("retry-queue logs 1").stderr("ошибка\n");
}

/// PgBouncer with so many server connections, and otherwise its default settings.
fn start_pooler(queue: &Queue, mode: &str, servers: u32) -> (Job, String) {
    let mut url = Url::parse(&queue.db).unwrap();
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let (user, password, server_port) =
        (url.username(), url.password().unwrap(), url.port().unwrap());
    let settings = format!(
        "[databases]\n* = host=127.0.0.1 port={server_port} user={user} password={password}\n\
         [pgbouncer]\npool_mode = {mode}\ndefault_pool_size = {servers}\nauth_type = any\n\
         listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
    );
    queue.write("pooler.ini", settings);
    // It refuses to run as root.
    let start = "exec /usr/sbin/pgbouncer $([ $UID != 0 ] || echo -u nobody) pooler.ini";
    let pooler = queue.spawn(start);
    url.set_port(Some(port)).unwrap();
    wait_until("the pooler answers", || Client::connect(url.as_str()).map(Client::close).is_ok());
    (pooler, url.into())
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_pooler_in_session_mode_works() {
    let queue = Queue::without_tables();
    let (_pooler, url) = start_pooler(&queue, "session", 20);
    let script = "echo in | retry-queue add -q cat; retry-queue work --drain; retry-queue logs 1";
    queue.sh(&format!("export RETRY_QUEUE_DB={url}; {script}")).stdout("1\nin\n").stderr("");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_pools_other_clients_are_untouched() {
    let queue = Queue::without_tables();
    let (_pooler, url) = start_pooler(&queue, "transaction", 1);
    let session = || {
        let state = "SELECT pg_backend_pid(); SELECT name, setting FROM pg_settings; \
            SELECT name FROM pg_prepared_statements; SELECT pg_listening_channels(); \
            SELECT locktype FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'advisory'";
        client::sql(&url, state)
    };
    let before = session();
    let _worker = queue.spawn(&format!("exec retry-queue work --db {url}"));
    let script = "echo in | retry-queue add -q -c 'sleep 0.2; cat' && retry-queue wait 1 && \
        retry-queue list && retry-queue prune --older-than 0";
    queue.sh(&format!("export RETRY_QUEUE_DB={url}; {script}")).code(0).stderr("");
    assert_eq!(session(), before);
}
