//! The queue's inbox, its shared gates and its selectors.

use std::fs;
use std::io::Write;
use std::process::Stdio;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::bench::{Background, Bench, heading, median, show};
use crate::databases::{Database, databases};
use crate::race::{Race, ran};

const INSERT: &str = "INSERT INTO retry_inbox (name, payload) VALUES";

pub fn inbox(bench: &Bench) -> Result<()> {
    let databases = databases(bench)?;
    bench.run("mkfifo started")?;
    heading("From an insert to its job's start:", &["", "median", "worst"]);
    for Database { label, queue, reset, client, .. } in &databases {
        bench.run(&format!("{reset}; {queue} define job tee started"))?;
        let _worker = Background(bench.command(&format!("{queue} work")).spawn()?);
        let mut app = Background(bench.command(client).stdin(Stdio::piped()).spawn()?);
        let sql = app.0.stdin.as_mut().context("no stdin")?;
        let mut delays = Vec::new();
        for round in 0..21 {
            sleep(Duration::from_millis(200 + round * 13));
            let sent = Instant::now();
            sql.write_all(format!("{INSERT} ('job', 'hello');\n").as_bytes())?;
            fs::read(bench.path("started"))?;
            delays.push(sent.elapsed());
        }
        let worst = delays.iter().max().copied().unwrap_or_default();
        println!("| {label} | {} | {} |", show(median(delays)), show(worst));
    }

    for count in [1000, 10_000] {
        let rows: Vec<_> = (0..count).map(|id| format!("('job', '{{\"order\": {id}}}')")).collect();
        fs::write(bench.path("rows"), format!("{INSERT} {};\n", rows.join(", ")))?;
        bench.run(&format!("seq {count} >items"))?;
        for Database { label, queue, reset, client, .. } in &databases {
            let drain = format!("{{peak}} {queue} work -j 2 --drain");
            let each = format!("{queue} add --each items {{work}}; {drain}");
            let inbox = format!("{queue} define job {{work}}; {client} <rows; {drain}");
            let title = format!("Adding and running {count} trivial jobs on {label}:");
            Race { title: &title, rounds: 3, check: &ran(count), reset, ..Race::PLAIN }.run(
                bench,
                &[("`add --each`", "retry-queue", &each), ("the inbox", "retry-queue", &inbox)],
            )?;
        }
    }
    Ok(())
}

pub fn gates(bench: &Bench) -> Result<()> {
    const GATES: [&str; 4] = ["", "--concurrency-limit a=2", "--circuit a", "--rate a=500/s"];
    let databases = databases(bench)?;
    let mut columns = vec![""];
    columns.extend(GATES.map(|gate| if gate.is_empty() { "no gate" } else { gate }));
    heading("Adding trivial jobs and running them on two workers with two slots each:", &columns);
    for Database { label, queue, reset, .. } in &databases {
        for count in [200, 2000] {
            let mut row = vec![format!("{label}, {count}")];
            for gate in GATES {
                bench.run(reset)?;
                let line = format!(
                    "seq {count} | {queue} add --each - {gate} true
                     for n in 1 2; do XDG_STATE_HOME=$PWD/$n {queue} work -j 2 --drain & done; wait"
                );
                row.push(show(bench.time(&line, true)?));
            }
            println!("| {} |", row.join(" | "));
        }
    }
    Ok(())
}

pub fn selectors(bench: &Bench) -> Result<()> {
    const CHANGES: [&str; 4] = ["cancel", "run-now", "cancel", "prune"];
    let databases = databases(bench)?;
    let columns = [
        "",
        "`cancel`",
        "`run-now`",
        "`cancel` again",
        "`prune`",
        "longest gap between a worker's jobs",
    ];
    heading("Changing jobs by `--name`, while a worker retries another without pause:", &columns);
    for Database { label, queue, reset, .. } in &databases {
        for count in [10_000, 100_000] {
            bench.run(&format!(
                "{reset}; rm -f starts; seq {count} | {queue} add --each - --name bulk true >/dev/null
                 {queue} add --name busy --forever -d 10ms -c 'echo $EPOCHREALTIME >>starts; false'"
            ))?;
            let worker = Background(bench.command(&format!("{queue} work --name busy")).spawn()?);
            let mut row = vec![format!("{label}, {count}")];
            for change in CHANGES {
                row.push(show(bench.time(&format!("{queue} {change} --name bulk"), true)?));
            }
            drop(worker);
            let starts = fs::read_to_string(bench.path("starts"))?;
            let starts: Vec<f64> = starts.lines().map(str::parse).collect::<Result<_, _>>()?;
            let longest = starts.windows(2).map(|pair| pair[1] - pair[0]).fold(0.0, f64::max);
            println!("| {} | {} |", row.join(" | "), show(Duration::from_secs_f64(longest)));
        }
    }
    Ok(())
}
