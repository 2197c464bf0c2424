//! Taking jobs for a worker.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;

use super::SharedGates;
use super::read::read_body;
use super::transaction::Transaction;
use super::value::values;
use crate::gate::Permit;
use crate::policy::{Exit, Gates};
use crate::queue::format::{Unreadable, unpack_gates, unpack_spec, with_version};
use crate::queue::job::{GroupId, Job, JobId, State};
use crate::queue::spec::JobSpec;
use crate::run::Script;

/// Which jobs a worker asks for.
#[derive(Default)]
pub struct Order {
    /// In order of preference.
    pub sources: Vec<Source>,
    pub demand: Demand,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Demand {
    /// How many can start at once.
    pub now: usize,
    /// How many more may be taken to start soon.
    pub ahead: usize,
}

impl Demand {
    pub fn total(self) -> usize {
        self.now + self.ahead
    }
}

pub enum Source {
    /// The due jobs of a group that has no gates.
    Open(GroupId),
    /// A group's due jobs, as far as this machine's gates and then the database's admit them.
    Gated(GroupId, Admissions),
    /// Those that ran out of time at the group's closed gates. They are taken only to give up.
    Overdue(GroupId),
    /// This new job, whether or not it is due.
    Job(JobId, Admissions),
}

/// What the gates on the worker's own machine have admitted.
pub struct Admissions {
    pub gates: Gates,
    /// One for each job, with its turn if there is a rate.
    pub starts: Vec<Option<Instant>>,
}

impl Source {
    pub(super) fn admissions(&self) -> Option<&Admissions> {
        match self {
            Self::Gated(_, admissions) | Self::Job(_, admissions) => Some(admissions),
            Self::Open(_) | Self::Overdue(_) => None,
        }
    }
}

pub struct Claim {
    pub job: Job,
    pub spec: Arc<JobSpec>,
    /// When its total timeout runs out.
    pub deadline: Option<Instant>,
    /// Its turn under a rate.
    pub starts_at: Option<Instant>,
    /// Its stdin, if that is small enough to come with the claim.
    pub stdin: Option<Vec<u8>>,
}

impl Claim {
    /// That hook must hold nothing at the gates, so it gets a turn of its own.
    pub fn is_for_on_retry(&self) -> bool {
        let (settings, progress) = (&self.spec.settings, &self.job.progress);
        let is_next = progress.last.is_some() && !progress.has_run_on_retry;
        is_next && settings.has(Script::OnRetry) && settings.gates.are_used()
    }
}

#[derive(Default)]
pub struct Claimed {
    pub claims: Vec<Claim>,
    /// A job was claimed, failed or set aside.
    pub has_changed_jobs: bool,
    /// Jobs that were failed because they cannot be read.
    pub damaged: Vec<Job>,
    /// Groups that had no due job after all, as when another worker came first.
    pub empty: Vec<GroupId>,
}

struct Claimer<'a> {
    worker: &'a str,
    demand: Demand,
    gates: &'a SharedGates,
    /// They count at the gates until the transaction ends.
    permits: Vec<Permit>,
    /// By their stored form, which all the jobs of one definition have alike.
    specs: HashMap<Vec<u8>, Result<Arc<JobSpec>, Unreadable>>,
    claimed: Claimed,
}

pub(super) fn claim(
    tx: &mut Transaction,
    worker: &str,
    order: &Order,
    gates: &SharedGates,
) -> Result<Claimed> {
    let mut claimer = Claimer {
        worker,
        demand: order.demand,
        gates,
        permits: Vec::new(),
        specs: HashMap::new(),
        claimed: Claimed::default(),
    };
    for source in &order.sources {
        let jobs = claimer.lock(tx, source)?;
        claimer.claimed.has_changed_jobs |= !jobs.is_empty();
        let mut candidates = claimer.keep_readable(tx, jobs)?;
        if let Some(admissions) = source.admissions() {
            candidates = claimer.keep_admitted(candidates, admissions)?;
        }
        claimer.take(tx, candidates, matches!(source, Source::Overdue(_)))?;
    }
    attach_small_stdins(tx, &mut claimer.claimed.claims)?;
    Ok(claimer.claimed)
}

/// That spares each job a query of its own.
fn attach_small_stdins(tx: &mut Transaction, claims: &mut [Claim]) -> Result<()> {
    let with_stdin = claims.iter().filter(|claim| claim.spec.has_stdin);
    let mut specs: Vec<_> = with_stdin.map(|claim| claim.job.spec).collect();
    specs.dedup();
    // Only the last part of a stdin is short.
    let sql = "SELECT recipe, data FROM retry_inputs \
               WHERE recipe IN (ids) AND part = 0 AND octet_length(data) <= 16384";
    let stdins = tx.db.rows_by_id(sql, &specs, |row| {
        let stdin = (row.get::<i64>(), row.get::<Vec<u8>>());
        row.take_damage().is_none().then_some(stdin)
    })?;
    let stdins: HashMap<_, _> = stdins.into_iter().flatten().collect();
    for claim in claims {
        claim.stdin = stdins.get(&claim.job.spec).cloned();
    }
    Ok(())
}

impl Claimer<'_> {
    fn lock(&mut self, tx: &mut Transaction, source: &Source) -> Result<Vec<Job>> {
        const BY_DUE: [&str; 2] = ["retry_jobs_due", "due_at"];
        const BY_DEADLINE: [&str; 2] = ["retry_jobs_deadline", "deadline_at"];
        let (group, [index, column], most) = match source {
            Source::Open(group) => (group, BY_DUE, self.demand.total()),
            Source::Gated(group, it) => (group, BY_DUE, self.demand.now.min(it.starts.len())),
            Source::Overdue(group) => (group, BY_DEADLINE, self.demand.now),
            Source::Job(id, _) => {
                let mut jobs = tx.lock(&[*id])?;
                jobs.retain(|job| job.state == State::Pending && job.claims == 0);
                return Ok(jobs);
            }
        };
        if most == 0 {
            return Ok(Vec::new());
        }
        // The name may have been paused since the group was chosen.
        let clause = format!(
            "name = ? AND gates = ? AND {column} <= ? AND due_at IS NOT NULL \
             AND NOT EXISTS (SELECT 1 FROM retry_paused p WHERE p.name = ?) ORDER BY {column}, id LIMIT ?"
        );
        let values = values![&*group.name, &*group.gates, tx.now.0, &*group.name, most as i64];
        let jobs = tx.lock_free(index, &clause, &values)?;
        if jobs.is_empty() && !matches!(source, Source::Overdue(_)) {
            self.claimed.empty.push(group.clone());
        }
        Ok(jobs)
    }

    /// Fails the jobs that are damaged, and sets aside those of a later format.
    fn keep_readable(&mut self, tx: &mut Transaction, jobs: Vec<Job>) -> Result<Vec<Claim>> {
        let mut ids: Vec<_> = jobs.iter().map(|job| job.spec).collect();
        ids.dedup();
        let sql = "SELECT id, body FROM retry_recipes WHERE id IN (ids)";
        let mut specs = HashMap::new();
        for (id, body) in tx.db.rows_by_id(sql, &ids, |row| (row.get::<i64>(), read_body(row)))? {
            let spec =
                self.specs.entry(body).or_insert_with_key(|it| unpack_spec(it).map(Arc::new));
            specs.insert(id, spec.clone());
        }
        let mut readable = Vec::new();
        for job in jobs {
            let spec = specs.get(&job.spec).cloned().unwrap_or(Err(Unreadable::Missing));
            let why = match (unpack_gates(&job.gates).and(spec), job.damage.clone()) {
                (Ok(spec), None) => {
                    readable.push(Claim {
                        job,
                        spec,
                        deadline: None,
                        starts_at: None,
                        stdin: None,
                    });
                    continue;
                }
                (Err(Unreadable::Later(version)), _) => {
                    let gates = with_version(&job.gates, version);
                    tx.regroup(job, gates)?;
                    continue;
                }
                (Err(why), _) => why.to_string(),
                (_, Some(why)) => why,
            };
            let mut failed = [job];
            tx.update(&mut failed, |job, now| job.fail(Exit::OWN_ERROR.code(), &why, now))?;
            self.claimed.damaged.extend(failed);
        }
        Ok(readable)
    }

    fn keep_admitted(&mut self, candidates: Vec<Claim>, local: &Admissions) -> Result<Vec<Claim>> {
        let Admissions { gates, starts } = local;
        let mut admitted = Vec::new();
        for (mut claim, &earliest) in candidates.into_iter().zip(starts) {
            if !claim.is_for_on_retry() {
                let Ok(permit) = self.gates.reserve(gates, earliest)? else { break };
                let circuit = gates.circuit.as_ref().filter(|_| permit.is_probe());
                claim.job.probe = circuit.map(|circuit| circuit.name.as_str().into());
                claim.job.place = gates.limit.as_ref().map(|limit| limit.name.as_str().into());
                claim.starts_at = permit.starts_at;
                self.permits.push(permit);
            }
            admitted.push(claim);
        }
        Ok(admitted)
    }

    fn take(
        &mut self,
        tx: &mut Transaction,
        candidates: Vec<Claim>,
        are_overdue: bool,
    ) -> Result<()> {
        let mut to_start = self.demand.now;
        let mut claims = Vec::new();
        for claim in candidates {
            if self.demand.now > 0 {
                self.demand.now -= 1;
            } else if self.demand.ahead > 0 && claim.job.can_be_claimed_ahead() {
                self.demand.ahead -= 1;
            } else {
                self.demand.ahead = 0;
                break;
            }
            if claim.job.must_run_alone() {
                self.demand = Demand::default();
            }
            claims.push(claim);
        }
        let mut jobs: Vec<_> =
            claims.iter_mut().map(|claim| std::mem::take(&mut claim.job)).collect();
        tx.update(&mut jobs, |job, now| {
            if !are_overdue {
                job.start_clock(now);
            }
            job.claim(self.worker, (to_start > 0).then_some(now));
            to_start = to_start.saturating_sub(1);
        })?;
        for (job, claim) in jobs.into_iter().zip(claims) {
            let deadline = job.deadline.and_then(|at| Instant::now().checked_add(at - tx.now));
            self.claimed.claims.push(Claim { job, deadline, ..claim });
        }
        Ok(())
    }
}
