//! How far a job has come.

use serde::{Deserialize, Serialize};

use super::{Unreadable, is_default, pack, unpack};
use crate::queue::job;
use crate::{policy, run};

#[derive(Serialize, Deserialize)]
struct Progress {
    history: History,
    last: Option<Last>,
    cut: Vec<i64>,
    earlier: i64,
    #[serde(default, skip_serializing_if = "is_default")]
    lost_workers: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    has_run_on_retry: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    interventions: Vec<Intervention>,
}

#[derive(Serialize, Deserialize)]
struct Intervention {
    #[serde(with = "Action")]
    action: job::Action,
    at: i64,
    attempts: i64,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "job::Action", rename_all = "snake_case")]
enum Action {
    RunNow,
    Cancel,
}

#[derive(Serialize, Deserialize)]
struct History {
    attempts: u64,
    failures: u64,
    streak: u64,
    step: u64,
    spared: u64,
}

#[derive(Serialize, Deserialize)]
struct Last {
    exit_code: u8,
    reason: String,
}

pub fn pack_progress(progress: &job::Progress) -> String {
    let policy::History { attempts, failures, streak, step, spared } = progress.history;
    let last = progress.last.clone();
    pack(&Progress {
        history: History { attempts, failures, streak, step, spared },
        last: last.map(|last| Last { exit_code: last.exit_code, reason: last.reason }),
        cut: progress.cut_claims.clone(),
        earlier: progress.earlier_attempts,
        lost_workers: progress.lost_workers,
        has_run_on_retry: progress.has_run_on_retry,
        interventions: (progress.interventions.iter())
            .map(|it| Intervention { action: it.action, at: it.at.0, attempts: it.attempts })
            .collect(),
    })
}

pub fn unpack_progress(json: &str) -> Result<job::Progress, Unreadable> {
    let stored: Progress = unpack("progress", json.as_bytes())?;
    let History { attempts, failures, streak, step, spared } = stored.history;
    Ok(job::Progress {
        history: policy::History { attempts, failures, streak, step, spared },
        last: stored
            .last
            .map(|last| run::LastResult { exit_code: last.exit_code, reason: last.reason }),
        cut_claims: stored.cut,
        earlier_attempts: stored.earlier,
        lost_workers: stored.lost_workers,
        has_run_on_retry: stored.has_run_on_retry,
        interventions: (stored.interventions.iter())
            .map(|it| job::Intervention {
                action: it.action,
                at: job::Time(it.at),
                attempts: it.attempts,
            })
            .collect(),
    })
}
