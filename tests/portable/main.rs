//! End-to-end tests that run on every system, since they need no shell and no other program.
//!
//! Under any other name this same program is the command that `retry` runs: see `child`. That takes
//! a `main` of its own, so each file lists its tests.

/// Defines a file's `trials` from its test functions. One that is left out is reported as unused.
macro_rules! tests {
    ($($(#[$attribute:meta])* $test:ident),* $(,)?) => {
        pub fn trials() -> Vec<libtest_mimic::Trial> {
            let file = module_path!().trim_start_matches("portable::");
            vec![$($(#[$attribute])* libtest_mimic::Trial::test(format!("{file}::{}", stringify!($test)), || {
                $test();
                Ok(())
            })),*]
        }
    };
}

mod batches;
mod child;
mod gates;
mod runs;
mod sandbox;
mod streams;
mod terminal;
mod trees;
#[cfg(windows)]
mod windows;

use std::env;
use std::process::ExitCode;

fn main() -> ExitCode {
    let program = env::current_exe().unwrap();
    if !program.file_name().unwrap().to_string_lossy().starts_with("portable") {
        child::main();
    }
    let _programs = sandbox::install_programs();
    let trials = [
        runs::trials,
        streams::trials,
        trees::trials,
        terminal::trials,
        batches::trials,
        gates::trials,
        #[cfg(windows)]
        windows::trials,
    ];
    let trials = trials.iter().flat_map(|of_file| of_file()).collect();
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials).exit_code()
}
