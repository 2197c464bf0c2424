//! Several ways to do the same work, checked once and then timed in turn.

use anyhow::{Context, Result};

use crate::bench::{Bench, heading, median, show};

pub const DEBIAN: &str = "/usr/bin/retry";

pub struct Race<'a> {
    pub title: &'a str,
    pub rounds: usize,
    /// What `{work}` in each line becomes when it is timed, and when it is checked.
    pub work: [&'a str; 2],
    /// Succeeds if the checked run did all the work.
    pub check: &'a str,
    /// Runs before each run, untimed.
    pub reset: &'a str,
    pub succeeds: bool,
}

impl Race<'_> {
    pub const PLAIN: Self = Self {
        title: "",
        rounds: 7,
        work: ["true", "./note"],
        check: "",
        reset: "",
        succeeds: true,
    };

    /// Each entrant is a label, the program that it needs and a line. The first is the yardstick.
    pub fn run(&self, bench: &Bench, entrants: &[(&str, &str, &str)]) -> Result<()> {
        let (present, missing): (Vec<_>, Vec<_>) =
            entrants.iter().partition(|(_, needs, _)| bench.find(needs).is_some());
        let once = |line: &str, work| {
            if !self.reset.is_empty() {
                bench.run(self.reset)?;
            }
            bench.time(&line.replace("{work}", work), self.succeeds)
        };
        let mut peaks = Vec::new();
        for &&(label, _, line) in &present {
            bench.run("rm -f runs peak")?;
            once(&line.replace("{peak}", "/usr/bin/time -qf %M -o peak"), self.work[1])?;
            bench.run(self.check).with_context(|| format!("{label} did not do the work"))?;
            peaks.push(
                std::fs::read_to_string(bench.path("peak"))
                    .ok()
                    .and_then(|kib| kib.trim().parse::<f64>().ok()),
            );
        }
        // What the checks wrote would otherwise be flushed to disk while someone is being timed.
        bench.run("rm -f runs; sync")?;
        let mut times = vec![Vec::new(); present.len()];
        let mut order: Vec<_> = (0..present.len()).collect();
        let mut chance = fastrand::Rng::with_seed(1);
        for _ in 0..self.rounds {
            // A run leaves caches and free memory in a state that helps or hinders the next.
            chance.shuffle(&mut order);
            for &index in &order {
                let (_, _, line) = present[index];
                times[index].push(once(&line.replace("{peak}", ""), self.work[0])?);
            }
        }

        let has_peaks = peaks.iter().any(Option::is_some);
        heading(self.title, &["", "median", "ratio", "peak memory"][..3 + usize::from(has_peaks)]);
        let medians: Vec<_> = times.into_iter().map(median).collect();
        for (((label, ..), time), peak) in present.iter().zip(&medians).zip(peaks) {
            let peak = peak
                .map(|kib| format!(" {:.1} MiB |", kib / 1024.0))
                .unwrap_or(" |".repeat(has_peaks.into()));
            println!(
                "| {label} | {} | {:.2} |{peak}",
                show(*time),
                time.div_duration_f64(medians[0])
            );
        }
        for (label, ..) in missing {
            println!("| {label} | not installed | |");
        }
        Ok(())
    }
}

pub fn ran(count: usize) -> String {
    format!("[ $(wc -l <runs) = {count} ]")
}
