//! Choosing jobs by what they are, in place of their ids.

use std::ffi::OsString;
use std::ops::RangeInclusive;

use super::job::{Job, JobId, State, Time};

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
            && self.text.as_deref().is_none_or(|text| has_text(job, text))
    }

    /// What a database can look for, though it knows the cases of ASCII only: parts of the text,
    /// each in all its spellings. A job that has the text has one spelling of every part.
    pub fn spellings(&self) -> Vec<Vec<String>> {
        const MOST_SPELLINGS: usize = 8;
        const MOST_PARTS: usize = 3;
        let mut parts = Vec::new();
        // A stored command has no spaces between its words.
        for word in fold_case(self.text.as_deref().unwrap_or_default()).split_whitespace() {
            let mut part = vec![String::new()];
            for letter in word.chars() {
                let cases = cases_of(letter);
                if part.len() * cases.len() > MOST_SPELLINGS {
                    parts.push(std::mem::replace(&mut part, vec![String::new()]));
                }
                let longer = |start| cases.iter().map(move |case| format!("{start}{case}"));
                part = part.iter().flat_map(longer).collect();
            }
            parts.push(part);
        }
        parts.sort_by_key(|part| std::cmp::Reverse(part[0].len()));
        parts.truncate(MOST_PARTS);
        parts
    }
}

fn has_text(job: &Job, text: &str) -> bool {
    let words: Vec<OsString> = match job.script() {
        Some((script, arguments)) => [script].into_iter().chain(arguments).collect(),
        None => job.argv(),
    };
    let command = words.join(" ".as_ref());
    let fields = [&job.name, job.key.as_deref().unwrap_or_default(), &command.to_string_lossy()];
    let text = fold_case(text);
    fields.iter().any(|field| fold_case(field).contains(&text))
}

/// Greek has a second small sigma, for the end of a word.
fn fold_case(text: &str) -> String {
    text.to_lowercase().replace('ς', "σ")
}

fn cases_of(small: char) -> Vec<char> {
    let mut cases = vec![small];
    if !small.is_ascii() {
        cases.extend(small.to_uppercase().next().filter(|&it| it != small && !it.is_ascii()));
        cases.extend((small == 'σ').then_some('ς'));
    }
    cases
}
