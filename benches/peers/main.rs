//! Times the release build beside the peers that are installed, and prints Markdown tables.
//!
//! `cargo bench` runs every group; `cargo bench -- streams items` runs some.

mod batches;
mod bench;
mod commands;
mod databases;
mod growth;
mod operations;
mod pacing;
mod ports;
mod queue;
mod race;
mod streams;

use anyhow::Result;
use bench::Bench;

type Group = fn(&Bench) -> Result<()>;

const GROUPS: [(&str, Group); 20] = [
    ("start", commands::start_up),
    ("attempts", commands::attempts),
    ("waits", commands::waits),
    ("ports", ports::run),
    ("probes", growth::probes),
    ("streams", streams::run),
    ("patterns", streams::patterns),
    ("terminal", streams::terminal),
    ("volume", streams::volume),
    ("items", batches::run),
    ("rates", growth::rates),
    ("resume", growth::resume),
    ("pacing", pacing::limited_server),
    ("kills", pacing::kills),
    ("queue", queue::throughput),
    ("idle", queue::idle),
    ("rows", queue::rows),
    ("inbox", operations::inbox),
    ("gates", operations::gates),
    ("selectors", operations::selectors),
];

fn main() -> Result<()> {
    let chosen: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    for (name, group) in GROUPS {
        if chosen.is_empty() || chosen.iter().any(|wanted| wanted == name) {
            println!("\n## {name}");
            group(&Bench::new()?)?;
        }
    }
    Ok(())
}
