//! `status --json`.

use serde_json::{Value, json};

use super::{NameStatus, Status};
use crate::queue::job::{Counts, State};
use crate::queue::store::Worker;

impl Status {
    pub fn json(&self) -> Value {
        let names = self.names.iter().map(|(text, name)| self.name_json(text, name));
        let circuits = self.open_circuits.iter().map(|(name, opening)| {
            json!({ "name": name, "probe_in_seconds": opening.probe_in.as_secs_f64() })
        });
        let inbox = self.inbox.iter().map(
            |(name, rows)| json!({ "name": name, "rows": rows.count, "defined": rows.is_defined }),
        );
        json!({
            "counts": counts(&self.counts),
            "oldest_due_seconds": self.oldest_due().map(|(age, _)| age.as_secs_f64()),
            "names": Value::from_iter(names),
            "workers": Value::from_iter(self.live_workers().map(worker)),
            "lost_workers": Value::from_iter(self.lost_workers().map(worker)),
            "paused": self.holds.paused,
            "unserved": Value::from_iter(self.unserved()),
            "open_circuits": Value::from_iter(circuits),
            "inbox": Value::from_iter(inbox),
        })
    }

    fn name_json(&self, text: &str, name: &NameStatus) -> Value {
        json!({
            "name": text,
            "counts": counts(&name.counts),
            "oldest_due_seconds": self.due_for(name).map(|age| age.as_secs_f64()),
            "paused": name.is_paused,
            "workers": name.workers,
            "held": name.hold.as_ref().map(ToString::to_string),
        })
    }
}

fn counts(counts: &Counts) -> Value {
    Value::from_iter(State::ALL.map(|state| (state.name(), counts[state])))
}

fn worker(worker: &Worker) -> Value {
    json!({
        "label": worker.label,
        "slots": worker.slots,
        "running": worker.busy_slots(),
        "names": worker.serves,
    })
}
