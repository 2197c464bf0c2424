//! Our own console.

use std::io::{self, Write};
use std::os::windows::io::AsRawHandle;
use std::ptr;

use windows_sys::Win32::System::Console::{
    CONSOLE_MODE, CONSOLE_SCREEN_BUFFER_INFO, ENABLE_ECHO_INPUT,
    ENABLE_VIRTUAL_TERMINAL_PROCESSING, GetConsoleCP, GetConsoleMode, GetConsoleScreenBufferInfo,
    SetConsoleMode, WriteConsoleW,
};

use super::{Descriptor, STDIN, check};

pub fn has_terminal() -> bool {
    // SAFETY: the call has no memory effects. With no console it returns zero.
    unsafe { GetConsoleCP() != 0 }
}

/// Windows has no background jobs.
pub fn is_foreground(_: Descriptor) -> bool {
    true
}

/// Whether a password prompt or a pager has turned the console's echo off.
pub fn is_taken_over(_: Descriptor) -> bool {
    mode(STDIN).is_some_and(|mode| mode & ENABLE_ECHO_INPUT == 0)
}

pub fn terminal_width(terminal: Descriptor) -> Option<usize> {
    let mut info = CONSOLE_SCREEN_BUFFER_INFO::default();
    // SAFETY: the call writes only to `info`.
    check(unsafe { GetConsoleScreenBufferInfo(terminal.file().as_raw_handle(), &mut info) })
        .ok()?;
    usize::try_from(info.srWindow.Right - info.srWindow.Left + 1).ok().filter(|&width| width > 0)
}

/// `None` for anything but a console.
pub(super) fn mode(descriptor: Descriptor) -> Option<CONSOLE_MODE> {
    let mut mode = 0;
    // SAFETY: the call writes only to `mode`.
    check(unsafe { GetConsoleMode(descriptor.file().as_raw_handle(), &mut mode) }).ok()?;
    Some(mode)
}

/// Shows UTF-8 and escape sequences whatever the console is set to. Other bytes are taken to be in
/// its code page, which is what older programs print.
pub(super) struct ConsoleWriter {
    console: Descriptor,
    /// The start of a character whose end has yet to come.
    partial: Vec<u8>,
}

impl ConsoleWriter {
    pub fn of(console: Descriptor) -> Option<Self> {
        mode(console).map(|_| Self { console, partial: Vec::new() })
    }

    fn set_mode(&self, mode: CONSOLE_MODE) {
        // SAFETY: the call has no memory effects.
        unsafe { SetConsoleMode(self.console.file().as_raw_handle(), mode) };
    }

    fn show(&mut self, mut bytes: Vec<u8>) -> io::Result<()> {
        match str::from_utf8(&bytes) {
            Err(error) if error.error_len().is_some() => {
                return self.console.file().write_all(&bytes);
            }
            Err(error) => self.partial = bytes.split_off(error.valid_up_to()),
            Ok(_) => {}
        }
        let units: Vec<_> = String::from_utf8_lossy(&bytes).encode_utf16().collect();
        let (handle, mut rest) = (self.console.file().as_raw_handle(), &units[..]);
        while !rest.is_empty() {
            let mut count = 0;
            // SAFETY: the call reads as many units as `rest` has, and writes only to `count`.
            check(unsafe {
                WriteConsoleW(handle, rest.as_ptr(), rest.len() as u32, &mut count, ptr::null())
            })?;
            rest = &rest[count as usize..];
        }
        Ok(())
    }
}

impl Write for ConsoleWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // The mode is shared with the command and the shell, so it is changed only for the moment.
        let plain_mode =
            mode(self.console).filter(|mode| mode & ENABLE_VIRTUAL_TERMINAL_PROCESSING == 0);
        if let Some(mode) = plain_mode {
            self.set_mode(mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
        }
        let whole = [&std::mem::take(&mut self.partial), bytes].concat();
        let result = self.show(whole);
        if let Some(mode) = plain_mode {
            self.set_mode(mode);
        }
        result.map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
