//! The queue, on SQLite and on each server that is installed. Every commit is synced.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use crate::bench::{Background, Bench, cpu_time, heading, median, show};
use crate::databases::{Database, databases};
use crate::race::{Race, ran};

pub fn throughput(bench: &Bench) -> Result<()> {
    let databases = databases(bench)?;
    let reset = databases.iter().map(|database| &*database.reset).collect::<Vec<_>>().join("; ");
    for (count, rounds) in [(30, 21), (1500, 7), (15_000, 1)] {
        bench.run(&format!("seq {count} >items"))?;
        let ours: Vec<_> = databases
            .iter()
            .map(|Database { label, queue, .. }| {
                (
                    format!("`retry-queue`, {label}"),
                    format!(
                        "{queue} add --each items {{work}}; {{peak}} {queue} work -j 2 --drain"
                    ),
                )
            })
            .collect();
        let mut entrants: Vec<_> =
            ours.iter().map(|(label, line)| (&**label, "retry-queue", &**line)).collect();
        entrants.push(("bare `xargs -P`", "xargs", "xargs -a items -n 1 -P 2 {work}"));
        // Each peer's server is private to the scratch folder, and is asked to stop.
        let spooler = "export TS_SOCKET=$PWD/spooler; tsp -S 2; xargs -a items -n 1 tsp {work}; \
                       tsp -w; until ! tsp | grep -E 'running|queued'; do :; done; tsp -K";
        let pueue = "rm -rf .local; pueued & until pueue parallel 2; do sleep 0.01; done; \
                     xargs -a items -n 1 pueue add {work}; pueue wait; pueue shutdown; wait";
        // The slow peers get only the sizes that they finish in seconds.
        entrants.extend((count <= 1500).then_some(("task-spooler", "tsp", spooler)));
        entrants.extend((count <= 30).then_some(("pueue", "pueue", pueue)));
        let title = format!("Adding {count} trivial jobs and running them, two at a time:");
        Race { title: &title, rounds, check: &ran(count), reset: &reset, ..Race::PLAIN }
            .run(bench, &entrants)?;
    }
    Ok(())
}

pub fn idle(bench: &Bench) -> Result<()> {
    let databases = databases(bench)?;
    bench.run("mkfifo started")?;
    heading(
        "An idle worker:",
        &["", "from calling `add` to the job's start: median", "worst", "CPU time in 5 s"],
    );
    for Database { label, queue, reset, .. } in &databases {
        bench.run(reset)?;
        let worker = Background(bench.command(&format!("{queue} work")).spawn()?);
        let mut delays = Vec::new();
        for round in 0..21 {
            sleep(Duration::from_millis(200 + round * 13));
            let called = Instant::now();
            let mut adder = bench.command(&format!("{queue} add tee started")).spawn()?;
            fs::read(bench.path("started"))?;
            delays.push(called.elapsed());
            adder.wait()?;
        }
        sleep(Duration::from_secs(1));
        let before = cpu_time(worker.0.id())?;
        sleep(Duration::from_secs(5));
        let (used, worst) =
            (cpu_time(worker.0.id())? - before, delays.iter().max().copied().unwrap_or_default());
        println!("| {label} | {} | {} | {} |", show(median(delays)), show(worst), show(used));
    }
    many_names(bench, &databases)
}

fn many_names(bench: &Bench, databases: &[Database]) -> Result<()> {
    heading(
        "200 jobs, each added to an idle worker in turn:",
        &["", "its CPU time beside 1 idle name", "beside 3,000"],
    );
    for Database { label, queue, reset, .. } in databases {
        let mut row = vec![label.to_string()];
        for names in [1, 3000] {
            bench.run(&format!(
                "{reset}; seq {names} | xargs -P 4 -I% {queue} add --name % --at 1d true"
            ))?;
            let worker = Background(bench.command(&format!("{queue} work")).spawn()?);
            bench
                .run(&format!("for _ in $(seq 200); do {queue} wait $({queue} add true); done"))?;
            row.push(show(cpu_time(worker.0.id())?));
        }
        println!("| {} |", row.join(" | "));
    }
    Ok(())
}

const COMMANDS: [(&str, &str); 18] = [
    ("`add`", "{queue} add --at 1d true"),
    ("`add --key`", "{queue} add --at 1d --key k true"),
    ("`add`, then `work --drain`", "{queue} add --name few true; {queue} work --drain --name few"),
    ("`add --now`", "{queue} add --name few --now true"),
    ("`list`", "{queue} list"),
    ("`list --state`", "{queue} list --state cancelled"),
    ("`list --name`", "{queue} list --name few"),
    ("`list --grep`, with one match", "{queue} list --grep HELLO"),
    ("`status`", "{queue} status"),
    ("`status --prometheus`", "{queue} status --prometheus"),
    ("`show`", "{queue} show 1"),
    ("`logs`", "{queue} logs 1"),
    ("`wait`", "{queue} wait 1"),
    ("`run-now`, then `cancel`", "{queue} run-now 2; {queue} cancel 2"),
    ("`pause`, then `resume`", "{queue} pause later; {queue} resume later"),
    ("`prune`, with nothing old", "{queue} prune --older-than 1d"),
    ("the dashboard's first page", "curl -fsS {page}"),
    ("a search there, with one match", "curl -fsS '{page}&q=hello'"),
];

/// What goes on while a worker drains some jobs.
const LOADS: [(&str, &str); 4] = [
    ("", "true"),
    (", while the page is fetched without pause", "exec curl -s '{page}&n=[1-100000]'"),
    (", while it is searched without pause", "exec curl -s '{page}&q=hello&n=[1-100000]'"),
    (", while a selector reruns the cancelled ones", "{queue} run-now --state cancelled"),
];

/// A tenth of the rows are cancelled, three tenths are due but paused, and the rest are due later.
pub fn rows(bench: &Bench) -> Result<()> {
    let mut columns = vec![String::new()];
    let mut table = COMMANDS.map(|(label, _)| vec![label.to_owned()]).to_vec();
    table.extend(LOADS.map(|(label, _)| vec![format!("1,500 jobs{label}")]));
    for Database { label, queue, reset, .. } in &databases(bench)? {
        for (size, tenth) in [("thousand", 100), ("million", 100_000)] {
            columns.push(format!("{label}, a {size}"));
            bench.run(&format!(
                "{reset}; {queue} add --now echo hello
                 seq {tenth} | {queue} add --each - --name old --at 1d true >/dev/null; {queue} cancel --name old
                 {queue} pause held; seq {} | {queue} add --each - --name held true >/dev/null
                 seq {} | {queue} add --each - --name later --at 1d true >/dev/null; sync",
                3 * tenth,
                6 * tenth,
            ))?;
            let mut dashboard = Background(
                bench.command(&format!("{queue} dashboard")).stdout(Stdio::piped()).spawn()?,
            );
            let page = BufReader::new(dashboard.0.stdout.take().context("no stdout")?)
                .lines()
                .next()
                .context("no URL")??;
            let fill = |line: &str| line.replace("{queue}", queue).replace("{page}", &page);
            for (row, (_, line)) in table.iter_mut().zip(COMMANDS) {
                let line = fill(line);
                row.push(show(median(
                    (0..7).map(|_| bench.time(&line, true)).collect::<Result<_>>()?,
                )));
            }
            let drain = format!(
                "seq 1500 | {queue} add --each - --name few true; {queue} work -j 2 --drain --name few"
            );
            for (row, (_, load)) in table[COMMANDS.len()..].iter_mut().zip(LOADS) {
                let _load = Background(bench.command(&fill(load)).spawn()?);
                row.push(show(bench.time(&drain, true)?));
            }
        }
    }
    heading(
        "Each command, by the number of jobs in the queue:",
        &columns.iter().map(String::as_str).collect::<Vec<_>>(),
    );
    table.iter().for_each(|row| println!("| {} |", row.join(" | ")));
    Ok(())
}
