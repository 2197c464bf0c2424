//! The judgement behind `--retry-on-transient`.

#[cfg(target_os = "linux")]
mod commands;
#[cfg(target_os = "linux")]
#[path = "../common/mod.rs"]
mod common;
mod fixtures;
mod reading;
mod rules;
