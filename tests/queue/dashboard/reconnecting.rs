//! The first request after the database has changed under the dashboard.

use super::proxy::Proxy;
use super::{Dashboard, listed};
use crate::fixture::Queue;

#[test]
fn a_file_that_is_replaced_is_opened_anew() {
    let queue = Queue::new();
    queue
        .sh("retry-queue --db live.db add true; seq 3 | retry-queue --db new.db add --each - true")
        .code(0);
    let dashboard = Dashboard::with(&queue, "exec retry-queue --db live.db dashboard");
    assert_eq!(dashboard.post("/jobs/1/cancel", ""), 303);
    assert_eq!(listed(&dashboard.page("/")), [1]);

    queue.sh("mv live.db old.db").code(0);
    let gone = dashboard.curl("", &dashboard.url("/"));
    assert!(gone.status == 503 && gone.text.contains("there is no queue there"), "{}", gone.text);
    queue.sh("mv new.db live.db").code(0);
    assert_eq!(listed(&dashboard.page("/?state=pending")), [3, 2, 1]);
}

#[test]
#[ignore = "needs a server"]
fn the_first_click_after_a_restart_of_the_server_works() {
    let queue = Queue::alone();
    let id = queue.add("true");
    let dashboard = Dashboard::start(&queue);
    dashboard.page("/");
    queue.crash(|| true);
    assert_eq!(dashboard.post(&format!("/jobs/{id}/cancel"), ""), 303);
    queue.await_story(id, "cancelled:");
}

#[test]
#[ignore = "needs a server"]
fn the_first_click_after_a_connection_was_silently_dropped_works() {
    let queue = Queue::new();
    let (id, proxy) = (queue.add("true"), Proxy::to(&queue.db));
    let dashboard =
        Dashboard::with(&queue, &format!("exec retry-queue --db {} dashboard", proxy.url));
    dashboard.page("/");
    proxy.go_silent();
    proxy.repair();
    assert_eq!(dashboard.post(&format!("/jobs/{id}/cancel"), ""), 303);
    queue.await_story(id, "cancelled:");
}
