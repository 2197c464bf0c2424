//! The system calls of Linux, macOS and their kin.

mod catch;
mod descriptor;
mod files;
mod lock;
mod peek;
mod poll;
mod process;
mod relay;
mod socket;
mod spawn;
mod startup;
mod system;
mod terminal;
mod watch;
mod writer;

#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(target_os = "macos", path = "macos/mod.rs")]
mod platform;

pub use catch::{Received, Signals};
pub use descriptor::{
    Kind, STDERR, STDIN, STDOUT, Stdout, inherited_input, null, open_output, own_output, pipe,
    read_some, reader_is_gone, same_place, unread, write_all, write_stderr,
};
pub use files::{
    check_writable, create_private_folder, free_space, is_at, is_same_file, open_input, os_string,
    private_file, read_at, usual_permissions, write_at,
};
pub use lock::{FileLock, claim_file};
pub use peek::{Peeked, Peeker};
pub use platform::{
    Mark, RECHECK, adopt_orphans, environment_of, is_seen_with_stderr, is_step_log, pids,
    pipe_to_file, prepare_host_lookups, process, reserve, reserve_output, resize_pipe,
    watch_touches,
};
pub use poll::{Interest, Poll};
pub use process::{Activity, Pid, Process, processes, reap};
pub use relay::detach_relay;
pub use socket::{check_socket_path, connect_socket};
pub use spawn::{Group, Launch, exec, find_program, spawn};
pub use startup::{Room, enter, make_room_for};
pub use system::{home_folder, host_name, random_bytes, set_variable};
pub use terminal::{PtyMirror, has_terminal, is_foreground, is_taken_over, terminal_width};
pub use watch::{Waker, Watch};
pub use writer::Writer;
