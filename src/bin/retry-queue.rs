#![cfg_attr(unix, no_main)]

#[cfg(unix)]
retry::entry_point!(retry::cli::queue::main);

/// Cargo cannot leave a program out on one system.
#[cfg(windows)]
fn main() {
    eprintln!(
        "retry-queue: it does not run on Windows; use WSL, or `retry --each LIST --resume FILE`"
    );
    retry::policy::Exit::OWN_ERROR.leave();
}
