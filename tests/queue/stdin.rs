//! Which input `add` stores, and how it reaches each attempt.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use url::Url;

use crate::common::Signal;
use crate::fixture::{Queue, peak_memory};

/// What each job read, in the order of their ids.
fn inputs(queue: &Queue) -> Vec<String> {
    queue.drain();
    let ids = queue.sql("SELECT id FROM retry_jobs ORDER BY id");
    ids.iter().map(|id| queue.sh(&format!("retry-queue logs {id}")).out).collect()
}

#[test]
fn each_attempt_gets_the_stored_stdin() {
    let queue = Queue::new();
    queue.sh("head -c 2500000 /dev/urandom >data; cp data input").code(0);
    queue.add("--stdin input -a 2 -d 0 -c 'cmp - data; flaky 1'");
    queue.sh("rm input; echo piped | retry-queue add --stdin - cat; retry-queue add cat").code(0);
    queue.sh("echo workers | retry-queue work --drain").code(0).runs(2);
    queue.sh("retry-queue wait 1 2 3 && retry-queue logs 2; retry-queue logs 3").stdout("piped\n");
}

#[test]
fn input_for_add_alone_is_stored() {
    let queue = Queue::new();
    let lines = [
        "echo in | retry-queue add cat",
        "echo in | retry-queue add --now cat 2>/dev/null",
        "id=$(echo in | retry-queue add cat)",
        "(sleep 0.5; echo in) | retry-queue add cat",
        "echo in | timeout 60 retry-queue add cat",
        "retry-queue add cat <file",
        #[cfg(not(like_macos))] // Dash's here-document is copied with `tee(2)`.
        "retry-queue add cat <<END\nin\nEND",
    ];
    queue.write("file", "in\n").write("script", lines.join("\n") + "\n:");
    queue.sh("bash script && dash script").code(0).stderr_lacks("stdin");
    assert_eq!(inputs(&queue), vec!["in\n"; 2 * lines.len()]);
}

#[test]
#[cfg(not(like_macos))] // A pipe is copied with `tee(2)`.
fn input_that_a_function_or_a_script_passes_on_is_stored() {
    let queue = Queue::new();
    let lines = [
        "echo in | rq add cat",
        "(sleep 0.5; echo in) | rq add cat",
        "echo in | { id=$(rq add cat); }",
        "rq add cat <file",
        "echo in | sh wrapper add cat",
        "sh wrapper add cat <file",
        "echo in | { rq add cat; cat >>left; }",
    ];
    let function = "rq() { retry-queue \"$@\"; :; }";
    queue.write("file", "in\n").write("wrapper", "retry-queue --db \"$RETRY_QUEUE_DB\" \"$@\"; :");
    queue.write("script", format!("{function}\n{}\n:", lines.join("\n")));
    queue.sh("bash script && dash script").code(0).stderr_lacks("stdin").file("left", "in\nin\n");
    assert_eq!(inputs(&queue), vec!["in\n"; 2 * lines.len()]);
    queue
        .sh(&format!("{function}; seq 500000 | {{ rq add true; wc -l; }}"))
        .stdout("15\n500000\n")
        .stderr_has("gets no stdin");
}

#[test]
fn a_loop_keeps_its_input() {
    let queue = Queue::new();
    let each = "while read line; do retry-queue add cat; id=$(timeout 60 retry-queue add cat)
                (sh wrapper add cat; :); done";
    queue.write("wrapper", "retry-queue \"$@\"; :");
    queue.write("file", "a\nb\n").write("script", format!("cat file | {each}\n{each} <file"));
    queue.write("inner", each);
    queue.sh("bash script && dash script && cat file | dash inner").code(0).stderr_lacks("stdin");
    assert_eq!(inputs(&queue), [""; 30]);
    // Dash gives no sign of whether a here-document is the loop's, so it is copied but not taken.
    queue.write("script", "while read line; do retry-queue add true; done <<END\na\nb\nEND");
    if cfg!(like_macos) {
        queue.sh("dash script").code(125).stdout("").stderr_has("give --stdin - or </dev/null");
    } else {
        queue.sh("dash script").stdout("31\n32\n").stderr_lacks("stdin");
    }
}

#[test]
fn a_caller_may_write_to_its_pipe_or_socket_or_leave_it_idle() {
    let queue = Queue::new();
    for text in ["", "in\n"] {
        let (pipe_reader, pipe_writer) = io::pipe().unwrap();
        let (socket, peer) = UnixStream::pair().unwrap();
        let ends: [(Stdio, Box<dyn Write>); 2] = [
            (pipe_reader.into(), Box::new(pipe_writer)),
            (OwnedFd::from(socket).into(), Box::new(peer)),
        ];
        for (theirs, mut ours) in ends {
            ours.write_all(text.as_bytes()).unwrap();
            let _kept_open = text.is_empty().then_some(ours);
            let adder = queue.spawn_with("exec retry-queue add cat", |add| _ = add.stdin(theirs));
            let ran = adder.wait();
            ran.code(0).same("a notice", ran.err.contains("gets no stdin"), text.is_empty());
        }
    }
    assert_eq!(inputs(&queue), ["", "", "in\n", "in\n"]);
}

#[test]
fn a_worker_that_cannot_keep_a_stdin_leaves_the_job() {
    let queue = Queue::new();
    queue.sh("head -c 1M /dev/zero | retry-queue add -a 1 wc -c").code(0);
    let cramped = queue.spawn("TMPDIR=/missing exec retry-queue work");
    cramped.await_stderr("job 1: cannot load its stdin");
    cramped.signal(Signal::TERM);
    cramped.wait().code(0);
    assert_eq!(inputs(&queue), ["1048576\n"]);
}

#[test]
fn a_workers_memory_does_not_grow_with_its_jobs_stdin() {
    let queue = Queue::new();
    let worker = queue.worker("-j 2");
    queue.sh("echo small | retry-queue add cat; retry-queue wait 1").code(0);
    let before = peak_memory(&worker).unwrap();
    let add = "retry-queue add -a 1 -c 'test $(wc -c) = 30000000'";
    queue.sh(&format!("for _ in 1 2; do head -c 30000000 /dev/zero | {add}; done")).code(0);
    queue.sh("retry-queue wait 2 3").code(0);
    let growth = peak_memory(&worker).unwrap() - before;
    assert!(growth < 16 << 10, "{growth} KiB");
}

/// The database's URL by way of a link that carries 2 MB a second.
fn by_slow_link(database: &str) -> Url {
    fn carry(mut from: &TcpStream, mut to: &TcpStream) {
        let mut bytes = [0; 20_000];
        while let Ok(count @ 1..) = from.read(&mut bytes)
            && to.write_all(&bytes[..count]).is_ok()
        {
            thread::sleep(Duration::from_micros(count as u64 / 2));
        }
        let _ = to.shutdown(Shutdown::Both);
    }
    let mut url = Url::parse(database).unwrap();
    let server = url.socket_addrs(|| None).unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();
    thread::spawn(move || {
        for near in listener.incoming().flatten() {
            let far = TcpStream::connect(&*server).unwrap();
            for (from, to) in [(near.try_clone(), far.try_clone()), (Ok(far), Ok(near))] {
                thread::spawn(move || carry(&from.unwrap(), &to.unwrap()));
            }
        }
    });
    url
}

#[test]
#[ignore = "needs a server"]
fn a_stdin_that_is_slow_to_load_holds_up_no_other_job() {
    let queue = Queue::new();
    queue.sh("head -c 12000000 /dev/zero | retry-queue add -c 'wc -c >>order'").code(0);
    queue.add("-c 'echo other >>order'");
    let worker = queue.worker(&format!("-j 2 --drain --db {}", by_slow_link(&queue.db)));
    worker.wait().code(0).stderr_lacks("stdin").file("order", "other\n12000000\n");
}
