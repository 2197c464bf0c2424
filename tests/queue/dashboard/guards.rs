//! What the dashboard refuses.

use super::Dashboard;
use crate::fixture::Queue;

#[test]
fn every_page_needs_the_token() {
    let queue = Queue::new();
    queue.add("--now echo the-secret");
    let dashboard = Dashboard::start(&queue);
    let almost = &dashboard.token[1..];
    for path in [
        "/",
        "/jobs/1",
        "/jobs/1/attempts/1/stdout",
        "/jobs/1/attempts/1",
        "/matching/cancel",
        "/nowhere",
    ] {
        for query in ["", "?token=", &format!("?token={almost}"), &format!("?token=x{almost}")] {
            let response = dashboard.curl("", &format!("{}{path}{query}", dashboard.origin));
            assert_eq!(response.status, 403, "{path}{query}");
            assert!(!response.text.contains("the-secret") && !response.text.contains(almost));
        }
    }
    assert!(dashboard.page("/jobs/1").contains("the-secret"));
}

#[test]
fn a_foreign_host_is_refused() {
    let queue = Queue::new();
    let dashboard = Dashboard::start(&queue);
    let status = |host| dashboard.curl(&format!("-H 'Host: {host}'"), &dashboard.url("/")).status;
    for host in
        ["other.invalid", "localhost.other.invalid", "127.0.0.1.other.invalid:80", "192.0.2.1"]
    {
        assert_eq!(status(host), 403, "{host}");
    }
    // As through an SSH tunnel.
    assert_eq!(status("localhost:8080"), 200);
}

#[test]
fn a_change_is_a_post_from_our_own_page() {
    let queue = Queue::new();
    let id = queue.add("--at 1h true");
    let dashboard = Dashboard::start(&queue);
    let cancel = format!("/jobs/{id}/cancel");
    assert_eq!(dashboard.curl("", &dashboard.url(&cancel)).status, 405);
    assert_eq!(dashboard.curl("-X POST", &format!("{}{cancel}", dashboard.origin)).status, 403);
    let foreign = [
        "Origin: http://other.invalid",
        "Origin: http://127.0.0.1:1",
        "Origin: null",
        "Sec-Fetch-Site: same-site",
    ];
    for header in foreign {
        assert_eq!(dashboard.post(&cancel, &format!("-H '{header}'")), 403, "{header}");
    }
    assert_eq!(queue.story(id), "pending:");

    assert_eq!(dashboard.post(&cancel, &format!("-H 'Origin: {}'", dashboard.origin)), 303);
    assert_eq!(queue.story(id), "cancelled:");
}

#[test]
fn a_page_cannot_be_framed_or_cached_and_sets_no_cookie() {
    let queue = Queue::new();
    let page = Dashboard::start(&queue).page("/");
    for wanted in [
        "default-src 'none'",
        "frame-ancestors 'none'",
        "no-store",
        "nosniff",
        "referrer-policy: strict-origin",
    ] {
        assert!(page.contains(wanted), "{wanted}");
    }
    assert!(!page.contains("set-cookie") && !page.contains("://"), "{page}");
}

#[test]
fn stored_values_and_the_password_are_not_shown() {
    let queue = Queue::new();
    queue.add("--env API_TOKEN=the-secret true");
    let dashboard = Dashboard::start(&queue);
    let pages = dashboard.page("/") + &dashboard.page("/jobs/1");
    assert!(pages.contains("--env API_TOKEN") && !pages.contains("the-secret"));
    let url = url::Url::parse(&queue.db).ok();
    assert!(
        url.as_ref()
            .and_then(|url| url.password())
            .is_none_or(|password| !pages.contains(password))
    );
}

#[test]
fn names_arguments_and_output_stay_text() {
    let queue = Queue::new();
    queue
        .sh(r#"retry-queue add --now -a 1 --name '"><i>name' --key '<i>key' \
        -- sh -c 'printf "<i>out \377 \033[31mred\033[0m" >&2; exit 1' $'<i>arg\xff\e[2J'"#)
        .code(1);
    let dashboard = Dashboard::start(&queue);
    let filter = "name=%22%3E%3Ci%3Ename&q=%3Ci%3E";
    let paths = ["/", "/jobs/1", &format!("/?{filter}"), &format!("/matching/run-now?{filter}")];
    for page in paths.map(|path| dashboard.page(path)) {
        assert!(!page.contains("<i>") && !page.contains('\x1b'), "{page}");
        for text in
            ["&quot;&gt;&lt;i&gt;name", r"&lt;i&gt;arg\xff\x1b[2J", "&lt;i&gt;out \u{fffd} red"]
        {
            assert!(page.contains(text), "{text} in {page}");
        }
    }
    let refused = format!("{}/?%3Ci%3E=%22%3E%3Ci%3E", dashboard.origin);
    for url in [dashboard.url("/jobs/1/attempts/1"), dashboard.url("/?state=%3Ci%3E"), refused] {
        let page = dashboard.curl("", &url).text;
        assert!(page.contains("&lt;i&gt;") && !page.contains("<i>"), "{page}");
    }
    assert!(dashboard.page("/jobs/1/attempts/1/stderr").contains("content-type: text/plain"));
}
