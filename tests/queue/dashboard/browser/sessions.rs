//! Whole tasks, done by keyboard alone, with and without JavaScript.

use serde_json::json;

use super::{Browser, Scripts};
use crate::dashboard::Dashboard;
use crate::fixture::Queue;

/// Pauses a name, finds one failed job and reruns it, and then reruns the rest together.
fn recover_from_an_outage(scripts: Scripts) {
    let queue = Queue::new();
    queue.sh("seq 1230 1259 | retry-queue add -a 1 --name charge --each - -- sh -c 'test -e up' order-{}").code(0);
    queue.drain();
    let held = queue.add("--name mail true");
    let dashboard = Dashboard::start(&queue);
    let browser = Browser::open(&queue, scripts, &dashboard.url("/"));

    browser.press("//button[@aria-label='Pause mail']");
    browser.find("//tr[@data-key='mail']//span[.='paused']");
    browser.enter("//input[@name='q']", "order-1234");
    browser.find("//h2[.='Jobs 1']");
    browser.press("//a[.='#5']");
    browser.find("//h1/span[.='failed']");
    browser.evaluate("window.isSamePage = true");
    browser.press("//button[.='Run now']");
    browser.find("//h1/span[.='pending']");
    assert_eq!(browser.evaluate("return window.isSamePage === true"), scripts == Scripts::On);

    browser.press("//a[.='retry-queue']");
    browser.press("//nav/a[span='failed']");
    browser.press("//a[@rel='next']");
    browser.find("//a[.='#1']");
    browser.press("//a[.='Run all now…']");
    browser.press("//button[.='Run 29 jobs now']");
    browser.find("//*[@id='notice'][.='Queued 29 jobs.']");
    queue.write("up", "");
    queue.drain();
    queue.sh("retry-queue list --ids --state succeeded | wc -l").stdout("30\n");
    assert_eq!(queue.story(held), "pending:");
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn failed_jobs_are_found_and_rerun() {
    recover_from_an_outage(Scripts::On);
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn failed_jobs_are_found_and_rerun_without_javascript() {
    recover_from_an_outage(Scripts::Off);
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn the_first_attempt_and_its_whole_output_are_reached() {
    let queue = Queue::new();
    queue.add("-a 30 -d 0 -c 'echo \"<i>try $RETRY_ATTEMPT\"; seq 5000; exit 1'");
    queue.drain();
    let dashboard = Dashboard::start(&queue);
    let browser = Browser::open(&queue, Scripts::On, &dashboard.url("/jobs/1"));
    browser.press("//a[contains(., 'Earlier attempts')]");
    browser.press("//a[.='Attempt 1']");
    browser.find("//pre[starts-with(., '<i>try 1\n1\n2\n')]");
    browser.await_refresh();
    assert_eq!(browser.evaluate("return document.querySelectorAll('i').length"), 0);
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn a_link_with_an_old_token_leads_back_to_its_job() {
    let queue = Queue::new();
    queue.add("true");
    let old = Dashboard::start(&queue);
    let browser = Browser::open(&queue, Scripts::On, &old.url("/jobs/1"));
    drop(old);
    let new = Dashboard::with(&queue, "exec retry-queue dashboard --new-token");
    browser.find("//*[@id='staleness'][contains(., 'token was replaced')]");

    browser.send("/refresh", json!({}));
    browser.find("//p[contains(., 'token is old')]");
    browser.enter("//input[@name='token']", &new.url("/"));
    browser.find("//h1[starts-with(., 'Job #1')]");
    browser.await_refresh();
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn back_restores_the_form_with_its_list() {
    let queue = Queue::new();
    queue.add("true");
    let dashboard = Dashboard::start(&queue);
    let browser = Browser::open(&queue, Scripts::On, &dashboard.url("/"));
    browser.evaluate("document.querySelector('select').value = 'failed'");
    browser.enter("//input[@name='q']", "nothing");
    browser.find("//p[.='No job matches.']");
    browser.send("/back", json!({}));
    browser.find("//a[.='#1']");
    browser.await_true("document.querySelector('[name=q]').value === ''");
    browser.await_true("document.querySelector('select').value === ''");
}
