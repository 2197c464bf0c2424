//! A job's page, its attempts and their output.

use super::{Dashboard, assert_in_order, between};
use crate::common::wait_until;
use crate::fixture::Queue;

#[test]
fn a_job_has_its_policy_and_a_timeline() {
    let queue = Queue::new();
    queue.add("-d 20ms --retry-on-exit 9 flaky 1 9");
    queue.drain();
    let wanted = [
        "flaky 1 9",
        "--retry-on-exit 9",
        "Attempt 2",
        ">v2<",
        "waited ",
        "Attempt 1",
        "exit 9",
        ">v1<",
    ];
    assert_in_order(&Dashboard::start(&queue).page("/jobs/1"), &wanted);
}

#[test]
fn the_timeline_has_what_operators_did_and_no_wait_that_they_cut_short() {
    let queue = Queue::new();
    let id = queue.add("-a 2 -d 1h -c 'if [ -e hang ]; then sleep 600; fi; exit 3'");
    let worker = queue.worker("");
    let dashboard = Dashboard::start(&queue);
    queue.await_story(id, "pending: exit");
    dashboard.post("/jobs/1/run-now", "");
    queue.await_story(id, "failed: exit exit");
    assert!(dashboard.page("/jobs/1").contains("no retries left"));

    queue.write("hang", "");
    dashboard.post("/jobs/1/run-now", "");
    wait_until("it runs", || queue.show(id)["attempts"] == 3);
    assert!(!(dashboard.page("/") + &dashboard.page("/jobs/1")).contains("no retries left"));
    dashboard.post("/jobs/1/cancel", "");
    queue.await_story(id, "cancelled: exit exit cancelled");
    drop(worker);

    let timeline = between(&dashboard.page("/jobs/1"), "<ol", "</ol>");
    let wanted =
        ["Cancel<", "Attempt 3", "Run now<", "Attempt 2", "Run now<", "Attempt 1", "Added"];
    assert_in_order(&timeline, &wanted);
    assert!(!timeline.contains("wait"), "{timeline}");
}

#[test]
fn every_attempt_is_within_reach() {
    let queue = Queue::new();
    queue.add("-a 103 -d 0 -c 'echo try $RETRY_ATTEMPT.; touch $RETRY_ATTEMPT; exit 1'");
    let worker = queue.worker("--drain");
    // In stages, since each wait is bounded and a server is slow at so many.
    for attempt in ["25", "50", "75", "100"] {
        queue.await_file(attempt);
    }
    worker.wait().code(0);
    let dashboard = Dashboard::start(&queue);
    let mut page = dashboard.page("/jobs/1");
    let mut seen = page.matches(">Attempt ").count();
    while page.contains(r#"rel="next""#) {
        page = dashboard.page(&between(&page, r#"data-key="next" href=""#, "#"));
        seen += page.matches(">Attempt ").count();
    }
    assert_eq!(seen, 103);
    assert_in_order(&page, &["Attempt 2<", "Output is kept only", "Attempt 1<", "try 1.", "Added"]);
    assert!(page.contains("attempt=28#"), "{page}");
    assert!(dashboard.page("/jobs/1/attempts/4").contains("try 4."));
}

#[test]
fn the_whole_output_has_no_colour_codes_and_says_if_it_was_cut() {
    let queue = Queue::new();
    queue.add(r#"-c 'seq 300000; printf "\033[31mred\033[0m\n"; seq 9000 >&2'"#);
    queue.drain();
    let dashboard = Dashboard::start(&queue);
    assert_in_order(&dashboard.page("/jobs/1"), &["The end of", "Show more", "\n9000<"]);
    let whole = ["<span>1\n2\n", "The start was cut", "\n200000\n", "300000\nred<"];
    assert_in_order(&dashboard.page("/jobs/1/attempts/1"), &whole);
    let plain = ["[The start was cut: only the last 1.0 MiB of 1.9 MiB", "300000\nred\n"];
    assert_in_order(&dashboard.page("/jobs/1/attempts/1/stdout"), &plain);
}

#[test]
fn the_line_that_names_the_cause_is_shown() {
    let node = "/app/pay.js:3\n  throw new Error('order 12 has no card');\n  ^\n\nError: order 12 has no card\n    \
                at pay (/app/pay.js:3:9) {\n  code: 'E_CARD'\n}\n\nNode.js v20.20.2\n";
    let python = "connection reset, will use the cache\nTraceback (most recent call last):\n  \
                  File \"a.py\", line 1\n    row[1]\nKeyError: 12\n";
    let rust = "thread 'main' panicked at src/main.rs:2:5:\nthe ledger is uneven\nnote: run with `RUST_BACKTRACE=1`\n";
    let go = "panic: no ledger\n\ngoroutine 1 [running]:\nmain.main()\n\t/app/main.go:4 +0x25\nexit status 2\n";
    let curl = "curl: (7) Failed to connect to shop port 443: Connection refused\ncleaning up\n";
    let cargo = "error: failed to get `demo`\n\nCaused by:\n  [7] Couldn't connect to server\n";
    let cases = [
        (node, "", "Error: order 12 has no card"),
        (python, "", "KeyError: 12"),
        (rust, "", "the ledger is uneven"),
        (go, "", "panic: no ledger"),
        (curl, "", "curl: (7) Failed to connect to shop port 443: Connection refused"),
        ("starting\n", "ERROR the card was declined\nbye\n", "ERROR the card was declined"),
        (cargo, "", "[7] Couldn't connect to server"),
        ("", "out of stock\n", "out of stock"),
    ];
    let queue = Queue::new();
    let dashboard = Dashboard::start(&queue);
    for (stderr, stdout, cause) in cases {
        queue.write("err", stderr).write("out", stdout);
        queue.sh("retry-queue add --now -a 1 -c 'cat out; cat err >&2; exit 1'").code(1);
        assert_eq!(between(&dashboard.page("/"), "<samp>", "</samp>"), cause);
    }
}

#[test]
fn a_stored_value_that_a_job_prints_is_masked() {
    let queue = Queue::new();
    // The excerpt of stdout, its last 8 KiB, begins inside the value.
    let script = r#"echo "bad key $KEY, level $LEVEL" >&2
        echo "$PEM" | sed 's/$/\r/; s/-line/\x1b[1m&/' >&2
        printf %s "$KEY"; printf '%8180s' ''; printf %.5s "$KEY"; exit 1"#;
    queue.write("script", script);
    queue.add(
        "-a 1 --env KEY=hush-hush-3ab7 --env LEVEL=2 --env PEM=$'top-line\\nend-line' bash script",
    );
    queue.drain();
    let dashboard = Dashboard::start(&queue);
    let attempt = "/jobs/1/attempts/1";
    for path in
        ["/", "/jobs/1", attempt, &format!("{attempt}/stderr"), &format!("{attempt}/stdout")]
    {
        let page = dashboard.page(path);
        assert!(page.contains("***"), "{page}");
        assert!(["hush", "-3ab7", "-line"].iter().all(|part| !page.contains(part)), "{page}");
    }
    assert!(dashboard.page(attempt).contains("bad key ***, level 2\n***\n***<"));
}

#[test]
fn a_script_is_shown_as_typed_and_a_long_command_is_folded() {
    let queue = Queue::new();
    let script = "for x in 1 2; do\n\techo 'it' $x\ndone";
    queue.write("script", script);
    queue.add(r#"-c "$(cat script)""#);
    queue.add("-- sh -c $'one\\ntwo'");
    queue.add("echo $(seq 600)");
    let dashboard = Dashboard::start(&queue);
    let command =
        |id| between(&dashboard.page(&format!("/jobs/{id}")), "Command</dt><dd>", "</dd>");
    assert_eq!(command(1), format!(r#"<pre class="typed">{script}</pre>"#));
    assert!(command(2).contains("sh -c 'one\ntwo'"));
    assert_in_order(&command(3), &["<details>", "601 words", "</summary>", " 599 600<"]);
}
