//! A circuit breaker: one record for its state, and one slot for the attempt that probes it.

use std::io;
use std::time::{Duration, Instant, SystemTime};

use serde::{Deserialize, Serialize};

use super::{Closed, Recheck, Record, Slot, Store, lock_briefly, time_left};
use crate::policy::duration::{LONGEST, show};
use crate::policy::{Barrier, Circuit, Name};

const STATE: &str = "circuit";
pub const PROBE: &str = "probe";

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Closed {
        failures: u32,
    },
    Open {
        since: SystemTime,
        cooldown: Duration,
    },
    /// Another attempt may probe once this one has died, or has taken as long as the cooldown.
    Probing {
        since: SystemTime,
        cooldown: Duration,
    },
}

impl State {
    const FRESH: Self = Self::Closed { failures: 0 };

    /// Whatever we could not have written counts as a fresh start.
    fn parse(bytes: &[u8]) -> Self {
        let is_possible = |state: &Self| match *state {
            Self::Closed { failures } => failures < u32::MAX,
            Self::Open { cooldown, .. } | Self::Probing { cooldown, .. } => cooldown <= LONGEST,
        };
        serde_json::from_slice(bytes).ok().filter(is_possible).unwrap_or(Self::FRESH)
    }

    fn write(self, record: &mut dyn Record) -> io::Result<()> {
        record.write((serde_json::to_string(&self)? + "\n").as_bytes())
    }
}

/// A circuit that has opened, and that no probe has closed yet.
pub struct Opening {
    pub probe_in: Duration,
}

pub fn opening(name: &Name, store: &dyn Store) -> io::Result<Option<Opening>> {
    let probe_in = match State::parse(&store.peek(name, STATE)?) {
        State::Closed { .. } => return Ok(None),
        State::Open { since, cooldown } => time_left(since, cooldown, store.now()),
        State::Probing { .. } => None,
    };
    Ok(Some(Opening { probe_in: probe_in.unwrap_or_default() }))
}

/// Admits an attempt, with the probe's slot if the circuit is ready to be probed.
pub fn admit(circuit: &Circuit, store: &dyn Store) -> io::Result<Result<Option<Slot>, Closed>> {
    let name = &circuit.name;
    // Locked throughout: a probe records its result before it frees its slot, so the state cannot
    // be stale when that slot is ours.
    let Some(mut record) = store.try_lock(name, STATE)? else {
        return Ok(Err(Closed::busy("--circuit", name)));
    };
    let state = State::parse(&record.read()?);
    let (State::Open { since, cooldown } | State::Probing { since, cooldown }) = state else {
        return Ok(Ok(None));
    };
    let left = time_left(since, cooldown, store.now()).unwrap_or_default();
    let end = Instant::now() + left;
    if left.is_zero() {
        store.revoke_slot(name, PROBE);
    } else if let State::Open { .. } = state {
        let why = format!("--circuit {name} is open for another {}", show(left));
        return Ok(Err(Closed::until(end, Barrier::Circuit(Some(end)), why)));
    }
    match store.take_slot(name, PROBE, 1)? {
        Ok(slot) => {
            State::Probing { since: store.now(), cooldown: circuit.cooldown }
                .write(&mut *record)?;
            Ok(Ok(Some(slot)))
        }
        Err(Recheck { watches, at }) => Ok(Err(Closed {
            barrier: Barrier::Circuit(None),
            why: format!("--circuit {name} is open until a trial attempt succeeds"),
            recheck: Recheck { watches, at: at.or(Some(end)) },
        })),
    }
}

pub fn record(
    circuit: &Circuit,
    store: &dyn Store,
    is_probe: bool,
    has_failed: bool,
) -> io::Result<()> {
    let Some(mut record) = lock_briefly(store, &circuit.name, STATE)? else { return Ok(()) };
    let before = State::parse(&record.read()?);
    let after = match before {
        // It started before the circuit opened, so it is old news.
        State::Open { .. } | State::Probing { .. } if !is_probe => before,
        _ if !has_failed => State::FRESH,
        State::Closed { failures } if failures + 1 < circuit.threshold => {
            State::Closed { failures: failures + 1 }
        }
        _ => State::Open { since: store.now(), cooldown: circuit.cooldown },
    };
    if after == before { Ok(()) } else { after.write(&mut *record) }
}
