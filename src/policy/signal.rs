//! A signal, by the number that this system gives it.

use std::fmt;
use std::str::FromStr;

#[cfg(unix)]
use signal_hook::low_level::signal_name;

/// Windows has no signals, but takes the names in a script that also runs on Linux.
#[cfg(windows)]
fn signal_name(number: i32) -> Option<&'static str> {
    const NAMES: &str = "SIGHUP SIGINT SIGQUIT SIGILL SIGTRAP SIGABRT SIGBUS SIGFPE SIGKILL SIGUSR1 \
                         SIGSEGV SIGUSR2 SIGPIPE SIGALRM SIGTERM";
    NAMES.split(' ').nth(usize::try_from(number - 1).ok()?)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signal(pub i32);

impl Signal {
    // POSIX fixes these numbers. `sys` names the others.
    pub const INT: Self = Self(2);
    pub const KILL: Self = Self(9);
    pub const TERM: Self = Self(15);

    pub const HIGHEST: i32 = if cfg!(target_os = "linux") { 64 } else { 31 };
}

impl fmt::Display for Signal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match signal_name(self.0) {
            Some(name) => f.write_str(name),
            None => write!(f, "SIG{}", self.0),
        }
    }
}

impl FromStr for Signal {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let capitals = text.to_ascii_uppercase();
        let bare = capitals.strip_prefix("SIG").unwrap_or(&capitals);
        let is_named = |number| signal_name(number).is_some_and(|name| &name[3..] == bare);
        (1..=Self::HIGHEST)
            .find(|&number| is_named(number) || bare.parse() == Ok(number))
            .map(Self)
            .ok_or_else(|| "no such signal; give a name or a number, such as INT or 2".into())
    }
}
