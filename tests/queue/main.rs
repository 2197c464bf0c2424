//! `retry-queue`, through the real program. The same tests run on every database; see `fixture`.
#![cfg(all(target_os = "linux", feature = "queue"))]

#[path = "../common/mod.rs"]
mod common;

mod add;
mod alerts;
mod client;
mod control;
mod damage;
mod dashboard;
mod database;
mod faults;
mod fixture;
mod fleet;
mod inbox;
mod leases;
mod list;
mod location;
mod logs;
mod mysql;
mod now;
mod options_file;
mod pacing;
mod policy;
mod postgres;
mod retention;
mod roles;
mod select;
mod status;
mod stdin;
mod upgrade;
mod when;
mod worker;
