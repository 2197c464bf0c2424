//! An attempt's output as text that is fit to show: no colour codes, and no stored variable's value.

use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

use anstream::adapter::strip_str;
use anyhow::Result;

use super::recent::Recent;
use crate::policy::Stream;
use crate::queue::job::{Job, JobId};
use crate::queue::store::Store;
use crate::report::printable;

/// To mask a value such as `1` or `yes` would garble the output, and give the value away too.
const SHORTEST_SECRET: usize = 4;
const MASK: &str = "***";
/// How much of the end of each stream is on a job's page.
const EXCERPT: usize = 8 << 10;
pub const REMEMBERED_FOR: Duration = Duration::from_secs(600);

#[derive(Clone)]
pub struct Output {
    pub stream: Stream,
    pub text: String,
    /// Of all that the attempt wrote to the stream.
    pub size: u64,
    /// How many bytes at its end the text stands for.
    pub shown: u64,
}

impl Output {
    pub fn is_cut(&self) -> bool {
        self.shown < self.size
    }
}

/// Reads the output of one job.
pub struct OutputReader {
    job: JobId,
    /// Each line of each stored value. They are unknown if the job's policy is unreadable.
    secrets: Option<Vec<String>>,
}

impl OutputReader {
    pub fn new(store: &mut Store, job: &Job) -> Result<Self> {
        let secrets = store.spec(job)?.ok().map(|spec| {
            let values: Vec<_> = spec.env.values().map(|value| plain(value.as_bytes())).collect();
            let lines = values.iter().flat_map(|value| value.lines()).map(str::trim);
            lines.filter(|line| line.len() >= SHORTEST_SECRET).map(String::from).collect()
        });
        Ok(Self { job: job.id, secrets })
    }

    /// Those of stderr and stdout that are not empty.
    pub fn read_both(&self, store: &mut Store, attempt: i64, most: usize) -> Result<Vec<Output>> {
        let stderr = self.read(store, attempt, Stream::Stderr, most)?;
        let stdout = self.read(store, attempt, Stream::Stdout, most)?;
        Ok([stderr, stdout].into_iter().filter(|output| output.size > 0).collect())
    }

    /// The last `most` bytes of the stream.
    pub fn read(
        &self,
        store: &mut Store,
        attempt: i64,
        stream: Stream,
        most: usize,
    ) -> Result<Output> {
        let chunk = store.output(self.job, attempt, stream, 0, most)?;
        let (size, shown) = (chunk.ends_at, chunk.data.len() as u64);
        let mut output = Output { stream, text: String::new(), size, shown };
        match &self.secrets {
            Some(secrets) => {
                let masked = mask(&plain(&chunk.data), secrets, output.is_cut());
                output.text = multiline(masked.trim_end_matches('\n'));
            }
            None if size > 0 => {
                let logs = format!("retry-queue logs {}", self.job);
                output.text =
                    format!("(Hidden, as the values to mask are unreadable. See {logs}.)");
            }
            None => {}
        }
        Ok(output)
    }
}

/// The ends of attempts that have ended, by the job's `RETRY_ID` and the attempt. To read 25 of them
/// from a distant server would take longer than the time between refreshes.
#[derive(Default)]
pub struct Excerpts(Recent<(String, i64), Vec<Output>>);

impl Excerpts {
    pub fn of(&self, store: &mut Store, job: &Job, attempt: i64) -> Result<Vec<Output>> {
        let key = (job.run_id.clone(), attempt);
        if let Some(known) = self.0.get(&key) {
            return Ok(known);
        }
        let outputs = OutputReader::new(store, job)?.read_both(store, attempt, EXCERPT)?;
        if attempt <= job.attempts {
            self.0.insert(key, outputs.clone(), REMEMBERED_FOR);
        }
        Ok(outputs)
    }
}

/// Without colour codes, and with one kind of line end.
fn plain(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n");
    // Line by line, so that a code that never ends hides no more than its own line.
    let lines: Vec<_> = text.split(['\n', '\r']).map(|line| strip_str(line).to_string()).collect();
    lines.join("\n")
}

/// Spells out each control character but line ends and tabs.
pub fn multiline(text: &str) -> String {
    let line = |line: &str| line.split('\t').map(printable).collect::<Vec<_>>().join("\t");
    text.split('\n').map(line).collect::<Vec<_>>().join("\n")
}

fn mask(text: &str, secrets: &[String], is_cut: bool) -> String {
    // A cut may fall inside a letter.
    let text = if is_cut { text.trim_start_matches(char::REPLACEMENT_CHARACTER) } else { text };
    let mut places: Vec<_> = secrets.iter().flat_map(|it| places_of(it, text, is_cut)).collect();
    places.sort_by_key(|place| place.start);
    let (mut masked, mut done) = (String::new(), 0);
    for place in places {
        if place.start >= done {
            masked += &text[done..place.start];
            masked += MASK;
        }
        done = done.max(place.end);
    }
    masked + &text[done..]
}

/// The text may also begin inside the secret where it was cut, or end inside it for now.
fn places_of(secret: &str, text: &str, is_cut: bool) -> Vec<Range<usize>> {
    let mut places: Vec<_> =
        text.match_indices(secret).map(|(at, _)| at..at + secret.len()).collect();
    for (split, _) in secret.char_indices().skip(1) {
        let (head, tail) = secret.split_at(split);
        if is_cut && text.starts_with(tail) {
            places.push(0..tail.len());
        }
        if head.len() >= SHORTEST_SECRET && text.ends_with(head) {
            places.push(text.len() - head.len()..text.len());
        }
    }
    places
}
