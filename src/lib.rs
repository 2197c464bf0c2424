//! The insides of `retry` and `retry-queue`. This is not a stable API.
//!
//! Imports point down this list, never up: `cli`; `queue`; `single` and `batch`; `wait`;
//! `report`; `engine`; `gate`, `probe` and `supervisor`; `streams`; `sys`; `run`; `policy`.

#[cfg(not(any(target_os = "linux", target_os = "macos", target_os = "freebsd")))]
compile_error!("retry runs on Linux, macOS and FreeBSD. On Windows, build and run it inside WSL.");

// Left out on Windows, so that the message above is the only error there.
#[cfg(unix)]
pub mod batch;
#[cfg(unix)]
pub mod cli;
#[cfg(unix)]
pub mod engine;
#[cfg(unix)]
pub mod gate;
#[cfg(unix)]
pub mod policy;
#[cfg(unix)]
pub mod probe;
#[cfg(all(unix, feature = "queue"))]
pub mod queue;
#[cfg(unix)]
pub mod report;
#[cfg(unix)]
pub mod run;
#[cfg(unix)]
pub mod single;
#[cfg(unix)]
pub mod streams;
#[cfg(unix)]
pub mod supervisor;
#[cfg(unix)]
pub mod sys;
#[cfg(unix)]
pub mod wait;
