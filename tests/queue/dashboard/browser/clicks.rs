//! A second click never does something else.

use super::{Browser, Scripts};
use crate::dashboard::Dashboard;
use crate::fixture::Queue;

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn a_double_click_on_a_job_s_button_is_one_action() {
    let queue = Queue::new();
    let dashboard = Dashboard::start(&queue);
    for scripts in [Scripts::On, Scripts::Off] {
        let id = queue.add("--at 1h true");
        let path = format!("/jobs/{id}");
        let browser = Browser::open(&queue, scripts, &dashboard.url(&path));
        let pointed = browser.point_at("//button[.='Cancel']");
        browser.click(2);
        browser.find("//h1/span[.='cancelled']");
        // As a slow second click would.
        browser.click(1);
        browser.await_true(&format!("{pointed}?.textContent === 'Cancel'"));
        assert_eq!(queue.story(id), "cancelled:");

        browser.go(&dashboard.url(&path));
        browser.point_at("//button[.='Run now']");
        browser.click(2);
        browser.find("//h1/span[.='pending']");
        assert_eq!(dashboard.page(&path).matches("was asked for").count(), 2);
    }
}

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn nothing_moves_under_the_pointer_past_100_names() {
    let queue = Queue::new();
    queue.sh("for n in $(seq 100 220); do retry-queue pause n$n 2>/dev/null; done").code(0);
    queue.add("--name n170 --at 1h true");
    let dashboard = Dashboard::start(&queue);
    let browser = Browser::open(&queue, Scripts::On, &dashboard.url("/"));
    let stays = |label| {
        assert_eq!(
            browser.evaluate("return document.querySelector('button:hover').ariaLabel"),
            label
        )
    };
    for (label, result) in [("Resume n170", "Resumed n170."), ("Pause n170", "Paused n170.")] {
        browser.point_at(&format!("//button[@aria-label='{label}']"));
        browser.click(2);
        browser.find(&format!("//*[@id='notice'][.='{result}']"));
        stays(label);
        browser.be_phone();
    }
    queue.add("--name first --at 1h true");
    browser.find("//tr[@data-key='first']");
    stays("Pause n170");

    browser.press("//a[contains(., 'More names')]");
    browser.find("//tr[@data-key='n220']");
}
