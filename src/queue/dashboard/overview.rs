//! The first page: counts, the chart, workers, names and the latest jobs.

use std::collections::BTreeMap;

use anyhow::Result;
use maud::{Markup, html};

use super::chart;
use super::layout::{Links, as_text, badge, moment, number};
use crate::policy::Stream;
use crate::queue::describe::{self, shorten};
use crate::queue::job::{Counts, Job, JobId, State, Time};
use crate::queue::store::{JobGroup, Store, Worker};
use crate::report::printable;

const JOBS_PER_PAGE: usize = 25;
const MOST_NAMES: usize = 100;

#[derive(Default)]
struct Name {
    counts: Counts,
    next_due: Option<Time>,
    is_paused: bool,
}

type Names = BTreeMap<String, Name>;

pub fn render(store: &mut Store, links: &Links) -> Result<Markup> {
    let (now, groups, filter) = (store.now()?, store.groups()?, links.view.filter());
    let names = by_name(&groups, store.paused()?);
    let mut totals = Counts::default();
    for group in &groups {
        totals.add(&group.counts);
    }
    let mut workers = store.workers()?;
    workers.retain(|worker| !worker.is_overdue);
    let jobs = store.select(
        &crate::queue::selector::Selector {
            ids: 1..=links.view.before.unwrap_or(JobId::MAX) - 1,
            ..filter.clone()
        },
        crate::queue::store::Direction::NewestFirst,
        JOBS_PER_PAGE + 1,
    )?;

    let content = html! {
        h1.unseen { "Queue" }
        nav.tiles aria-label="Jobs by state" {
            @for state in State::ALL {
                a.tile.(state.name()).none[totals[state] == 0] href={ (links.jobs(Some(state), "")) "#jobs" }
                    aria-current=[(filter.states == [state]).then_some("true")] {
                    strong { (number(totals[state])) } span.dot { (state.name()) }
                }
            }
        }
        .pair { (chart::render(store, now, links)?) (worker_list(&workers, totals[State::Pending])) }
        @if !names.is_empty() { (name_table(&names, now, links)) }
        section #jobs data-key="jobs" {
            .heading {
                h2 { "Jobs " span.muted { (number(store.count(&filter)?.unwrap_or_default())) } }
                @if totals.total() > 0 { (filter_form(links)) }
            }
            @if totals.total() == 0 {
                p.empty { "The queue is empty. Add a job with " code { "retry-queue add -- COMMAND" } "." }
            } @else if jobs.is_empty() {
                p.empty { "No job matches. " a href=(links.jobs(None, "")) { "Show all" } }
            } @else {
                (job_table(store, &jobs, links)?)
            }
        }
    };
    Ok(links.page("Queue", &store.location().to_string(), content))
}

fn by_name(groups: &[JobGroup], paused: Vec<String>) -> Names {
    let mut names: Names = paused
        .into_iter()
        .map(|name| (name, Name { is_paused: true, ..Name::default() }))
        .collect();
    for group in groups.iter().filter(|group| group.counts.total() > 0) {
        let name = names.entry(group.id.name.clone()).or_default();
        name.counts.add(&group.counts);
        name.next_due = name.next_due.into_iter().chain(group.next_due).min();
    }
    names
}

fn worker_list(workers: &[Worker], pending: i64) -> Markup {
    html! {
        section.workers {
            h2 { "Workers " span.muted { (workers.len()) } }
            @if workers.is_empty() {
                p.empty.warning[pending > 0] { "No worker is running. Start one with " code { "retry-queue work" } "." }
            }
            ul {
                @for worker in workers {
                    li { code { (printable(&worker.label)) } span.muted { (worker.running.min(worker.slots)) " of " (worker.slots) " busy" } }
                }
            }
        }
    }
}

fn name_table(names: &Names, now: Time, links: &Links) -> Markup {
    let mut listed: Vec<_> = names.iter().collect();
    if listed.len() > MOST_NAMES {
        // The one being looked at, then those that most need looking at.
        listed.sort_by_key(|(text, name)| {
            (
                **text != links.view.name,
                !name.is_paused,
                -name.counts[State::Failed],
                -name.counts[State::Pending],
            )
        });
    }
    html! {
        section data-key="names" {
            h2 { "Names " span.muted { (number(names.len() as i64)) } }
            table.names {
                thead { tr {
                    th { "Name" }
                    @for state in State::ALL { th.count { (state.name()) } }
                    th { "Next due" } th { span.unseen { "Actions" } }
                } }
                tbody { @for (text, name) in listed.iter().take(MOST_NAMES) { (name_row(text, name, now, links)) } }
            }
            @if names.len() > MOST_NAMES { p.empty { "Filter the jobs by name to see a name that is not listed." } }
        }
    }
}

fn name_row(text: &str, name: &Name, now: Time, links: &Links) -> Markup {
    html! {
        tr data-key=(text) {
            th scope="row" {
                a href={ (links.jobs(None, text)) "#jobs" } { (printable(text)) }
                " " @if name.is_paused { span.badge.paused { "paused" } }
            }
            @for state in State::ALL {
                td.count.(state.name()).none[name.counts[state] == 0] data-label=(state.name()) {
                    @if name.counts[state] == 0 { "0" } @else {
                        a href={ (links.jobs(Some(state), text)) "#jobs" } { (number(name.counts[state])) }
                    }
                }
            }
            td.when.none[name.next_due.is_none()] data-label="next" {
                @if let Some(due) = name.next_due { (moment(due.max(now), now)) } @else { "–" }
            }
            td.actions {
                @if name.next_due.is_some() { (links.button("Run now", "/names/run-now", Some(text))) }
                @if name.is_paused {
                    (links.button("Resume", "/names/resume", Some(text)))
                } @else {
                    (links.button("Pause", "/names/pause", Some(text)))
                }
            }
        }
    }
}

fn filter_form(links: &Links) -> Markup {
    let view = &links.view;
    html! {
        form.filter action="/#jobs" role="search" {
            input type="hidden" name="token" value=(links.token);
            input type="hidden" name="span" value=(view.span);
            select name="state" aria-label="State" {
                option value="" { "any state" }
                @for state in State::ALL { option selected[view.state == state.name()] { (state.name()) } }
            }
            input type="search" name="name" value=(view.name) placeholder="any name" aria-label="Name";
            button { "Filter" }
        }
    }
}

/// The last line of stderr, which usually says why an attempt failed.
fn last_words(store: &mut Store, job: &Job) -> Result<String> {
    let end = as_text(&store.output(job.id, job.attempts, Stream::Stderr, 0, 1 << 10)?.data);
    Ok(shorten(end.trim_end().lines().next_back().unwrap_or_default(), 120))
}

fn job_table(store: &mut Store, jobs: &[Job], links: &Links) -> Result<Markup> {
    let (shown, older) = jobs.split_at(jobs.len().min(JOBS_PER_PAGE));
    let holds = crate::queue::hold::Holds::read(store, shown.iter().map(Job::group))?;
    Ok(html! {
        table.jobs {
            thead { tr { th { "Job" } th { "Name" } th { "State" } th.count { "Attempts" } th { "When" } th { "Command" } } }
            tbody {
                @for job in shown {
                    tr data-key=(job.id) {
                        th scope="row" { a href=(links.job(job.id)) { "#" (job.id) } }
                        td.name { (printable(&job.name)) }
                        td.state { (badge(job.state)) }
                        td.count data-label="attempts" { (job.attempts_begun()) }
                        td.when { (describe::situation(job, &holds)) }
                        td.command {
                            code { (shorten(&describe::command(job), 120)) }
                            @if let Some(reason) = &job.reason {
                                .reason { (shorten(&printable(reason), 120)) }
                                samp { (last_words(store, job)?) }
                            }
                        }
                    }
                }
            }
        }
        nav.pages aria-label="Pages" {
            @if links.view.before.is_some() { a href={ (links.to("/", |view| view.before = None)) "#jobs" } { "← Newest" } }
            @if let Some(next) = older.first() {
                a.older rel="next" href={ (links.to("/", |view| view.before = Some(next.id + 1))) "#jobs" } { "Older →" }
            }
        }
    })
}
