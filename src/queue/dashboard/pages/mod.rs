//! The pages, and the larger parts of each.

mod alerts;
pub mod attempt;
mod chart;
mod command;
pub mod confirm;
pub mod job;
mod job_list;
mod names;
pub mod overview;
pub mod problem;
mod timeline;
