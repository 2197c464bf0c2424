//! The queue's data. Its logic is written once; `dialect` and `migrations/` hold the SQL that
//! differs, and `connection`, `migrate` and `listener` know how each database is reached, set up
//! and listened to.
//!
//! Every change to a job goes through a [`Transaction`]: lock the row, change the job in Rust, save
//! it. A transaction does nothing but talk to the database, since others wait for its locks.

mod add;
mod claim;
mod connection;
mod control;
mod dialect;
mod errors;
mod gates;
mod groups;
mod inbox;
mod listener;
mod location;
mod migrate;
mod output;
mod prune;
mod read;
mod rows;
mod search;
mod select;
mod server;
mod sync;
mod transaction;
mod value;
mod workers;

use std::thread::sleep;
use std::time::{Duration, Instant};

pub use add::{Added, Addition, Due, NewJob};
use anyhow::{Context, Result};
pub use claim::{Admissions, Claim, Demand, Order, Source};
use connection::Connection;
pub use control::{Applied, Preview};
pub use errors::{NoSuchJob, Refused, is_bad_data};
pub use gates::{LOOKAHEAD, SharedGates};
pub use groups::{JobGroup, WaitingGroup};
pub use inbox::{Definition, InboxRows};
pub use listener::ChangeListener;
pub use location::Location;
pub use migrate::schema;
pub use output::Chunk;
pub use read::Activity;
pub use select::Direction;
pub use sync::{Holding, Synced, Update, Updates};
use transaction::Transaction;
pub use workers::{DEFAULT_LEASE, LocalHold, Serves, Worker, WorkerInfo};

pub use super::job::Action;
use super::job::Time;

const TIMEOUT: Duration = Duration::from_secs(30);
/// How many jobs one transaction of a long task takes on.
const STRIDE: usize = 512;

/// What to do with a database that holds no queue.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IfMissing {
    Create,
    Fail,
}

pub struct Store {
    location: Location,
    if_missing: IfMissing,
    /// Any one statement fails once it has taken this long.
    timeout: Duration,
    /// Dropped after any error, and opened again by the next call.
    connection: Option<Connection>,
}

impl Store {
    pub fn open(location: Location, if_missing: IfMissing) -> Result<Self> {
        let mut store = Self { location, if_missing, timeout: TIMEOUT, connection: None };
        store.with_connection(|_| Ok(()))?;
        // If the queue vanishes, an empty one in its place would hide that.
        store.if_missing = IfMissing::Fail;
        Ok(store)
    }

    /// The same queue, for another thread. It connects when it is first used.
    pub fn another(&self) -> Self {
        Self {
            location: self.location.clone(),
            if_missing: IfMissing::Fail,
            timeout: TIMEOUT,
            connection: None,
        }
    }

    pub fn set_timeout(&mut self, timeout: Duration) {
        self.timeout = timeout;
    }

    pub fn location(&self) -> &Location {
        &self.location
    }

    pub fn now(&mut self) -> Result<Time> {
        self.read(Connection::now)
    }

    fn read<T>(&mut self, mut body: impl FnMut(&mut Connection) -> Result<T>) -> Result<T> {
        self.with_connection(|db| db.read(&mut body))
    }

    /// Runs `body` in a transaction, which is on disk when this returns.
    fn write<T>(&mut self, mut body: impl FnMut(&mut Transaction) -> Result<T>) -> Result<T> {
        let location = self.location.clone();
        self.with_connection(|db| {
            let mut tx = Transaction::begin(db)?;
            let value = body(&mut tx)?;
            tx.commit(&location)?;
            Ok(value)
        })
    }

    /// Runs `body`, again if it only lost a race with another client.
    fn with_connection<T>(
        &mut self,
        mut body: impl FnMut(&mut Connection) -> Result<T>,
    ) -> Result<T> {
        let started = Instant::now();
        loop {
            let result = self.take_connection().and_then(|mut db| {
                let value = body(&mut db)?;
                self.connection = Some(db);
                Ok(value)
            });
            match result {
                Err(error) if errors::is_contention(&error) && started.elapsed() < self.timeout => {
                    sleep(Duration::from_millis(fastrand::u64(1..20)));
                }
                _ => {
                    return result
                        .with_context(|| format!("cannot use the queue in {}", self.location));
                }
            }
        }
    }

    fn take_connection(&mut self) -> Result<Connection> {
        if let Some(mut db) = self.connection.take()
            && db.last_used.elapsed() <= db.dialect.longest_rest()
        {
            db.timeout = self.timeout;
            return Ok(db);
        }
        let mut db = Connection::open(&self.location, self.if_missing, self.timeout)?;
        migrate::bring_up_to_date(&mut db, &self.location, self.if_missing)?;
        Ok(db)
    }

    /// Call this between the transactions of a long task, with the time when the last one began.
    /// SQLite's writers do not queue for the lock, they only try again now and then. Without gaps,
    /// a worker could not renew its lease.
    fn make_way(&self, began: Instant) {
        if matches!(self.location, Location::Sqlite(_)) {
            sleep(began.elapsed().min(Duration::from_millis(200)) / 4);
        }
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        if let Some(db) = self.connection.take() {
            db.close();
        }
    }
}
