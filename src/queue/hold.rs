//! Why a job is not running.

use std::collections::BTreeSet;
use std::fmt;

use anyhow::Result;

use super::format::{Unreadable, unpack_gates};
use super::job::{GroupId, Job, Time};
use super::store::{SharedGates, Store, Worker};
use crate::policy::Barrier;

pub enum Hold {
    Paused,
    NoWorker,
    /// It is stored in a format that this program does not know.
    LaterFormat(Unreadable),
    /// A limit, rate or circuit that the database's workers share.
    Gate(Barrier, String),
    /// Something on the machine of each worker that could run it.
    Local(String),
    /// It is down as running, on the worker with this label.
    WorkerLost(String),
}

impl fmt::Display for Hold {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Paused => f.write_str("its name is paused"),
            Self::NoWorker => f.write_str("no worker serves its name"),
            Self::LaterFormat(why) => why.fmt(f),
            Self::Gate(_, why) => f.write_str(why),
            Self::Local(why) => write!(f, "on its worker's machine, {why}"),
            Self::WorkerLost(label) => write!(f, "its worker {label} is lost"),
        }
    }
}

impl Hold {
    /// With what to do about it.
    pub fn advice(&self) -> String {
        match self {
            Self::Paused => format!("{self}; `retry-queue resume` ends that"),
            Self::NoWorker | Self::WorkerLost(_) => {
                format!("{self}; start one with `retry-queue work`")
            }
            Self::LaterFormat(_) | Self::Gate(..) | Self::Local(_) => self.to_string(),
        }
    }
}

/// All that can hold back the jobs of some groups, at one moment.
pub struct Holds {
    pub now: Time,
    /// In the order of their labels. The lost ones are there too.
    pub workers: Vec<Worker>,
    pub paused: BTreeSet<String>,
    gates: SharedGates,
}

impl Holds {
    pub fn read(store: &mut Store, groups: impl IntoIterator<Item = GroupId>) -> Result<Self> {
        let keys: BTreeSet<_> = groups.into_iter().map(|group| group.gates).collect();
        let gates: Vec<_> = keys.iter().filter_map(|key| unpack_gates(key).ok()).collect();
        let mut workers = store.workers()?;
        workers.sort_by(|one, other| one.label.cmp(&other.label));
        let paused = store.paused()?.into_iter().collect();
        Ok(Self { workers, paused, gates: store.gates(&gates)?, now: store.now()? })
    }

    /// The live workers that take jobs of this name.
    pub fn workers_for(&self, name: &str) -> impl Iterator<Item = &Worker> {
        self.workers.iter().filter(move |worker| !worker.is_overdue && worker.serves.name(name))
    }

    pub fn of_job(&self, job: &Job) -> Option<Hold> {
        if let Some(id) = &job.worker {
            let lost = self.workers.iter().find(|worker| worker.id == *id && worker.is_overdue);
            return lost.map(|worker| Hold::WorkerLost(worker.label.clone()));
        }
        self.of_group(&job.group(), job.due?)
    }

    /// For a pending job. The gates count only once it is due.
    pub fn of_group(&self, group: &GroupId, due: Time) -> Option<Hold> {
        if self.paused.contains(&group.name) {
            return Some(Hold::Paused);
        }
        let gates = unpack_gates(&group.gates);
        if let Err(why @ Unreadable::Later(_)) = gates {
            return Some(Hold::LaterFormat(why));
        }
        if self.workers_for(&group.name).next().is_none() {
            return Some(Hold::NoWorker);
        }
        if due > self.now {
            return None;
        }
        if let Some(closed) = self.gates.peek(&gates.ok()?) {
            return Some(Hold::Gate(closed.barrier, closed.why));
        }
        let mut why = None;
        for worker in self.workers_for(&group.name) {
            let held =
                worker.held.iter().find(|it| it.name == group.name && it.gates == group.gates);
            why = Some(held?.why.clone());
        }
        why.map(Hold::Local)
    }
}
