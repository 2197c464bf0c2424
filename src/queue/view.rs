//! `list` and `show`, as text and as JSON, and the list of definitions.

use std::io::Write;
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

use super::describe::{self, quote, shorten};
use super::hold::Holds;
use super::job::{AttemptRecord, Job, JobId, Time};
use super::selector::Selector;
use super::store::{Definition, Direction, Store};
use super::table::{Table, write_fields};
use crate::policy::duration::show as show_duration;
use crate::report::printable;

#[derive(Serialize)]
struct Summary<'a> {
    id: JobId,
    name: &'a str,
    state: &'static str,
    attempts: i64,
    exit_code: Option<i64>,
    reason: Option<&'a str>,
    key: Option<&'a str>,
    retry_id: &'a str,
    command: Vec<String>,
    script: Option<String>,
    held: Option<String>,
    created: Time,
    due: Option<Time>,
    ended: Option<Time>,
}

impl<'a> Summary<'a> {
    fn of(job: &'a Job, holds: &Holds) -> Self {
        Self {
            id: job.id,
            name: &job.name,
            state: job.state.name(),
            attempts: job.attempts_begun(),
            exit_code: job.exit_code,
            reason: job.reason.as_deref(),
            key: job.key.as_deref(),
            retry_id: &job.run_id,
            command: job.argv().iter().map(|word| word.to_string_lossy().into()).collect(),
            script: job.script().map(|(script, _)| script.to_string_lossy().into()),
            held: holds.of_job(job).map(|hold| hold.to_string()),
            created: job.created,
            due: job.due,
            ended: job.ended,
        }
    }
}

pub fn list_ids(
    store: &mut Store,
    selector: &Selector,
    limit: usize,
    out: &mut impl Write,
) -> Result<()> {
    store.each_page(selector, Direction::NewestFirst, limit, |_, jobs| {
        for job in jobs {
            writeln!(out, "{}", job.id)?;
        }
        Ok(())
    })?;
    Ok(())
}

pub fn list_json(
    store: &mut Store,
    selector: &Selector,
    limit: usize,
    out: &mut impl Write,
) -> Result<()> {
    let mut lead = "[\n";
    let listed = store.each_page(selector, Direction::NewestFirst, limit, |store, jobs| {
        let holds = Holds::read(store, jobs.iter().map(Job::group))?;
        for job in jobs {
            write!(out, "{lead}{}", serde_json::to_string(&Summary::of(&job, &holds))?)?;
            lead = ",\n";
        }
        Ok(())
    })?;
    Ok(writeln!(out, "{}]", if listed > 0 { "\n" } else { "[" })?)
}

pub fn list(
    store: &mut Store,
    selector: &Selector,
    limit: usize,
    out: &mut impl Write,
) -> Result<()> {
    /// Rows are laid out together until there are this many, so that their columns line up.
    const TOGETHER: usize = 1000;
    let mut table = Table::new(["ID", "NAME", "STATE", "ATTEMPTS", "EXIT", "WHEN", "COMMAND"]);
    let mut rows = Vec::new();
    let listed = store.each_page(selector, Direction::NewestFirst, limit, |store, jobs| {
        let holds = Holds::read(store, jobs.iter().map(Job::group))?;
        rows.extend(jobs.iter().map(|job| {
            [
                job.id.to_string(),
                printable(&job.name),
                job.state.to_string(),
                job.attempts_begun().to_string(),
                or_dash(job.exit_code),
                printable(&describe::situation(job, &holds)),
                shorten(&describe::command(job), 60),
            ]
        }));
        if rows.len() >= TOGETHER { table.write(std::mem::take(&mut rows), out) } else { Ok(()) }
    })?;
    table.write(rows, out)?;
    if listed == 0 {
        writeln!(out, "no jobs")?;
    } else if listed == limit {
        match store.count(selector)?.map(|count| count - listed as i64) {
            Some(..=0) => {}
            Some(more) => writeln!(out, "{more} more; use --limit or --json to see them")?,
            None => writeln!(out, "there may be more; use --limit or --json to see them")?,
        }
    }
    Ok(())
}

pub fn definitions(store: &mut Store, out: &mut impl Write) -> Result<()> {
    let mut rows = Vec::new();
    for Definition { name, command, spec } in store.definitions()? {
        let (folder, policy) = match spec {
            Ok(spec) => (quote(&spec.folder), describe::policy(&spec).join(" ")),
            Err(why) => ("-".into(), printable(&why.to_string())),
        };
        rows.push([printable(&name), describe::packed_command(&command), folder, policy]);
    }
    if rows.is_empty() {
        writeln!(out, "no definitions")?;
    }
    Table::new(["NAME", "COMMAND", "FOLDER", "POLICY"]).write(rows, out)
}

pub fn show_json(store: &mut Store, id: JobId, out: &mut impl Write) -> Result<()> {
    #[derive(Serialize)]
    struct Whole<'a> {
        #[serde(flatten)]
        summary: Summary<'a>,
        folder: Option<String>,
        policy: Option<Vec<String>>,
        history: Vec<AttemptRecord>,
    }
    let job = store.job(id)?;
    let spec = store.spec(&job)?.ok();
    let whole = Whole {
        summary: Summary::of(&job, &Holds::read(store, [job.group()])?),
        folder: spec.as_ref().map(|spec| spec.folder.to_string_lossy().into()),
        policy: spec.as_ref().map(describe::policy),
        history: store.attempts(id, i64::MAX)?,
    };
    Ok(writeln!(out, "{}", serde_json::to_string_pretty(&whole)?)?)
}

pub fn show(store: &mut Store, id: JobId, out: &mut impl Write) -> Result<()> {
    let job = store.job(id)?;
    let spec = store.spec(&job)?;
    let situation = describe::situation(&job, &Holds::read(store, [job.group()])?);
    let fields = [
        ("job", Some(job.id.to_string())),
        ("name", Some(job.name.clone())),
        ("state", Some(format!("{}, {situation}", job.state))),
        ("reason", job.reason.clone()),
        ("command", Some(describe::command(&job))),
        ("folder", spec.as_ref().ok().map(|spec| quote(&spec.folder))),
        (
            "policy",
            Some(
                spec.as_ref()
                    .map_or_else(|why| format!("{why:#}"), |spec| describe::policy(spec).join(" ")),
            ),
        ),
        ("key", job.key.clone()),
        ("RETRY_ID", Some(job.run_id.clone())),
        ("added", Some(job.created.full())),
        ("due", job.due.map(Time::full)),
    ];
    write_fields(fields.into_iter().filter_map(|(label, value)| Some((label, value?))), out)?;
    let row = |attempt: &AttemptRecord| {
        [
            attempt.number.to_string(),
            attempt.started.full(),
            show_duration(attempt.ended - attempt.started),
            or_dash(attempt.wait_ms.map(|wait| show_duration(Duration::from_millis(wait as u64)))),
            printable(&attempt.worker),
            printable(&attempt.detail),
        ]
    };
    let rows: Vec<_> = store.attempts(id, i64::MAX)?.iter().map(row).collect();
    if !rows.is_empty() {
        writeln!(out)?;
    }
    Table::new(["ATTEMPT", "STARTED", "RAN", "THEN WAIT", "WORKER", "RESULT"]).write(rows, out)
}

fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}
