//! One job: what it runs, its policy, and a timeline of its attempts and waits.

use std::time::Duration;

use anyhow::Result;
use bytesize::ByteSize;
use maud::{Markup, html};

use super::layout::{Links, as_text, badge, moment};
use crate::policy::Stream;
use crate::policy::duration::show;
use crate::queue::describe::{self, quote};
use crate::queue::job::{AttemptRecord, Job, JobId, State, Time};
use crate::queue::store::Store;
use crate::report::{count, printable};

const MOST_ATTEMPTS: i64 = 25;
/// How much of the end of each stream is on the page. A link leads to the rest.
const EXCERPT: usize = 4 << 10;

pub fn render(store: &mut Store, id: JobId, links: &Links) -> Result<Markup> {
    let (job, now) = (store.job(id)?, store.now()?);
    let spec = store.spec(&job)?;
    let situation =
        describe::situation(&job, &crate::queue::hold::Holds::read(store, [job.group()])?);
    let content = html! {
        p.back { a href={ (links.to("/", |_| ())) } { "← Queue" } }
        section {
            .heading {
                h1 { "Job #" (id) " " (badge(job.state)) " " span.muted { (situation) } }
                .actions {
                    @if !matches!(job.state, State::Running | State::Succeeded) {
                        (links.button("Run now", &format!("/jobs/{id}/run-now"), None))
                    }
                    @if !job.state.has_ended() { (links.button("Cancel", &format!("/jobs/{id}/cancel"), None)) }
                }
            }
            dl {
                @if let Some(reason) = &job.reason { dt { "Reason" } dd.reason { (printable(reason)) } }
                dt { "Name" } dd { a href={ (links.jobs(None, &job.name)) "#jobs" } { (printable(&job.name)) } }
                dt { "Command" } dd { code { (describe::command(&job)) } }
                @match &spec {
                    Ok(spec) => {
                        dt { "Folder" } dd { code { (quote(&spec.folder)) } }
                        dt { "Policy" } dd.policy { @for option in describe::policy(spec) { code { (option) } " " } }
                    }
                    Err(why) => { dt { "Policy" } dd.reason { (printable(&format!("{why:#}"))) } }
                }
                @if let Some(key) = &job.key { dt { "Key" } dd { code { (printable(key)) } } }
                dt { "RETRY_ID" } dd { code { (printable(&job.run_id)) } }
            }
        }
        section { h2 { "Timeline, newest first" } (timeline(store, &job, now, links)?) }
    };
    Ok(links.page(&format!("Job #{id}"), &store.location().to_string(), content))
}

fn timeline(store: &mut Store, job: &Job, now: Time, links: &Links) -> Result<Markup> {
    let mut attempts = store.attempts(job.id, MOST_ATTEMPTS)?;
    // One may have ended since the job was read.
    attempts.retain(|attempt| attempt.number <= job.attempts);
    let mut output = |attempt| outputs(store, job.id, attempt, links);
    let hidden = job.attempts - attempts.len() as i64;
    Ok(html! {
        ol.timeline {
            @if let Some(due) = job.due {
                li.pending data-key="due" { h3 { "Attempt " (job.attempts + 1) } " is due " (moment(due.max(now), now)) }
            }
            @if let Some(started) = job.started {
                li.running data-key=(job.attempts + 1) { h3 { "Attempt " (job.attempts + 1) } " is running " span.muted { "started " (moment(started, now)) } (output(job.attempts + 1)?) }
            }
            @for attempt in attempts.iter().rev() {
                @if let Some(wait) = attempt.wait_ms { li.wait data-key={ "after " (attempt.number) } { "a wait of " (show(Duration::from_millis(wait as u64))) } }
                li.(mood(attempt)) data-key=(attempt.number) {
                    h3 { "Attempt " (attempt.number) } " " span.result { (printable(&attempt.detail)) } " "
                    span.muted { (moment(attempt.started, now)) ", ran " (show(attempt.ended - attempt.started)) " on " (printable(&attempt.worker)) }
                    (output(attempt.number)?)
                }
            }
            @if hidden > 0 { li.wait { (count(hidden as u64, "earlier attempt")) ": see " code { "retry-queue show " (job.id) } } }
            li { h3 { "Added" } " " span.muted { (moment(job.created, now)) } }
        }
    })
}

fn mood(attempt: &AttemptRecord) -> &'static str {
    match (attempt.has_succeeded(), attempt.has_failed()) {
        (true, _) => State::Succeeded.name(),
        (_, true) => State::Failed.name(),
        _ => State::Cancelled.name(),
    }
}

fn outputs(store: &mut Store, job: JobId, attempt: i64, links: &Links) -> Result<Markup> {
    let chunks = [Stream::Stderr, Stream::Stdout]
        .map(|stream| store.output(job, attempt, stream, 0, EXCERPT));
    Ok(html! {
        @for chunk in chunks.into_iter().collect::<Result<Vec<_>>>()?.iter().filter(|chunk| !chunk.data.is_empty()) {
            figure {
                figcaption {
                    a href=(links.plain(&format!("/jobs/{job}/attempts/{attempt}/{}", chunk.stream))) { (chunk.stream) }
                    ", " @if chunk.ends_at > EXCERPT as u64 { "the end of " } (ByteSize(chunk.ends_at))
                }
                pre tabindex="0" { span { (as_text(&chunk.data)) } }
            }
        }
    })
}
