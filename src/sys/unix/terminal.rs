//! Our own terminal, and pseudo-terminals that stand in for it.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::Duration;

use rustix::fs::{Mode, OFlags, open};
use rustix::io::{FdFlags, fcntl_setfd, read, write};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{
    LocalModes, OptionalActions, OutputModes, Termios, tcgetattr, tcgetpgrp, tcgetwinsize,
    tcsetattr, tcsetwinsize,
};

use super::{Pid, unread};

/// Whether we have a controlling terminal, on which a child might prompt.
pub fn has_terminal() -> bool {
    File::open("/dev/tty").is_ok()
}

pub fn is_foreground(terminal: BorrowedFd) -> bool {
    tcgetpgrp(terminal).is_ok_and(|group| Pid::new(group.as_raw_pid()) == Pid::own_group())
}

/// Whether a password prompt or a pager has turned the terminal's echo off.
pub fn is_taken_over(terminal: BorrowedFd) -> bool {
    tcgetattr(terminal).is_ok_and(|modes| !modes.local_modes.contains(LocalModes::ECHO))
}

pub fn terminal_width(terminal: BorrowedFd) -> Option<usize> {
    tcgetwinsize(terminal).ok().map(|size| size.ws_col.into()).filter(|&width| width > 0)
}

/// Keeps a pseudo-terminal, which a child only writes to, in step with the real terminal.
///
/// The real one stays the child's stdin and controlling terminal, so prompts, Ctrl-C and Ctrl-Z do
/// not pass through us. But pagers and curses set their modes, and may read keys, where they write.
pub struct PtyMirror {
    real: BorrowedFd<'static>,
    /// A copy of the child's end. macOS drops unread output 0.6 s after the last one is closed.
    child_end: Option<OwnedFd>,
    /// The pseudo-terminal's local modes as the child found them.
    initial: LocalModes,
    /// While the child has changed the modes: the keyboard, and the real modes to go back to.
    borrowed: Option<(OwnedFd, Termios)>,
}

impl PtyMirror {
    /// Also returns our end, and the child's.
    pub fn open(real: BorrowedFd<'static>) -> io::Result<(Self, (OwnedFd, OwnedFd))> {
        let ours = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
        fcntl_setfd(&ours, FdFlags::CLOEXEC)?;
        grantpt(&ours)?;
        unlockpt(&ours)?;
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let theirs = open(ptsname(&ours, Vec::new())?, flags, Mode::empty())?;
        let mut modes = tcgetattr(real)?;
        // The real terminal turns LF into CRLF. Until then the bytes stay as they were written.
        modes.output_modes -= OutputModes::OPOST;
        tcsetattr(&theirs, OptionalActions::Now, &modes)?;
        let mirror = Self {
            real,
            child_end: Some(theirs.try_clone()?),
            initial: modes.local_modes,
            borrowed: None,
        };
        mirror.copy_size();
        Ok((mirror, (ours, theirs)))
    }

    /// Our copy of the child's end. Until it is dropped, reading never comes to an end.
    pub fn take_child_end(&mut self) -> Option<OwnedFd> {
        self.child_end.take()
    }

    /// Returns whether the size has changed.
    pub fn copy_size(&self) -> bool {
        let (Some(pty), Ok(size)) = (&self.child_end, tcgetwinsize(self.real)) else {
            return false;
        };
        tcgetwinsize(pty) != Ok(size) && tcsetwinsize(pty, size).is_ok()
    }

    /// Gives the real terminal any modes that the child has set. Programs print after setting them.
    pub fn copy_modes(&mut self) {
        let Some(Ok(mut wanted)) = self.child_end.as_ref().map(tcgetattr) else { return };
        if wanted.local_modes == self.initial {
            return self.restore_modes();
        }
        let Ok(present) = tcgetattr(self.real) else { return };
        if present.local_modes == wanted.local_modes || !is_foreground(self.real) {
            return;
        }
        wanted.output_modes = present.output_modes;
        if self.borrowed.is_none() {
            let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
            let Ok(keyboard) = open("/dev/tty", flags, Mode::empty()) else { return };
            self.borrowed = Some((keyboard, present));
        }
        let _ = tcsetattr(self.real, OptionalActions::Now, &wanted);
    }

    fn restore_modes(&mut self) {
        if let Some((_, modes)) = self.borrowed.take().filter(|_| is_foreground(self.real)) {
            let _ = tcsetattr(self.real, OptionalActions::Now, &modes);
        }
    }

    /// What to poll while the child may be waiting for keys on the pseudo-terminal.
    pub fn keyboard(&self) -> Option<BorrowedFd<'_>> {
        self.borrowed.as_ref().map(|(keyboard, _)| keyboard.as_fd())
    }

    /// Passes on the keys that the child does not take from the real terminal itself.
    pub fn forward_keys(&mut self, our_end: BorrowedFd) {
        // Long enough for a child that reads the real terminal to get there first.
        std::thread::sleep(Duration::from_millis(10));
        self.copy_modes();
        let Some(keyboard) = self.keyboard() else { return };
        // Keys that are typed while we are in the background, or after a hang-up, are not ours.
        if !is_foreground(self.real) {
            return self.restore_modes();
        }
        let mut keys = [0; 256];
        if unread(keyboard) > 0
            && let Ok(count) = read(keyboard, &mut keys)
        {
            let _ = write(our_end, &keys[..count]);
        }
    }
}

impl Drop for PtyMirror {
    fn drop(&mut self) {
        self.restore_modes();
    }
}
