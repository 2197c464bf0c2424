//! The list of jobs, with its search form and the actions on all that match.

use anyhow::Result;
use maud::{Markup, html};

use super::command;
use crate::queue::dashboard::layout::{badge, number, pager};
use crate::queue::dashboard::links::{Links, Position};
use crate::queue::dashboard::{Visit, search};
use crate::queue::describe::{self, shorten};
use crate::queue::hold::{Hold, Holds};
use crate::queue::job::{Action, Job, State};
use crate::queue::store::Store;
use crate::report::printable;

pub fn render(store: &mut Store, is_queue_empty: bool, visit: &Visit) -> Result<Markup> {
    let (links, filter) = (&visit.links, &visit.links.view.filter);
    let (found, with_id) = (search::find(store, visit)?, search::by_id(store, filter)?);
    let link = |position: Position| links.with("/", |view| view.position = position) + "#jobs";
    let applies = |action: Action| {
        !found.jobs.is_empty()
            && filter.state.is_none_or(|state| action.applies_to().contains(&state))
    };
    let confirm = |action, path| applies(action).then(|| links.to(path));
    Ok(html! {
        section #jobs data-key="jobs" {
            .heading {
                h2 { "Jobs " span.muted { (found.count.map(number).unwrap_or_default()) } }
                (filter_form(links))
            }
            @if !filter.is_empty() {
                p.choices data-key="matching" {
                    a.button href=[confirm(Action::RunNow, "/matching/run-now")] { "Run all now…" }
                    a.button href=[confirm(Action::Cancel, "/matching/cancel")] { "Cancel all…" }
                    a href=(links.jobs(None, "")) { "Clear the filter" }
                }
            }
            .results data-key="results" {
                @if let Some(job) = &with_id {
                    h3 { "With that id" }
                    div data-key="id" { (table(store, std::slice::from_ref(job), visit)?) }
                    @if !found.jobs.is_empty() { h3 { "With that text" } }
                }
                @if !found.jobs.is_empty() {
                    (table(store, &found.jobs, visit)?)
                } @else if is_queue_empty {
                    p.empty { "The queue is empty. Add a job with " code { "retry-queue add -- COMMAND" } "." }
                } @else if with_id.is_none() {
                    p.empty { "No job matches." }
                }
                (pager("Pages of jobs", ("Newer", found.newer.map(link)), ("Older", found.older.map(link))))
            }
        }
    })
}

fn filter_form(links: &Links) -> Markup {
    let (view, filter) = (&links.view, &links.view.filter);
    html! {
        // Or else Back would fill in what was typed last, above a list that it did not choose.
        form.filter action="/#jobs" role="search" autocomplete="off" {
            input type="hidden" name="token" value=(links.token);
            @if view.charts_day { input type="hidden" name="span" value="day"; }
            input type="search" name="q" value=(filter.text) placeholder="id, key, name or command" aria-label="Search";
            select name="state" aria-label="State" {
                option value="" { "any state" }
                @for state in State::ALL { option selected[filter.state == Some(state)] { (state.name()) } }
            }
            input type="search" name="name" value=(filter.name) placeholder="any name" aria-label="Name";
            button { "Search" }
        }
    }
}

pub fn table(store: &mut Store, jobs: &[Job], visit: &Visit) -> Result<Markup> {
    let holds = Holds::read(store, jobs.iter().map(Job::group))?;
    Ok(html! {
        table.jobs {
            thead { tr { th { "Job" } th.name { "Name" } th { "State" } th.count { "Attempts" } th.when { "When" } th.command { "Command" } } }
            tbody {
                @for job in jobs {
                    tr data-key=(job.id) {
                        th scope="row" { a href=(visit.links.job(job.id)) { "#" (job.id) } }
                        td.name {
                            (printable(&job.name))
                            @if let Some(key) = &job.key { samp { (shorten(&printable(key), 60)) } }
                        }
                        td.state { (state(job, &holds)) }
                        td.count data-label="attempts" { (job.attempts_begun()) }
                        td.when { (printable(&describe::situation(job, &holds))) }
                        td.command {
                            code { (command::brief(job)) }
                            @if let Some(reason) = reason(store, job, visit)? { (reason) }
                        }
                    }
                }
            }
        }
    })
}

pub fn state(job: &Job, holds: &Holds) -> Markup {
    match holds.of_job(job) {
        Some(Hold::WorkerLost(_)) => html! { span.badge.failed { "lost" } },
        _ => badge(job.state),
    }
}

/// A job's own reason says why it ended, which is no longer true once it is run again.
pub fn reason(store: &mut Store, job: &Job, visit: &Visit) -> Result<Option<Markup>> {
    let Some(reason) = &job.reason else { return Ok(None) };
    let failure = visit.site.failures.latest(store, job)?;
    let summary = match &failure {
        _ if job.state == State::Failed => html! { .reason { (printable(reason)) } },
        Some(failure) => {
            html! { .reason.muted { "attempt " (job.attempts) ": " (printable(&failure.detail)) } }
        }
        None => return Ok(None),
    };
    let cause = failure.and_then(|failure| failure.cause);
    Ok(Some(html! { (summary) @if let Some(cause) = cause { samp { (cause) } } }))
}
