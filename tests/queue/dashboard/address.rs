//! The address and the token, across restarts.

use std::net::TcpListener;

use super::{Dashboard, assert_in_order};
use crate::fixture::Queue;

const TOKEN_FILE: &str = "$XDG_STATE_HOME/retry/dashboards/*/token";

#[test]
fn a_database_keeps_its_url_and_shares_it_with_no_other() {
    let queue = Queue::new();
    let first = Dashboard::start(&queue);
    assert!(first.origin.starts_with("http://127.0.0.1:"), "{}", first.origin);
    assert_eq!(first.token.len(), 32);
    queue.sh(&format!("stat -c %a {TOKEN_FILE}")).stdout("600\n");
    let url = first.url("/");
    drop(first);
    let again = Dashboard::start(&queue);
    assert_eq!((again.url("/"), again.server.stderr()), (url, String::new()));

    queue.sh("retry-queue --db other.db add true; mkdir folder; ln -s other.db link.db").code(0);
    let other = Dashboard::with(&queue, "exec retry-queue --db other.db dashboard");
    assert!(other.token != again.token && other.origin != again.origin);
    let url = other.url("/");
    drop(other);
    let by_link = Dashboard::with(&queue, "exec retry-queue --db folder/../link.db dashboard");
    assert_eq!(by_link.url("/"), url);
}

#[test]
#[ignore = "needs a server"]
fn credentials_are_no_part_of_a_database_s_identity() {
    let queue = Queue::new();
    let url = Dashboard::start(&queue).url("/");
    let mut database = url::Url::parse(&queue.db).unwrap();
    let password = database.password().unwrap().to_owned();
    let respelled: String = password.bytes().map(|byte| format!("%{byte:02X}")).collect();
    database.set_password(Some(&respelled)).unwrap();
    database.query_pairs_mut().append_pair("connect_timeout", "9");
    let script = format!("exec retry-queue --db '{database}' dashboard");
    assert_eq!(Dashboard::with(&queue, &script).url("/"), url);
    queue.sh(&format!("grep -r {password} $XDG_STATE_HOME")).code(1);
}

#[test]
fn a_second_dashboard_takes_another_port_and_leaves_the_usual_one() {
    let queue = Queue::new();
    let (first, second) = (Dashboard::start(&queue), Dashboard::start(&queue));
    assert!(first.token == second.token && first.origin != second.origin);
    assert!(second.server.stderr().contains("this one's is temporary"));
    second.page("/");
    let listen = format!("retry-queue dashboard --listen {}", first.address());
    queue.sh(&listen).code(125).stderr_has("cannot listen");

    let url = first.url("/");
    drop(first);
    assert_eq!(Dashboard::start(&queue).url("/"), url);
}

#[test]
fn a_stranger_on_the_port_costs_the_token() {
    let queue = Queue::new();
    let first = Dashboard::start(&queue);
    let (address, token) = (first.address().to_owned(), first.token.clone());
    drop(first);
    let _stranger = TcpListener::bind(&address).unwrap();
    let moved = Dashboard::start(&queue);
    assert!(moved.address() != address && moved.token != token);
    assert!(moved.server.stderr().contains("the address and token are new"));

    let url = moved.url("/");
    drop(moved);
    assert_eq!(Dashboard::start(&queue).url("/"), url);
}

#[test]
fn a_new_token_shuts_the_old_one_out_at_once() {
    let queue = Queue::new();
    queue.add("true");
    let old = Dashboard::start(&queue);
    let new = Dashboard::with(&queue, "exec retry-queue dashboard --new-token");
    let refusal = old.curl("", &old.url("/jobs/1?state=failed"));
    assert_eq!(refusal.status, 403);
    assert_in_order(
        &refusal.text,
        &["--new-token", r#"name="token""#, r#"name="state" value="failed""#],
    );
    assert!(!refusal.text.contains(&new.token));

    let url = format!("{}/jobs/1?token={}", old.origin, new.token);
    assert_eq!(old.curl("", &url).status, 200);
    drop(old);
    assert_eq!(Dashboard::start(&queue).url("/jobs/1"), url);
}

#[test]
fn a_token_that_is_damaged_or_not_private_is_replaced() {
    let queue = Queue::new();
    for harm in ["chmod 644", "truncate -s 0"] {
        let token = Dashboard::start(&queue).token;
        queue.sh(&format!("{harm} {TOKEN_FILE}")).code(0);
        let dashboard = Dashboard::start(&queue);
        assert!(dashboard.token != token && dashboard.token.len() == 32, "{harm}");
        assert!(dashboard.server.stderr().contains("the token is new"));
        queue.sh(&format!("stat -c %a {TOKEN_FILE}")).stdout("600\n");
    }
}

#[test]
fn it_serves_with_nowhere_to_keep_a_token() {
    let queue = Queue::new();
    let dashboard = Dashboard::with(&queue, "XDG_STATE_HOME=/dev/null exec retry-queue dashboard");
    dashboard.page("/");
    assert!(dashboard.server.stderr().contains("links will stop working"));
}
