//! The errors that callers tell apart.

use thiserror::Error;

use crate::queue::job::JobId;

#[derive(Debug, Error)]
#[error("there is no job {0}; `retry-queue list` shows the ids")]
pub struct NoSuchJob(pub JobId);

#[derive(Debug, Error)]
#[error(
    "there is no queue there; check --db and RETRY_QUEUE_DB, or create one with add, define or work"
)]
pub struct NoQueue;

/// An action that makes no sense for the job or name as it now is.
#[derive(Debug, Error)]
#[error("{0}")]
pub struct Refused(pub String);

/// An error from the database itself.
#[derive(Debug, Error)]
#[error("{message}")]
pub struct DatabaseError {
    pub code: String,
    pub message: String,
}

/// SQLite's result code, or a server's SQLSTATE.
pub fn code_of(error: &anyhow::Error) -> &str {
    error.downcast_ref::<DatabaseError>().map_or("", |error| &error.code)
}

/// Whether the transaction only lost a race, and can be run again.
pub fn is_contention(error: &anyhow::Error) -> bool {
    const SQLITE_BUSY: [&str; 3] = ["5", "261", "517"];
    const DEADLOCK: [&str; 2] = ["40001", "40P01"];
    SQLITE_BUSY.contains(&code_of(error)) || DEADLOCK.contains(&code_of(error))
}

/// Whether the database objects to the data itself, and so will again if it is sent again.
pub fn is_bad_data(error: &anyhow::Error) -> bool {
    // Bad data, a broken constraint, a limit, and an error that a trigger raised.
    const CLASSES: [&str; 5] = ["22", "23", "54", "45", "P0"];
    const SQLITE_TOO_BIG: u32 = 18;
    const SQLITE_CONSTRAINT: u32 = 19;
    match code_of(error) {
        state if state.len() == 5 => CLASSES.iter().any(|class| state.starts_with(class)),
        code => code
            .parse()
            .is_ok_and(|code: u32| matches!(code & 0xff, SQLITE_TOO_BIG | SQLITE_CONSTRAINT)),
    }
}
