//! The one warning that retries leave on the page of a CI run.

use std::env;

use super::{Level, Reporting, count, for_log};
use crate::engine::{Label, Task};
use crate::policy::Stream;
use crate::run::Ending;
use crate::supervisor::Outputs;

/// Counts the runs that needed retries.
#[derive(Default)]
pub struct Annotation {
    text: Option<String>,
    items: u64,
    items_given_up: u64,
}

impl Annotation {
    pub(super) fn record(&mut self, reporting: &Reporting, task: &Task, ending: &Ending) {
        if !needed_retries(task) || !reporting.logger.is_enabled(Level::Warning) {
            return;
        }
        let name = reporting.name_of(task);
        let attempts = count(task.run.history.attempts, "attempt");
        self.text = match (task.label, ending) {
            (Label::Only, Ending::Succeeded) => Some(format!("{name} succeeded after {attempts}")),
            (Label::Only, Ending::GaveUp(..)) => {
                Some(format!("gave up on {name} after {attempts}"))
            }
            (Label::Only | Label::Job(_), _) => None,
            (Label::Item(_), _) => {
                self.items += 1;
                self.items_given_up += u64::from(matches!(ending, Ending::GaveUp(..)));
                let text = format!("{name} needed retries for {}", count(self.items, "item"));
                Some(match self.items_given_up {
                    0 => text,
                    given_up => format!("{text}, and gave up on {given_up}"),
                })
            }
        };
    }

    /// Call this right after the closing notice, since GitHub looks only at the start of a line.
    pub(super) fn write(&self, outputs: &Outputs) {
        let Some(text) = self.text.as_deref().map(for_log) else { return };
        let is_true = |name| env::var(name).is_ok_and(|value| value.eq_ignore_ascii_case("true"));
        let line = if is_true("GITHUB_ACTIONS") {
            format!("::warning title=retry::{}\n", text.replace('%', "%25"))
        } else if is_true("TF_BUILD") {
            format!("##vso[task.logissue type=warning]retry: {}\n", text.replace('%', "%AZP25"))
        } else {
            return;
        };
        outputs.write(Stream::Stderr, line.as_bytes());
    }
}

/// Whether an attempt followed a failure. Under `--until-fail`, to repeat is the whole purpose.
pub(super) fn needed_retries(Task { run, .. }: &Task) -> bool {
    let last_failed = run.history.streak == 0;
    run.history.failures > u64::from(last_failed) && !run.settings.policy.success.until_fail
}
