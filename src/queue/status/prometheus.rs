//! `status --prometheus`, in the text format that Prometheus and node_exporter read.

use std::fmt::Display;
use std::io::{Result, Write};

use super::Status;
use crate::queue::job::State;

impl Status {
    pub fn write_metrics(&self, out: &mut impl Write) -> Result<()> {
        let mut jobs = Gauge::new(out, "jobs", "Jobs in the queue.")?;
        for (text, name) in &self.names {
            for state in State::ALL {
                jobs.set(&[("name", text), ("state", state.name())], name.counts[state])?;
            }
        }
        let help = "How long the oldest due job has been due, or 0.";
        let mut ages = Gauge::new(out, "oldest_due_age_seconds", help)?;
        for (text, name) in &self.names {
            ages.set(&[("name", text)], self.due_for(name).unwrap_or_default().as_secs_f64())?;
        }
        let mut paused = Gauge::new(out, "paused", "1 if the name is paused.")?;
        for (text, name) in &self.names {
            paused.set(&[("name", text)], u8::from(name.is_paused))?;
        }
        let mut serving = Gauge::new(out, "serving_workers", "Live workers that serve the name.")?;
        for (text, name) in &self.names {
            serving.set(&[("name", text)], name.workers)?;
        }
        Gauge::new(out, "workers", "Live workers.")?.set(&[], self.live_workers().count())?;
        let help = "Workers that have not renewed their lease.";
        Gauge::new(out, "lost_workers", help)?.set(&[], self.lost_workers().count())?;
        let slots: i64 = self.live_workers().map(|worker| worker.slots).sum();
        Gauge::new(out, "slots", "Attempts that the live workers can run at once.")?
            .set(&[], slots)?;
        let mut circuits = Gauge::new(out, "circuit_open", "1 for each circuit that is open.")?;
        for name in self.open_circuits.keys() {
            circuits.set(&[("circuit", name)], 1)?;
        }
        let mut inbox = Gauge::new(out, "inbox_rows", "Inbox rows that are not yet jobs.")?;
        for (name, rows) in &self.inbox {
            inbox.set(&[("name", name), ("defined", &rows.is_defined.to_string())], rows.count)?;
        }
        Ok(())
    }
}

struct Gauge<'a, W> {
    out: &'a mut W,
    name: &'static str,
}

impl<'a, W: Write> Gauge<'a, W> {
    fn new(out: &'a mut W, name: &'static str, help: &str) -> Result<Self> {
        writeln!(out, "# HELP retry_queue_{name} {help}\n# TYPE retry_queue_{name} gauge")?;
        Ok(Self { out, name })
    }

    fn set(&mut self, labels: &[(&str, &str)], value: impl Display) -> Result<()> {
        let label = |(name, text): &(&str, &str)| {
            let escaped = text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
            format!("{name}=\"{escaped}\"")
        };
        let labels: Vec<_> = labels.iter().map(label).collect();
        let labels =
            if labels.is_empty() { String::new() } else { format!("{{{}}}", labels.join(",")) };
        writeln!(self.out, "retry_queue_{}{labels} {value}", self.name)
    }
}
