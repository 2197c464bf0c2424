//! What a refresh keeps.

use super::{Browser, Scripts};
use crate::dashboard::Dashboard;
use crate::fixture::Queue;

const SELECTED: &str = "return getSelection().toString()";

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn the_selection_the_focus_and_a_half_typed_search_stay() {
    let queue = Queue::new();
    queue.add("--name one echo chosen");
    let dashboard = Dashboard::start(&queue);
    let browser = Browser::open(&queue, Scripts::On, &dashboard.url("/"));
    browser.press("//button[@aria-label='Pause one']");
    browser.find("//span[.='paused']");
    browser.evaluate(
        "document.querySelector('[name=q]').value = 'half';
         getSelection().selectAllChildren(document.querySelector('td.command code'))",
    );
    queue.add("--name another true");
    browser.find("//a[.='#2']");
    assert_eq!(browser.evaluate(SELECTED), "echo chosen");
    assert_eq!(browser.evaluate("return document.activeElement.ariaLabel"), "Pause one");
    assert_eq!(browser.evaluate("return document.querySelector('[name=q]').value"), "half");

    // The selected row is no longer among the newest.
    queue.sh("seq 30 | retry-queue add --each - true").code(0);
    browser.find("//*[@class='results held']");
    assert_eq!(browser.evaluate(SELECTED), "echo chosen");
    browser.evaluate("getSelection().empty()");
    browser.find("//a[.='#32']");
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn the_place_in_a_growing_log_and_an_open_fold_stay() {
    const LOG: &str = "const log = document.querySelector('.log');";
    let queue = Queue::new();
    queue.write(
        "script",
        "at() { await test -e $1; }; seq 100; at more; seq 101 200; at flood; seq 9000; at end",
    );
    queue.add("bash script $(seq 600)");
    let _worker = queue.worker("");
    let dashboard = Dashboard::start(&queue);
    let browser = Browser::open(&queue, Scripts::On, &dashboard.url("/jobs/1"));
    browser.press("//summary");
    browser.find("//pre[contains(., '99\n100')]");
    browser.evaluate(&format!(
        "{LOG} log.scrollTop = -900; const text = log.firstChild.firstChild;
         getSelection().setBaseAndExtent(text, 2, text, 5)"
    ));
    let place = || browser.evaluate(&format!("{LOG} return log.scrollHeight + log.scrollTop"));
    let before = place();

    for (step, sign) in
        [("more", "//pre[contains(., '199\n200')]"), ("flood", "//figure[@class='output held']")]
    {
        queue.write(step, "");
        browser.find(sign);
        assert_eq!((place(), browser.evaluate(SELECTED)), (before.clone(), "2\n3".into()));
    }
    browser.evaluate(&format!("{LOG} log.scrollTop = 0; getSelection().empty()"));
    browser.find("//pre[contains(., '8999\n9000')]");
    queue.write("end", "");
    browser.find("//h1/span[.='succeeded']");
    browser.find("//details[@open]");
}
