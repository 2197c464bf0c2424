//! Choosing jobs by what they are, in place of their ids.

use std::ops::RangeInclusive;

use super::job::{Job, JobId, State, Time, typed_words};

/// A job must meet each condition. An empty list allows anything.
#[derive(Clone, PartialEq)]
pub struct Selector {
    pub states: Vec<State>,
    pub names: Vec<String>,
    pub key: Option<String>,
    /// Looked for in the name, the key and the command, in any case.
    pub text: Option<String>,
    /// It was added or has ended since then.
    pub since: Option<Time>,
    pub ended_by: Option<Time>,
    pub ids: RangeInclusive<JobId>,
}

impl Default for Selector {
    fn default() -> Self {
        Self {
            states: Vec::new(),
            names: Vec::new(),
            key: None,
            text: None,
            since: None,
            ended_by: None,
            ids: 1..=JobId::MAX,
        }
    }
}

/// The jobs that a command is about.
pub enum Targets {
    Ids(Vec<JobId>),
    Matching(Selector),
}

impl Selector {
    pub fn allows_state(&self, state: State) -> bool {
        self.states.is_empty() || self.states.contains(&state)
    }

    pub fn allows_name(&self, name: &str) -> bool {
        self.names.is_empty() || self.names.iter().any(|allowed| allowed == name)
    }

    /// Narrows it to the jobs in one of these states.
    pub fn among(&self, states: &[State]) -> Self {
        let states: Vec<_> = states.iter().copied().filter(|&it| self.allows_state(it)).collect();
        // No states would allow them all.
        let ids = if states.is_empty() { 0..=0 } else { self.ids.clone() };
        Self { states, ids, ..self.clone() }
    }

    pub fn matches(&self, job: &Job) -> bool {
        self.ids.contains(&job.id)
            && self.allows_state(job.state)
            && self.allows_name(&job.name)
            && (self.key.is_none() || self.key == job.key)
            && self.since.is_none_or(|since| job.ended.unwrap_or(job.created) >= since)
            && self.ended_by.is_none_or(|latest| job.ended.is_some_and(|ended| ended <= latest))
            && self.text.as_deref().is_none_or(|text| search_text(job).contains(&fold_case(text)))
    }
}

/// What [`Selector::text`] is looked for in. A NUL keeps a match from spanning two fields.
pub fn search_text(job: &Job) -> String {
    let command = typed_words(&job.command).join(" ".as_ref());
    let key = job.key.as_deref().unwrap_or_default();
    fold_case(&format!("{}\0{key}\0{}", job.name, command.display()))
}

/// Greek has a second small sigma, for the end of a word.
pub fn fold_case(text: &str) -> String {
    text.to_lowercase().replace('ς', "σ")
}
