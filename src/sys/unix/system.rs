//! What the machine itself is asked for.

use std::io;
use std::path::PathBuf;

/// Random bytes from the kernel. They need no `/dev`, so an empty container has them too.
pub fn random_bytes<const N: usize>() -> io::Result<[u8; N]> {
    // musl has it too, but the libc crate does not say so.
    unsafe extern "C" {
        fn getentropy(buffer: *mut u8, length: usize) -> std::ffi::c_int;
    }
    let mut bytes = [0; N];
    // SAFETY: the buffer holds `N` bytes.
    match unsafe { getentropy(bytes.as_mut_ptr(), N) } {
        0 => Ok(bytes),
        _ => Err(io::Error::last_os_error()),
    }
}

/// Changes our own environment. Call it only before any other thread has started.
pub fn set_variable(name: &str, value: &str) {
    // SAFETY: with one thread, nothing reads the environment meanwhile.
    unsafe { std::env::set_var(name, value) };
}

pub fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().into_owned()
}

/// `HOME`, or else the user's entry in the system's database.
pub fn home_folder() -> Option<PathBuf> {
    super::names::avoid_name_modules();
    std::env::home_dir()
}
