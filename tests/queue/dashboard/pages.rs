//! What the first page and the error pages show, with no JavaScript.

use super::{Dashboard, assert_in_order, between, listed};
use crate::common::wait_until;
use crate::fixture::Queue;

#[test]
fn an_empty_queue_says_how_to_begin() {
    let queue = Queue::new();
    let page = Dashboard::start(&queue).page("/");
    assert!(page.contains("The queue is empty") && page.contains("No worker is running"), "{page}");
}

#[test]
fn the_first_page_has_counts_names_workers_and_the_chart() {
    let queue = Queue::new();
    queue.add("--name later --at 3h true");
    let ids = [
        queue.add("--name good true"),
        queue.add("--name bad -a 1 -c 'echo no route >&2; exit 7'"),
    ];
    let worker = queue.worker("-j 3");
    queue.sh(&format!("retry-queue wait {} {}", ids[0], ids[1])).code(1);

    let page = Dashboard::with(&queue, "TZ=EST5 exec retry-queue dashboard").page("/");
    let wanted = [
        r#"<strong>1</strong><span class="dot">pending"#,
        r#"<strong>0</strong><span class="dot">running"#,
        r#"<strong>1</strong><span class="dot">failed"#,
        " per minute",
        "1 succeeded and 1 failed in the last hour",
        " EST</span>",
        &format!(":{}</code>", worker.pid()),
        "0 of 3 busy",
        ">due in 3h<",
        "<samp>no route</samp>",
    ];
    assert_in_order(&page, &wanted);
    assert!(!page.contains("Needs attention"), "{page}");
}

#[test]
fn it_says_what_holds_each_job() {
    let queue = Queue::new();
    let _worker = queue.ready_worker("-j 2 --name api --name export --name mail");
    let circuit = "--name api -a 1 --circuit shop --circuit-threshold 1 --circuit-cooldown 1h";
    queue.await_story(queue.add(&format!("{circuit} false")), "failed: exit");
    let limit = "--name export --concurrency-limit disk=1";
    queue.add(&format!("{limit} -c 'touch began; sleep 600'"));
    queue.await_file("began");
    queue.sh("retry-queue pause mail").code(0);
    let held = [
        (queue.add(&format!("{circuit} true")), "circuit"),
        (queue.add(&format!("{limit} true")), "disk"),
        (queue.add("--name mail true"), "paused"),
        (queue.add("--name typo true"), "no worker serves its name"),
    ];
    queue.sql("INSERT INTO retry_inbox (name) VALUES ('unknown')");

    let dashboard = Dashboard::start(&queue);
    for (id, why) in held {
        let says = |page: String, start, end| between(&page, start, end).contains(why);
        wait_until(why, || says(dashboard.page(&format!("/jobs/{id}")), "<h1>", "</h1>"));
        assert!(says(dashboard.page(&format!("/?q=%23{id}")), r#"<td class="when">"#, "</td>"));
    }
    let wanted = [
        "oldest due: api",
        "No worker serves typo",
        "Circuit shop is open",
        "The inbox has 1 row for unknown",
        "not defined",
        "1 row in the inbox",
    ];
    assert_in_order(&dashboard.page("/"), &wanted);
}

#[test]
fn jobs_are_found_by_id_key_name_and_any_part_of_the_command() {
    let queue = Queue::new();
    queue.add("--name Billing --key pay-77 true");
    queue.add("--name long echo $(seq 1000 1600) Order-X");
    queue.add("--name other echo 2 '100%'");
    queue.sh("retry-queue cancel 2").code(0);
    let dashboard = Dashboard::start(&queue);
    let searches: [(&str, &[i64]); 9] = [
        ("q=billing", &[1]),
        ("q=PAY-77", &[1]),
        ("q=1600+order-x", &[2]),
        ("q=%25", &[3]),
        ("q=%233", &[3]),
        ("q=1&name=other", &[1, 3]),
        ("q=echo&state=cancelled&name=", &[2]),
        ("name=long", &[2]),
        ("q=99999999999999999999", &[]),
    ];
    for (query, ids) in searches {
        assert_eq!(listed(&dashboard.page(&format!("/?{query}"))), ids, "{query}");
    }
    assert!(dashboard.page("/?state=cancelled&name=other").contains("No job matches"));
}

#[test]
fn jobs_are_paged_in_both_directions() {
    let queue = Queue::new();
    queue
        .sh("seq 60 | retry-queue add --name a --each - echo; retry-queue add --name b true")
        .code(0);
    let dashboard = Dashboard::start(&queue);
    let mut page = dashboard.page("/?q=echo");
    for (side, ids) in [("next", 11..=35), ("next", 1..=10), ("prev", 11..=35), ("prev", 36..=60)] {
        let link = between(&page, &format!(r#"data-key="{side}" href=""#), "#");
        page = dashboard.page(&link);
        assert_eq!(listed(&page), ids.rev().collect::<Vec<_>>(), "{link}");
        assert!(page.contains(r#"Jobs <span class="muted">60<"#), "{page}");
    }
    assert!(!page.contains(r#"rel="prev""#), "{page}");
}

#[test]
fn a_wrong_address_gets_a_page_that_helps() {
    let queue = Queue::new();
    queue.add("--now true");
    let dashboard = Dashboard::start(&queue);
    let cases = [
        ("/jobs/abc", 404, "/jobs/ID"),
        ("/jobs/%ff", 404, "/jobs/ID"),
        ("/nowhere", 404, "no page at this address"),
        ("/jobs/99", 404, "there is no job 99"),
        ("/jobs/1/attempts/2", 404, "Back to job #1"),
        ("/jobs/1/attempts/2/stdout", 404, "it has had 1 attempt"),
        ("/jobs/1/attempts/1/stdin", 404, "no page at this address"),
        ("/jobs/1/cancel", 405, "its own button"),
        ("/?before=abc", 400, "before must be a job's id, not 'abc'"),
        ("/?state=faild", 400, "one of pending, running"),
        ("/?q=%00", 400, "NUL"),
    ];
    for (path, status, help) in cases {
        let response = dashboard.curl("", &dashboard.url(path));
        assert_eq!(response.status, status, "{path}");
        assert_in_order(&response.text, &[help, "Back to the queue"]);
    }
    assert!(dashboard.curl("-L", &dashboard.url("/jobs/1/")).text.contains("Job #1"));
    for extreme in [i64::MIN, 0, i64::MAX] {
        dashboard.page(&format!("/?before={extreme}&names=0"));
        dashboard.page(&format!("/?after={extreme}&names=99"));
        dashboard.page(&format!("/jobs/1?attempt={extreme}"));
    }
}
