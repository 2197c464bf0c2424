//! Events as JSON Lines.

use std::time::{Duration, SystemTime};

use serde::Serialize;

use crate::engine::{JobLabels, Task};
use crate::run::{Ending, Next, Report};

#[derive(Serialize)]
struct Record<'a> {
    event: &'static str,
    time: String,
    id: &'a str,
    name: String,
    elapsed_ms: u64,
    attempt: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    item: Option<String>,
    #[serde(flatten)]
    job: Option<&'a JobLabels>,
    #[serde(flatten)]
    details: serde_json::Map<String, serde_json::Value>,
}

/// `None` for a report that is not logged.
pub fn line(task: &Task, name: String, report: &Report) -> Option<String> {
    let millis = |duration: Duration| (duration.as_millis() as u64).into();
    let (event, details): (_, Vec<(&str, serde_json::Value)>) = match report {
        Report::AttemptStarted => ("attempt_started", vec![]),
        Report::AttemptFinished(attempt, next) => {
            let result = attempt.result();
            let mut details = vec![
                ("exit_code", result.exit_code.into()),
                ("reason", result.reason.into()),
                ("duration_ms", millis(attempt.outcome.ran)),
            ];
            if let Next::Again { rule, .. } = next {
                details.push(("rule", rule.to_string().into()));
            }
            ("attempt_finished", details)
        }
        Report::Waited { planned, actual } => {
            ("waited", vec![("planned_ms", millis(*planned)), ("actual_ms", millis(*actual))])
        }
        Report::Finished(ending) => {
            let mut details = vec![
                ("exit_code", ending.exit().code().into()),
                ("reason", ending.result().reason.into()),
            ];
            if let Ending::GaveUp(stop, _) = ending {
                details.push(("rule", stop.to_string().into()));
            }
            ("finished", details)
        }
        Report::Blocked(..) | Report::HookFailed(..) => return None,
    };
    let record = Record {
        event,
        time: humantime::format_rfc3339_millis(SystemTime::now()).to_string(),
        id: &task.id,
        name,
        elapsed_ms: task.started.elapsed().as_millis() as u64,
        attempt: task.run.history.attempts,
        item: task.item.as_ref().map(|item| item.to_string_lossy().into_owned()),
        job: task.job.as_deref(),
        details: details.into_iter().map(|(name, value)| (name.into(), value)).collect(),
    };
    serde_json::to_string(&record).ok().map(|line| line + "\n")
}
