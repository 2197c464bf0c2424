//! Keeping starts apart: by a steady rate, and by the pauses that a server asks for.

use std::io;
use std::ops::Range;
use std::time::{Duration, Instant, SystemTime};

use serde::{Deserialize, Serialize};

use super::{Closed, Gatekeeper, Permit, Record, lock_briefly, time_left};
use crate::policy::duration::{LONGEST, show};
use crate::policy::{Barrier, Gates, Name, Rate};

const RATE: &str = "rate";
const PAUSE: &str = "pause";

/// A time during which nothing may start.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Gap {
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

impl Gap {
    fn parse(bytes: &[u8]) -> Option<Self> {
        serde_json::from_slice(bytes).ok().filter(|gap: &Self| gap.lasts <= LONGEST)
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
    fn left_of(&self, gap: Option<Gap>) -> Option<Duration> {
        gap?.left(self.store.now())
    }

    pub(super) fn check_pauses(&self, gates: &Gates) -> io::Result<Result<(), Closed>> {
        let mut longest = self.left_of(self.own_pause).filter(|_| gates.batch.is_none());
        for name in gates.names() {
            longest = longest.max(self.left_of(Gap::parse(&self.store.peek(name, PAUSE)?)));
        }
        let Some(left) = longest else { return Ok(Ok(())) };
        let why = format!("a Retry-After holds back every start for {}", show(left));
        Ok(Err(Closed::until(Instant::now() + left, Barrier::Pause, why)))
    }

    /// Holds back the rest of the batch, and all that share a name with these gates.
    pub fn pause(&mut self, gates: &Gates, wait: Duration) -> io::Result<()> {
        let gap = Gap { since: self.store.now(), lasts: wait, reserved: None };
        if gates.batch.is_none() && self.left_of(self.own_pause) < Some(wait) {
            self.own_pause = Some(gap);
        }
        for name in gates.names() {
            if let Some(mut record) = lock_briefly(&*self.store, name, PAUSE)?
                && self.left_of(Gap::parse(&record.read()?)) < Some(wait)
            {
                gap.write(&mut *record)?;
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
                Some(mut record) => (Gap::parse(&record.read()?), Some(record)),
                None => return Ok(Err(Closed::busy("--rate", name))),
            },
        };
        // Starts take varying times to reach a server, which must still not count one too many.
        let lasts = rate.interval().mul_f64(1.02).min(LONGEST);
        let left = self.left_of(last.map(|last| Gap { lasts, ..last })).unwrap_or_default();
        let reserved = last.and_then(|last| last.reserved);
        let reserves = !window.end.is_zero();
        let lookahead =
            if reserved == Some(Reserved::Contested) { Duration::ZERO } else { window.end };
        if left <= lookahead {
            let (wait, shared) = (left.max(window.start), name.cloned().zip(record));
            return Ok(Ok(RateTurn { wait, lasts, reserves, before: last, shared }));
        }
        if !reserves
            && reserved == Some(Reserved::Freely)
            && let (Some(last), Some(record)) = (last, &mut record)
        {
            Gap { reserved: Some(Reserved::Contested), ..last }.write(&mut **record)?;
        }
        let why = format!("--rate {rate} allows the next start in {}", show(left));
        Ok(Err(Closed::until(Instant::now() + (left - lookahead), Barrier::Rate, why)))
    }

    pub(super) fn count_start(&mut self, turn: RateTurn, permit: &mut Permit) -> io::Result<()> {
        let RateTurn { wait, lasts, reserves, before, shared } = turn;
        permit.starts_at = Some(Instant::now() + wait);
        let reserved = reserves.then_some(Reserved::Freely);
        let gap = Gap { since: self.store.now() + wait, lasts, reserved };
        match shared {
            Some((name, mut record)) => {
                gap.write(&mut *record)?;
                permit.turn = Some(TakenTurn { name, since: gap.since, before });
            }
            None => self.own_rate = Some(gap),
        }
        Ok(())
    }

    /// For a permit that starts no attempt. Its turn is free again, unless a later one is taken.
    pub fn give_back(&self, permit: Permit) -> io::Result<()> {
        if let Some(TakenTurn { name, since, before }) = permit.turn
            && let Some(mut record) = lock_briefly(&*self.store, &name, RATE)?
            && Gap::parse(&record.read()?).is_some_and(|last| last.since == since)
        {
            return match before {
                Some(gap) => gap.write(&mut *record),
                None => record.write(b""),
            };
        }
        Ok(())
    }
}

pub struct RateTurn {
    wait: Duration,
    lasts: Duration,
    reserves: bool,
    before: Option<Gap>,
    shared: Option<(Name, Box<dyn Record>)>,
}

pub struct TakenTurn {
    name: Name,
    since: SystemTime,
    before: Option<Gap>,
}
