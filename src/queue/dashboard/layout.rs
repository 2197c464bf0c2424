//! What all pages share: the frame, and small parts.

use maud::{DOCTYPE, Markup, html};

use super::Visit;
use super::links::Links;
use super::operations::{OperationId, Outcome};
use crate::queue::job::{State, Time};
use crate::report::printable;

pub struct Page {
    pub title: String,
    pub content: Markup,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// It shows the queue as of this time, and is refreshed.
    Live(Time),
    /// The database has failed, so it is refreshed until that answers.
    Outage,
    /// It asks before an action, and keeps the figures that were agreed to.
    Question,
    Fixed,
}

impl Page {
    /// Without a visit it says nothing of the queue, and so is fit for someone who has no token.
    pub fn render(&self, visit: Option<&Visit>) -> String {
        let access = visit.map(|visit| &visit.access);
        let outcome = visit.and_then(|visit| visit.site.operations.outcome(visit.links.operation?));
        let follows_click = outcome.is_some() || self.kind == Kind::Question;
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.title) " · retry-queue" }
                    link rel="icon" href="data:,";
                    link rel="stylesheet" href="/style.css";
                    @if visit.is_some() { script type="module" src="/refresh.js" {} }
                }
                body.follows-click[follows_click] data-token=[access.map(|it| &it.token)]
                    data-pass=[access.map(|it| &it.pass)] data-proof=[access.map(|it| &it.proof)] {
                    header {
                        a.brand href=[visit.map(|visit| visit.links.plain("/"))] { "retry-queue" }
                        @if let Some(visit) = visit {
                            span.place { (printable(&visit.site.connections.location.to_string())) }
                        }
                        span #clock { @if let Kind::Live(now) = self.kind { "as of " (now.local("%T %Z")) } }
                    }
                    .messages {
                        p #staleness role="alert" {}
                        #notice role="status" { @if let Some(outcome) = &outcome { (notice(outcome)) } }
                    }
                    main data-live[matches!(self.kind, Kind::Live(_) | Kind::Outage)] { (self.content) }
                }
            }
        };
        page.into_string()
    }
}

fn notice(outcome: &Outcome) -> Markup {
    let (tone, text) = match outcome {
        Outcome::Underway(text) => (State::Running, text),
        Outcome::Done(text) => (State::Succeeded, text),
        Outcome::Partial(text) => (State::Pending, text),
        Outcome::Failed(_, text) => (State::Failed, text),
    };
    html! { p.(tone.name()) { (printable(text)) } }
}

/// A button that posts to `path`. One that does not apply keeps its place and can keep the focus,
/// so that a second click or key press finds no other in its stead.
pub struct Button<'a> {
    pub label: &'a str,
    pub path: &'a str,
    pub applies: bool,
    pub field: Option<(&'a str, &'a str)>,
    /// What it acts on, where only its row shows that.
    pub subject: Option<&'a str>,
}

impl<'a> Button<'a> {
    pub fn new(label: &'a str, path: &'a str) -> Self {
        Self { label, path, applies: true, field: None, subject: None }
    }

    pub fn render(self, links: &Links) -> Markup {
        let Self { label, path, applies, field, subject } = self;
        html! {
            form method="post" action={ (links.to(path)) "&op=" (OperationId::new()) } data-key=(path) {
                @if let Some((name, value)) = field { input type="hidden" name=(name) value=(value); }
                button type=(if applies { "submit" } else { "button" }) aria-disabled=[(!applies).then_some("true")]
                    aria-label=[subject.map(|subject| format!("{label} {}", printable(subject)))] { (label) }
            }
        }
    }
}

pub fn badge(state: State) -> Markup {
    html! { span.badge.(state.name()) { (state.name()) } }
}

pub fn moment(time: Time, now: Time) -> Markup {
    html! { time datetime=(time.rfc3339()) title=(time.full()) { (time.relative(now)) } }
}

/// With a separator between the thousands.
pub fn number(count: i64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", number(count / 1000), count % 1000),
    }
}

/// `1 job`, `1,200 jobs`.
pub fn quantity(count: i64, noun: &str) -> String {
    format!("{} {noun}{}", number(count), if count == 1 { "" } else { "s" })
}

/// Links to the pages on either side, each with its label.
pub fn pager(
    label: &str,
    previous: (&str, Option<String>),
    next: (&str, Option<String>),
) -> Markup {
    html! {
        @if previous.1.is_some() || next.1.is_some() {
            nav.pages aria-label=(label) {
                @if let Some(link) = previous.1 { a rel="prev" data-key="prev" href=(link) { "← " (previous.0) } }
                @if let Some(link) = next.1 { a rel="next" data-key="next" href=(link) { (next.0) " →" } }
            }
        }
    }
}
