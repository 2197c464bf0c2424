//! What all pages share: links that keep the token and the filters, the frame, and small parts.

use anstream::adapter::strip_str;
use maud::{DOCTYPE, Markup, html};
use serde::Deserialize;

use crate::queue::job::{JobId, State, Time};
use crate::queue::selector::Selector;
use crate::report::printable;

/// The query string. An empty or unknown value means no filter.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct View {
    pub state: String,
    pub name: String,
    pub before: Option<JobId>,
    /// `day`, or else the last hour.
    pub span: String,
}

impl View {
    pub fn filter(&self) -> Selector {
        let name = Some(self.name.replace('\0', "")).filter(|name| !name.is_empty());
        Selector {
            states: self.state.parse().into_iter().collect(),
            names: name.into_iter().collect(),
            ..Selector::default()
        }
    }
}

pub struct Links<'a> {
    pub token: &'a str,
    pub view: View,
}

impl Links<'_> {
    /// A path with the current view, as changed by `change`.
    pub fn to(&self, path: &str, change: impl FnOnce(&mut View)) -> String {
        let mut view = self.view.clone();
        change(&mut view);
        let before = view.before.map(|id| id.to_string()).unwrap_or_default();
        let pairs = [
            ("token", self.token),
            ("state", &view.state),
            ("name", &view.name),
            ("before", &before),
            ("span", &view.span),
        ];
        let mut query = url::form_urlencoded::Serializer::new(String::new());
        format!(
            "{path}?{}",
            query.extend_pairs(pairs.iter().filter(|(_, value)| !value.is_empty())).finish()
        )
    }

    pub fn plain(&self, path: &str) -> String {
        self.to(path, |view| *view = View::default())
    }

    pub fn job(&self, id: JobId) -> String {
        self.to(&format!("/jobs/{id}"), |_| ())
    }

    /// The first page of the jobs that pass these filters.
    pub fn jobs(&self, state: Option<State>, name: &str) -> String {
        self.to("/", |view| {
            view.state = state.map_or("", State::name).into();
            view.name = name.into();
            view.before = None;
        })
    }

    /// `place` says which queue this is.
    pub fn page(&self, title: &str, place: &str, content: Markup) -> Markup {
        html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (title) " · retry-queue" }
                    link rel="icon" href="data:,";
                    link rel="stylesheet" href=(self.plain("/style.css"));
                    script defer src=(self.plain("/refresh.js")) {}
                }
                body {
                    header {
                        a.brand href=(self.plain("/")) { "retry-queue" }
                        span.place { (printable(place)) }
                        span #offline role="status" {}
                    }
                    main { (content) }
                }
            }
        }
    }

    pub fn error_page(&self, message: &str) -> Markup {
        let content = html! {
            section role="alert" {
                h1 { "That did not work" }
                p { (printable(message)) }
                p { a href=(self.to("/", |_| ())) { "Back to the queue" } }
            }
        };
        self.page("Error", "", content)
    }

    /// A button that posts to `path`, about the jobs of `name` if one is given.
    pub fn button(&self, label: &str, path: &str, name: Option<&str>) -> Markup {
        // Pause and resume are one button to the keyboard, which keeps its focus.
        let key = path.replace("resume", "pause");
        html! {
            form method="post" action=(self.to(path, |_| ())) data-key=(key) {
                @if let Some(name) = name { input type="hidden" name="name" value=(name); }
                button aria-label=[name.map(|name| format!("{label} {}", printable(name)))] { (label) }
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

/// A command's output without its colour codes, and with any other control character spelled out.
pub fn as_text(output: &[u8]) -> String {
    // Line by line, so that a code that never ends hides no more than its own line.
    let plain = |line| {
        strip_str(line).to_string().split('\t').map(printable).collect::<Vec<_>>().join("\t")
    };
    let text = String::from_utf8_lossy(output);
    text.lines().flat_map(|line| line.split('\r')).map(plain).collect::<Vec<_>>().join("\n")
}
