//! Asking the kernel of macOS or FreeBSD about processes.

use std::ffi::c_int;
use std::{io, ptr};

/// Asks for the size and then for the value, and again if it has grown in between.
pub fn read(name: &[c_int]) -> io::Result<Vec<u8>> {
    let ask = |buffer: *mut u8, mut length: usize| {
        // SAFETY: `buffer` is null or has `length` bytes, and the name is only read.
        let status = unsafe {
            let (words, count) = (name.as_ptr().cast_mut(), name.len() as _);
            libc::sysctl(words, count, buffer.cast(), &mut length, ptr::null_mut(), 0)
        };
        if status == 0 { Ok(length) } else { Err(io::Error::last_os_error()) }
    };
    let mut tries = 0;
    loop {
        let mut bytes = vec![0; ask(ptr::null_mut(), 0)?];
        match ask(bytes.as_mut_ptr(), bytes.len()) {
            Err(error) if error.raw_os_error() == Some(libc::ENOMEM) && tries < 10 => tries += 1,
            filled => {
                bytes.truncate(filled?);
                return Ok(bytes);
            }
        }
    }
}

/// The same for an array of structures.
///
/// # Safety
/// Any bytes make a valid `T`.
pub unsafe fn read_rows<T>(name: &[c_int]) -> Vec<T> {
    let bytes = read(name).unwrap_or_default();
    // SAFETY: each piece has the size of a `T`.
    let row = |piece: &[u8]| unsafe { piece.as_ptr().cast::<T>().read_unaligned() };
    bytes.chunks_exact(size_of::<T>()).map(row).collect()
}
