//! The state of the whole queue, for `status` and the dashboard. No job is read for it.

mod json;
mod prometheus;
mod text;

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;

use super::hold::{Hold, Holds};
use super::job::{Counts, State, Time};
use super::store::{InboxRows, Store, Worker};
use crate::gate::Opening;

pub struct Status {
    pub counts: Counts,
    /// Those that have jobs or are paused.
    pub names: BTreeMap<String, NameStatus>,
    /// It has the time and the workers, and tells what holds any job.
    pub holds: Holds,
    pub open_circuits: BTreeMap<String, Opening>,
    pub inbox: BTreeMap<String, InboxRows>,
}

#[derive(Default)]
pub struct NameStatus {
    pub counts: Counts,
    pub next_due: Option<Time>,
    pub is_paused: bool,
    /// How many live workers take its jobs.
    pub workers: usize,
    /// What holds the job that is due first.
    pub hold: Option<Hold>,
}

impl Status {
    pub fn read(store: &mut Store) -> Result<Self> {
        let mut groups = store.groups()?;
        groups.retain(|group| group.counts.total() > 0);
        groups.sort_by_key(|group| group.next_due);
        let waiting = groups.iter().filter(|group| group.next_due.is_some());
        let holds = Holds::read(store, waiting.map(|group| group.id.clone()))?;

        let mut counts = Counts::default();
        let mut names = BTreeMap::<String, NameStatus>::new();
        for name in &holds.paused {
            names.entry(name.clone()).or_default().is_paused = true;
        }
        for group in &groups {
            let name = names.entry(group.id.name.clone()).or_default();
            counts.add(&group.counts);
            name.counts.add(&group.counts);
            if let (None, Some(due)) = (name.next_due, group.next_due) {
                name.next_due = Some(due);
                name.hold = holds.of_group(&group.id, due);
            }
        }
        for (text, name) in &mut names {
            name.workers = holds.workers_for(text).count();
        }
        Ok(Self {
            counts,
            names,
            holds,
            open_circuits: store.open_circuits()?,
            inbox: store.inbox()?,
        })
    }

    pub fn live_workers(&self) -> impl Iterator<Item = &Worker> {
        self.holds.workers.iter().filter(|worker| !worker.is_overdue)
    }

    pub fn lost_workers(&self) -> impl Iterator<Item = &Worker> {
        self.holds.workers.iter().filter(|worker| worker.is_overdue)
    }

    /// The names that have pending jobs, and no live worker to take them.
    pub fn unserved(&self) -> impl Iterator<Item = &str> {
        let is_unserved = |name: &NameStatus| name.workers == 0 && name.counts[State::Pending] > 0;
        self.names.iter().filter(move |(_, name)| is_unserved(name)).map(|(text, _)| &**text)
    }

    /// For how long a name's oldest due job has been due.
    pub fn due_for(&self, name: &NameStatus) -> Option<Duration> {
        name.next_due.filter(|&due| due <= self.holds.now).map(|due| self.holds.now - due)
    }

    /// The longest that any job has been due, and its name.
    pub fn oldest_due(&self) -> Option<(Duration, &str)> {
        self.names.iter().filter_map(|(text, name)| Some((self.due_for(name)?, &**text))).max()
    }
}
