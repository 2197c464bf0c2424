//! The table of names. It is always in alphabetical order, so that no button moves when it is pressed.

use maud::{Markup, html};

use crate::queue::dashboard::layout::{Button, number, pager};
use crate::queue::dashboard::links::Links;
use crate::queue::describe;
use crate::queue::job::{State, Time};
use crate::queue::status::{NameStatus, Status};
use crate::report::printable;

const NAMES_PER_PAGE: usize = 100;
const MOST_MENTIONED: usize = 20;

pub fn render(status: &Status, links: &Links) -> Markup {
    let names: Vec<_> = status.names.iter().map(|(text, name)| (&**text, name)).collect();
    let pages: Vec<_> = names.chunks(NAMES_PER_PAGE).collect();
    let filtered = names.iter().position(|(text, _)| *text == links.view.filter.name);
    let wanted = links.view.page_of_names.or(filtered.map(|at| at / NAMES_PER_PAGE + 1));
    let page = wanted.unwrap_or(1).clamp(1, pages.len());
    let link = |page| links.with("/", |view| view.page_of_names = Some(page)) + "#names";

    let mut troubled = Vec::new();
    for (other, names) in (1..).zip(&pages).filter(|(other, _)| *other != page) {
        let found =
            names.iter().filter(|(_, name)| name.is_paused || name.counts[State::Failed] > 0);
        troubled.extend(found.map(|(text, _)| (text, other)));
    }
    html! {
        section #names data-key="names" {
            .heading {
                h2 { "Names " span.muted { (number(names.len() as i64)) } }
                a href="#jobs" { "Search the jobs ↓" }
            }
            table.names {
                thead { tr {
                    th { "Name" }
                    @for state in State::ALL { th.count { (state.name()) } }
                    th.next { "Next" } th.actions { span.unseen { "Actions" } }
                } }
                tbody { @for (text, name) in pages[page - 1] { (row(text, name, status.holds.now, links)) } }
            }
            (pager("Pages of names", ("Previous names", (page > 1).then(|| link(page - 1))), ("More names", (page < pages.len()).then(|| link(page + 1)))))
            @if !troubled.is_empty() {
                p.empty.elsewhere {
                    "On other pages, paused or with failed jobs: "
                    @for (text, page) in troubled.iter().take(MOST_MENTIONED) { a href=(link(*page)) { (printable(text)) } " " }
                    @if troubled.len() > MOST_MENTIONED { "and " (troubled.len() - MOST_MENTIONED) " more" }
                }
            }
        }
    }
}

fn row(text: &str, name: &NameStatus, now: Time, links: &Links) -> Markup {
    let button = |label, path, applies| {
        Button { label, path, applies, field: Some(("name", text)), subject: Some(text) }
            .render(links)
    };
    let next = name.next_due.map(|due| match &name.hold {
        Some(hold) if due <= now => printable(&hold.to_string()),
        hold => printable(&describe::waiting(due, hold.as_ref(), now)),
    });
    let run_now = links.filtered("/matching/run-now", Some(State::Pending), text);
    html! {
        tr data-key=(text) {
            th scope="row" { a href=(links.jobs(None, text)) { (printable(text)) } }
            @for state in State::ALL {
                td.count.(state.name()).none[name.counts[state] == 0] data-label=(state.name()) {
                    @if name.counts[state] == 0 { "0" } @else {
                        a href=(links.jobs(Some(state), text)) { (number(name.counts[state])) }
                    }
                }
            }
            td.next data-label="next:" title=[&next] {
                @if name.is_paused { span.badge.paused { "paused" } } @else { (next.as_deref().unwrap_or("–")) }
            }
            td.actions {
                a.button href=[next.is_some().then_some(run_now)] aria-label={ "Run now " (printable(text)) } { "Run now…" }
                (button("Pause", "/names/pause", !name.is_paused))
                (button("Resume", "/names/resume", name.is_paused))
            }
        }
    }
}
