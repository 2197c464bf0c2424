//! What the rest of the program needs from files, where the standard library's way is not portable.

use std::ffi::OsString;
use std::fs::{self, File, OpenOptions, Permissions};
use std::io::{self, ErrorKind};
use std::os::windows::fs::{FileExt, OpenOptionsExt};
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::path::Path;
use std::{ptr, thread};

use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, GetDiskFreeSpaceExW, GetFileInformationByHandle,
};

use super::{Kind, STDIN, check, null, wide};

/// The bytes are UTF-8.
pub fn os_string(bytes: Vec<u8>) -> OsString {
    String::from_utf8_lossy(&bytes).into_owned().into()
}

/// A new file is as private as its folder.
pub fn private_file() -> OpenOptions {
    File::options()
}

/// A new file takes them from its folder.
pub fn usual_permissions() -> Option<Permissions> {
    None
}

/// It is as private as the folder above it.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

pub fn check_writable(folder: &Path) -> io::Result<()> {
    tempfile::tempfile_in(folder).map(drop)
}

/// Opens a file to watch and read. `-` is stdin.
pub fn open_input(path: &Path) -> io::Result<File> {
    if path != "-" {
        return File::open(path);
    }
    if Kind::of(STDIN) != Kind::Terminal {
        return STDIN.file().try_clone();
    }
    // A console cannot tell when a whole line has been typed, but a pipe can.
    let (reader, mut writer) = io::pipe()?;
    thread::Builder::new().spawn(move || io::copy(&mut io::stdin(), &mut writer))?;
    Ok(OwnedHandle::from(reader).into())
}

/// `None` for a pipe or a device.
pub fn file_size(file: &File) -> io::Result<Option<u64>> {
    // The metadata of a pipe calls it a file.
    match Kind::of_file(file) {
        Kind::File => Ok(Some(file.metadata()?.len())),
        _ => Ok(None),
    }
}

/// Windows does not replace a file that is open, so this closes it. Reads find the end from now on.
pub fn let_be_replaced(file: &mut File) -> io::Result<()> {
    *file = null()?.file().try_clone()?;
    Ok(())
}

/// Whether the path leads to this open file.
pub fn is_at(file: &File, path: &Path) -> bool {
    // With no access asked for, it opens whatever others hold it for.
    File::options().access_mode(0).open(path).is_ok_and(|named| is_same_file(file, &named))
}

pub(super) fn is_same_file(one: &File, other: &File) -> bool {
    let identity = |file: &File| {
        if Kind::of_file(file) != Kind::File {
            return None;
        }
        let mut info = BY_HANDLE_FILE_INFORMATION::default();
        // SAFETY: the call writes only to `info`.
        check(unsafe { GetFileInformationByHandle(file.as_raw_handle(), &mut info) }).ok()?;
        Some((info.dwVolumeSerialNumber, info.nFileIndexHigh, info.nFileIndexLow))
    };
    identity(one).is_some_and(|found| Some(found) == identity(other))
}

// Only a pipe's read or write is short, but for the end of a file or of a disk.

pub fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    let is_whole = file.seek_read(bytes, offset)? == bytes.len();
    if is_whole { Ok(()) } else { Err(ErrorKind::UnexpectedEof.into()) }
}

pub fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    let is_whole = file.seek_write(bytes, offset)? == bytes.len();
    if is_whole { Ok(()) } else { Err(ErrorKind::StorageFull.into()) }
}

/// Windows sets space aside by itself as a file grows.
pub fn reserve(_: &File, _offset: u64, _size: u64) {}

/// For a temporary file.
pub fn free_space(_: &File) -> Option<u64> {
    let (folder, mut free) = (wide(tempfile::env::temp_dir()), 0);
    // SAFETY: the name ends with a NUL, and the call writes only to `free`.
    check(unsafe {
        GetDiskFreeSpaceExW(folder.as_ptr(), &mut free, ptr::null_mut(), ptr::null_mut())
    })
    .ok()?;
    Some(free)
}
