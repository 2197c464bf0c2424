//! Decides from a failed attempt's output whether its cause is likely to pass.
//!
//! A command ends with what killed it, so each stream is read from the bottom up, past all that
//! names no cause. A missed transient failure breaks a build and a needless retry costs seconds,
//! so only a known permanent cause or a recovery overrules a transient one.

pub mod phrase;
mod programs;
pub mod rules;
pub mod words;

use std::ffi::OsString;

use anstream::adapter::strip_bytes;

use rules::{FAILED_BUILD, Kind, RULES, Rule};

use super::Code;

/// A command that printed this much after an error has outlived it.
pub const RECENT_BYTES: usize = 64 * 1024;
/// How many lines above an inconclusive error its cause can stand: a stack trace fits between.
const CAUSE_DISTANCE: usize = 40;
/// How many lines above a symptom a vague error is taken for its cause.
const VAGUE_CAUSE_DISTANCE: usize = 5;

/// `EX_TEMPFAIL` of sysexits.h.
static TEMPORARY_FAILURE: Rule =
    Rule { name: "exit status 75", kind: Kind::Transient, phrases: &[] };
static NOT_RUN: Rule = Rule { name: "exit status 126 or 127", kind: Kind::Permanent, phrases: &[] };

/// What a failed attempt left behind. The streams may hold any bytes.
#[derive(Clone, Copy, Debug)]
pub struct Evidence<'a> {
    pub argv: &'a [OsString],
    pub exit_code: Code,
    pub stderr: &'a [u8],
    pub stdout: &'a [u8],
}

/// The rule that explains a failure.
#[derive(Debug)]
pub struct Finding {
    pub rule: &'static Rule,
    /// The line that it matched, without colours, unless it went by the exit status.
    pub line: Option<String>,
}

impl Finding {
    pub fn is_transient(&self) -> bool {
        matches!(self.rule.kind, Kind::Transient | Kind::Symptom)
    }

    fn is_conclusive(&self) -> bool {
        matches!(self.rule.kind, Kind::Transient | Kind::Permanent)
    }
}

/// The cause of a failure, if any rule knows it.
pub fn recognise(evidence: &Evidence) -> Option<Finding> {
    let by_status = |rule| Some(Finding { rule, line: None });
    match evidence.exit_code {
        75 => return by_status(&TEMPORARY_FAILURE),
        126 | 127 => return by_status(&NOT_RUN),
        _ => {}
    }
    let finding = match (last_cause(evidence.stderr), last_cause(evidence.stdout)) {
        (Some(stderr), Some(stdout)) if !outweighs(&stdout, &stderr) => Some(stderr),
        (stderr, stdout) => stdout.or(stderr),
    };
    // The output says more than the status: curl exits with 56 for a refused certificate too.
    if !finding.as_ref().is_some_and(Finding::is_conclusive)
        && programs::status_is_transient(evidence.argv, evidence.exit_code)
    {
        return by_status(&programs::KNOWN_STATUS);
    }
    finding
}

/// Every rule, whether it speaks for a retry or against one.
pub fn all_rules() -> impl Iterator<Item = &'static Rule> {
    [&TEMPORARY_FAILURE, &NOT_RUN, &programs::KNOWN_STATUS].into_iter().chain(RULES)
}

/// The order between the streams is lost. Errors belong on stderr, but test runners and some
/// compilers report on stdout.
fn outweighs(stdout: &Finding, stderr: &Finding) -> bool {
    stdout.rule.name == FAILED_BUILD || (stdout.is_conclusive() && !stderr.is_conclusive())
}

/// The rule that explains how a stream ended.
fn last_cause(stream: &[u8]) -> Option<Finding> {
    let mut best: Option<Finding> = None;
    let mut best_distance = 0;
    let mut below = Vec::new();
    for (distance, line) in recent_messages(stream).enumerate() {
        if best.is_some() && distance > best_distance + CAUSE_DISTANCE {
            break;
        }
        let words = words::words(&line);
        let mut matched = phrase::matching_rules(&words, &below);
        below = words;
        let has = |kind| matched.iter().any(|rule| rule.kind == kind);
        let is_warning = has(Kind::Warning);
        let is_retry = has(Kind::Retrying);
        matched.retain(|rule| !(is_warning && rule.kind == Kind::Vague));
        let Some(&rule) = matched.first() else { continue };
        let best_kind = best.as_ref().map(|finding| finding.rule.kind);
        // The command tried again, and got as far as another error.
        if is_retry && best_kind == Some(Kind::Vague) {
            break;
        }
        let finding = Finding { rule, line: Some(line) };
        let replaces_best = match (rule.kind, best_kind) {
            (Kind::Transient | Kind::Permanent, _) => return Some(finding),
            (Kind::Recovered, _) => return best.or(Some(finding)),
            (Kind::Ignored | Kind::Warning | Kind::Retrying, _) => false,
            (Kind::Vague, Some(Kind::Symptom)) => distance <= best_distance + VAGUE_CAUSE_DISTANCE,
            (kind, Some(best_kind)) => kind == best_kind || best_kind == Kind::Aftermath,
            (_, None) => true,
        };
        if replaces_best {
            best = Some(finding);
            best_distance = distance;
        }
    }
    best
}

/// The recent lines, without the source code that errors quote: it can hold any words.
fn recent_messages(stream: &[u8]) -> impl Iterator<Item = String> {
    let mut is_underlined = false;
    recent_lines(stream).filter(move |line| {
        let is_source = is_underlined || is_numbered(line);
        is_underlined = is_underline(line);
        !is_source
    })
}

/// `12 | RUN make`
fn is_numbered(line: &str) -> bool {
    let Some((before, _)) = line.rsplit_once(" | ") else { return false };
    before.rsplit(' ').next().is_some_and(|word| word.parse::<u16>().is_ok())
}

/// `~~~^^^`
fn is_underline(line: &str) -> bool {
    let marks = line.rsplit(' ').next().unwrap_or(line);
    marks.contains('^') && marks.chars().all(|mark| matches!(mark, '^' | '~'))
}

/// The lines that are not blank, last first, without colours.
fn recent_lines(stream: &[u8]) -> impl Iterator<Item = String> {
    stream[stream.len().saturating_sub(RECENT_BYTES)..]
        .rsplit(|byte| matches!(byte, b'\n' | b'\r'))
        .map(|line| String::from_utf8_lossy(&strip_bytes(line).into_vec()).trim().to_owned())
        .filter(|line| !line.is_empty())
}
