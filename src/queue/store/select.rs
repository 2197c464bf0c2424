//! Finding the jobs that a selector matches.
//!
//! Each query covers a window of ids, which widens where few jobs match. So memory stays small,
//! and a job that changes state meanwhile is still looked at exactly once.

use std::fmt;
use std::ops::RangeInclusive;

use anyhow::Result;

use super::connection::{Connection, tuple};
use super::value::{Row, Value, values};
use super::{JobGroup, STRIDE, Store};
use crate::queue::job::{Job, JobId, State};
use crate::queue::selector::{Selector, fold_case};

/// A window in which more jobs match is narrowed.
const MOST_IDS: usize = 2048;
const WIDENING: i64 = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    NewestFirst,
    OldestFirst,
}

/// The `WHERE` of a query, with its values.
#[derive(Default)]
pub(super) struct Conditions<'a> {
    sql: Vec<String>,
    pub values: Vec<Value<'a>>,
}

impl<'a> Conditions<'a> {
    pub fn add(&mut self, sql: impl Into<String>, values: impl IntoIterator<Item = Value<'a>>) {
        self.sql.push(sql.into());
        self.values.extend(values);
    }

    /// No texts make no condition.
    pub fn one_of(&mut self, column: &str, texts: impl IntoIterator<Item = &'a str>) {
        let values: Vec<_> = texts.into_iter().map(Value::from).collect();
        if !values.is_empty() {
            self.add(format!("{column} IN {}", tuple(values.len())), values);
        }
    }
}

impl fmt::Display for Conditions<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.sql.join(" AND "))
    }
}

/// Goes through the matching jobs, leaving out any that is added after it began.
pub(super) struct Scan<'a> {
    selector: &'a Selector,
    direction: Direction,
    /// The ids that no query has covered yet.
    rest: RangeInclusive<JobId>,
    window: i64,
    /// Whether to look for the text before the other conditions are checked.
    searches_first: bool,
    /// Ids that may match, the next one last.
    found: Vec<JobId>,
}

impl Store {
    pub(super) fn scan<'a>(
        &mut self,
        selector: &'a Selector,
        direction: Direction,
    ) -> Result<Scan<'a>> {
        let (first, last) = self.read(|db| id_range(db, selector))?;
        let rest = first.max(*selector.ids.start())..=last.min(*selector.ids.end());
        let searches_first = selector.text.is_some() && !self.is_narrow(selector)?;
        Ok(Scan { selector, direction, rest, window: 64, searches_first, found: Vec::new() })
    }

    /// Whether an index rules out so many jobs that it beats reading the text of all.
    fn is_narrow(&mut self, selector: &Selector) -> Result<bool> {
        if selector.key.is_some() {
            return Ok(true);
        }
        if selector.states.is_empty() && selector.names.is_empty() {
            return Ok(false);
        }
        let groups = self.groups()?;
        Ok(count_in(&groups, selector) * 5 < count_in(&groups, &Selector::default()))
    }

    /// Hands over up to `limit` jobs a page at a time, so that memory does not grow with the queue.
    /// Returns how many.
    pub fn each_page(
        &mut self,
        selector: &Selector,
        direction: Direction,
        limit: usize,
        mut take: impl FnMut(&mut Self, Vec<Job>) -> Result<()>,
    ) -> Result<usize> {
        let mut scan = self.scan(selector, direction)?;
        let mut taken = 0;
        while taken < limit
            && let Some(ids) = scan.next_ids(self, limit - taken)?
        {
            let mut jobs = self.jobs(&ids)?;
            jobs.retain(|job| selector.matches(job));
            if direction == Direction::NewestFirst {
                jobs.reverse();
            }
            taken += jobs.len();
            take(self, jobs)?;
        }
        Ok(taken)
    }

    pub fn select(
        &mut self,
        selector: &Selector,
        direction: Direction,
        limit: usize,
    ) -> Result<Vec<Job>> {
        let mut jobs = Vec::new();
        self.each_page(selector, direction, limit, |_, page| {
            jobs.extend(page);
            Ok(())
        })?;
        Ok(jobs)
    }

    /// `None` if the selector asks for more than states and names. Counting would then mean reading
    /// each job that matches, as [`Self::preview`] does.
    pub fn count(&mut self, selector: &Selector) -> Result<Option<i64>> {
        let Selector { states, names, .. } = selector.clone();
        if *selector != (Selector { states, names, ..Selector::default() }) {
            return Ok(None);
        }
        Ok(Some(count_in(&self.groups()?, selector)))
    }
}

/// Goes only by the selector's states and names.
fn count_in(groups: &[JobGroup], selector: &Selector) -> i64 {
    let mut count = 0;
    for group in groups.iter().filter(|group| selector.allows_name(&group.id.name)) {
        let states = State::ALL.into_iter().filter(|&state| selector.allows_state(state));
        count += states.map(|state| group.counts[state]).sum::<i64>();
    }
    count
}

fn id_range(db: &mut Connection, selector: &Selector) -> Result<(JobId, JobId)> {
    let read = |row: &mut Row| (row.optional().unwrap_or(1), row.optional().unwrap_or(0));
    let rows = match selector.ended_by {
        // `+ 0` keeps PostgreSQL from walking through the ids in order.
        Some(latest) => {
            let index = db.dialect.using("retry_jobs_ended");
            let sql = format!(
                "SELECT MIN(id + 0), MAX(id + 0) FROM retry_jobs {index} WHERE ended_at <= ?"
            );
            db.rows(&sql, &values![latest.0], read)?
        }
        None => {
            let sql = "SELECT (SELECT MIN(id) FROM retry_jobs), (SELECT MAX(id) FROM retry_jobs)";
            db.rows(sql, &[], read)?
        }
    };
    Ok(rows[0])
}

impl Scan<'_> {
    /// Up to `most` more jobs that may match, or `None` once there are no more. The caller has to
    /// ask [`Selector::matches`].
    pub(super) fn next_ids(
        &mut self,
        store: &mut Store,
        most: usize,
    ) -> Result<Option<Vec<JobId>>> {
        let most = most.min(STRIDE);
        if self.found.is_empty() && !self.rest.is_empty() {
            store.read(|db| {
                while self.found.is_empty() && !self.rest.is_empty() {
                    self.search_window(db)?;
                }
                Ok(())
            })?;
        }
        let ids = self.found.split_off(self.found.len().saturating_sub(most));
        Ok(Some(ids).filter(|ids| !ids.is_empty()))
    }

    fn search_window(&mut self, db: &mut Connection) -> Result<()> {
        let (first, last) = self.rest.clone().into_inner();
        let more = (self.window - 1).min(last - first);
        let (window, rest) = match self.direction {
            Direction::NewestFirst => (last - more..=last, first..=last - more - 1),
            Direction::OldestFirst => (first..=first + more, first + more + 1..=last),
        };
        let mut ids = self.candidates(db, window)?;
        if ids.len() > MOST_IDS {
            self.window = (more + 1) / 2;
            return Ok(());
        }
        if (ids.len() as i64) * WIDENING <= MOST_IDS as i64 {
            self.window = self.window.saturating_mul(WIDENING);
        }
        ids.sort_unstable();
        if self.direction == Direction::OldestFirst {
            ids.reverse();
        }
        self.found = ids;
        self.rest = rest;
        Ok(())
    }

    /// In no order, and no more than it takes to see that there are too many.
    fn candidates(&self, db: &mut Connection, ids: RangeInclusive<JobId>) -> Result<Vec<JobId>> {
        let ids = values![*ids.start(), *ids.end()];
        let text = self.selector.text.as_deref().map(fold_case);
        let text = text.as_ref().map(|text| Value::from(text.as_bytes()));
        let contains = db.dialect.contains("words");
        let mut conditions = Conditions::default();
        let query = if self.searches_first {
            conditions
                .add(format!("job BETWEEN ? AND ? AND {contains}"), ids.into_iter().chain(text));
            let of_job = job_conditions(self.selector);
            if !of_job.sql.is_empty() {
                // In this form the planner cannot pick the index of states for one job.
                conditions.add(
                    format!("(SELECT {of_job} FROM retry_jobs WHERE id = job)"),
                    of_job.values,
                );
            }
            "SELECT job FROM retry_search".into()
        } else {
            conditions = job_conditions(self.selector);
            conditions.add("id BETWEEN ? AND ?", ids);
            if text.is_some() {
                conditions
                    .add(format!("(SELECT {contains} FROM retry_search WHERE job = id)"), text);
            }
            let index = best_index(self.selector).map(|index| db.dialect.using(index));
            format!("SELECT id FROM retry_jobs {}", index.unwrap_or_default())
        };
        db.rows(
            &format!("{query} WHERE {conditions} LIMIT {}", MOST_IDS + 1),
            &conditions.values,
            Row::get,
        )
    }
}

/// All but the ids and the text.
fn job_conditions(selector: &Selector) -> Conditions<'_> {
    let Selector { states, names, key, since, ended_by, .. } = selector;
    let mut conditions = Conditions::default();
    conditions.one_of("job_key", key.as_deref());
    conditions.one_of("name", names.iter().map(String::as_str));
    // The index of names has the state before the id.
    let states = if states.is_empty() && !names.is_empty() { &State::ALL[..] } else { states };
    conditions.one_of("state", states.iter().map(|state| state.name()));
    if let Some(since) = since {
        conditions.add("COALESCE(ended_at, created_at) >= ?", values![since.0]);
    }
    if let Some(latest) = ended_by {
        conditions.add("ended_at + 0 <= ?", values![latest.0]);
    }
    conditions
}

fn best_index(selector: &Selector) -> Option<&'static str> {
    match selector.key {
        Some(_) => Some("retry_jobs_key"),
        None if !selector.names.is_empty() => Some("retry_jobs_name"),
        None if !selector.states.is_empty() => Some("retry_jobs_state"),
        None => None,
    }
}
