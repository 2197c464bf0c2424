//! The first page: counts, alerts, the chart, workers, names and jobs.

use anyhow::Result;
use maud::{Markup, html};

use super::{alerts, chart, job_list, names};
use crate::queue::dashboard::Visit;
use crate::queue::dashboard::layout::{Kind, Page, number, quantity};
use crate::queue::dashboard::links::Links;
use crate::queue::job::State;
use crate::queue::status::Status;
use crate::queue::store::Store;
use crate::report::printable;

pub fn page(store: &mut Store, visit: &Visit) -> Result<Page> {
    let (status, links) = (Status::read(store)?, &visit.links);
    let now = status.holds.now;
    let content = html! {
        h1.unseen { "Queue" }
        (tiles(&status, links))
        (alerts::render(&status, links))
        .pair data-key="pair" { (chart::render(store, now, links)?) (workers(&status)) }
        @if !status.names.is_empty() { (names::render(&status, links)) }
        (job_list::render(store, status.counts.total() == 0, visit)?)
    };
    Ok(Page { title: "Queue".into(), content, kind: Kind::Live(now) })
}

fn tiles(status: &Status, links: &Links) -> Markup {
    let (now, oldest) = (status.holds.now, status.oldest_due());
    html! {
        nav.tiles aria-label="Jobs by state" {
            @for state in State::ALL {
                a.tile.(state.name()).none[status.counts[state] == 0] href=(links.jobs(Some(state), ""))
                    aria-current=[(links.view.filter.state == Some(state)).then_some("true")] {
                    strong { (number(status.counts[state])) } span.dot { (state.name()) }
                }
            }
            a.tile.pending.none[oldest.is_none()] href=[oldest.map(|(_, name)| links.jobs(Some(State::Pending), name))] {
                strong { @if let Some((age, _)) = oldest { ((now - age).relative(now)) } @else { "none" } }
                span { "oldest due" @if let Some((_, name)) = oldest { ": " (printable(name)) } }
            }
        }
    }
}

fn workers(status: &Status) -> Markup {
    let live = status.live_workers().count();
    let inbox: i64 = status.inbox.values().map(|rows| rows.count).sum();
    html! {
        section.workers {
            .heading {
                h2 { "Workers " span.muted { (live) } }
                @if inbox > 0 { span.muted { (quantity(inbox, "row")) " in the inbox" } }
            }
            @if live == 0 {
                p.empty { "No worker is running. Start one with " code { "retry-queue work" } "." }
            }
            ul {
                @for worker in &status.holds.workers {
                    li data-key=(worker.id) {
                        code { (printable(&worker.label)) }
                        @if worker.is_overdue {
                            span.badge.failed data-key="lost" { "lost" }
                        } @else {
                            span.muted { (worker.busy_slots()) " of " (worker.slots) " busy" }
                        }
                    }
                }
            }
        }
    }
}
