//! Asks before an action on all the jobs that a filter matches.

use anyhow::Result;
use maud::{Markup, html};

use super::job_list;
use crate::queue::dashboard::Visit;
use crate::queue::dashboard::layout::{Button, Kind, Page, quantity};
use crate::queue::dashboard::links::Filter;
use crate::queue::job::Action;
use crate::queue::selector::Selector;
use crate::queue::store::{Direction, Store};
use crate::report::printable;

const EXAMPLES: usize = 5;

pub fn page(store: &mut Store, action: Action, visit: &Visit) -> Result<Page> {
    let (links, filter) = (&visit.links, &visit.links.view.filter);
    let selector = filter.selector().among(action.applies_to());
    let (preview, now) = (store.preview(action, &selector)?, store.now()?);
    let counted = Selector { ids: 1..=preview.last_id, ..selector };
    let examples = store.select(&counted, Direction::NewestFirst, EXAMPLES)?;
    let is_paused = store.paused()?.contains(&filter.name);

    let (jobs, last_id) = (quantity(preview.count as i64, "job"), preview.last_id.to_string());
    let (label, path, effect) = match action {
        Action::RunNow => (
            format!("Run {jobs} now"),
            "/matching/run-now",
            "Pending jobs become due. Failed and cancelled ones get a fresh set of retries.",
        ),
        Action::Cancel => (
            format!("Cancel {jobs}"),
            "/matching/cancel",
            "Pending jobs do not run, and running attempts are ended.",
        ),
    };
    let button = Button { field: Some(("last_id", &last_id)), ..Button::new(&label, path) };
    let title = if preview.count == 0 { "No job would change".into() } else { format!("{label}?") };
    let content = html! {
        section.dialog {
            h1 { (title) }
            p { "Chosen: " (in_words(filter)) ". " (effect) }
            @if let Some(due) = preview.furthest_due.filter(|&due| due > now) {
                p.warning { "This erases their schedules. The furthest is due " strong { (due.full()) } ", " (due.relative(now)) "." }
            }
            @if is_paused && action == Action::RunNow {
                p.warning { "This name is paused, so none starts until it is resumed." }
            }
            .choices {
                a.button href={ (links.to("/")) "#jobs" } { "Back" }
                @if preview.count > 0 { (button.render(links)) }
            }
        }
        @if !examples.is_empty() {
            section {
                h2 { @if preview.count > EXAMPLES as u64 { "The newest of them" } @else { "All of them" } }
                (job_list::table(store, &examples, visit)?)
            }
        }
    };
    Ok(Page { title, content, kind: Kind::Question })
}

fn in_words(Filter { state, name, text }: &Filter) -> Markup {
    html! {
        "all " @if let Some(state) = state { strong { (state.name()) } " " } "jobs"
        @if !name.is_empty() { " named " strong { (printable(name)) } }
        @if !text.is_empty() { " with " strong { (printable(text)) } " in the name, key or command" }
    }
}
