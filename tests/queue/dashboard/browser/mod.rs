//! Operators' sessions in headless Chromium, driven through WebDriver.

mod clicks;
mod looks;
mod outages;
mod refreshing;
mod sessions;

use serde_json::{Value, json};

use crate::common::{Job, wait_until};
use crate::fixture::Queue;

const ENTER: &str = "\u{e007}";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Scripts {
    On,
    Off,
}

struct Browser<'a> {
    queue: &'a Queue,
    session: String,
    _driver: Job,
}

impl<'a> Browser<'a> {
    fn open(queue: &'a Queue, scripts: Scripts, url: &str) -> Self {
        // It picks a port that is free in one of IPv4 and IPv6, and exits if the other has it in use.
        let driver = queue.spawn("exec retry --live -a 9 -d 0 chromedriver --port=0");
        driver.await_stdout("successfully on port");
        let port =
            driver.stdout().rsplit("port ").next().unwrap().trim().trim_end_matches('.').to_owned();
        let mut browser =
            Self { queue, session: format!("http://127.0.0.1:{port}/session"), _driver: driver };

        let quiet = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                     --disable-component-update --disable-sync --window-size=1280,900";
        let mut args: Vec<_> = quiet.split(' ').collect();
        // Chromium refuses to start its sandbox as root.
        args.extend(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        let prefs = json!({ "profile.managed_default_content_settings.javascript": if scripts == Scripts::On { 1 } else { 2 } });
        let options = json!({ "goog:chromeOptions": { "args": args, "prefs": prefs } });
        let created = browser.send("", json!({ "capabilities": { "alwaysMatch": options } }));
        browser.session +=
            &format!("/{}", created["sessionId"].as_str().unwrap_or_else(|| panic!("{created}")));
        browser.go(url);
        browser
    }

    fn go(&self, url: &str) {
        self.send("/url", json!({ "url": url }));
    }

    fn send(&self, path: &str, body: Value) -> Value {
        self.queue.write("request.json", body.to_string());
        let curl = format!(
            "curl -sS -H 'Content-Type: application/json' -d @request.json {}{path}",
            self.session
        );
        serde_json::from_str::<Value>(&self.queue.sh(&curl).code(0).out).unwrap()["value"].take()
    }

    fn evaluate(&self, script: &str) -> Value {
        self.send("/execute/sync", json!({ "script": script, "args": [] }))
    }

    #[track_caller]
    fn await_true(&self, expression: &str) {
        wait_until(expression, || self.evaluate(&format!("return {expression}")) == true);
    }

    /// Returns once the page has been given an answer to a request that it sent after this call.
    fn await_refresh(&self) {
        for _ in 0..2 {
            self.evaluate("window.seen = document.getElementById('clock').textContent");
            self.await_true("document.getElementById('clock').textContent !== window.seen");
        }
    }

    /// Through Chromium's own protocol.
    fn emulate(&self, what: &str, params: Value) {
        self.send(
            "/goog/cdp/execute",
            json!({ "cmd": format!("Emulation.{what}"), "params": params }),
        );
    }

    fn be_phone(&self) {
        let screen =
            json!({ "width": 390, "height": 844, "deviceScaleFactor": 1, "mobile": false });
        self.emulate("setDeviceMetricsOverride", screen);
    }

    /// Waits for the element, and returns WebDriver's reference to it.
    #[track_caller]
    fn find(&self, xpath: &str) -> Value {
        let mut found = Value::Null;
        wait_until(&format!("the page has {xpath}"), || {
            found = self.send("/element", json!({ "using": "xpath", "value": xpath }));
            found.get("error").is_none()
        });
        found
    }

    /// Types the text and then Enter, which works only on what can take the focus.
    #[track_caller]
    fn enter(&self, xpath: &str, text: &str) {
        let element = self.find(xpath);
        let id = element.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        let keys = json!({ "text": format!("{text}{ENTER}") });
        assert_eq!(self.send(&format!("/element/{id}/value"), keys), Value::Null);
    }

    #[track_caller]
    fn press(&self, xpath: &str) {
        self.enter(xpath, "");
    }

    /// Scrolls to the element and leaves the mouse on it. Returns an expression for whatever is at
    /// that spot later; `:hover` may not be set on a new page until the mouse moves.
    #[track_caller]
    fn point_at(&self, xpath: &str) -> String {
        let element = self.find(xpath);
        let script = "arguments[0].scrollIntoView({ block: 'center' }); \
            const box = arguments[0].getBoundingClientRect(); \
            return [box.x + box.width / 2, box.y + box.height / 2]";
        let spot = self.send("/execute/sync", json!({ "script": script, "args": [element] }));
        self.use_mouse(json!([{ "type": "pointerMove", "origin": element, "x": 0, "y": 0 }]));
        format!("document.elementFromPoint(...{spot})")
    }

    /// Wherever the mouse is.
    fn click(&self, times: usize) {
        let click = ["pointerDown", "pointerUp"].map(|kind| json!({ "type": kind, "button": 0 }));
        self.use_mouse(click.iter().cycle().take(2 * times).cloned().collect());
    }

    fn use_mouse(&self, actions: Value) {
        let mouse = json!({ "type": "pointer", "id": "mouse", "actions": actions });
        assert_eq!(self.send("/actions", json!({ "actions": [mouse] })), Value::Null);
    }
}

impl Drop for Browser<'_> {
    fn drop(&mut self) {
        self.queue.sh(&format!("curl -sS -X DELETE {}", self.session));
    }
}
