//! What holds an attempt back: limits, rates, circuits and services.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::sandbox::{Sandbox, retry, wait_until};

tests![
    a_limit_holds_across_processes,
    a_rate_spaces_out_the_starts,
    an_open_circuit_turns_a_run_away,
    the_command_waits_for_a_port_a_page_and_a_file,
    a_service_that_never_comes_is_named,
];

/// On Windows, `con` is also the name of a device.
fn a_limit_holds_across_processes() {
    let sandbox = Sandbox::new();
    let holder = sandbox.start("--concurrency-limit con=1 child note:holder await:go");
    sandbox.await_file("holder");
    sandbox.run("--concurrency-limit con=1 --when-full reject child").code(75);
    let waiter = sandbox.start("--concurrency-limit con=1 child note:waiter");
    let state = sandbox.path("state").join("retry").canonicalize().unwrap();
    wait_until("a waiter", || {
        fs::read_dir(state.join("con.line")).is_ok_and(|line| line.count() == 1)
    });
    assert_eq!(sandbox.read("waiter"), "");
    sandbox.write("go", "");
    holder.finish().code(0);
    waiter.finish().code(0);
    assert_eq!(sandbox.read("waiter"), "x\n");
}

fn a_rate_spaces_out_the_starts() {
    let (sandbox, started) = (Sandbox::new(), Instant::now());
    for _ in 0..2 {
        sandbox.run("--rate api=2/s -d 0 child fail-before:2").code(0);
    }
    assert!(started.elapsed() >= Duration::from_millis(1500));
}

fn an_open_circuit_turns_a_run_away() {
    let sandbox = Sandbox::new();
    let line = "--circuit api --circuit-threshold 2 --circuit-cooldown 1h -a 2 -d 0 child note:attempts exit:1";
    sandbox.run(line).code(1);
    sandbox.run(line).code(75);
    assert_eq!(sandbox.read("attempts"), "x\nx\n");
}

fn the_command_waits_for_a_port_a_page_and_a_file() {
    let [port, web] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let targets = format!(
        "--wait-for {} --wait-for http://{}/",
        port.local_addr().unwrap(),
        web.local_addr().unwrap()
    );
    let sandbox = Sandbox::new();
    let running = sandbox.start(&format!("{targets} --wait-for file:ready -a 1 child exit:6"));
    let server = thread::spawn(move || {
        for status in ["503 Service Unavailable", "200 OK"] {
            let (mut client, _) = web.accept().unwrap();
            BufReader::new(&client).lines().find(|line| line.as_ref().unwrap().is_empty());
            write!(client, "HTTP/1.1 {status}\r\nContent-Length: 0\r\n\r\n").unwrap();
        }
    });
    wait_until("two requests", || server.is_finished());
    sandbox.write("ready", "");
    running.finish().code(6);
}

fn a_service_that_never_comes_is_named() {
    retry("--wait-for file:missing --wait-timeout 3s child out:ran")
        .code(124)
        .stdout("")
        .stderr_has("file:missing is not ready after 3s: it does not exist");
}
