//! Commands that are stored under a name, and the rows by which applications ask for jobs of them.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use super::add::{Added, Due, NewJob, SPECS, make_jobs};
use super::connection::{Table, tuple};
use super::dialect::{Dialect, Merge};
use super::read::read_body;
use super::select::Conditions;
use super::transaction::Transaction;
use super::value::{Row, Value, values};
use super::{Refused, Store};
use crate::queue::format::{Unreadable, pack_spec, unpack_spec};
use crate::queue::job::{JobId, unpack_command};
use crate::queue::selector::Selector;
use crate::queue::spec::JobSpec;

const DEFINITIONS: Table = Table {
    name: "retry_definitions",
    columns: "name, command, body",
    merge: Some(("name", "command, body", Merge::Replace)),
};

/// An expression on `retry_definitions d`, which is null unless the inbox has a row for it.
pub(super) const A_WAITING_ROW: &str =
    "(SELECT i.id FROM retry_inbox i WHERE i.name = d.name ORDER BY i.name, i.id LIMIT 1)";

/// How much one transaction takes on.
const MOST_ROWS: i64 = 512;
const MOST_BYTES: i64 = 16 << 20;
const PER_STATEMENT: usize = 32;

pub struct Definition {
    pub name: String,
    /// See [`crate::queue::job::pack_command`].
    pub command: Vec<u8>,
    pub spec: Result<JobSpec, Unreadable>,
}

/// The rows of one name that have yet to become jobs.
pub struct InboxRows {
    pub count: i64,
    pub is_defined: bool,
}

struct Request {
    id: i64,
    key: Option<String>,
    payload_size: i64,
}

impl Store {
    pub fn define(&mut self, name: &str, command: &[u8], spec: &JobSpec) -> Result<()> {
        let body = pack_spec(spec);
        self.write(|tx| {
            tx.is_news = true;
            tx.db.insert(&DEFINITIONS, [values![name, command, body.as_bytes()]])
        })
    }

    /// The jobs that were made from it stay as they are.
    pub fn remove_definition(&mut self, name: &str) -> Result<()> {
        ensure!(
            self.defined_names()?.contains_key(name),
            Refused(format!("'{name}' is not defined; `retry-queue define` lists the names"))
        );
        self.write(|tx| {
            tx.db.execute("DELETE FROM retry_definitions WHERE name = ?", &values![name])
        })
    }

    pub fn definitions(&mut self) -> Result<Vec<Definition>> {
        let sql = "SELECT name, command, body FROM retry_definitions ORDER BY name";
        self.read(|db| db.rows(sql, &[], read_definition))
    }

    /// Each with whether the inbox has a row for it.
    pub fn defined_names(&mut self) -> Result<BTreeMap<String, bool>> {
        let sql = format!("SELECT name, {A_WAITING_ROW} FROM retry_definitions d");
        let read = |row: &mut Row| (row.get(), row.optional::<i64>().is_some());
        Ok(self.read(|db| db.rows(&sql, &[], read))?.into_iter().collect())
    }

    pub fn inbox(&mut self) -> Result<BTreeMap<String, InboxRows>> {
        let names = self.read(|db| {
            let sql = format!(
                "SELECT {}, COUNT(*), (SELECT COUNT(*) FROM retry_definitions d WHERE d.name = i.name) \
                 FROM retry_inbox i GROUP BY i.name",
                db.dialect.bytes_of("i.name")
            );
            db.rows(&sql, &[], |row| {
                let name = String::from_utf8_lossy(&row.get::<Vec<u8>>()).into_owned();
                (name, InboxRows { count: row.get(), is_defined: row.get::<i64>() > 0 })
            })
        })?;
        Ok(names.into_iter().collect())
    }

    /// The id and name of the last row up to `last` that has the selector's name and key.
    pub fn last_inbox_row(
        &mut self,
        selector: &Selector,
        last: i64,
    ) -> Result<Option<(i64, String)>> {
        let mut conditions = Conditions::default();
        conditions.add("id <= ?", values![last]);
        conditions.one_of("name", selector.names.iter().map(String::as_str));
        conditions.one_of("job_key", selector.key.as_deref());
        let sql =
            format!("SELECT id, name FROM retry_inbox WHERE {conditions} ORDER BY id DESC LIMIT 1");
        Ok(self.read(|db| db.rows(&sql, &conditions.values, |row| (row.get(), row.get())))?.pop())
    }

    /// Turns the first rows of a name into jobs. The transaction that adds a job also deletes its
    /// row, so that happens exactly once. The inner error says why the definition is of no use.
    pub fn add_from_inbox(&mut self, name: &str) -> Result<Result<(), Unreadable>> {
        self.write(|tx| {
            let sql = "SELECT name, command, body FROM retry_definitions WHERE name = ?";
            match tx.db.rows(sql, &values![name], read_definition)?.pop() {
                Some(Definition { command, spec: Ok(spec), .. }) => {
                    add_requested(tx, name, &command, spec).map(Ok)
                }
                Some(Definition { spec: Err(why), .. }) => Ok(Err(why)),
                None => Ok(Ok(())),
            }
        })
    }
}

fn read_definition(row: &mut Row) -> Definition {
    Definition { name: row.get(), command: row.get(), spec: unpack_spec(&read_body(row)) }
}

fn add_requested(tx: &mut Transaction, name: &str, command: &[u8], spec: JobSpec) -> Result<()> {
    // First, so that rows become jobs in their order however many workers are at it.
    tx.lock_queue()?;
    let requests = lock_requests(tx, name)?;
    let argv = unpack_command(command);
    let as_job = |request: &Request| NewJob {
        name: name.into(),
        key: request.key.clone(),
        argv: argv.clone(),
        item: None,
    };
    let due = Due::After(spec.settings.policy.schedule.initial_delay);
    let new: Vec<_> = requests.iter().map(as_job).collect();
    let (ids, mut jobs) = make_jobs(tx, &spec, due, &new)?;

    // A stdin is stored with a spec, so each job gets a copy of its own.
    let bodies = [false, true].map(|has_stdin| pack_spec(&JobSpec { has_stdin, ..spec.clone() }));
    let mut specs = Vec::new();
    let mut payloads = Vec::new();
    for (request, &Added { id, .. }) in requests.iter().zip(&ids).filter(|(_, job)| job.is_new) {
        let has_payload = request.payload_size > 0;
        specs.push(values![id, id, bodies[usize::from(has_payload)].as_bytes()]);
        payloads.extend(has_payload.then_some((request.id, id)));
    }
    for job in &mut jobs {
        job.spec = job.id;
    }
    tx.db.insert(&SPECS, specs)?;
    copy_payloads(tx, &payloads)?;
    tx.insert(&jobs)?;

    let rows: Vec<_> = requests.iter().map(|request| request.id).collect();
    tx.is_news |= !rows.is_empty();
    delete_requests(tx, &rows)
}

fn delete_requests(tx: &mut Transaction, ids: &[i64]) -> Result<()> {
    if tx.db.dialect != Dialect::MySql {
        return tx
            .db
            .rows_by_id("DELETE FROM retry_inbox WHERE id IN (ids)", ids, |_| ())
            .map(drop);
    }
    // Given a list, MySQL may scan a small table, and wait for the rows that an application has not
    // committed yet. This join touches no other row.
    for ids in ids.chunks(PER_STATEMENT) {
        let sql = format!(
            "DELETE i FROM ({}) chosen STRAIGHT_JOIN retry_inbox i FORCE INDEX (PRIMARY) ON i.id = chosen.id",
            vec!["SELECT CAST(? AS SIGNED) AS id"; ids.len()].join(" UNION ALL ")
        );
        tx.db.execute(&sql, &Vec::from_iter(ids.iter().map(|&id| id.into())))?;
    }
    Ok(())
}

fn lock_requests(tx: &mut Transaction, name: &str) -> Result<Vec<Request>> {
    let dialect = tx.db.dialect;
    let sql = format!(
        "SELECT id, {}, octet_length(payload) FROM retry_inbox {} WHERE name = ? ORDER BY id LIMIT ? {}",
        dialect.bytes_of("job_key"),
        dialect.using("retry_inbox_name"),
        dialect.skip_locked(),
    );
    let mut requests = tx.db.rows(&sql, &values![name, MOST_ROWS], |row| Request {
        id: row.get(),
        key: row.optional().filter(|key: &Vec<u8>| !key.is_empty()).map(as_key),
        payload_size: row.optional().unwrap_or_default(),
    })?;
    let mut bytes = 0;
    requests.retain(|request| {
        let fits = bytes < MOST_BYTES;
        bytes += request.payload_size;
        fits
    });
    Ok(requests)
}

/// An application may have stored any bytes, but a key has to fit in a variable and a column.
fn as_key(bytes: Vec<u8>) -> String {
    match String::from_utf8(bytes) {
        Ok(key) if !key.contains('\0') => key,
        other => {
            let bytes = other.map_or_else(|error| error.into_bytes(), String::into_bytes);
            bytes.escape_ascii().take(255).map(char::from).collect()
        }
    }
}

/// From each row to its job. They stay inside the database, so a slow link cannot hold this up.
fn copy_payloads(tx: &mut Transaction, rows_and_jobs: &[(i64, JobId)]) -> Result<()> {
    for pairs in rows_and_jobs.chunks(PER_STATEMENT) {
        let sql = format!(
            "INSERT INTO retry_inputs (recipe, part, data) SELECT CASE id {}END, 0, {} \
             FROM retry_inbox WHERE id IN {}",
            "WHEN ? THEN ? ".repeat(pairs.len()),
            tx.db.dialect.bytes_of("payload"),
            tuple(pairs.len()),
        );
        let cases = pairs.iter().flat_map(|&(row, job)| values![row, job]);
        let values: Vec<Value> = cases.chain(pairs.iter().map(|&(row, _)| row.into())).collect();
        tx.db.execute(&sql, &values)?;
    }
    Ok(())
}
