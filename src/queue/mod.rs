//! Retries that outlive the process and the machine.

pub mod add;
pub mod calendar;
pub mod control;
pub mod dashboard;
pub mod describe;
mod format;
pub mod hold;
pub mod job;
mod leftovers;
mod report;
mod rescue;
pub mod selector;
pub mod spec;
mod state;
pub mod status;
pub mod store;
mod table;
mod time;
pub mod view;
pub mod wait;
pub mod watch;
pub mod worker;
