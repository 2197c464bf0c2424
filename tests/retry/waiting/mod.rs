//! `--wait-for`: the wait itself, and the simple targets.

mod databases;
mod exec;
mod http;
mod names;

use crate::common::{Ran, Sandbox, Signal, sh};

/// Waits until `retry` has a cause to give for the target, which must be this one.
#[track_caller]
fn not_ready(setup: &str, target: &str, cause: &str) -> Ran {
    let ran = sh(&format!(
        "{setup}
         for limit in 300ms 1.5s 10s; do
             retry -q --wait-timeout $limit --wait-for \"{target}\" -- touch ran 2>err
             code=$?
             if [ $code != 124 ] || grep -qF \"{cause}\" err; then break; fi
         done
         cat err >&2; exit $code"
    ));
    ran.code(124).stderr_has(cause).no_file("ran");
    ran
}

#[test]
fn what_is_ready_at_once_is_passed_in_silence() {
    sh("serve a silent; retry --wait-for 127.0.0.1:$(<a) --wait-for tcp://localhost:$(<a) \
            --wait-for file:a --wait-for file://$PWD/a -d 0 -q flaky 1
        retry --wait-for file:a")
    .code(0)
    .stdout("v2\n")
    .stderr("");
}

#[test]
fn the_command_starts_once_every_target_is_ready() {
    let sandbox = Sandbox::new();
    let job = sandbox.spawn(
        "touch a.closed; serve a silent
         exec retry --wait-for 127.0.0.1:$(<a) --wait-for file:flag --wait-for unix:socket touch ran",
    );
    job.await_stderr("file:flag (it does not exist), unix:socket (it does not exist)\n");
    sandbox.sh("rm a.closed; touch flag; await test -s a.log").code(0).no_file("ran");
    let _server = std::os::unix::net::UnixListener::bind(sandbox.path("socket")).unwrap();
    let ran = job.wait();
    ran.code(0).file("ran", "").stderr_has("retry: waiting for 127.0.0.1:");
    ran.stderr_has("(connection refused)").stderr_has("retry: ready after ");
    // One that has been ready is not asked again.
    ran.file("a.log", "connected\n");
}

#[test]
fn ipv6_is_written_in_brackets() {
    sh(
        "HOST=::1 serve a http 200
        retry --wait-for [::1]:$(<a) --wait-for tcp://[::1]:$(<a)/ --wait-for http://[::1]:$(<a)/x",
    )
    .code(0)
    .file("a.log", "GET /x\n");
}

#[test]
fn a_timeout_names_what_is_not_ready_and_runs_nothing() {
    sh("touch here; retry --wait-for file:a --wait-for file:here --wait-for file:b --wait-for file:a \
            --wait-timeout 1.5s -q --on-give-up 'touch ran' touch ran")
    .code(124)
    .no_file("ran")
    .stderr(
        "retry: file:a is not ready after 1.5s: it does not exist\n\
         retry: file:b is not ready after 1.5s: it does not exist\n",
    );
}

#[test]
fn the_total_timeout_covers_the_wait() {
    sh("retry --wait-for file:a --wait-timeout 0 --total-timeout 200ms touch ran")
        .code(124)
        .no_file("ran")
        .stderr_has("file:a is not ready after 200ms");
    let ran = sh("(await test -s err; touch a) &
                  retry --wait-for file:a --total-timeout 100s printenv RETRY_REMAINING_MS 2>err");
    ran.check(ran.out.trim().parse::<u32>().unwrap() <= 99_000, "the wait to count");
}

#[test]
fn a_probe_that_hangs_holds_up_neither_the_others_nor_the_deadline() {
    let ran = sh("serve quiet silent; serve full full; serve web http 503 503 200
        retry --wait-for postgres://127.0.0.1:$(<quiet) --wait-for mysql://127.0.0.1:$(<quiet) \
            --wait-for redis://127.0.0.1:$(<quiet) --wait-for http://127.0.0.1:$(<quiet) \
            --wait-for https://127.0.0.1:$(<quiet) --wait-for 127.0.0.1:$(<full) \
            --wait-for http://127.0.0.1:$(<web) --wait-timeout 4s -q");
    ran.code(124).file("web.log", "GET /\nGET /\nGET /\n");
    ran.same("the silent targets", ran.err.matches("after 4s: no answer\n").count(), 6);
    ran.same("the lines", ran.err.lines().count(), 6);
}

#[test]
fn a_probe_that_hangs_does_not_hide_that_its_target_is_ready() {
    sh("serve a say - 2b504f4e470d0a; retry --wait-for redis://127.0.0.1:$(<a) --wait-timeout 20s")
        .code(0);
}

#[test]
fn a_target_gets_at_most_ten_probes_a_second() {
    let ran = sh("serve a http 503; start=${EPOCHREALTIME/./}
                  retry --wait-for http://localhost:$(<a) --wait-for http://localhost:$(<a) --wait-timeout 1s
                  echo $(( (${EPOCHREALTIME/./} - start) / 100000 + 1 ))");
    let (probes, allowed) = (ran.sandbox.read("a.log").lines().count(), ran.out.trim().parse());
    ran.check(probes <= allowed.unwrap(), &format!("fewer than {probes} probes"));
}

#[test]
fn a_signal_ends_the_wait() {
    for signal in [Signal::TERM, Signal::INT, Signal::HUP] {
        let job = Sandbox::new().spawn(
            "serve a silent; exec retry --wait-for redis://127.0.0.1:$(<a) --wait-timeout 0 touch ran",
        );
        job.await_stderr("waiting for");
        job.signal(signal);
        job.wait().killed_by(signal).no_file("ran");
    }
}

#[test]
fn a_signal_that_was_ignored_does_not_end_the_wait() {
    let sandbox = Sandbox::new();
    let job = sandbox.spawn("exec nohup retry --wait-for file:a touch ran");
    job.await_stderr("waiting for");
    job.signal(Signal::HUP);
    sandbox.write("a", "");
    job.wait().code(0).file("ran", "");
}

#[test]
fn a_batch_waits_before_its_first_item() {
    sh("seq 3 >list; (await test -s err; touch a) &
        retry --wait-for file:a --each list -j 1 -a 1 -c 'test -e a; echo $1' 2>err")
    .code(0)
    .stdout("1\n2\n3\n");
    sh("seq 3 >list; retry --wait-for file:a --wait-timeout 100ms --each list --failed-to list touch")
        .code(124)
        .no_file("1")
        .file("list", "1\n2\n3\n");
}

#[test]
fn the_wait_leaves_stdin_alone() {
    sh("echo data | { retry --wait-for file:.; retry --wait-for file:. cat; }").stdout("data\n");
}

#[test]
fn a_bad_target_is_refused_before_anything_is_probed() {
    for (target, cause) in [
        ("", "empty"),
        ("db", "port is missing"),
        ("db:", "port is missing"),
        (":5432", "host"),
        ("db:0", "from 1 to 65535"),
        ("db:65536", "invalid port"),
        ("db:http", "invalid port"),
        ("::1:5432", "brackets"),
        ("a b:1", "HOST:PORT"),
        ("api:8080/health", "http://"),
        ("/run/ready", "file:"),
        ("file:", "path is missing"),
        (&format!("unix:{}", "x".repeat(200)), "100 bytes"),
        ("http://", "host"),
        ("http:///health", "host is missing"),
        ("amqp://broker", "this kind of URL"),
        ("rediss://cache", "HOST:PORT"),
        ("postgres:///app", "host is missing"),
        ("postgres://a,b/app", "each host"),
        ("postgres://db/app?port=5433", "HOST:PORT"),
    ] {
        sh(&format!(
            "serve a silent; retry --wait-for 127.0.0.1:$(<a) --wait-for '{target}' touch ran"
        ))
        .code(125)
        .stderr_has("--wait-for")
        .stderr_has(cause)
        .no_file("ran")
        .no_file("a.log");
    }
}

#[test]
fn other_mistakes_are_refused_before_the_wait() {
    for options in ["--events no/events true", "--each missing true", "--each /dev/null"] {
        sh(&format!("retry --wait-for file:never --wait-timeout 0 {options}")).code(125);
    }
    sh("retry --wait-timeout 5s true").code(125).stderr_has("--wait-for");
}

#[test]
fn a_plan_mentions_the_wait_and_does_not_make_it() {
    sh("retry --wait-for file:never --plan").code(0).stdout_has("--wait-for adds up to 1m");
}
