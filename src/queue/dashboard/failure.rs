//! How a job last failed, with the line of its output that is most likely to name the cause.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::output::{OutputReader, REMEMBERED_FOR};
use super::recent::Recent;
use crate::policy::Stream;
use crate::policy::transient::rules::Kind;
use crate::policy::transient::{Evidence, recognise};
use crate::queue::describe::shorten;
use crate::queue::job::{AttemptRecord, Job};
use crate::queue::store::Store;

/// How much of the end of each stream is searched.
const SEARCHED: usize = 16 << 10;

/// What runtimes and build tools add after an error.
static TRAILER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) ^\W*$ | ^Node\.js\ v\d | (^|:\ )note:\  | ^=+\ .*\ =+$ | ^make.*:\ \*\*\*\ \[
        | ^goroutine\ \d | ^\S+\(.*\)$ | ^exit\ status\ \d
        | ^error:\ (aborting\ due\ to|could\ not\ compile)",
    )
});
/// The first line of an uncaught exception.
static EXCEPTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(Caused by: )?([\w.$]*(Error|Exception)( \[\w+\])?|panic): \S"));
static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)(error|exception)\b|\b(fatal|failed|failure|cannot|unable|denied|invalid)\b")
});

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

#[derive(Clone)]
pub struct Failure {
    /// How the attempt ended.
    pub detail: String,
    pub cause: Option<String>,
}

/// By the job's `RETRY_ID` and the attempt. Each refresh would otherwise read 25 jobs' output again.
#[derive(Default)]
pub struct Failures(Recent<(String, i64), Option<Failure>>);

impl Failures {
    /// If the last attempt of the job that has ended failed.
    pub fn latest(&self, store: &mut Store, job: &Job) -> Result<Option<Failure>> {
        let key = (job.run_id.clone(), job.attempts);
        if let Some(known) = self.0.get(&key) {
            return Ok(known);
        }
        let failure = read(store, job)?;
        self.0.insert(key, failure.clone(), REMEMBERED_FOR);
        Ok(failure)
    }
}

fn read(store: &mut Store, job: &Job) -> Result<Option<Failure>> {
    let last = store.attempts_in(job.id, job.attempts..=job.attempts)?.pop();
    let Some(attempt) = last.filter(AttemptRecord::has_failed) else { return Ok(None) };
    let reader = OutputReader::new(store, job)?;
    let stderr = reader.read(store, attempt.number, Stream::Stderr, SEARCHED)?;
    let stdout = reader.read(store, attempt.number, Stream::Stdout, SEARCHED)?;
    let cause = cause(&stderr.text, &stdout.text).map(|line| shorten(&line, 200));
    Ok(Some(Failure { detail: attempt.detail, cause }))
}

fn cause(stderr: &str, stdout: &str) -> Option<String> {
    let (stderr, stdout) = (messages(stderr), messages(stdout));
    // The frames of a stack trace are indented.
    let latest_first = stderr.iter().rev().chain(stdout.iter().rev()).copied();
    let mut unindented = latest_first.clone().filter(|line| !line.starts_with([' ', '\t']));
    let last = unindented.clone().chain(latest_first).next()?;
    if EXCEPTION.is_match(last) {
        return Some(last.into());
    }
    let complaint = unindented.find(|line| COMPLAINT.is_match(line));
    Some(known_cause(&stderr, &stdout).unwrap_or_else(|| complaint.unwrap_or(last).trim().into()))
}

fn messages(text: &str) -> Vec<&str> {
    text.lines().filter(|line| !TRAILER.is_match(line)).collect()
}

/// By the rules of `--retry-on-transient`.
fn known_cause(stderr: &[&str], stdout: &[&str]) -> Option<String> {
    let (stderr, stdout) = (stderr.join("\n"), stdout.join("\n"));
    let evidence =
        Evidence { argv: &[], exit_code: 1, stderr: stderr.as_bytes(), stdout: stdout.as_bytes() };
    recognise(&evidence).filter(|finding| finding.rule.kind != Kind::Recovered)?.line
}
