//! `retry`, tested through the real program with real children, and its pure parts directly.
#![cfg(target_os = "linux")]

#[path = "../common/mod.rs"]
mod common;

mod annotations;
mod batch;
mod daemons;
mod failed_list;
mod gates;
mod hooks;
mod judging;
mod machine;
mod options_file;
mod pacing;
mod parsers;
mod policy;
mod reports;
mod resume;
mod runners;
mod scanner;
mod schedules;
mod signals;
mod stdin;
mod stdout;
mod terminal;
mod timeouts;
mod unixes;
mod usage;
mod volume;
mod waiting;
mod watched;

use proptest::test_runner::{Config, RngSeed};

/// Every run tries the same cases, so a failure repeats and needs no file to remember it.
fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Cuts bytes into pieces of these sizes, over and over.
fn chunks<'a>(mut bytes: &'a [u8], sizes: &'a [usize]) -> impl Iterator<Item = &'a [u8]> {
    let cut = move |&size: &usize| bytes.split_off(..size.min(bytes.len()));
    sizes.iter().cycle().map_while(cut).take_while(|chunk| !chunk.is_empty())
}
