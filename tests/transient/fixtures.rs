//! Failures with known causes, one to a line of JSON.
//!
//! `captured.jsonl` is the output of real programs, labelled by what the server or script did.
//! `model-written.jsonl` and `held-out.jsonl` are model-labelled, and mostly restate what tools
//! printed in public bug reports. No rule may be tuned on `held-out.jsonl`, in which `recalled`
//! marks the cases that come from the model's knowledge instead.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use retry::policy::Code;
use retry::policy::transient::{Evidence, Finding, recognise};
use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Label {
    Transient,
    Permanent,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Case {
    pub label: Label,
    /// The output does not name the cause, or names one of the other kind.
    #[serde(default)]
    pub hard: bool,
    /// The rule that decides, if one does.
    pub rule: Option<String>,
    /// That rule is known to get it wrong.
    #[serde(default)]
    pub misjudged: bool,
    #[serde(default)]
    pub argv: Vec<String>,
    pub exit: Code,
    pub stdout: String,
    pub stderr: String,
}

impl Case {
    pub fn finding(&self) -> Option<Finding> {
        let argv: Vec<_> = self.argv.iter().map(OsString::from).collect();
        let stderr = self.stderr.as_bytes();
        let stdout = self.stdout.as_bytes();
        recognise(&Evidence { argv: &argv, exit_code: self.exit, stderr, stdout })
    }

    pub fn is_retried(&self) -> bool {
        self.finding().is_some_and(|finding| finding.is_transient())
    }
}

/// The cases that the rules were written from.
pub fn development() -> Vec<Case> {
    [load("captured.jsonl"), load("model-written.jsonl")].concat()
}

pub fn load(name: &str) -> Vec<Case> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/transient").join(name);
    let text = fs::read_to_string(path).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
