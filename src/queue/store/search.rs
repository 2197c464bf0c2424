//! The text that `--grep` looks in, kept beside the jobs. The databases know different letters'
//! cases, and the jobs' own rows are too wide to read a million of in a second.

use anyhow::Result;

use super::STRIDE;
use super::connection::{Connection, Table};
use super::dialect::Merge;
use super::value::values;
use crate::queue::job::Job;
use crate::queue::selector::search_text;

const SEARCH: Table = Table {
    name: "retry_search",
    columns: "job, words",
    merge: Some(("job", "words", Merge::Replace)),
};

pub fn add(db: &mut Connection, jobs: &[Job]) -> Result<()> {
    let texts: Vec<_> = jobs.iter().map(search_text).collect();
    db.insert(&SEARCH, jobs.iter().zip(&texts).map(|(job, text)| values![job.id, text.as_bytes()]))
}

/// For a queue from before this table.
pub fn add_all(db: &mut Connection) -> Result<()> {
    let sql = "SELECT id, name, job_key, command FROM retry_jobs WHERE id > ? ORDER BY id LIMIT ?";
    let mut done = 0;
    loop {
        let jobs = db.rows(sql, &values![done, STRIDE as i64], |row| {
            let job = Job {
                id: row.get(),
                name: row.get(),
                key: row.optional(),
                command: row.get(),
                ..Job::default()
            };
            row.take_damage();
            job
        })?;
        let Some(last) = jobs.last() else { return Ok(()) };
        done = last.id;
        add(db, &jobs)?;
    }
}
