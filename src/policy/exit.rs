//! How a process ends, or why it did not start.

use std::fmt;

use super::Signal;

/// An exit code, as wide as the system's.
#[cfg(unix)]
pub type Code = u8;
#[cfg(windows)]
pub type Code = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Code(Code),
    Signal(Signal),
}

impl Exit {
    pub const SUCCESS: Self = Self::Code(0);
    pub const FAILURE: Self = Self::Code(1);
    pub const TRY_LATER: Self = Self::Code(75);
    pub const SOME_FAILED: Self = Self::Code(123);
    pub const TIMED_OUT: Self = Self::Code(124);
    pub const OWN_ERROR: Self = Self::Code(125);
    pub const CANNOT_EXECUTE: Self = Self::Code(126);
    pub const NOT_FOUND: Self = Self::Code(127);
    pub const READER_GONE: Self = Self::Code(141);

    /// The number that a shell would put in `$?`.
    pub fn code(self) -> Code {
        match self {
            Self::Code(code) => code,
            Self::Signal(signal) => 128 + signal.0 as Code,
        }
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            // Windows' own failures, such as a crash, are known by their hexadecimal codes.
            Self::Code(code) if u64::from(*code) >= 1 << 31 => write!(f, "exit {code:#X}"),
            Self::Code(code) => write!(f, "exit {code}"),
            Self::Signal(signal) => write!(f, "killed by {signal}"),
        }
    }
}

/// Why a command did not start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpawnError {
    NotFound,
    NotExecutable,
    /// Its arguments and environment are more than the system, or a batch file, takes.
    TooLong,
    /// The system is short of something, or the program's file is still being written.
    Transient,
}

impl SpawnError {
    pub fn exit(self) -> Exit {
        match self {
            Self::NotFound => Exit::NOT_FOUND,
            Self::NotExecutable | Self::TooLong | Self::Transient => Exit::CANNOT_EXECUTE,
        }
    }
}
