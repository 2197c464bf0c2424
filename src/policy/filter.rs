//! Which failures are worth another attempt.

use std::ffi::OsString;
use std::fmt;

use super::transient::{self, Evidence};
use super::{Codes, Failure, Outcome, Pattern, PerStream, SpawnError};

#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub stop_on_exit: Codes,
    pub stop_on: PerStream<Vec<Pattern>>,
    pub stop_on_timeout: bool,
    pub retry_on_exit: Codes,
    pub retry_on: PerStream<Vec<Pattern>>,
    pub retry_on_transient: bool,
    /// Retry a missing program too: in a queue, another worker or a later release may have it.
    pub retry_failed_start: bool,
}

/// The rule that decided, in words for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rule {
    words: String,
    /// The line of output that it rests on. That may hold a secret, so only `-v` shows it.
    pub line: Option<String>,
}

impl Rule {
    pub fn new(words: impl Into<String>) -> Self {
        Self { words: words.into(), line: None }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.words)
    }
}

/// Whether a failure may be retried, and by which rule.
pub enum Ruling {
    Retry(Rule),
    Stop(Rule),
}

impl Filter {
    /// The caller runs the `--retry-if` script.
    pub fn judge(&self, argv: &[OsString], failure: &Failure, outcome: &Outcome) -> Ruling {
        if let Failure::NotStarted(error, _) = failure {
            return match error {
                SpawnError::Transient => {
                    Ruling::Retry(Rule::new("a passing failure to start is always retried"))
                }
                _ if self.retry_failed_start => {
                    Ruling::Retry(Rule::new("a failure to start is retried"))
                }
                SpawnError::NotFound => Ruling::Stop(Rule::new("command not found")),
                SpawnError::NotExecutable | SpawnError::TooLong => {
                    Ruling::Stop(Rule::new("it cannot be executed"))
                }
            };
        }
        if let Some(rule) = self.stop_rule(failure, outcome) {
            return Ruling::Stop(rule);
        }
        match failure {
            Failure::TimedOut(_) => {
                Ruling::Retry(Rule::new("timeouts are retried unless --stop-on-timeout"))
            }
            Failure::Unmet(_) => Ruling::Retry(Rule::new("an unmet condition is retried")),
            _ => self.retry_rule(argv, outcome),
        }
    }

    fn stop_rule(&self, failure: &Failure, outcome: &Outcome) -> Option<Rule> {
        let code = outcome.exit.code();
        // The code of an attempt that we ended is our doing, and says nothing about the command.
        let timed_out = matches!(failure, Failure::TimedOut(_));
        if timed_out && self.stop_on_timeout {
            return Some(Rule::new("--stop-on-timeout"));
        }
        if !timed_out && self.stop_on_exit.contains(code) {
            return Some(Rule::new(format!("--stop-on-exit matched {code}")));
        }
        first_match("--stop-on", &self.stop_on, outcome)
    }

    fn retry_rule(&self, argv: &[OsString], outcome: &Outcome) -> Ruling {
        let exit_code = outcome.exit.code();
        if self.retry_on_exit.contains(exit_code) {
            return Ruling::Retry(Rule::new(format!("--retry-on-exit matched {exit_code}")));
        }
        if let Some(rule) = first_match("--retry-on", &self.retry_on, outcome) {
            return Ruling::Retry(rule);
        }
        let PerStream { stdout: on_stdout, stderr: on_stderr } = &self.retry_on;
        let are_alike = on_stdout == on_stderr;
        let options = [
            (!self.retry_on_exit.is_empty(), "--retry-on-exit"),
            (are_alike && !on_stderr.is_empty(), "--retry-on"),
            (!are_alike && !on_stderr.is_empty(), "--retry-on-stderr"),
            (!are_alike && !on_stdout.is_empty(), "--retry-on-stdout"),
        ];
        let given: Vec<_> =
            options.iter().filter(|(given, _)| *given).map(|(_, name)| *name).collect();
        let unmatched =
            (!given.is_empty()).then(|| format!("{} did not match", given.join(" and ")));
        if !self.retry_on_transient {
            return match unmatched {
                None => Ruling::Retry(Rule::new("every failure is retried by default")),
                Some(unmatched) => Ruling::Stop(Rule::new(unmatched)),
            };
        }
        let PerStream { stdout, stderr } = &outcome.findings;
        let evidence = Evidence { argv, exit_code, stderr: &stderr.tail, stdout: &stdout.tail };
        let lead = unmatched.map(|unmatched| format!("{unmatched}, and ")).unwrap_or_default();
        let Some(finding) = transient::recognise(&evidence) else {
            return Ruling::Stop(Rule::new(format!(
                "{lead}--retry-on-transient found no cause that it knows"
            )));
        };
        let name = finding.rule.name;
        if finding.is_transient() {
            let words = format!("--retry-on-transient recognised {name}");
            return Ruling::Retry(Rule { words, line: finding.line });
        }
        let words = format!("{lead}--retry-on-transient took it for permanent ({name})");
        Ruling::Stop(Rule { words, line: finding.line })
    }
}

/// `option` is the one that gives a pattern for both streams.
fn first_match(
    option: &str,
    patterns: &PerStream<Vec<Pattern>>,
    outcome: &Outcome,
) -> Option<Rule> {
    let (stream, pattern) = outcome.first_with(true, patterns)?;
    let is_for_both = patterns.stdout.contains(pattern) && patterns.stderr.contains(pattern);
    let suffix = if is_for_both { String::new() } else { format!("-{stream}") };
    Some(Rule::new(format!("{option}{suffix} {pattern} matched")))
}
