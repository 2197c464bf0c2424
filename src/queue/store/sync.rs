//! A worker's transaction: it renews its lease, hands in results and takes jobs, with one write to
//! disk. It is safe to run again after an error, since what was already applied is then ignored.

use std::collections::BTreeMap;

use anyhow::Result;

use super::claim::{self, Claimed, Order};
use super::connection::Connection;
use super::transaction::Transaction;
use super::value::values;
use super::{Chunk, SharedGates, Store, WorkerInfo, output, workers};
use crate::gate::{News, PLACE, PROBE};
use crate::policy::{Circuit, Gates, Name};
use crate::queue::format::unpack_gates;
use crate::queue::job::{ClaimId, Job, State};
use crate::queue::report::Report;

/// What a worker has to tell of a job. With no report, it says that the attempt is under way.
#[derive(Default)]
pub struct Update {
    pub output: Vec<Chunk>,
    pub gate_news: News,
    pub report: Option<Report>,
}

pub type Updates = BTreeMap<ClaimId, Update>;

/// A job that the store has down as this worker's.
pub struct Holding {
    pub claim: ClaimId,
    pub is_cancelling: bool,
}

pub struct Synced {
    pub is_renewed: bool,
    pub claimed: Claimed,
    pub holdings: Vec<Holding>,
    /// The circuits that the updates have opened or closed, and whether each is now open.
    pub circuits: Vec<(Name, bool)>,
}

impl Store {
    /// It writes nothing if it need not renew, has no updates and finds no job.
    pub fn sync_worker(
        &mut self,
        worker: &WorkerInfo,
        must_renew: bool,
        updates: &Updates,
        order: &Order,
    ) -> Result<Synced> {
        let has_news = must_renew || !updates.is_empty();
        self.write(|tx| {
            // First, because this row's lock keeps anyone from freeing the worker's jobs meanwhile.
            if has_news {
                workers::renew(tx, worker)?;
            }
            let jobs = lock_reported(tx, worker, updates)?;
            let news = gate_news(&jobs, updates);
            let asked = order.sources.iter().filter_map(|source| Some(&source.admissions()?.gates));
            let gates = tx.lock_gates(asked.chain(news.iter().map(|(_, gates, _)| gates)))?;
            let circuits = tell_gates(&gates, &news)?;
            hand_in(tx, worker, jobs, updates)?;
            let claimed = claim::claim(tx, &worker.id, order, &gates)?;
            tx.save_gates(&gates)?;
            let is_renewed = has_news || !claimed.claims.is_empty();
            if is_renewed && !has_news {
                workers::renew(tx, worker)?;
            }
            Ok(Synced { is_renewed, claimed, circuits, holdings: holdings(tx.db, worker)? })
        })
    }

    pub fn holdings(&mut self, worker: &WorkerInfo) -> Result<Vec<Holding>> {
        self.read(|db| holdings(db, worker))
    }

    /// For a worker that holds no job.
    pub fn remove_worker(&mut self, worker: &WorkerInfo) -> Result<()> {
        self.write(|tx| workers::remove(tx, &worker.id))
    }
}

fn holdings(db: &mut Connection, worker: &WorkerInfo) -> Result<Vec<Holding>> {
    let index = db.dialect.using("retry_jobs_worker");
    let sql = format!("SELECT id, claims, cancelling FROM retry_jobs {index} WHERE worker = ?");
    db.rows(&sql, &values![&*worker.id], |row| {
        let claim = ClaimId { job: row.get(), number: row.get() };
        let is_cancelling = row.get::<i64>() != 0;
        // A damaged claim matches none of the worker's, so it gives the job back.
        row.take_damage();
        Holding { claim, is_cancelling }
    })
}

/// Only the current claim may record anything.
fn lock_reported(tx: &mut Transaction, worker: &WorkerInfo, updates: &Updates) -> Result<Vec<Job>> {
    let ids: Vec<_> = updates.keys().map(|claim| claim.job).collect();
    let mut jobs = tx.lock(&ids)?;
    jobs.retain(|job| {
        let is_ours = job.state == State::Running && job.worker.as_ref() == Some(&worker.id);
        is_ours && updates.contains_key(&job.claim_id())
    });
    Ok(jobs)
}

fn gate_news<'a>(jobs: &'a [Job], updates: &Updates) -> Vec<(&'a Job, Gates, News)> {
    let news_of = |job: &'a Job| {
        let news =
            Some(updates[&job.claim_id()].gate_news).filter(|&news| news != News::default())?;
        Some((job, unpack_gates(&job.gates).ok()?, news))
    };
    jobs.iter().filter_map(news_of).collect()
}

/// Returns the circuits that this has opened or closed.
fn tell_gates(shared: &SharedGates, news: &[(&Job, Gates, News)]) -> Result<Vec<(Name, bool)>> {
    let mut gatekeeper = shared.gatekeeper();
    let mut circuits = Vec::new();
    for (job, gates, news) in news {
        if news.frees_place {
            shared.release(job.id, PLACE);
        }
        if let Some(wait) = news.pause {
            gatekeeper.pause(gates, wait)?;
        }
        if let (Some(has_failed), Some(Circuit { name, .. })) = (news.has_failed, &gates.circuit) {
            let was_open = shared.opening(name).is_some();
            gatekeeper.record(gates, job.probe.is_some(), has_failed)?;
            shared.release(job.id, PROBE);
            if shared.opening(name).is_some() != was_open {
                circuits.push((name.clone(), !was_open));
            }
        }
    }
    Ok(circuits)
}

fn hand_in(
    tx: &mut Transaction,
    worker: &WorkerInfo,
    mut jobs: Vec<Job>,
    updates: &Updates,
) -> Result<()> {
    let chunks: Vec<_> = jobs.iter().flat_map(|job| &updates[&job.claim_id()].output).collect();
    output::append(tx, &chunks)?;

    jobs.retain(|job| {
        let Update { report, gate_news, .. } = &updates[&job.claim_id()];
        job.started.is_none() || report.is_some() || *gate_news != News::default()
    });
    let mut attempts = Vec::new();
    tx.update(&mut jobs, |job, now| match &updates[&job.claim_id()] {
        Update { report: Some(report), .. } => {
            attempts.extend(report.apply(job, &worker.label, now))
        }
        Update { gate_news, .. } => {
            job.started.get_or_insert(now);
            job.place.take_if(|_| gate_news.frees_place);
            job.probe.take_if(|_| gate_news.has_failed.is_some());
        }
    })?;
    tx.record(&attempts)
}
