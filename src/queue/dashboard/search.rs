//! Finds the page of jobs that a view asks for.

use std::time::Instant;

use anyhow::Result;

use super::Visit;
use super::links::{Filter, Position};
use super::recent::Recent;
use crate::queue::job::{Job, JobId};
use crate::queue::selector::Selector;
use crate::queue::store::{Direction, Store};

const JOBS_PER_PAGE: usize = 25;
/// To count the matches of a text may mean to read every job.
const MOST_READ_TO_COUNT: i64 = 20_000;
/// A refresh repeats a search for text only after this many times as long as it took.
const REST_FACTOR: u32 = 20;

#[derive(Clone)]
pub struct Found {
    /// Newest first.
    pub jobs: Vec<Job>,
    /// On all pages, if that is cheap to tell.
    pub count: Option<i64>,
    pub newer: Option<Position>,
    pub older: Option<Position>,
}

/// The latest searches for text, by their links. An open page would otherwise keep the database scanning.
#[derive(Default)]
pub struct Searches(Recent<String, Found>);

impl Searches {
    pub fn forget(&self) {
        self.0.clear();
    }
}

pub fn find(store: &mut Store, visit: &Visit) -> Result<Found> {
    let (view, Searches(searches)) = (&visit.links.view, &visit.site.searches);
    let key = visit.links.to("/");
    if visit.access.is_by_script
        && let Some(earlier) = searches.get(&key)
    {
        let ids: Vec<_> = earlier.jobs.iter().map(|job| job.id).collect();
        let jobs = store.jobs(&ids)?.into_iter().rev().collect();
        return Ok(Found { jobs, ..earlier });
    }
    let began = Instant::now();
    let mut found = page(store, &view.filter, view.position)?;
    if found.count.is_none() {
        found.count = count(store, &view.filter)?;
    }
    if !view.filter.text.is_empty() {
        searches.insert(key, found.clone(), began.elapsed() * REST_FACTOR);
    }
    Ok(found)
}

/// The job whose id was searched for, as `1234` or `#1234`.
pub fn by_id(store: &mut Store, filter: &Filter) -> Result<Option<Job>> {
    match filter.text.trim_start_matches('#').parse() {
        Ok(id) => Ok(store.jobs(&[id])?.pop()),
        Err(_) => Ok(None),
    }
}

fn page(store: &mut Store, filter: &Filter, position: Position) -> Result<Found> {
    let (ids, direction) = match position {
        Position::Newest => (1..=JobId::MAX, Direction::NewestFirst),
        Position::Before(id) => (1..=id.saturating_sub(1), Direction::NewestFirst),
        Position::After(id) => (id.saturating_add(1)..=JobId::MAX, Direction::OldestFirst),
    };
    let selector = Selector { ids, ..filter.selector() };
    let mut jobs = store.select(&selector, direction, JOBS_PER_PAGE + 1)?;
    let has_more = jobs.len() > JOBS_PER_PAGE;
    jobs.truncate(JOBS_PER_PAGE);
    let (has_newer, has_older) = match position {
        Position::Newest => (false, has_more),
        Position::Before(_) => (true, has_more),
        Position::After(_) if !has_more => return page(store, filter, Position::Newest),
        Position::After(_) => {
            jobs.reverse();
            (true, true)
        }
    };
    Ok(Found {
        count: (!has_newer && !has_older).then_some(jobs.len() as i64),
        newer: has_newer
            .then(|| jobs.first().map_or(Position::Newest, |job| Position::After(job.id))),
        older: jobs.last().filter(|_| has_older).map(|job| Position::Before(job.id)),
        jobs,
    })
}

fn count(store: &mut Store, filter: &Filter) -> Result<Option<i64>> {
    let selector = filter.selector();
    let candidates = store.count(&Selector { text: None, ..selector.clone() })?;
    if selector.text.is_none() {
        return Ok(candidates);
    }
    if candidates > Some(MOST_READ_TO_COUNT) {
        return Ok(None);
    }
    let count = store.each_page(&selector, Direction::NewestFirst, usize::MAX, |_, _| Ok(()))?;
    Ok(Some(count as i64))
}
