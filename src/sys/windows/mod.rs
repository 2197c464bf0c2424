//! The system calls of Windows 10 and later.

mod command_line;
mod console;
mod descriptor;
mod event;
mod files;
mod job;
mod lock;
mod peek;
mod pipe;
mod program;
mod readers;
mod relay;
mod signals;
mod spawn;
mod startup;
mod system;
mod watch;
mod worker;
mod writer;

use std::io;
use std::os::windows::io::{FromRawHandle, OwnedHandle};

pub use console::{has_terminal, is_foreground, is_taken_over, terminal_width};
pub use descriptor::{
    Descriptor, STDERR, STDIN, STDOUT, Stdout, is_same_descriptor, null, open_output, own_output,
    reader_is_gone, same_place, write_stderr,
};
pub use event::wait_for_any;
pub use files::{
    check_writable, create_private_folder, file_size, free_space, is_at, let_be_replaced,
    open_input, os_string, private_file, read_at, reserve, usual_permissions, write_at,
};
pub use job::Job;
pub use lock::{FileLock, claim_file, try_lock};
pub use peek::Peeker;
pub use pipe::{PipeReader, PipeWriter};
pub use program::find_program;
pub use readers::{is_seen_with_stderr, is_step_log};
pub use relay::detach_relay;
pub use signals::Signals;
pub use spawn::{Process, spawn};
pub use startup::{enter, make_room_for};
pub use system::{
    check_socket_path, connect_socket, home_folder, prepare_host_lookups, random_bytes,
};
pub use watch::{Waker, Watch};
use windows_sys::Win32::Foundation::{HANDLE, INVALID_HANDLE_VALUE};
use windows_sys::core::BOOL;
pub use writer::Writer;

use super::Kind;

/// For a call that returns zero when it fails.
fn check(result: BOOL) -> io::Result<()> {
    if result == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// For a call that returns a handle.
///
/// # Safety
/// The call has just made the handle, or failed, and nothing else will close it.
unsafe fn own(handle: HANDLE) -> io::Result<OwnedHandle> {
    if handle.is_null() || handle == INVALID_HANDLE_VALUE {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: it is open, and the caller gives it up.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

/// With the NUL that ends it.
fn wide(text: impl AsRef<std::ffi::OsStr>) -> Vec<u16> {
    std::os::windows::ffi::OsStrExt::encode_wide(text.as_ref()).chain([0]).collect()
}
