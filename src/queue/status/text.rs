//! `status`, for a person.

use std::io::Write;

use anyhow::Result;

use super::{NameStatus, Status};
use crate::policy::duration::show;
use crate::queue::describe;
use crate::queue::job::State;
use crate::queue::table::{Table, write_fields};
use crate::report::{count, printable};

impl Status {
    pub fn write_text(&self, out: &mut impl Write) -> Result<()> {
        write_fields(self.fields(), out)?;
        if !self.names.is_empty() {
            writeln!(out)?;
        }
        let heading = ["NAME", "PENDING", "RUNNING", "SUCCEEDED", "FAILED", "CANCELLED", "NEXT"];
        let rows = self.names.iter().map(|(text, name)| self.row(text, name));
        Table::new(heading).write(rows.collect(), out)
    }

    fn fields(&self) -> Vec<(&'static str, String)> {
        let now = self.holds.now;
        let counts = State::ALL.map(|state| format!("{} {state}", self.counts[state]));
        let mut fields = vec![("jobs", counts.join(", "))];
        if let Some((age, name)) = self.oldest_due() {
            fields.push(("oldest", format!("'{name}' came due {}", (now - age).relative(now))));
        }
        if self.live_workers().next().is_none() {
            fields.push(("worker", "none; start one with `retry-queue work`".into()));
        }
        for worker in self.live_workers() {
            let names = worker.serves.0.as_ref().map(|names| match &names[..] {
                [] => ", taking no more jobs".into(),
                names => format!(", for {}", names.join(", ")),
            });
            let (label, busy, slots) = (&worker.label, worker.busy_slots(), worker.slots);
            fields.push((
                "worker",
                format!("{label}, {busy} of {slots} busy{}", names.unwrap_or_default()),
            ));
        }
        for worker in self.lost_workers() {
            let (jobs, when) =
                (count(worker.running as u64, "job"), worker.lease_ends.relative(now));
            fields.push(("lost", format!("{}, with {jobs}; its lease ended {when}", worker.label)));
        }
        for (name, opening) in &self.open_circuits {
            let probe = match opening.probe_in {
                wait if wait.is_zero() => "until an attempt succeeds".into(),
                wait => format!("for another {}", show(wait)),
            };
            fields.push(("circuit", format!("'{name}' is open {probe}")));
        }
        for (name, rows) in &self.inbox {
            let why = match rows.is_defined {
                false => ", which is not defined; see `retry-queue define`",
                true if self.holds.workers_for(name).next().is_none() => ", which no worker serves",
                true => "",
            };
            fields
                .push(("inbox", format!("{} for '{name}'{why}", count(rows.count as u64, "row"))));
        }
        fields
    }

    fn row(&self, text: &str, name: &NameStatus) -> [String; 7] {
        let [pending, running, succeeded, failed, cancelled] =
            name.counts.0.map(|it| it.to_string());
        let next = match name.next_due {
            Some(due) => describe::waiting(due, name.hold.as_ref(), self.holds.now),
            None if name.is_paused => "paused".into(),
            None => "-".into(),
        };
        [printable(text), pending, running, succeeded, failed, cancelled, printable(&next)]
    }
}
