//! `wait`: blocking until jobs have ended, and saying what holds them meanwhile.

use std::collections::{BTreeSet, HashSet};
use std::mem::{Discriminant, discriminant};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::hold::{Hold, Holds};
use super::job::{Job, JobId, State};
use super::selector::{Selector, Targets};
use super::store::{Direction, Store};
use super::watch::{TimeIsUp, until};
use crate::policy::Exit;
use crate::policy::duration::show;
use crate::report::{Level, Logger};

/// How often to look for what holds the jobs. The first look leaves a worker time to start.
const EXPLAIN_PERIOD: Duration = Duration::from_secs(1);
/// Only a few jobs are looked at after each change, since all have to end anyway.
const WINDOW: usize = 64;
/// How often all are looked at. The store remembers the end of a pruned job only for a day.
const SURVEY_PERIOD: Duration = Duration::from_secs(3600);

struct Awaited {
    logger: Logger,
    deadline: Option<Instant>,
    /// Those that were last seen pending or running.
    open: BTreeSet<JobId>,
    survey_at: Instant,
    exit: Exit,
    explain_at: Instant,
    /// So that each cause is given once for each name.
    explained: HashSet<(String, Discriminant<Hold>)>,
}

pub fn wait(
    store: &mut Store,
    targets: &Targets,
    timeout: Option<Duration>,
    logger: Logger,
) -> Result<Exit> {
    let now = Instant::now();
    let mut awaited = Awaited {
        logger,
        deadline: timeout.map(|timeout| now + timeout),
        open: BTreeSet::new(),
        survey_at: now + SURVEY_PERIOD,
        exit: Exit::SUCCESS,
        explain_at: now + EXPLAIN_PERIOD.min(timeout.unwrap_or(Duration::MAX)),
        explained: HashSet::new(),
    };
    match awaited.find(store, targets).and_then(|()| awaited.follow(store)) {
        Err(error) if error.is::<TimeIsUp>() => {
            let what = match awaited.open.first() {
                Some(id) => format!("job {id} has not ended"),
                None => "a row is still in the inbox".into(),
            };
            logger.log_now(
                Level::Failure,
                &format!("{what} after {}", show(timeout.unwrap_or_default())),
            );
            Ok(Exit::TIMED_OUT)
        }
        result => result.map(|()| awaited.exit),
    }
}

impl Awaited {
    fn find(&mut self, store: &mut Store, targets: &Targets) -> Result<()> {
        match targets {
            Targets::Ids(ids) => {
                self.open = store.existing(ids)?.into_iter().collect();
                self.survey(store)?;
            }
            Targets::Matching(selector) => {
                self.await_inbox(store, selector)?;
                let found =
                    store.each_page(selector, Direction::OldestFirst, usize::MAX, |_, jobs| {
                        self.note(&jobs);
                        Ok(())
                    })?;
                if found == 0 {
                    self.logger.log_now(Level::Warning, "no job matches");
                }
            }
        }
        Ok(())
    }

    /// A row that an application has just committed is not a job yet, but must not be missed.
    fn await_inbox(&mut self, store: &mut Store, selector: &Selector) -> Result<()> {
        if selector.names.is_empty() && selector.key.is_none() {
            return Ok(());
        }
        let mut last = i64::MAX;
        let mut is_explained = false;
        until(store, self.deadline, |store| {
            let Some((id, name)) = store.last_inbox_row(selector, last)? else { return Ok(true) };
            last = id;
            if !is_explained && self.explain_at <= Instant::now() {
                is_explained = true;
                let needs = if store.defined_names()?.contains_key(&name) {
                    "a worker"
                } else {
                    "`retry-queue define`"
                };
                self.logger.log_now(
                    Level::Warning,
                    &format!("a row for '{name}' waits in the inbox for {needs}"),
                );
            }
            Ok(false)
        })
    }

    fn note(&mut self, jobs: &[Job]) {
        for job in jobs {
            match job.state {
                State::Succeeded => {}
                State::Pending | State::Running => _ = self.open.insert(job.id),
                State::Failed => self.fail(job.id, job.state, job.reason.as_deref()),
                State::Cancelled => self.fail(job.id, job.state, None),
            }
        }
    }

    fn fail(&mut self, id: JobId, state: State, reason: Option<&str>) {
        let reason = reason.map(|why| format!(": {why}")).unwrap_or_default();
        self.logger.log_now(Level::Failure, &format!("job {id} {state}{reason}"));
        self.exit = Exit::FAILURE;
    }

    fn follow(&mut self, store: &mut Store) -> Result<()> {
        until(store, self.deadline, |store| {
            if self.survey_at <= Instant::now() {
                self.survey(store)?;
            }
            while !self.open.is_empty() {
                let oldest: Vec<_> = self.open.iter().copied().take(WINDOW).collect();
                let jobs = self.look_at(store, &oldest)?;
                if jobs.iter().all(|job| job.state.has_ended()) {
                    continue;
                }
                if self.explain_at <= Instant::now() {
                    self.explain_at = Instant::now() + EXPLAIN_PERIOD;
                    self.explain(store, &jobs)?;
                }
                return Ok(false);
            }
            Ok(true)
        })
    }

    /// Returns those that have not been pruned.
    fn look_at(&mut self, store: &mut Store, ids: &[JobId]) -> Result<Vec<Job>> {
        let jobs = store.jobs(ids)?;
        let mut pruned = ids.to_vec();
        pruned.retain(|id| jobs.binary_search_by_key(id, |job| job.id).is_err());
        for (id, state) in store.pruned_failures(&pruned)? {
            self.fail(id, state, None);
        }
        for id in ids {
            self.open.remove(id);
        }
        self.note(&jobs);
        Ok(jobs)
    }

    fn survey(&mut self, store: &mut Store) -> Result<()> {
        for ids in Vec::from_iter(self.open.iter().copied()).chunks(1024) {
            self.look_at(store, ids)?;
        }
        self.survey_at = Instant::now() + SURVEY_PERIOD;
        Ok(())
    }

    fn explain(&mut self, store: &mut Store, jobs: &[Job]) -> Result<()> {
        let holds = Holds::read(store, jobs.iter().map(Job::group))?;
        for job in jobs {
            if let Some(hold) = holds.of_job(job)
                && self.explained.insert((job.name.clone(), discriminant(&hold)))
            {
                self.logger
                    .log_now(Level::Warning, &format!("job {} waits: {}", job.id, hold.advice()));
            }
        }
        Ok(())
    }
}
