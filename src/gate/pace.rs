//! Keeping starts apart: by a steady rate, and by the pauses that a server asks for.

use std::io;
use std::ops::Range;
use std::time::{Duration, Instant, SystemTime};

use serde::{Deserialize, Serialize};

use super::{Closed, Gatekeeper, Record, lock_briefly, time_left};
use crate::policy::duration::{LONGEST, show};
use crate::policy::{Barrier, Gates, Name, Rate};

const RATE: &str = "rate";
const PAUSE: &str = "pause";

/// A time during which nothing may start.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Hold {
    since: SystemTime,
    lasts: Duration,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    reserved: Option<Reserved>,
}

/// A worker reserves its turns ahead, so it would always beat a command that asks on time.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Reserved {
    Freely,
    /// A command is waiting, so the next turn cannot be reserved.
    Contested,
}

impl Hold {
    fn parse(bytes: &[u8]) -> Option<Self> {
        serde_json::from_slice(bytes).ok().filter(|hold: &Self| hold.lasts <= LONGEST)
    }

    fn write(self, record: &mut dyn Record) -> io::Result<()> {
        // Of one length, so that a reader with no lock never finds the end of an older one.
        record.write(format!("{:127}\n", serde_json::to_string(&self)?).as_bytes())
    }

    fn left(self, now: SystemTime) -> Option<Duration> {
        time_left(self.since, self.lasts, now)
    }
}

impl Gatekeeper {
    fn left_of(&self, hold: Option<Hold>) -> Option<Duration> {
        hold?.left(self.store.now())
    }

    pub(super) fn check_pauses(&self, gates: &Gates) -> io::Result<Result<(), Closed>> {
        let mut longest = self.left_of(self.own_pause).filter(|_| gates.batch.is_none());
        for name in gates.names() {
            longest = longest.max(self.left_of(Hold::parse(&self.store.peek(name, PAUSE)?)));
        }
        let Some(left) = longest else { return Ok(Ok(())) };
        let why = format!("a Retry-After holds back every start for {}", show(left));
        Ok(Err(Closed::until(Instant::now() + left, Barrier::Pause, why)))
    }

    /// Holds back the rest of the batch, and all that share a name with these gates.
    pub fn pause(&mut self, gates: &Gates, wait: Duration) -> io::Result<()> {
        let hold = Hold { since: self.store.now(), lasts: wait, reserved: None };
        if gates.batch.is_none() && self.left_of(self.own_pause) < Some(wait) {
            self.own_pause = Some(hold);
        }
        for name in gates.names() {
            if let Some(mut record) = lock_briefly(&*self.store, name, PAUSE)?
                && self.left_of(Hold::parse(&record.read()?)) < Some(wait)
            {
                hold.write(&mut *record)?;
            }
        }
        Ok(())
    }

    /// A shared rate stays locked until the caller has counted its start, or has dropped the turn.
    pub(super) fn check_rate(
        &self,
        rate: &Rate,
        name: Option<&Name>,
        window: Range<Duration>,
    ) -> io::Result<Result<RateTurn, Closed>> {
        let (last, mut record) = match name {
            None => (self.own_rate, None),
            Some(name) => match self.store.try_lock(name, RATE)? {
                Some(mut record) => (Hold::parse(&record.read()?), Some(record)),
                None => return Ok(Err(Closed::busy("--rate", name))),
            },
        };
        // Starts take varying times to reach a server, which must still not count one too many.
        let lasts = rate.interval().mul_f64(1.02).min(LONGEST);
        let left = self.left_of(last.map(|last| Hold { lasts, ..last })).unwrap_or_default();
        let reserved = last.and_then(|last| last.reserved);
        let reserves = !window.end.is_zero();
        let lookahead =
            if reserved == Some(Reserved::Contested) { Duration::ZERO } else { window.end };
        if left <= lookahead {
            return Ok(Ok(RateTurn { wait: left.max(window.start), lasts, reserves, record }));
        }
        if !reserves
            && reserved == Some(Reserved::Freely)
            && let (Some(last), Some(record)) = (last, &mut record)
        {
            Hold { reserved: Some(Reserved::Contested), ..last }.write(&mut **record)?;
        }
        let why = format!("--rate {rate} allows the next start in {}", show(left));
        Ok(Err(Closed::until(Instant::now() + (left - lookahead), Barrier::Rate, why)))
    }

    /// Returns when the start is to be.
    pub(super) fn count_start(&mut self, turn: RateTurn) -> io::Result<Instant> {
        let starts_at = Instant::now() + turn.wait;
        let reserved = turn.reserves.then_some(Reserved::Freely);
        let hold = Hold { since: self.store.now() + turn.wait, lasts: turn.lasts, reserved };
        match turn.record {
            Some(mut record) => hold.write(&mut *record)?,
            None => self.own_rate = Some(hold),
        }
        Ok(starts_at)
    }
}

pub struct RateTurn {
    wait: Duration,
    lasts: Duration,
    reserves: bool,
    record: Option<Box<dyn Record>>,
}
