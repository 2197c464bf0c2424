//! Limits, rates and circuits that processes share. Their logic is written once, against a [`Store`].

mod circuit;
mod files;
mod limit;
mod line;
mod pace;

use std::io;
use std::ops::Range;
use std::time::{Duration, Instant, SystemTime};

pub use circuit::{Opening, PROBE};
pub use files::{Files, state_folder};
pub use limit::{PLACE, Waiter};
use pace::{Gap, TakenTurn};

use crate::policy::{Barrier, Gates, Name};
use crate::sys::Watch;

/// Where gates keep their state: files on this machine, or rows in a database. No call may wait
/// for another process. `kind` tells apart the things that are kept under one name.
pub trait Store {
    /// By the clock that all who use the store share.
    fn now(&self) -> SystemTime;

    /// Takes one of `count` slots. It is freed when it is dropped, or when this process dies.
    fn take_slot(&self, name: &Name, kind: &str, count: u16) -> io::Result<Result<Slot, Recheck>>;

    /// Makes a single slot free again, though someone may still hold it.
    fn revoke_slot(&self, name: &Name, kind: &str);

    /// Locks a small record, which starts out empty. `None` if someone else has it locked.
    fn try_lock(&self, name: &Name, kind: &str) -> io::Result<Option<Box<dyn Record>>>;

    /// Reads a record without locking or creating it.
    fn peek(&self, name: &Name, kind: &str) -> io::Result<Vec<u8>>;

    /// Whether anyone has a ticket for this name's line.
    fn has_line(&self, name: &Name) -> bool;

    /// Takes the place in the line that is due to one who has waited since then.
    fn join_line(&self, name: &Name, since: SystemTime) -> io::Result<Box<dyn Ticket>>;
}

/// A place in a line. It is given up when it is dropped, or when this process dies.
pub trait Ticket: Send {
    /// Shows that we are still waiting. `None` if nobody who does the same is ahead of us.
    fn renew(&mut self) -> io::Result<Option<Recheck>>;
}

pub type Slot = Box<dyn Send>;

/// It is unlocked when it is dropped.
pub trait Record {
    fn read(&mut self) -> io::Result<Vec<u8>>;
    fn write(&mut self, bytes: &[u8]) -> io::Result<()>;
}

/// What lets one attempt run.
#[derive(Default)]
pub struct Permit {
    place: Option<Slot>,
    /// This attempt decides whether an open circuit closes.
    probe: Option<Slot>,
    /// When the turn that it has reserved under a rate comes.
    pub starts_at: Option<Instant>,
    turn: Option<TakenTurn>,
}

/// What an attempt has done to its gates, for a caller that also keeps them in another store.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct News {
    pub frees_place: bool,
    /// For the circuit.
    pub has_failed: Option<bool>,
    pub pause: Option<Duration>,
}

impl News {
    pub fn add(&mut self, later: Self) {
        self.frees_place |= later.frees_place;
        self.has_failed = later.has_failed.or(self.has_failed);
        self.pause = self.pause.max(later.pause);
    }
}

impl Permit {
    pub fn is_probe(&self) -> bool {
        self.probe.is_some()
    }

    pub fn starts_in(&self) -> Duration {
        self.starts_at.map_or(Duration::ZERO, |at| at.saturating_duration_since(Instant::now()))
    }

    /// A place is for the attempt alone, whereas a probe lasts until its result is recorded.
    pub fn free_place(&mut self) {
        self.place = None;
    }
}

/// Why an attempt may not start now.
pub struct Closed {
    pub barrier: Barrier,
    pub why: String,
    pub recheck: Recheck,
}

/// When to ask again: once any watch is ready, or at this time.
#[derive(Default)]
pub struct Recheck {
    pub watches: Vec<Watch>,
    pub at: Option<Instant>,
}

impl Closed {
    fn until(at: Instant, barrier: Barrier, why: String) -> Self {
        Self { barrier, why, recheck: Recheck { watches: Vec::new(), at: Some(at) } }
    }

    /// The record's holder may be suspended, so nothing blocks on its lock.
    fn busy(option: &str, name: &Name) -> Self {
        let why = format!("another process has locked the state of {option} {name}");
        Self::until(Instant::now() + Duration::from_millis(5), Barrier::Busy, why)
    }
}

/// Asks the gates for one process, and keeps the state that only its own runs share.
pub struct Gatekeeper {
    store: Box<dyn Store>,
    own_rate: Option<Gap>,
    own_pause: Option<Gap>,
}

/// Gives the value from a gate that is open, or returns with why it is closed.
macro_rules! through {
    ($answer:expr) => {
        match $answer? {
            Ok(value) => value,
            Err(closed) => return Ok(Err(closed)),
        }
    };
}

impl Gatekeeper {
    pub fn new(store: impl Store + 'static) -> Self {
        Self { store: Box::new(store), own_rate: None, own_pause: None }
    }

    pub fn admit(
        &mut self,
        gates: &Gates,
        waiter: &mut Waiter,
    ) -> io::Result<Result<Permit, Closed>> {
        self.reserve(gates, waiter, Duration::ZERO..Duration::ZERO)
    }

    /// Admits an attempt whose turn under the rate can be put within this window from now.
    pub fn reserve(
        &mut self,
        gates: &Gates,
        waiter: &mut Waiter,
        window: Range<Duration>,
    ) -> io::Result<Result<Permit, Closed>> {
        let answer = self.ask_each(gates, waiter, window)?;
        if answer
            .as_ref()
            .is_err_and(|closed| !matches!(closed.barrier, Barrier::Limit(_) | Barrier::Busy))
        {
            waiter.step_aside();
        }
        Ok(answer)
    }

    fn ask_each(
        &mut self,
        gates: &Gates,
        waiter: &mut Waiter,
        window: Range<Duration>,
    ) -> io::Result<Result<Permit, Closed>> {
        let (mut permit, mut rate_turn) = (Permit::default(), None);
        if let Some(circuit) = &gates.circuit {
            permit.probe = through!(circuit::admit(circuit, &*self.store));
        }
        through!(self.check_pauses(gates));
        if let Some(rate) = &gates.rate {
            let name = rate.name.as_ref().or(gates.batch.as_ref());
            rate_turn = Some(through!(self.check_rate(rate, name, window)));
        }
        if let Some(limit) = &gates.limit {
            permit.place = Some(through!(limit::admit(limit, &*self.store, waiter)));
        }
        if let Some(turn) = rate_turn {
            self.count_start(turn, &mut permit)?;
        }
        Ok(Ok(permit))
    }

    /// Tells the circuit how an admitted attempt went.
    pub fn record(&self, gates: &Gates, is_probe: bool, has_failed: bool) -> io::Result<()> {
        let Some(circuit) = &gates.circuit else { return Ok(()) };
        circuit::record(circuit, &*self.store, is_probe, has_failed)
    }

    /// `None` if the circuit of this name is closed.
    pub fn opening(&self, name: &Name) -> io::Result<Option<Opening>> {
        circuit::opening(name, &*self.store)
    }
}

/// What is left of a wait that begins at `since`. That may be a moment ahead, for a turn that was
/// reserved. If it is further ahead, the clock was set back, which ends the wait.
fn time_left(since: SystemTime, lasts: Duration, now: SystemTime) -> Option<Duration> {
    match now.duration_since(since) {
        Ok(passed) => lasts.checked_sub(passed),
        Err(ahead) if ahead.duration() < Duration::from_secs(1) => Some(lasts + ahead.duration()),
        Err(_) => None,
    }
}

/// Gives up soon: one update that is lost does less harm than a time limit that has to wait.
fn lock_briefly(store: &dyn Store, name: &Name, kind: &str) -> io::Result<Option<Box<dyn Record>>> {
    let give_up_at = Instant::now() + Duration::from_millis(100);
    loop {
        let record = store.try_lock(name, kind)?;
        if record.is_some() || give_up_at <= Instant::now() {
            return Ok(record);
        }
        std::thread::sleep(Duration::from_micros(500));
    }
}
