//! One attempt, with all of its output that is kept.

use anyhow::{Result, ensure};
use bytesize::ByteSize;
use maud::{Markup, html};

use super::problem::NoSuchAttempt;
use crate::engine::RECORDED;
use crate::policy::Stream;
use crate::policy::duration::show;
use crate::queue::dashboard::layout::{Kind, Page, moment, pager};
use crate::queue::dashboard::links::Links;
use crate::queue::dashboard::output::{Output, OutputReader};
use crate::queue::job::{AttemptRecord, Job, JobId, KEPT_OUTPUTS, State, Time};
use crate::queue::store::Store;
use crate::report::printable;

pub fn page(store: &mut Store, id: JobId, number: i64, links: &Links) -> Result<Page> {
    let (job, now) = (job_with(store, id, number)?, store.now()?);
    let record = store.attempts_in(id, number..=number)?.pop();
    let outputs = OutputReader::new(store, &job)?.read_both(store, number, RECORDED)?;
    let neighbour =
        |number| (1..=job.attempts_begun()).contains(&number).then(|| links.attempt(id, number));
    let content = html! {
        .bar { a href=(links.job(id)) { "← Job #" (id) } }
        section.whole {
            h1 { "Attempt " (number) " of job #" (id) }
            p {
                @if let Some(record) = &record { (result(record, now)) }
                @else if let Some(started) = job.started.filter(|_| number > job.attempts) { (running(started, now)) }
            }
            (pager("Attempts", ("Earlier", neighbour(number - 1)), ("Later", neighbour(number + 1))))
            @for output in &outputs {
                @let link = links.plain(&format!("/jobs/{id}/attempts/{number}/{}", output.stream));
                (figure(output, html! { (extent(output)) " " a href=(link) { "Plain text" } }))
            }
            @if !job.has_output_of(number) { p.empty { (output_is_gone()) } }
            @else if outputs.is_empty() { p.empty { "It has printed nothing." } }
        }
    };
    Ok(Page { title: format!("Attempt {number} of job #{id}"), content, kind: Kind::Live(now) })
}

pub fn plain_text(store: &mut Store, id: JobId, number: i64, stream: Stream) -> Result<String> {
    let job = job_with(store, id, number)?;
    if !job.has_output_of(number) {
        return Ok(format!("[{}]\n", output_is_gone()));
    }
    let output = OutputReader::new(store, &job)?.read(store, number, stream, RECORDED)?;
    let note = if output.is_cut() { format!("[{}]\n", extent(&output)) } else { String::new() };
    Ok(format!("{note}{}\n", output.text))
}

fn job_with(store: &mut Store, id: JobId, number: i64) -> Result<Job> {
    let job = store.job(id)?;
    let begun = job.attempts_begun();
    ensure!((1..=begun).contains(&number), NoSuchAttempt { job: id, number, begun });
    Ok(job)
}

pub fn output_is_gone() -> String {
    format!("Output is kept only for the first attempt and the latest {KEPT_OUTPUTS}.")
}

fn extent(output: &Output) -> String {
    let (size, shown) = (ByteSize(output.size), ByteSize(output.shown));
    if output.is_cut() {
        format!("The start was cut: only the last {shown} of {size} is kept.")
    } else {
        format!("All {size}.")
    }
}

pub fn figure(output: &Output, caption: Markup) -> Markup {
    html! {
        figure.output data-key=(output.stream) {
            figcaption { strong { (output.stream) } " " (caption) }
            pre.log tabindex="0" { span { (output.text) } }
        }
    }
}

pub fn tone(attempt: &AttemptRecord) -> State {
    match (attempt.has_succeeded(), attempt.has_failed()) {
        (true, _) => State::Succeeded,
        (_, true) => State::Failed,
        _ => State::Cancelled,
    }
}

pub fn result(attempt: &AttemptRecord, now: Time) -> Markup {
    html! {
        span.result.(tone(attempt).name()) { (printable(&attempt.detail)) } " "
        span.muted { (moment(attempt.started, now)) ", ran " (show(attempt.ended - attempt.started)) " on " (printable(&attempt.worker)) }
    }
}

pub fn running(started: Time, now: Time) -> Markup {
    html! { span.result.running { "is running" } " " span.muted { "started " (moment(started, now)) } }
}
