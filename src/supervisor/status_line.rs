//! A line on the terminal that is redrawn in place, and that gives way to real output.

use std::cell::Cell;
use std::time::{Duration, Instant};

use super::Outputs;
use crate::policy::Stream;
use crate::sys::{self, Kind};

const ERASE_LINE: &[u8] = b"\r\x1b[K";
/// How long a reader such as `tee` is given to print what we sent it.
const ECHO_TIME: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct StatusLine {
    is_shown: Cell<bool>,
    /// It stays while children run, so their output has to pass through us.
    pub stays: Cell<bool>,
    /// When stdout last went to another process, which may be printing it on this terminal.
    last_piped: Cell<Option<Instant>>,
    /// The terminal's last line is unfinished, and a status would overwrite it.
    is_mid_line: Cell<bool>,
}

impl Outputs {
    /// Whether stderr is a terminal that can redraw a line.
    pub fn can_show_status(&self) -> bool {
        self.stderr.kind() == Kind::Terminal
            && std::env::var_os("TERM").is_none_or(|name| name != "dumb")
    }

    /// Without this, the status line is erased when a child starts.
    pub fn keep_status(&self) {
        self.status.stays.set(true);
    }

    /// Replaces the status line, unless it would get in the way of output, a prompt or another job.
    pub fn show_status(&self, line: &str) {
        let is_ours = sys::is_foreground(sys::STDERR) && !sys::is_taken_over(sys::STDERR);
        let may_be_printing =
            self.status.last_piped.get().is_some_and(|at| at.elapsed() < ECHO_TIME);
        if self.status.is_mid_line.get() || may_be_printing || !self.are_idle() || !is_ours {
            return;
        }
        // A line that wrapped could not be erased.
        let room = sys::terminal_width(sys::STDERR).unwrap_or(80) - 1;
        let line: String = line.chars().take(room).collect();
        self.stderr.write(&[ERASE_LINE, line.as_bytes()].concat());
        self.status.is_shown.set(true);
    }

    pub fn clear_status(&self) {
        if self.status.is_shown.take() {
            self.stderr.write(ERASE_LINE);
        }
    }

    pub(super) fn make_way_for_child(&self) {
        if !self.status.stays.get() {
            self.clear_status();
        }
    }

    /// Clears the way for output that ends with this byte.
    pub(super) fn make_way(&self, stream: Stream, last_byte: Option<u8>) {
        let Some(last) = last_byte else { return };
        match self.sink(stream).kind() {
            Kind::Terminal => {
                self.status.is_mid_line.set(last != b'\n');
                self.clear_status();
            }
            kind if kind.has_peer() => self.make_way_for_peer(),
            _ => {}
        }
    }

    /// Clears the way for output that another process may print on this terminal.
    pub(super) fn make_way_for_peer(&self) {
        self.status.last_piped.set(Some(Instant::now()));
        self.clear_status();
    }
}
