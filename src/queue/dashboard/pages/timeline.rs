//! What happened to a job, newest first: its attempts, the waits between them, and what operators did.

use std::ops::RangeInclusive;

use anyhow::Result;
use bytesize::ByteSize;
use maud::{Markup, html};

use super::attempt::{self, output_is_gone};
use crate::policy::duration::show;
use crate::queue::dashboard::Visit;
use crate::queue::dashboard::layout::{moment, number, pager};
use crate::queue::dashboard::links::Links;
use crate::queue::dashboard::operations::label;
use crate::queue::dashboard::output::Output;
use crate::queue::job::{Action, AttemptRecord, Intervention, Job, KEPT_ATTEMPTS, Time};
use crate::queue::store::Store;

const ATTEMPTS_PER_PAGE: i64 = 25;

enum Entry<'a> {
    Due(Time),
    Running(Time),
    Ended(&'a AttemptRecord),
    Waited { after: &'a AttemptRecord, until: Time },
    Intervened(&'a Intervention),
    Added,
}

pub fn render(store: &mut Store, job: &Job, now: Time, visit: &Visit) -> Result<Markup> {
    let (links, begun) = (&visit.links, job.attempts_begun());
    let last = links.attempt.unwrap_or(begun).max(1).min(begun);
    let first = (last - ATTEMPTS_PER_PAGE + 1).max(1);
    // With the next, whose start ends a wait. But not one that has ended since the job was read.
    let records = store.attempts_in(job.id, first..=job.attempts.min(last + 1))?;
    let mut details = |number| {
        let outputs = visit.site.excerpts.of(store, job, number)?;
        anyhow::Ok(excerpts(job, number, &outputs, links))
    };
    let heading = |number| html! { h3 { a href=(links.attempt(job.id, number)) { "Attempt " (number) } } " " };
    let from = |number| format!("{}&attempt={number}#timeline", links.job(job.id));
    let later = (last < begun).then(|| from(last + ATTEMPTS_PER_PAGE));
    let earlier = (first > 1).then(|| from(first - 1));
    Ok(html! {
        section #timeline data-key="timeline" {
            .heading {
                h2 { "Timeline, newest first" }
                @if first > 1 { a href=(links.attempt(job.id, 1)) { "First attempt" } }
            }
            @if job.attempts - first >= KEPT_ATTEMPTS {
                p.empty data-key="gone" { "Only the first attempt and the latest " (number(KEPT_ATTEMPTS)) " are kept." }
            }
            ol.timeline {
                @for entry in entries(job, &records, first..=last).into_iter().rev() {
                    @match entry {
                        Entry::Due(due) => li.pending data-key="due" {
                            h3 { "Attempt " (begun + 1) } " is due " (moment(due.max(now), now))
                        }
                        Entry::Running(started) => li.running data-key=(begun) {
                            (heading(begun)) (attempt::running(started, now)) (details(begun)?)
                        }
                        Entry::Ended(record) => li.(attempt::tone(record).name()) data-key=(record.number) {
                            (heading(record.number)) (attempt::result(record, now)) (details(record.number)?)
                        }
                        Entry::Waited { after, until } => li.wait data-key={ "after " (after.number) } {
                            "waited " (show(until - after.ended))
                        }
                        Entry::Intervened(Intervention { action, at, .. }) => li data-key={ "at " (at.0) } {
                            h3 { (label(*action)) }
                            " " span.muted { "was asked for " (moment(*at, now)) }
                        }
                        Entry::Added => li data-key="added" { h3 { "Added" } " " span.muted { (moment(job.created, now)) } }
                    }
                }
            }
            (pager("Attempts", ("Later attempts", later), ("Earlier attempts", earlier)))
        }
    })
}

/// Oldest first.
fn entries<'a>(
    job: &'a Job,
    records: &'a [AttemptRecord],
    numbers: RangeInclusive<i64>,
) -> Vec<Entry<'a>> {
    let record = |number| records.iter().find(|record| record.number == number);
    let start = |number| match record(number) {
        Some(record) => Some(record.started),
        None => job.started.filter(|_| number == job.attempts + 1),
    };
    let mut entries = Vec::new();
    if *numbers.start() == 1 {
        entries.push(Entry::Added);
        entries.extend(interventions_after(job, 0));
    }
    for number in numbers.clone() {
        entries.extend(record(number).map(Entry::Ended).or(start(number).map(Entry::Running)));
        let interventions = interventions_after(job, number);
        if let (Some(after), Some(until)) = (record(number), start(number + 1))
            && after.wait_ms.is_some()
            && interventions.is_empty()
        {
            entries.push(Entry::Waited { after, until });
        }
        entries.extend(interventions);
    }
    if *numbers.end() == job.attempts_begun() {
        entries.extend(job.due.map(Entry::Due));
    }
    entries
}

/// Those between the start of this attempt and that of the next.
fn interventions_after(job: &Job, attempt: i64) -> Vec<Entry<'_>> {
    let all = &job.progress.interventions;
    let mut found = Vec::new();
    for (index, intervention) in all.iter().enumerate() {
        let ended = intervention.attempts;
        // After a cancel only a rerun starts an attempt. With none, the next had begun already.
        let is_rerun =
            |later: &Intervention| later.action == Action::RunNow && later.attempts == ended;
        let came_during_next = ended < job.attempts_begun() && !all[index..].iter().any(is_rerun);
        if ended + i64::from(came_during_next) == attempt {
            found.push(Entry::Intervened(intervention));
        }
    }
    found
}

fn excerpts(job: &Job, number: i64, outputs: &[Output], links: &Links) -> Markup {
    let caption = |output: &Output| {
        html! {
            @if output.is_cut() {
                "The end of " (ByteSize(output.size)) ". " a href=(links.attempt(job.id, number)) { "Show more" }
            }
        }
    };
    html! {
        @if job.has_output_of(number) {
            @for output in outputs { (attempt::figure(output, caption(output))) }
        } @else {
            p.empty { (output_is_gone()) }
        }
    }
}
