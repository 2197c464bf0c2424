//! The query string, and links that keep the token and the filter.

use std::str::FromStr;

use url::form_urlencoded;

use super::operations::OperationId;
use crate::queue::job::{JobId, State};
use crate::queue::selector::Selector;

/// Which jobs are listed. An empty text means any.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Filter {
    pub state: Option<State>,
    pub name: String,
    pub text: String,
}

impl Filter {
    pub fn selector(&self) -> Selector {
        let given = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
        Selector {
            states: self.state.into_iter().collect(),
            names: given(&self.name).into_iter().collect(),
            text: given(&self.text),
            ..Selector::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// A page of the list of jobs.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Position {
    #[default]
    Newest,
    Before(JobId),
    After(JobId),
}

/// What links carry from one page to the next.
#[derive(Clone, Default)]
pub struct View {
    pub filter: Filter,
    pub position: Position,
    pub charts_day: bool,
    /// From 1.
    pub page_of_names: Option<usize>,
}

#[derive(Clone, Default)]
pub struct Links {
    pub token: String,
    pub view: View,
    /// The attempt that a job's timeline begins with.
    pub attempt: Option<i64>,
    /// The one that is being asked for, or whose outcome is to be shown.
    pub operation: Option<OperationId>,
}

impl Links {
    /// The error says which value is wrong. To ignore it would widen a filter without a word.
    pub fn parse(token: &str, query: &str) -> Result<Self, String> {
        let mut links = Self { token: token.into(), ..Self::default() };
        let view = &mut links.view;
        for (name, value) in form_urlencoded::parse(query.as_bytes()) {
            match &*name {
                _ if value.is_empty() => {}
                _ if value.contains('\0') => return Err(format!("{name} cannot hold a NUL byte")),
                "q" => view.filter.text = value.trim().into(),
                "name" => view.filter.name = value.into(),
                "state" => {
                    let states = format!("one of {}", State::ALL.map(State::name).join(", "));
                    view.filter.state = Some(parse(&name, &value, &states)?);
                }
                "before" => view.position = Position::Before(parse(&name, &value, "a job's id")?),
                "after" => view.position = Position::After(parse(&name, &value, "a job's id")?),
                "span" => view.charts_day = value == "day",
                "names" => view.page_of_names = Some(parse(&name, &value, "a page's number")?),
                "attempt" => links.attempt = Some(parse(&name, &value, "an attempt's number")?),
                "op" => links.operation = value.parse().ok(),
                _ => {}
            }
        }
        Ok(links)
    }

    /// A path with the current view, as changed by `change`.
    pub fn with(&self, path: &str, change: impl FnOnce(&mut View)) -> String {
        let mut view = self.view.clone();
        change(&mut view);
        let View { filter, position, charts_day, page_of_names } = view;
        let position = match position {
            Position::Newest => ("", String::new()),
            Position::Before(id) => ("before", id.to_string()),
            Position::After(id) => ("after", id.to_string()),
        };
        let pairs = [
            ("token", self.token.clone()),
            ("q", filter.text),
            ("state", filter.state.map_or("", State::name).into()),
            ("name", filter.name),
            position,
            ("span", if charts_day { "day" } else { "" }.into()),
            ("names", page_of_names.map(|page| page.to_string()).unwrap_or_default()),
        ];
        let given = pairs.iter().filter(|(_, value)| !value.is_empty());
        format!(
            "{path}?{}",
            form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish()
        )
    }

    pub fn to(&self, path: &str) -> String {
        self.with(path, |_| ())
    }

    pub fn plain(&self, path: &str) -> String {
        self.with(path, |view| *view = View::default())
    }

    pub fn job(&self, id: JobId) -> String {
        self.to(&format!("/jobs/{id}"))
    }

    pub fn attempt(&self, id: JobId, number: i64) -> String {
        self.to(&format!("/jobs/{id}/attempts/{number}"))
    }

    /// A path with this filter in place of the current one.
    pub fn filtered(&self, path: &str, state: Option<State>, name: &str) -> String {
        self.with(path, |view| {
            view.filter = Filter { state, name: name.into(), text: String::new() };
            view.position = Position::Newest;
        })
    }

    /// The first page of the jobs in this state and of this name.
    pub fn jobs(&self, state: Option<State>, name: &str) -> String {
        self.filtered("/", state, name) + "#jobs"
    }
}

fn parse<T: FromStr>(name: &str, value: &str, wanted: &str) -> Result<T, String> {
    value.parse().map_err(|_| format!("{name} must be {wanted}, not '{value}'"))
}
