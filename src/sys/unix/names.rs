//! Looking up users and hosts in a static program, which crashes if it loads an NSS module, such
//! as systemd's. `files` and `dns` are built into glibc.

use std::env;
use std::ffi::CStr;
use std::net::ToSocketAddrs;

pub fn avoid_name_modules() {
    look_only_in(c"passwd", c"files");
}

/// Call it only before any other thread has started.
pub fn prepare_host_lookups() {
    // With no /etc/host.conf, as in an empty container, glibc takes only a name's first line in
    // /etc/hosts. It reads this variable once, at the first lookup, so no child need inherit it.
    const EVERY_LINE: &str = "RESOLV_MULTI";
    if look_only_in(c"hosts", c"files") && env::var_os(EVERY_LINE).is_none() {
        crate::sys::set_variable(EVERY_LINE, "on");
        let _ = ("localhost", 0).to_socket_addrs();
        // SAFETY: with one thread, nothing reads the environment meanwhile.
        unsafe { env::remove_var(EVERY_LINE) };
    }
    look_only_in(c"hosts", c"files dns");
}

/// Does nothing in a dynamic program, and returns whether this is a static one.
#[cfg(target_env = "gnu")]
fn look_only_in(database: &CStr, services: &CStr) -> bool {
    use std::ffi::{c_char, c_int};
    unsafe extern "C" {
        fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
    }
    // SAFETY: both strings are valid. `AT_BASE` is the loader's address, if there is one.
    unsafe {
        libc::getauxval(libc::AT_BASE) == 0
            && __nss_configure_lookup(database.as_ptr(), services.as_ptr()) == 0
    }
}

#[cfg(not(target_env = "gnu"))]
fn look_only_in(_database: &CStr, _services: &CStr) -> bool {
    false
}
