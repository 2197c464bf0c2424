//! A worker's visits to the inbox.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::notices::Notices;
use super::plan::RECHECK;
use crate::queue::store::{Location, Serves, Store, is_bad_data};

/// After this, other names' rows wait for the next visit, so that the lease is renewed in time.
const LONGEST_VISIT: Duration = Duration::from_millis(200);

#[derive(Default)]
pub struct Visit {
    pub had_rows: bool,
    /// When to come again, even if no change is heard of.
    pub again_in: Option<Duration>,
}

/// Turns some rows into jobs, for each name that the worker serves.
pub fn visit(store: &mut Store, serves: &Serves, notices: &mut Notices) -> Result<Visit> {
    let started = Instant::now();
    let mut names = Vec::from_iter(store.defined_names()?);
    names.retain(|(name, _)| serves.name(name));
    // SQLite tells nobody of an application's insert.
    let must_poll = !names.is_empty() && matches!(store.location(), Location::Sqlite(_));
    let mut visit = Visit { had_rows: false, again_in: must_poll.then_some(RECHECK) };
    // So that no name is always the one for which time runs out.
    fastrand::shuffle(&mut names);
    for (name, _) in names.iter().filter(|(_, has_rows)| *has_rows) {
        let why = match store.add_from_inbox(name) {
            Ok(Ok(())) => {
                visit = Visit { had_rows: true, again_in: Some(RECHECK) };
                if started.elapsed() > LONGEST_VISIT {
                    break;
                }
                continue;
            }
            Ok(Err(unreadable)) => unreadable.to_string(),
            Err(error) if is_bad_data(&error) => error.root_cause().to_string(),
            Err(error) => return Err(error),
        };
        notices.warn_once(format!("leaving the inbox rows for '{name}': {why}"));
    }
    Ok(visit)
}
