//! The dashboard, over HTTP and in a browser.

mod actions;
mod address;
mod browser;
mod guards;
mod job_page;
mod pages;
mod proxy;
mod reconnecting;

use crate::common::Job;
use crate::fixture::Queue;

struct Dashboard<'a> {
    queue: &'a Queue,
    /// `http://127.0.0.1:PORT`
    origin: String,
    token: String,
    server: Job,
}

struct Response {
    status: u16,
    /// The header lines, then the body.
    text: String,
}

impl<'a> Dashboard<'a> {
    fn start(queue: &'a Queue) -> Self {
        Self::with(queue, "exec retry-queue dashboard")
    }

    fn with(queue: &'a Queue, script: &str) -> Self {
        let server = queue.spawn(script);
        server.await_stdout("\n");
        let url = server.stdout();
        let (origin, token) = url.trim().split_once("/?token=").unwrap();
        Self { queue, origin: origin.into(), token: token.into(), server }
    }

    /// `127.0.0.1:PORT`
    fn address(&self) -> &str {
        self.origin.trim_start_matches("http://")
    }

    /// `path` may have a query of its own.
    fn url(&self, path: &str) -> String {
        let joint = if path.contains('?') { '&' } else { '?' };
        format!("{}{path}{joint}token={}", self.origin, self.token)
    }

    #[track_caller]
    fn curl(&self, options: &str, url: &str) -> Response {
        let text = self.queue.sh(&format!("curl -sSi {options} '{url}'")).code(0).out.clone();
        Response { status: text.split(' ').nth(1).unwrap().parse().unwrap(), text }
    }

    #[track_caller]
    fn page(&self, path: &str) -> String {
        let Response { status, text } = self.curl("", &self.url(path));
        assert_eq!(status, 200, "{text}");
        text
    }

    #[track_caller]
    fn post(&self, path: &str, options: &str) -> u16 {
        self.curl(&format!("-X POST {options}"), &self.url(path)).status
    }
}

#[track_caller]
fn assert_in_order(page: &str, texts: &[&str]) {
    let mut rest = page;
    for text in texts {
        rest =
            rest.split_once(text).unwrap_or_else(|| panic!("no {text:?} in its place in {page}")).1;
    }
}

/// The text between the first `start` and the `end` after it, with `&amp;` read as `&`.
#[track_caller]
fn between(page: &str, start: &str, end: &str) -> String {
    let rest = page.split_once(start).unwrap_or_else(|| panic!("no {start:?} in {page}")).1;
    rest.split_once(end).unwrap().0.replace("&amp;", "&")
}

/// The ids in the tables of jobs.
fn listed(page: &str) -> Vec<i64> {
    page.split(">#").skip(1).filter_map(|rest| rest.split('<').next()?.parse().ok()).collect()
}
