//! What an operator does to jobs, from the command line and the dashboard alike.

use std::collections::{HashMap, HashSet};
use std::time::Instant;

use anyhow::{Result, bail};

use super::connection::Table;
use super::dialect::Merge;
use super::transaction::Transaction;
use super::value::{Row, values};
use super::{Direction, NoSuchJob, Refused, STRIDE, Store};
use crate::queue::job::{Action, Job, JobId, State, Time};
use crate::queue::selector::{Selector, Targets};

const PAUSED: Table = Table {
    name: "retry_paused",
    columns: "name, since",
    merge: Some(("name", "since", Merge::Replace)),
};

/// What an action would change.
#[derive(Default)]
pub struct Preview {
    pub count: u64,
    pub last_id: JobId,
    /// The latest time that one of the jobs is now waiting for.
    pub furthest_due: Option<Time>,
}

#[derive(Default)]
pub struct Applied {
    pub count: u64,
    /// Why the first few of the jobs that were left as they are could not be changed.
    pub skipped: Vec<String>,
    pub skipped_count: u64,
    /// The jobs whose workers have yet to end an attempt.
    pub running: Vec<JobId>,
}

impl Applied {
    fn skip(&mut self, why: String) {
        self.skipped_count += 1;
        if self.skipped.len() < 10 {
            self.skipped.push(why);
        }
    }

    pub fn explain_skipped(&self) -> Option<String> {
        let told = self.skipped.join("; ");
        match self.skipped_count - self.skipped.len() as u64 {
            _ if told.is_empty() => None,
            0 => Some(told),
            untold => Some(format!("{told}; and {untold} more")),
        }
    }
}

impl Store {
    pub fn preview(&mut self, action: Action, selector: &Selector) -> Result<Preview> {
        let selector = selector.among(action.applies_to());
        let mut preview = Preview::default();
        self.each_page(&selector, Direction::OldestFirst, usize::MAX, |_, jobs| {
            for job in jobs {
                preview.count += 1;
                preview.last_id = job.id;
                preview.furthest_due = preview.furthest_due.max(job.due);
            }
            Ok(())
        })?;
        Ok(preview)
    }

    /// It changes nothing if an id is unknown.
    pub fn apply(&mut self, action: Action, targets: &Targets) -> Result<Applied> {
        let asked = self.now()?;
        let mut applied = Applied::default();
        self.in_strides(
            targets,
            action.applies_to(),
            |tx, jobs| change(tx, action, targets, jobs, asked),
            |(changed, refusals)| {
                applied.count += changed.len() as u64;
                let running = changed.iter().filter(|job| job.state == State::Running);
                applied.running.extend(running.map(|job| job.id));
                for why in refusals {
                    applied.skip(why);
                }
            },
        )?;
        Ok(applied)
    }

    /// Hands the targets to `change`, locked, in transactions short enough to disturb no worker,
    /// and what it returns to `committed`. A selector finds only jobs in these states.
    pub(super) fn in_strides<T>(
        &mut self,
        targets: &Targets,
        states: &[State],
        change: impl Fn(&mut Transaction, Vec<Job>) -> Result<T>,
        mut committed: impl FnMut(T),
    ) -> Result<()> {
        let mut stride = |store: &mut Self, ids: &[JobId], selector: &Selector| {
            let started = Instant::now();
            committed(store.write(|tx| {
                tx.lock_queue()?;
                let mut jobs = tx.lock(ids)?;
                jobs.retain(|job| selector.matches(job));
                change(tx, jobs)
            })?);
            if ids.len() * 8 >= STRIDE {
                store.make_way(started);
            }
            anyhow::Ok(())
        };
        match targets {
            Targets::Ids(ids) => {
                for ids in self.existing(ids)?.chunks(STRIDE) {
                    stride(self, ids, &Selector::default())?;
                }
            }
            Targets::Matching(selector) => {
                let selector = selector.among(states);
                let mut scan = self.scan(&selector, Direction::NewestFirst)?;
                while let Some(ids) = scan.next_ids(self, STRIDE)? {
                    stride(self, &ids, &selector)?;
                }
            }
        }
        Ok(())
    }

    /// The ids in order and each once. An unknown one is an error.
    pub fn existing(&mut self, ids: &[JobId]) -> Result<Vec<JobId>> {
        let sql = "SELECT id FROM retry_jobs WHERE id IN (ids)";
        let mut found: Vec<JobId> = self.read(|db| db.rows_by_id(sql, ids, Row::get))?;
        found.sort_unstable();
        found.dedup();
        match ids.iter().find(|id| found.binary_search(id).is_err()) {
            Some(&id) => bail!(NoSuchJob(id)),
            None => Ok(found),
        }
    }

    /// Leaves to the workers, behind the backlog, a job that `add --now` could not start.
    pub fn make_due(&mut self, id: JobId) -> Result<()> {
        self.write(|tx| {
            let mut jobs = tx.lock(&[id])?;
            jobs.retain(|job| job.state == State::Pending && job.claims == 0);
            tx.update(&mut jobs, |job, now| {
                job.start_clock(now);
                job.put_back(now, now);
            })
        })
    }

    /// The jobs whose workers have yet to act on a `cancel`.
    pub fn being_cancelled(&mut self) -> Result<HashSet<JobId>> {
        let sql = "SELECT id FROM retry_jobs WHERE state = 'running' AND cancelling <> 0";
        Ok(self.read(|db| db.rows(sql, &[], Row::get))?.into_iter().collect())
    }

    /// Attempts that are running go on; no new one starts.
    pub fn pause(&mut self, name: &str) -> Result<()> {
        self.write(|tx| {
            tx.is_news = true;
            tx.db.insert(&PAUSED, [values![name, tx.now.0]])
        })
    }

    pub fn resume(&mut self, name: &str) -> Result<()> {
        if !self.paused()?.iter().any(|paused| paused == name) && !self.has_name(name)? {
            bail!(Refused(format!("no job is named '{name}', and that name is not paused")));
        }
        self.write(|tx| {
            tx.is_news = true;
            tx.db.execute("DELETE FROM retry_paused WHERE name = ?", &values![name])
        })
    }
}

/// Returns the jobs that it has changed, and why it has not changed the others.
fn change(
    tx: &mut Transaction,
    action: Action,
    targets: &Targets,
    jobs: Vec<Job>,
    asked: Time,
) -> Result<(Vec<Job>, Vec<String>)> {
    let revives = |job: &&Job| action == Action::RunNow && job.state.has_ended();
    let keys: Vec<_> = jobs.iter().filter(revives).filter_map(|job| job.key.as_deref()).collect();
    let mut holders = tx.holders_of(&keys)?;
    // A selector must not repeat work that was done under the same key since.
    let newest =
        if let Targets::Matching(_) = targets { tx.newest_with(&keys)? } else { HashMap::new() };
    let mut accepted = Vec::new();
    let mut refusals = Vec::new();
    for job in jobs {
        match objection(action, &job, &newest, &mut holders) {
            Some(why) => refusals.push(format!("job {} {why}", job.id)),
            None => accepted.push(job),
        }
    }
    tx.update(&mut accepted, |job, now| match action {
        Action::RunNow => job.run_now(asked, now),
        Action::Cancel => job.cancel(now),
    })?;
    Ok((accepted, refusals))
}

/// A job that is to run again becomes the holder of its key.
fn objection(
    action: Action,
    job: &Job,
    newest: &HashMap<String, JobId>,
    holders: &mut HashMap<String, JobId>,
) -> Option<String> {
    match (action, job.state) {
        (Action::RunNow, State::Running) => Some("is running already".into()),
        (Action::RunNow, State::Succeeded) => {
            Some("has succeeded; add it again to repeat it".into())
        }
        (Action::RunNow, State::Failed | State::Cancelled) => {
            let key = job.key.clone()?;
            if let Some(newer) = newest.get(&key).filter(|&&newest| newest > job.id) {
                return Some(format!("has the same key as job {newer}, which is newer"));
            }
            let holder = *holders.entry(key).or_insert(job.id);
            (holder != job.id)
                .then(|| format!("has the same key as job {holder}, which has not ended"))
        }
        (Action::Cancel, State::Succeeded | State::Failed) => {
            Some(format!("has {} already", job.state))
        }
        _ => None,
    }
}
