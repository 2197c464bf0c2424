//! One command: start-up, many attempts, and how exact and how cheap a wait is.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::bench::{Background, Bench, cpu_time, heading, median, show};
use crate::race::{DEBIAN, Race, ran};

/// The least that any wrapper has to do.
const FLOOR: &str = "#include <sys/wait.h>
#include <unistd.h>
int main(int count, char **words) {
    int status;
    if (vfork() == 0) _exit(execvp(words[1], words + 1));
    return wait(&status) < 0 || status != 0;
}
";

pub fn start_up(bench: &Bench) -> Result<()> {
    std::fs::write(bench.path("floor.c"), FLOOR)?;
    // Without glibc's static libraries, it is listed as not installed.
    bench.run("if cc -O2 -static -o floor floor.c; then cp floor bin; fi")?;
    let floor = ("a static C program that starts it and waits", "floor", "floor {work}");
    let race = Race {
        title: "A command that succeeds at once, with 5 attempts and a delay of 2 s:",
        rounds: 2000,
        check: &ran(1),
        ..Race::PLAIN
    };
    race.run(
        bench,
        &[
            ("`retry -a 5 -d 2`", "retry", "retry -a 5 -d 2 {work}"),
            ("Debian's `retry -t 5 -d 2`", DEBIAN, "/usr/bin/retry -t 5 -d 2 {work}"),
            ("`attempt -a 5 -w 2`", "attempt", "attempt -a 5 -w 2 {work}"),
            floor,
            ("the command alone", "true", "{work}"),
        ],
    )?;
    Race { title: "The same with no options:", ..race }.run(
        bench,
        &[
            ("`retry`", "retry", "retry {work}"),
            ("Debian's `retry`", DEBIAN, "/usr/bin/retry {work}"),
            ("`attempt`", "attempt", "attempt {work}"),
            floor,
            ("the command alone", "true", "{work}"),
        ],
    )?;
    Race { title: "The same with a time limit:", ..race }.run(
        bench,
        &[
            ("`retry --attempt-timeout`", "retry", "retry --attempt-timeout 9s {work}"),
            ("Debian's `retry` around `timeout`", DEBIAN, "/usr/bin/retry timeout 9 {work}"),
            ("`timeout` alone", "timeout", "timeout 9 {work}"),
            ("the command alone", "true", "{work}"),
        ],
    )?;
    Race { title: "The same with other options:", rounds: 1000, ..race }.run(bench, &[
        ("`-a 5`", "retry", "retry -a 5 {work}"),
        ("`--retry-on-transient`", "retry", "retry --retry-on-transient {work}"),
        ("one pattern", "retry", "retry --retry-on-stderr reset.by.peer {work}"),
        ("three patterns", "retry", "retry --retry-on-stderr reset.by.peer --stop-on-stderr denied --while-stdout pending {work}"),
        ("`--events`", "retry", "retry --events /dev/null {work}"),
        ("`--on-success`", "retry", "retry --on-success true {work}"),
        ("`--concurrency-limit`", "retry", "retry --concurrency-limit x=4 {work}"),
        ("`--circuit`", "retry", "retry --circuit x {work}"),
    ])
}

pub fn attempts(bench: &Bench) -> Result<()> {
    let failing = Race { work: ["false", "./note-and-fail"], succeeds: false, ..Race::PLAIN };
    Race {
        title: "1,000 failing attempts with no delay:",
        rounds: 15,
        check: &ran(1000),
        ..failing
    }
    .run(
        bench,
        &[
            ("`retry`", "retry", "retry -a 1000 -d 0 {work}"),
            ("Debian's `retry`", DEBIAN, "/usr/bin/retry --times=1000 --delay=0 {work}"),
            ("`attempt`", "attempt", "attempt -a 1000 -w 0 {work}"),
        ],
    )?;
    for (count, rounds) in [(1000, 5), (10_000, 1)] {
        let with = |options: &str| format!("retry -a {count} -d 0 {options} {{work}}");
        Race {
            title: &format!("{count} failing attempts with options:"),
            rounds,
            check: &ran(count),
            ..failing
        }
        .run(
            bench,
            &[
                ("none", "retry", &with("")),
                ("`--attempt-timeout`", "retry", &with("--attempt-timeout 9s")),
                (
                    "`--retry-on-transient`",
                    "retry",
                    &with("--retry-on-transient --retry-on-exit 1"),
                ),
                ("`--events`", "retry", &with("--events events")),
                ("`--concurrency-limit`", "retry", &with("--concurrency-limit x=4")),
                ("`--on-failure true`", "retry", &with("--on-failure true")),
            ],
        )?;
    }
    Ok(())
}

pub fn waits(bench: &Bench) -> Result<()> {
    heading("How late a wait ends:", &["wait", "median", "worst"]);
    for (millis, count) in [(5, 100), (100, 30), (2000, 3)] {
        // Timed from outside: from the notice that announces the wait to the one after it.
        let mut command = bench.command(&format!("retry -v -r {count} -d {millis}ms false"));
        let mut running = Background(command.stderr(Stdio::piped()).spawn()?);
        let (mut announced, mut lateness) = (Instant::now(), Vec::new());
        for line in BufReader::new(running.0.stderr.take().context("no stderr")?).lines() {
            match line? {
                line if line.contains("next in") => announced = Instant::now(),
                line if line.contains("waited") => {
                    lateness.push(announced.elapsed().abs_diff(Duration::from_millis(millis)));
                }
                _ => {}
            }
        }
        ensure!(lateness.len() == count, "some waits were not made");
        let worst = lateness.iter().max().copied().unwrap_or_default();
        println!("| {millis} ms | {} | {} |", show(median(lateness)), show(worst));
    }

    let waiting = Background(bench.command("retry -d 1h false").spawn()?);
    sleep(Duration::from_millis(500));
    let before = cpu_time(waiting.0.id())?;
    sleep(Duration::from_secs(3));
    println!("\nCPU time in 3 s of a wait: {}", show(cpu_time(waiting.0.id())? - before));
    Ok(())
}
