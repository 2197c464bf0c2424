//! One row for each group of jobs, with its counts and its next due time. So counting, pausing and
//! passing over a closed gate never walk through jobs, and finding work never walks through groups.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;

use super::Store;
use super::connection::{Connection, Table, tuple};
use super::dialect::Merge;
use super::value::{Row, Value, values};
use crate::queue::job::{Counts, GroupId, State, Time};

const GROUPS: Table = Table {
    name: "retry_groups",
    columns: "name, gates, pending, running, succeeded, failed, cancelled",
    merge: Some(("name, gates", "pending, running, succeeded, failed, cancelled", Merge::Add)),
};

pub struct JobGroup {
    pub id: GroupId,
    pub counts: Counts,
    /// The earliest due time of its jobs.
    pub next_due: Option<Time>,
}

/// A group that has pending jobs, and is not paused.
pub struct WaitingGroup {
    pub id: GroupId,
    pub pending: usize,
    /// The lowest `due_at` of its jobs, which is negative if one is urgent.
    pub next_due: Time,
    /// Zero if a job is due.
    pub due_in: Duration,
}

/// What one transaction does to a group.
#[derive(Default)]
pub(super) struct Change {
    counts: Counts,
    moves_next_due: bool,
}

impl Change {
    pub fn count(&mut self, state: State, difference: i64) {
        self.counts[state] += difference;
        self.moves_next_due |= state == State::Pending;
    }
}

pub(super) fn save(db: &mut Connection, changes: &BTreeMap<GroupId, Change>) -> Result<()> {
    let mut rows = Vec::new();
    for (GroupId { name, gates }, change) in changes {
        if change.moves_next_due || change.counts != Counts::default() {
            let [pending, running, succeeded, failed, cancelled] = change.counts.0;
            rows.push(values![&**name, &**gates, pending, running, succeeded, failed, cancelled]);
        }
    }
    db.insert(&GROUPS, rows)?;
    // Only now that the rows are locked: whoever changes the group next will see our jobs too.
    // A group that counts a job which it lacks is made due, so that a worker mends it.
    let sql = format!(
        "UPDATE retry_groups SET next_due = COALESCE((SELECT due_at FROM retry_jobs {} \
         WHERE name = ? AND gates = ? AND due_at IS NOT NULL ORDER BY due_at LIMIT 1), \
         CASE WHEN pending > 0 THEN 0 END) WHERE name = ? AND gates = ?",
        db.dialect.using("retry_jobs_due")
    );
    for (GroupId { name, gates }, _) in changes.iter().filter(|(_, change)| change.moves_next_due) {
        db.execute(&sql, &values![&**name, &**gates, &**name, &**gates])?;
    }
    Ok(())
}

/// A condition on `retry_groups g`: it is not paused, and has one of these names if there are any.
fn in_scope(names: &[String]) -> (String, Vec<Value<'_>>) {
    let mut sql = "NOT EXISTS (SELECT 1 FROM retry_paused p WHERE p.name = g.name)".to_owned();
    if !names.is_empty() {
        sql += &format!(" AND name IN {}", tuple(names.len()));
    }
    (sql, names.iter().map(|name| name.as_str().into()).collect())
}

/// Reads the key first. A damaged row is passed over, so that it holds up no other group.
fn read_groups<T>(
    db: &mut Connection,
    sql: &str,
    values: &[Value],
    read: impl Fn(GroupId, &mut Row) -> T,
) -> Result<Vec<T>> {
    let groups = db.rows(sql, values, |row| {
        let group = read(GroupId { name: row.get(), gates: row.get() }, row);
        row.take_damage().is_none().then_some(group)
    })?;
    Ok(groups.into_iter().flatten().collect())
}

/// For a group with urgent jobs, whose `due_at` is negated. That is the one nearest to zero.
fn earliest_due(db: &mut Connection, GroupId { name, gates }: &GroupId) -> Result<Option<Time>> {
    let mut times = Vec::new();
    for side in ["due_at >= 0 ORDER BY due_at", "due_at < 0 ORDER BY due_at DESC"] {
        let index = db.dialect.using("retry_jobs_due");
        let sql = format!(
            "SELECT due_at FROM retry_jobs {index} WHERE name = ? AND gates = ? AND {side} LIMIT 1"
        );
        times.extend(db.integer(&sql, &values![&**name, &**gates])?.map(i64::saturating_abs));
    }
    Ok(times.into_iter().min().map(Time))
}

impl Store {
    pub fn groups(&mut self) -> Result<Vec<JobGroup>> {
        let sql = format!("SELECT {}, next_due FROM retry_groups", GROUPS.columns);
        self.read(|db| {
            let mut groups = read_groups(db, &sql, &[], |id, row| JobGroup {
                id,
                counts: Counts(State::ALL.map(|_| row.get())),
                next_due: row.optional().map(Time),
            })?;
            for group in groups.iter_mut().filter(|it| it.next_due.is_some_and(|due| due.0 < 0)) {
                group.next_due = earliest_due(db, &group.id)?;
            }
            Ok(groups)
        })
    }

    pub fn has_name(&mut self, name: &str) -> Result<bool> {
        let sql = "SELECT pending FROM retry_groups WHERE name = ?";
        Ok(self.read(|db| db.integer(sql, &values![name]))?.is_some())
    }

    /// The first `limit`, the longest due first.
    pub fn waiting_groups(&mut self, names: &[String], limit: usize) -> Result<Vec<WaitingGroup>> {
        let (scope, values) = in_scope(names);
        self.read(|db| {
            let index =
                if names.is_empty() { db.dialect.using("retry_groups_due") } else { String::new() };
            let sql = format!(
                "SELECT name, gates, pending, next_due, {now} FROM retry_groups g {index} \
                 WHERE next_due IS NOT NULL AND {scope} ORDER BY next_due LIMIT {limit}",
                now = db.dialect.now(),
            );
            read_groups(db, &sql, &values, |id, row| {
                let pending = row.get::<i64>().max(1) as usize;
                let next_due = Time(row.get());
                WaitingGroup { id, pending, next_due, due_in: next_due - Time(row.get()) }
            })
        })
    }

    /// The groups that have a pending or running job, and are not paused.
    pub fn unfinished_groups(&mut self, names: &[String]) -> Result<Vec<GroupId>> {
        let (scope, values) = in_scope(names);
        let sql = format!(
            "SELECT name, gates, COALESCE(next_due, 0) FROM retry_groups g \
             WHERE (next_due IS NOT NULL OR running > 0) AND {scope}"
        );
        self.read(|db| {
            read_groups(db, &sql, &values, |id, row| {
                row.get::<i64>();
                id
            })
        })
    }

    /// Counts a name's jobs anew if this group's row promises a due job that is not there. That
    /// happens only when something else has changed the jobs' rows.
    pub fn mend_group(&mut self, GroupId { name, gates }: &GroupId) -> Result<()> {
        let is_wrong = "SELECT pending FROM retry_groups g WHERE name = ? AND gates = ? \
            AND next_due IS NOT NULL AND NOT EXISTS (SELECT 1 FROM retry_jobs j \
            WHERE j.name = g.name AND j.gates = g.gates AND j.due_at = g.next_due)";
        if self.read(|db| db.integer(is_wrong, &values![&**name, &**gates]))?.is_none() {
            return Ok(());
        }
        let count = format!(
            "INSERT INTO retry_groups ({}, next_due) SELECT name, gates, COUNT(due_at), COUNT(worker), \
             COUNT(CASE state WHEN 'succeeded' THEN 1 END), COUNT(CASE state WHEN 'failed' THEN 1 END), \
             COUNT(CASE state WHEN 'cancelled' THEN 1 END), MIN(due_at) \
             FROM retry_jobs WHERE name = ? GROUP BY name, gates",
            GROUPS.columns
        );
        self.write(|tx| {
            tx.lock_queue()?;
            tx.is_news = true;
            tx.db.execute("DELETE FROM retry_groups WHERE name = ?", &values![&**name])?;
            tx.db.execute(&count, &values![&**name])
        })
    }
}
