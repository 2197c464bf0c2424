//! What the buttons do, with no JavaScript.

use super::{Dashboard, assert_in_order, between, listed};
use crate::common::wait_until;
use crate::fixture::Queue;

impl Dashboard<'_> {
    /// Presses the button of a confirmation, and returns the page that follows.
    fn confirm(&self, question: &str) -> String {
        let action = between(question, r#"method="post" action=""#, "\"");
        let last_id = between(question, r#"name="last_id" value=""#, "\"");
        self.curl(&format!("-L -d last_id={last_id}"), &format!("{}{action}", self.origin)).text
    }
}

#[test]
fn all_that_match_are_rerun_or_cancelled_but_none_that_came_later() {
    let queue = Queue::new();
    queue.sh("seq 30 | retry-queue add -a 1 --name a --each - false order").code(0);
    let other = queue.add("-a 1 --name b false refund");
    queue.drain();
    let dashboard = Dashboard::start(&queue);
    let question = dashboard.page("/matching/run-now?state=failed&q=ORDER&before=5");
    assert!(question.contains("Run 30 jobs now?"), "{question}");
    assert!(dashboard.confirm(&question).contains("Queued 30 jobs."));
    assert_eq!(queue.story(other), "failed: exit");

    let question = dashboard.page("/matching/cancel?name=a");
    let later = queue.add("--name a true");
    assert!(dashboard.confirm(&question).contains("Cancelled 30 jobs."));
    assert_eq!(listed(&dashboard.page("/?state=pending")), [later]);
    assert!(dashboard.page("/matching/cancel?state=failed").contains("No job would change"));
    queue.check_counts();
}

#[test]
fn a_filter_that_is_missing_or_mistyped_changes_nothing() {
    let queue = Queue::new();
    let id = queue.add("true");
    let dashboard = Dashboard::start(&queue);
    for query in ["", "?q=+", "?state=faild"] {
        assert_eq!(dashboard.post(&format!("/matching/cancel{query}"), "-d last_id=9"), 400);
    }
    assert_eq!(queue.story(id), "pending:");
}

#[test]
fn a_name_s_run_now_asks_first_with_the_count_and_the_furthest_date() {
    let queue = Queue::new();
    let ours = ["1h", "2090-05-06T12:00:00Z"]
        .map(|at| queue.add(&format!("--name 'a b&c' --at {at} true")));
    let other = queue.add("--name other --at 1h true");
    queue.sh("retry-queue pause other").code(0);
    let dashboard = Dashboard::start(&queue);
    let press =
        |action| dashboard.post(&format!("/names/{action}"), "--data-urlencode 'name=a b&c'");
    assert_eq!(press("pause"), 303);
    let question = dashboard.page(&between(&dashboard.page("/"), r#"class="button" href=""#, "\""));
    assert_in_order(&question, &["Run 2 jobs now?", "2090-05-0", "This name is paused"]);
    assert!(queue.show(ours[1])["due"].as_str().unwrap().starts_with("2090"));

    dashboard.confirm(&question);
    queue.drain();
    assert_eq!(queue.story(ours[1]), "pending:");
    assert_eq!(press("resume"), 303);
    queue.drain();
    assert_eq!([queue.story(ours[1]), queue.story(other)], ["succeeded: success", "pending:"]);
}

#[test]
fn a_form_that_is_sent_twice_acts_once() {
    let queue = Queue::new();
    let id = queue.add("-a 1 false");
    queue.drain();
    let dashboard = Dashboard::start(&queue);
    let run_now = between(&dashboard.page("/jobs/1"), r#"method="post" action=""#, "\"");
    assert_eq!([dashboard.post(&run_now, ""), dashboard.post(&run_now, "")], [303, 303]);
    assert_eq!(dashboard.page("/jobs/1").matches("was asked for").count(), 1);
    assert_eq!(queue.story(id), "pending: exit");
}

#[test]
fn a_refusal_says_why() {
    let queue = Queue::new();
    queue.add("--now true");
    let dashboard = Dashboard::start(&queue);
    let response = dashboard.curl("-X POST", &dashboard.url("/jobs/1/run-now"));
    assert_eq!(response.status, 409);
    assert!(response.text.contains("Run now failed: job 1 has succeeded"), "{}", response.text);
}

#[test]
fn the_job_of_a_lost_worker_is_shown_so_and_can_be_cancelled() {
    let queue = Queue::new();
    let id = queue.add("sleep 600");
    let worker = queue.worker("");
    wait_until("it runs", || queue.show(id)["attempts"] == 1);
    queue.kill_and_expire(worker);
    queue.sql("UPDATE retry_workers SET lease_ends_at = 1000");
    let dashboard = Dashboard::start(&queue);
    assert_in_order(&dashboard.page("/"), &["is lost</strong>", "1 job", ">#1<", ">lost<"]);

    assert_eq!(dashboard.post("/jobs/1/cancel", ""), 303);
    queue.await_story(id, "cancelled: cut");
}
