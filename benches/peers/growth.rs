//! Probes, rates and `--resume`, each at one size and at ten times that.

use std::net::TcpListener;
use std::thread;

use anyhow::Result;

use crate::bench::Bench;
use crate::race::{Race, ran};

pub fn probes(bench: &Bench) -> Result<()> {
    for count in [2, 20] {
        let (mut ours, mut theirs) = (String::new(), String::new());
        for _ in 0..count {
            let listener = TcpListener::bind("127.0.0.1:0")?;
            let address = listener.local_addr()?;
            thread::spawn(move || listener.incoming().count());
            ours += &format!("--wait-for {address} ");
            theirs += &format!("wait-for-it -s {address} -- ");
        }
        let title = &format!("Waiting for open ports, {count} of them:");
        Race { title, rounds: 5, check: &ran(1), ..Race::PLAIN }.run(
            bench,
            &[
                ("`retry --wait-for`", "retry", &format!("retry {ours} {{work}}")),
                ("`wait-for-it` for each", "wait-for-it", &format!("{theirs} {{work}}")),
                ("`retry` with no wait", "retry", "retry {work}"),
            ],
        )?;
    }
    Ok(())
}

pub fn rates(bench: &Bench) -> Result<()> {
    for (count, rounds) in [(100, 5), (1000, 1)] {
        bench.run(&format!("seq {count} >list"))?;
        let least = (count - 1) * 2;
        let title = &format!("{count} items at 500 a second, which need {least} ms:");
        Race { title, rounds, check: &ran(count), ..Race::PLAIN }.run(
            bench,
            &[
                ("`--rate 500/s`", "retry", "retry --each list -j 2 --rate 500/s {work}"),
                ("`--rate api=500/s`", "retry", "retry --each list -j 2 --rate api=500/s {work}"),
                (
                    "`parallel --delay`",
                    "parallel",
                    "parallel --will-cite -a list -j 2 --delay 0.002 {work}",
                ),
            ],
        )?;
    }
    Ok(())
}

pub fn resume(bench: &Bench) -> Result<()> {
    for count in [50_000, 500_000] {
        bench.run(&format!("seq {count} >list"))?;
        let title = &format!("Going on with the last of {count} items:");
        Race { title, rounds: 5, check: &ran(1), reset: "head -n -1 list >done", ..Race::PLAIN }
            .run(
                bench,
                &[
                    ("`retry --resume`", "retry", "{peak} retry --each list --resume done {work}"),
                    (
                        "`grep` and `xargs`",
                        "xargs",
                        "{peak} grep -vxFf done list | xargs -n 1 {work}",
                    ),
                ],
            )?;
    }
    Ok(())
}
