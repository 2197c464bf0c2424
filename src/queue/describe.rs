//! A job's command and policy, written as they would be typed. Stored values of variables are not.

use std::ffi::OsStr;
use std::fmt::Display;
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

use super::hold::{Hold, Holds};
use super::job::{Job, Time, typed_words};
use super::spec::JobSpec;
use crate::policy::duration::show;
use crate::policy::{Backoff, Codes, Jitter, Schedule, Stream};
use crate::report::printable;

/// A word in a form that bash reads back exactly, and that cannot drive a terminal.
pub fn quote(word: impl AsRef<OsStr>) -> String {
    let word = word.as_ref();
    let is_plain = |letter: char| letter.is_alphanumeric() || "%+,-./:=@_".contains(letter);
    match word.to_str() {
        Some(text) if !text.is_empty() && text.chars().all(is_plain) => text.into(),
        Some(text) if printable(text) == text => format!("'{}'", text.replace('\'', r"'\''")),
        _ => format!("$'{}'", word.as_bytes().escape_ascii()),
    }
}

pub fn command(job: &Job) -> String {
    packed_command(&job.command)
}

pub fn packed_command(packed: &[u8]) -> String {
    typed_words(packed).iter().map(quote).collect::<Vec<_>>().join(" ")
}

#[derive(Default)]
struct Options(Vec<String>);

impl Options {
    fn flag(&mut self, name: &str, is_set: bool) {
        self.0.extend(is_set.then(|| name.into()));
    }

    fn value(&mut self, name: impl Display, values: impl IntoIterator<Item = impl Display>) {
        self.0.extend(
            values.into_iter().map(|value| format!("{name} {}", printable(&value.to_string()))),
        );
    }

    fn time(&mut self, name: &str, time: impl Into<Option<Duration>>) {
        self.value(name, time.into().map(typed));
    }

    fn codes(&mut self, name: &str, codes: &Codes) {
        self.value(name, (!codes.is_empty()).then_some(codes));
    }

    fn schedule(&mut self, schedule: &Schedule) {
        let (delay, growth) = match &schedule.backoff {
            Backoff::Listed(waits) if waits.len() == 1 => (waits.first(), None),
            Backoff::Listed(waits) => (
                None,
                Some(format!(
                    "--delays {}",
                    waits.iter().copied().map(typed).collect::<Vec<_>>().join(",")
                )),
            ),
            Backoff::Linear(delay) => (Some(delay), Some("--backoff linear".into())),
            Backoff::Fibonacci(delay) => (Some(delay), Some("--backoff fibonacci".into())),
            Backoff::Exponential(delay, factor) => {
                (Some(delay), Some(format!("--multiplier {factor}")))
            }
        };
        self.time("--delay", delay.copied());
        self.0.extend(growth);
        self.time(
            "--max-delay",
            Some(schedule.max_delay).filter(|&cap| cap != schedule.backoff.default_cap()),
        );
        let jitter = schedule.jitter.map(|jitter| match jitter {
            Jitter::Full => "full".into(),
            Jitter::Percent(percent) => format!("{percent}%"),
            Jitter::Spread(spread) => typed(spread),
        });
        self.value("--jitter", jitter);
        self.value("--seed", schedule.seed);
        self.time("--reset-after", schedule.reset_after);
    }
}

fn typed(time: Duration) -> String {
    show(time).replace(' ', "")
}

/// One option to an entry, leaving out most of what is the default.
pub fn policy(spec: &JobSpec) -> Vec<String> {
    let (settings, mut options) = (&spec.settings, Options::default());
    let crate::policy::Policy { max_retries, schedule, timeouts, success, filter } =
        &settings.policy;
    options.value("--max-retries", *max_retries);
    options.flag("--forever", max_retries.is_none());
    match &spec.calendar {
        Some(calendar) => options.value("--cron", [quote(&calendar.cron)]),
        None => options.schedule(schedule),
    }
    options.value("--delay-from", &schedule.delay_from);
    options.time("--attempt-timeout", timeouts.attempt);
    options.time("--idle-timeout", timeouts.idle);
    options.time("--total-timeout", timeouts.total);
    if timeouts.attempt.or(timeouts.idle).or(timeouts.total).is_some() {
        options.value("--timeout-signal", [timeouts.signal]);
        options.time("--kill-after", timeouts.kill_after);
    }
    options.flag("--until-fail", success.until_fail);
    let is_implied = success.until_fail || success.codes == Codes::of(0..=0);
    options.value("--success-exit", Some(&success.codes).filter(|_| !is_implied));
    options.flag("--until-stdout-nonempty", success.nonempty.is_some());
    options.value("--consecutive", Some(success.consecutive).filter(|&count| count > 1));
    options.flag("--retry-on-transient", filter.retry_on_transient);
    options.codes("--retry-on-exit", &filter.retry_on_exit);
    options.codes("--stop-on-exit", &filter.stop_on_exit);
    options.flag("--stop-on-timeout", filter.stop_on_timeout);
    let patterns = [
        ("until", &success.until),
        ("while", &success.unless),
        ("retry-on", &filter.retry_on),
        ("stop-on", &filter.stop_on),
    ];
    for (kind, patterns) in patterns {
        for stream in Stream::BOTH {
            options.value(format!("--{kind}-{stream}"), &patterns[stream]);
        }
    }
    for (script, text) in &settings.scripts {
        options.value(script, [quote(text)]);
    }
    options.time(
        "--hook-timeout",
        (!settings.scripts.is_empty()).then(|| timeouts.hook.unwrap_or_default()),
    );
    if let Some(limit) = &settings.gates.limit {
        options.value("--concurrency-limit", [format!("{}={}", limit.name, limit.places)]);
    }
    if let Some(circuit) = &settings.gates.circuit {
        options.value("--circuit", [&circuit.name]);
        options.value("--circuit-threshold", [circuit.threshold]);
        options.time("--circuit-cooldown", circuit.cooldown);
    }
    options.value("--rate", &settings.gates.rate);
    options.flag("--retry-after", schedule.retry_after);
    options.value("--env", spec.env.keys().map(quote));
    options.flag("--stdin", spec.has_stdin);
    options.0
}

/// What a job is waiting for, or how it ended.
pub fn situation(job: &Job, holds: &Holds) -> String {
    let (hold, now) = (holds.of_job(job), holds.now);
    if let Some(lost @ Hold::WorkerLost(_)) = &hold {
        return lost.to_string();
    }
    match (job.due, job.started, job.ended) {
        (Some(due), ..) => waiting(due, hold.as_ref(), now),
        _ if job.is_cancelling => "being cancelled".into(),
        (_, Some(started), _) => format!("started {}", started.relative(now)),
        (.., Some(ended)) => format!("ended {}", ended.relative(now)),
        (None, None, None) => "about to start".into(),
    }
}

/// The situation of a pending job.
pub fn waiting(due: Time, hold: Option<&Hold>, now: Time) -> String {
    let due = format!("due {}", due.max(now).relative(now));
    match hold {
        None => due,
        Some(Hold::Paused) => "paused".into(),
        Some(hold) => format!("{due}, but {hold}"),
    }
}

pub fn shorten(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}
