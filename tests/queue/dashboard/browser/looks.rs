//! Each kind of page on a phone, in both themes.

use serde_json::json;

use super::{Browser, Scripts};
use crate::dashboard::Dashboard;
use crate::fixture::Queue;

#[test]
#[ignore = "needs Chromium and ChromeDriver"]
fn pages_fit_390_px_with_large_targets_and_legible_text() {
    let queue = Queue::new();
    let long = "x".repeat(150);
    queue.add(&format!("-a 2 -d 0 --name {long} --key {long} -c 'echo {long} >&2; exit 1'"));
    queue.add("true");
    queue.drain();
    queue.sh("seq 3 | retry-queue add --each - --name later true; retry-queue cancel 3").code(0);
    queue.sh("retry-queue pause true").code(0);
    let dashboard = Dashboard::start(&queue);
    let browser = Browser::open(&queue, Scripts::On, "about:blank");
    browser.be_phone();
    let confirmation = format!("/matching/run-now?name={long}");
    for path in ["/", "/?q=1", "/jobs/1", "/jobs/1/attempts/1", &confirmation, "/jobs/9"] {
        browser.go(&dashboard.url(path));
        for theme in ["light", "dark"] {
            let features = json!([{ "name": "prefers-color-scheme", "value": theme }]);
            browser.emulate("setEmulatedMedia", json!({ "features": features }));
            assert_eq!(browser.evaluate(include_str!("flaws.js")), json!([]), "{path}, {theme}");
        }
    }
}
