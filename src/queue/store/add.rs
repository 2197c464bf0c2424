//! Adding jobs.

use std::ffi::OsString;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::Store;
use super::connection::{PIECE, Table};
use super::transaction::Transaction;
use super::value::{Row, values};
use crate::engine::new_id;
use crate::queue::format::{pack_gates, pack_spec};
use crate::queue::job::{Job, JobId, State, Time, pack_command};
use crate::queue::spec::JobSpec;

pub(super) const SPECS: Table =
    Table { name: "retry_recipes", columns: "id, last_job, body", merge: None };
const INPUTS: Table = Table { name: "retry_inputs", columns: "recipe, part, data", merge: None };

#[derive(Clone, Copy)]
pub enum Due {
    At(Time),
    After(Duration),
}

/// What all the jobs of one `add` have in common.
pub struct Addition {
    pub spec: JobSpec,
    pub stdin: Vec<u8>,
    pub due: Due,
}

pub struct NewJob {
    pub name: String,
    pub key: Option<String>,
    pub argv: Vec<OsString>,
    pub item: Option<OsString>,
}

#[derive(Clone, Copy)]
pub struct Added {
    pub id: JobId,
    /// Otherwise this job already had the key.
    pub is_new: bool,
}

impl Store {
    /// How many jobs to add at once: few syncs, yet a short wait for other writers.
    pub const BATCH: usize = 2048;

    pub fn add(&mut self, addition: &Addition, jobs: &[NewJob]) -> Result<Vec<Added>> {
        let started = Instant::now();
        let ids = self.write(|tx| add(tx, addition, jobs))?;
        if ids.len() == Self::BATCH {
            self.make_way(started);
        }
        Ok(ids)
    }

    /// Writes out the stdin that was stored under a spec's id, a few pieces at a time.
    pub fn copy_stdin(&mut self, spec: i64, to: &mut impl Write) -> Result<()> {
        const AT_ONCE: usize = 4;
        let sql = "SELECT data FROM retry_inputs WHERE recipe = ? AND part >= ? AND part < ? ORDER BY part";
        let mut first = 0;
        loop {
            let range = values![spec, first, first + AT_ONCE as i64];
            let pieces = self.read(|db| db.rows(sql, &range, Row::get::<Vec<u8>>))?;
            for piece in &pieces {
                to.write_all(piece)?;
            }
            if pieces.len() < AT_ONCE {
                return Ok(());
            }
            first += AT_ONCE as i64;
        }
    }
}

fn add(tx: &mut Transaction, addition: &Addition, new: &[NewJob]) -> Result<Vec<Added>> {
    let (ids, jobs) = make_jobs(tx, &addition.spec, addition.due, new)?;
    let (Some(first), Some(last)) = (jobs.first(), jobs.last()) else { return Ok(ids) };
    tx.db.insert(&SPECS, [values![first.id, last.id, pack_spec(&addition.spec).as_bytes()]])?;
    let parts = addition.stdin.chunks(PIECE).zip(0..);
    tx.db.insert(&INPUTS, parts.map(|(data, part)| values![first.id, part, data]))?;
    tx.insert(&jobs).map(|()| ids)
}

/// Takes an id for each job whose key is free. Returns what [`Store::add`] does, and the jobs to
/// insert. Their spec is to be stored under the first one's id.
pub(super) fn make_jobs(
    tx: &mut Transaction,
    spec: &JobSpec,
    due: Due,
    new: &[NewJob],
) -> Result<(Vec<Added>, Vec<Job>)> {
    let policy = &spec.settings.policy;
    let due = match due {
        Due::At(time) => time.max(tx.now),
        Due::After(delay) => tx.now + delay,
    };
    let first_id = tx.lock_queue()? + 1;
    let mut common = Job {
        gates: pack_gates(spec),
        spec: first_id,
        max_retries: policy.max_retries.map(|retries| retries.try_into().unwrap_or(i64::MAX)),
        total_timeout: policy.timeouts.total,
        created: tx.now,
        state: State::Pending,
        due: Some(due),
        ..Job::default()
    };
    common.start_clock(due);
    let keys: Vec<_> = new.iter().filter_map(|job| job.key.as_deref()).collect();
    let mut holders = tx.holders_of(&keys)?;
    let mut ids = Vec::new();
    let mut jobs = Vec::new();
    for NewJob { name, key, argv, item } in new {
        let id = first_id + jobs.len() as i64;
        let holder = key.as_ref().map_or(id, |key| *holders.entry(key.clone()).or_insert(id));
        ids.push(Added { id: holder, is_new: holder == id });
        if holder == id {
            jobs.push(Job {
                id,
                name: name.clone(),
                key: key.clone(),
                run_id: new_id()?,
                command: pack_command(argv),
                item: item.as_ref().map(|item| item.as_bytes().to_vec()),
                ..common.clone()
            });
        }
    }
    if let Some(last) = jobs.last() {
        tx.db.execute("UPDATE retry_queue SET last_id = ?", &values![last.id])?;
    }
    Ok((ids, jobs))
}
