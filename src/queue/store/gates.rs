//! Limits, rates and circuits as all of a database's workers share them.
//!
//! Their rows are read into memory, where the code in [`crate::gate`] works on them as it does on
//! files. A place or a probe is noted on the job that holds it, and so is freed with that job.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;

use super::Store;
use super::connection::{Connection, Table};
use super::dialect::Merge;
use super::transaction::Transaction;
use super::value::{Row, values};
use crate::gate::{self, Closed, Gatekeeper, Opening, Permit, Recheck, Slot, Ticket, Waiter};
use crate::policy::{Gates, Name};
use crate::queue::job::{JobId, Time};

const GATES: Table = Table {
    name: "retry_gates",
    columns: "name, records",
    merge: Some(("name", "records", Merge::Replace)),
};
const NEW_GATES: Table = Table { merge: Some(("name", "name", Merge::Replace)), ..GATES };

/// How far ahead a worker reserves a turn under a rate, so that the time it takes to claim the job
/// is not added to the time between starts.
pub const LOOKAHEAD: Duration = Duration::from_millis(25);

/// What is kept under one name, by its kind.
type Records = BTreeMap<String, String>;

#[derive(Clone)]
pub struct SharedGates {
    /// The database's time, and when that was.
    clock: (Time, Instant),
    as_read: Rc<BTreeMap<String, Records>>,
    changed: Rc<RefCell<BTreeMap<String, Records>>>,
    holders: Rc<RefCell<Vec<Holder>>>,
}

#[derive(Clone)]
struct Holder {
    name: String,
    kind: String,
    who: Who,
}

#[derive(Clone)]
enum Who {
    Job(JobId),
    /// A permit that was given here, for as long as it is not dropped.
    Permit(std::sync::Weak<()>),
}

fn names_of<'a>(gates: impl IntoIterator<Item = &'a Gates>) -> Vec<&'a str> {
    let names: BTreeSet<_> = gates.into_iter().flat_map(Gates::names).map(Name::as_str).collect();
    names.into_iter().collect()
}

/// Damaged records count as none, as a damaged file does.
fn read_records(row: &mut Row) -> (String, Records) {
    let named = (row.get(), serde_json::from_str(&row.get::<String>()).unwrap_or_default());
    row.take_damage();
    named
}

impl Store {
    /// A look at these gates. What is done to it is not saved.
    pub fn gates<'a>(&mut self, gates: impl IntoIterator<Item = &'a Gates>) -> Result<SharedGates> {
        let names = names_of(gates);
        if names.is_empty() {
            return Ok(SharedGates::new((Time(0), Instant::now()), Vec::new(), Vec::new()));
        }
        self.read(|db| {
            let sql = "SELECT name, records FROM retry_gates WHERE name IN (ids)";
            let records = db.rows_by_id(sql, &names, read_records)?;
            let holders = read_holders(db)?;
            Ok(SharedGates::new((db.now()?, Instant::now()), records, holders))
        })
    }

    pub fn open_circuits(&mut self) -> Result<BTreeMap<String, Opening>> {
        let gates = self.read(|db| {
            let records = db.rows("SELECT name, records FROM retry_gates", &[], read_records)?;
            Ok(SharedGates::new((db.now()?, Instant::now()), records, Vec::new()))
        })?;
        let open = |name: &String| Some((name.clone(), gates.opening(&name.parse().ok()?)?));
        Ok(gates.as_read.keys().filter_map(open).collect())
    }
}

impl Transaction<'_> {
    /// Call this once, with all the gates that are needed, so that all lock them in one order.
    pub fn lock_gates<'a>(
        &mut self,
        gates: impl IntoIterator<Item = &'a Gates>,
    ) -> Result<SharedGates> {
        let names = names_of(gates);
        let sql = format!(
            "SELECT name, records FROM retry_gates WHERE name IN (ids) ORDER BY name {}",
            self.db.dialect.for_update()
        );
        let mut records = self.db.rows_by_id(&sql, &names, read_records)?;
        if records.len() < names.len() {
            self.db.insert(&NEW_GATES, names.iter().map(|&name| values![name, "{}"]))?;
            records = self.db.rows_by_id(&sql, &names, read_records)?;
        }
        let holders = if names.is_empty() { Vec::new() } else { read_holders(self.db)? };
        Ok(SharedGates::new((self.now, self.began), records, holders))
    }

    pub fn save_gates(&mut self, gates: &SharedGates) -> Result<()> {
        for (name, records) in gates.changed.borrow().iter() {
            self.db.insert(&GATES, [values![&**name, &*serde_json::to_string(records)?]])?;
        }
        Ok(())
    }
}

fn read_holders(db: &mut Connection) -> Result<Vec<Holder>> {
    let sql = format!(
        "SELECT id, place, probe FROM retry_jobs {} WHERE worker > '' AND COALESCE(place, probe) IS NOT NULL",
        db.dialect.using("retry_jobs_worker")
    );
    let jobs = db.rows(&sql, &[], |row| {
        let who = Who::Job(row.get());
        let holder = |kind: &str| {
            Some(Holder { name: row.optional()?, kind: kind.into(), who: who.clone() })
        };
        let holders = [gate::PLACE, gate::PROBE].map(holder);
        row.take_damage();
        holders
    })?;
    Ok(jobs.into_iter().flatten().flatten().collect())
}

impl SharedGates {
    fn new(clock: (Time, Instant), records: Vec<(String, Records)>, holders: Vec<Holder>) -> Self {
        let as_read = Rc::new(records.into_iter().collect());
        Self { clock, as_read, changed: Rc::default(), holders: Rc::new(holders.into()) }
    }

    pub fn gatekeeper(&self) -> Gatekeeper {
        Gatekeeper::new(self.clone())
    }

    /// Admits an attempt that can start no sooner than `earliest`.
    pub fn reserve(
        &self,
        gates: &Gates,
        earliest: Option<Instant>,
    ) -> io::Result<Result<Permit, Closed>> {
        let wait = earliest.map(|at| at.saturating_duration_since(Instant::now()));
        let mut waiter = Waiter::since(SystemTime::now());
        self.gatekeeper().reserve(gates, &mut waiter, wait.unwrap_or_default()..LOOKAHEAD)
    }

    /// Why an attempt could not start now. It changes nothing.
    pub fn peek(&self, gates: &Gates) -> Option<Closed> {
        let holders = Rc::new(RefCell::clone(&self.holders));
        let copy = Self { changed: Rc::default(), holders, ..self.clone() };
        copy.gatekeeper().admit(gates, &mut Waiter::since(SystemTime::now())).ok()?.err()
    }

    pub fn opening(&self, circuit: &Name) -> Option<Opening> {
        self.gatekeeper().opening(circuit).ok()?
    }

    /// Frees what a job holds of this kind.
    pub fn release(&self, job: JobId, kind: &str) {
        let is_it = |holder: &Holder| {
            holder.kind == kind && matches!(holder.who, Who::Job(id) if id == job)
        };
        self.holders.borrow_mut().retain(|holder| !is_it(holder));
    }

    fn records(&self, name: &str) -> Records {
        self.changed.borrow().get(name).or(self.as_read.get(name)).cloned().unwrap_or_default()
    }
}

impl Holder {
    fn holds(&self, name: &Name, kind: &str) -> bool {
        let is_dropped = matches!(&self.who, Who::Permit(permit) if permit.strong_count() == 0);
        self.name == name.as_str() && self.kind == kind && !is_dropped
    }
}

impl gate::Store for SharedGates {
    fn now(&self) -> SystemTime {
        let (time, when) = self.clock;
        SystemTime::UNIX_EPOCH + (time - Time(0)) + when.elapsed()
    }

    fn take_slot(&self, name: &Name, kind: &str, count: u16) -> io::Result<Result<Slot, Recheck>> {
        let mut holders = self.holders.borrow_mut();
        if holders.iter().filter(|holder| holder.holds(name, kind)).count() >= count.into() {
            return Ok(Err(Recheck::default()));
        }
        let slot = Arc::new(());
        let who = Who::Permit(Arc::downgrade(&slot));
        holders.push(Holder { name: name.as_str().into(), kind: kind.into(), who });
        Ok(Ok(Box::new(slot)))
    }

    fn revoke_slot(&self, name: &Name, kind: &str) {
        self.holders.borrow_mut().retain(|holder| !holder.holds(name, kind));
    }

    fn try_lock(&self, name: &Name, kind: &str) -> io::Result<Option<Box<dyn gate::Record>>> {
        Ok(Some(Box::new(Record { gates: self.clone(), name: name.clone(), kind: kind.into() })))
    }

    fn peek(&self, name: &Name, kind: &str) -> io::Result<Vec<u8>> {
        Ok(self.records(name.as_str()).remove(kind).unwrap_or_default().into())
    }

    /// Jobs wait in the order of their due times, so they need no line.
    fn has_line(&self, _: &Name) -> bool {
        false
    }

    fn join_line(&self, _: &Name, _: SystemTime) -> io::Result<Box<dyn Ticket>> {
        Ok(Box::new(AlwaysFirst))
    }
}

struct AlwaysFirst;

impl Ticket for AlwaysFirst {
    fn renew(&mut self) -> io::Result<Option<Recheck>> {
        Ok(None)
    }
}

struct Record {
    gates: SharedGates,
    name: Name,
    kind: String,
}

impl gate::Record for Record {
    fn read(&mut self) -> io::Result<Vec<u8>> {
        gate::Store::peek(&self.gates, &self.name, &self.kind)
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        let mut records = self.gates.records(self.name.as_str());
        records.insert(self.kind.clone(), String::from_utf8_lossy(bytes).trim().into());
        self.gates.changed.borrow_mut().insert(self.name.as_str().into(), records);
        Ok(())
    }
}
