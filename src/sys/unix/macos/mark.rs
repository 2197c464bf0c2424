//! A number that a child and its descendants carry in their environment, so that an orphan can be
//! traced to it. Nothing else that a process inherits can be both set freely and read from outside.

use crate::sys::{Pid, random_bytes, variable_of};

const VARIABLE: &str = "RETRY_MARK";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark(u64);

impl Mark {
    pub fn issue() -> Option<Self> {
        random_bytes().ok().map(u64::from_ne_bytes).map(Self)
    }

    pub fn implied_by(_child: Pid) -> Option<Self> {
        None
    }

    pub fn of(pid: Pid) -> Option<Self> {
        variable_of(pid, VARIABLE)?.parse().ok().map(Self)
    }

    pub fn is_known(self) -> bool {
        true
    }

    pub(in crate::sys) fn variable(self) -> Option<(&'static str, String)> {
        Some((VARIABLE, self.0.to_string()))
    }

    pub(in crate::sys) fn put_on_self(self) {}
}
