//! What the rest of the program needs from files, where the standard library's way is not portable.

use std::ffi::OsString;
use std::fs::{DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use rustix::fs::{Access, access, fstatvfs};

pub fn os_string(bytes: Vec<u8>) -> OsString {
    OsString::from_vec(bytes)
}

/// Options that create a file which only its user can read.
pub fn private_file() -> OpenOptions {
    File::options().mode(0o600).clone()
}

/// What any new file gets, before the umask.
pub fn usual_permissions() -> Option<Permissions> {
    Some(Permissions::from_mode(0o666))
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub fn check_writable(path: &Path) -> io::Result<()> {
    Ok(access(path, Access::WRITE_OK)?)
}

/// Opens a file to watch and read, without waiting for a named pipe to have a writer. `-` is stdin.
pub fn open_input(path: &Path) -> io::Result<File> {
    if path == "-" {
        return super::STDIN.try_clone_to_owned().map(File::from);
    }
    File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)
}

/// `None` for a pipe or a device.
pub fn file_size(file: &File) -> io::Result<Option<u64>> {
    Ok(Some(file.metadata()?).filter(Metadata::is_file).map(|status| status.len()))
}

/// An open file can be replaced as it is, and still be read afterwards.
pub fn let_be_replaced(_: &mut File) -> io::Result<()> {
    Ok(())
}

/// Whether the path leads to this open file.
pub fn is_at(file: &File, path: &Path) -> bool {
    let (Ok(open), Ok(named)) = (file.metadata(), path.metadata()) else { return false };
    is_same_file(&open, &named)
}

pub fn is_same_file(one: &Metadata, other: &Metadata) -> bool {
    (one.dev(), one.ino()) == (other.dev(), other.ino())
}

pub fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    file.read_exact_at(bytes, offset)
}

pub fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    file.write_all_at(bytes, offset)
}

pub fn free_space(file: &File) -> Option<u64> {
    // A file system that reports no size at all has no known limit.
    let volume = fstatvfs(file).ok().filter(|volume| volume.f_blocks > 0)?;
    Some(volume.f_bavail.saturating_mul(volume.f_frsize))
}
