//! The system calls of Linux, macOS and FreeBSD.
//!
//! Each system's folder has what it does its own way. With `--cfg like_macos`, Linux makes the calls
//! that macOS does, so that the tests can run them; only the facts about other processes stay its own.

mod catch;
mod descriptor;
mod files;
mod lent;
mod lock;
mod names;
mod open;
mod peek;
mod poll;
mod process;
mod readers;
mod relay;
mod socket;
mod spawn;
mod startup;
mod stdin_owner;
mod system;
mod terminal;
mod watch;
mod writer;

#[cfg_attr(all(target_os = "linux", not(like_macos)), path = "linux/mod.rs")]
#[cfg_attr(any(target_os = "macos", like_macos), path = "macos/mod.rs")]
#[cfg_attr(target_os = "freebsd", path = "freebsd/mod.rs")]
mod platform;
#[cfg(any(not(target_os = "linux"), like_macos))]
mod portable;

#[cfg_attr(target_os = "linux", path = "linux/descriptors.rs")]
#[cfg_attr(target_os = "macos", path = "macos/descriptors.rs")]
#[cfg_attr(target_os = "freebsd", path = "freebsd/descriptors.rs")]
mod descriptors;
#[cfg(not(target_os = "linux"))]
mod sysctl;
#[cfg_attr(target_os = "linux", path = "linux/table.rs")]
#[cfg_attr(target_os = "macos", path = "macos/table.rs")]
#[cfg_attr(target_os = "freebsd", path = "freebsd/table.rs")]
mod table;

pub use catch::{Received, Signals};
pub use descriptor::{
    Descriptor, PipeReader, STDERR, STDIN, STDOUT, Stdout, inherited_input, is_same_descriptor,
    null, open_output, own_output, pipe, read_some, reader_is_gone, same_place, unread, write_all,
    write_stderr,
};
pub use files::{
    check_writable, create_private_folder, file_size, free_space, is_at, is_same_file,
    let_be_replaced, open_input, os_string, private_file, read_at, usual_permissions, write_at,
};
pub use lent::LentPipe;
pub use lock::{FileLock, claim_file, try_lock};
pub use names::prepare_host_lookups;
pub use peek::{Peeked, Peeker};
pub use platform::{
    ADOPTS_ORPHANS, Mark, adopt_orphans, copy_pipe, pipe_to_file, reserve, reserve_output,
    resize_pipe, unread_at_other_end, watch_touches,
};
pub use poll::{Interest, Poll};
pub use process::{Activity, Pid, Process, reap, variable_of};
pub use readers::{is_seen_with_stderr, is_step_log};
pub use relay::detach_relay;
pub use socket::{check_socket_path, connect_socket};
pub use spawn::{exec, find_program, spawn};
pub use startup::{enter, make_room_for};
pub use stdin_owner::StdinOwner;
pub use system::{home_folder, host_name, random_bytes, set_variable};
pub use table::{pids, process, processes};
pub use terminal::{PtyMirror, has_terminal, is_foreground, is_taken_over, terminal_width};
pub use watch::{Waker, Watch};
pub use writer::Writer;

use super::Kind;
