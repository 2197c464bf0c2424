//! At most so many attempts at once: a slot for each place, and a line for those who wait.

use std::io;
use std::time::{Duration, Instant, SystemTime};

use super::{Closed, Recheck, Slot, Store, Ticket};
use crate::policy::{Barrier, ConcurrencyLimit, WhenFull};

pub const PLACE: &str = "place";

/// How often a waiter shows that it is still there.
pub const HEARTBEAT: Duration = Duration::from_millis(200);
/// A waiter that has not done so for this long is suspended, and is passed over until it does.
pub const SILENCE: Duration = Duration::from_secs(1);

/// Someone who asks the gates until they open.
pub struct Waiter {
    /// Decides its place in the line.
    since: SystemTime,
    /// With the time that it was issued for.
    ticket: Option<(SystemTime, Box<dyn Ticket>)>,
}

impl Waiter {
    pub fn since(since: SystemTime) -> Self {
        Self { since, ticket: None }
    }

    /// Goes on as another waiter, with no gap in which a later one could get ahead.
    pub fn become_next(&mut self, since: SystemTime) {
        self.since = since;
    }

    /// Holds nobody up for now, but keeps its place.
    pub(super) fn step_aside(&mut self) {
        self.ticket = None;
    }

    /// `None` if it is first in line.
    fn stand_in_line(
        &mut self,
        limit: &ConcurrencyLimit,
        store: &dyn Store,
    ) -> io::Result<Option<Recheck>> {
        let (_, ticket) = match &mut self.ticket {
            Some(issued) if issued.0 == self.since => issued,
            other => other.insert((self.since, store.join_line(&limit.name, self.since)?)),
        };
        ticket.renew()
    }
}

pub fn admit(
    limit: &ConcurrencyLimit,
    store: &dyn Store,
    waiter: &mut Waiter,
) -> io::Result<Result<Slot, Closed>> {
    let ConcurrencyLimit { name, places, when_full } = limit;
    let behind = if store.has_line(name) { waiter.stand_in_line(limit, store)? } else { None };
    let mut recheck = match behind {
        Some(recheck) => recheck,
        None => match store.take_slot(name, PLACE, *places)? {
            Ok(place) => return Ok(Ok(place)),
            Err(recheck) if *when_full == WhenFull::Reject => recheck,
            Err(recheck) => waiter.stand_in_line(limit, store)?.unwrap_or(recheck),
        },
    };
    recheck.at = recheck.at.or(Some(Instant::now() + HEARTBEAT));
    let why = format!("--concurrency-limit {name} is full at {places}");
    Ok(Err(Closed { barrier: Barrier::Limit(*when_full), why, recheck }))
}
