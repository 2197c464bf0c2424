//! The insides of `retry` and `retry-queue`. This is not a stable API.
//!
//! Imports point down this list, never up: `cli`; `queue`; `single` and `batch`; `wait`;
//! `report`; `engine`; `gate`, `probe`, `shell` and `supervisor`; `streams`; `sys`; `run`; `policy`.

#[cfg(not(any(target_os = "linux", target_os = "macos", target_os = "freebsd", windows)))]
compile_error!("retry runs on Linux, macOS, FreeBSD and Windows.");

pub mod batch;
pub mod cli;
pub mod engine;
pub mod gate;
pub mod policy;
pub mod probe;
#[cfg(all(unix, feature = "queue"))]
pub mod queue;
pub mod report;
pub mod run;
pub mod shell;
pub mod single;
pub mod streams;
pub mod supervisor;
pub mod sys;
pub mod wait;
