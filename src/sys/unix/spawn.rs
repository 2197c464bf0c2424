//! Starting a child as a shell would, with the state that we ourselves inherited.

use std::convert::Infallible;
use std::ffi::{CStr, CString, OsStr, OsString, c_char};
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::{env, io, ptr};

use rustix::fs::{Access, Mode, OFlags, access, open};
use rustix::io::{Errno, read};
use rustix::process::{Resource, chdir, setrlimit, setsid};

use super::startup::DESCRIPTOR_LIMIT;
use super::{Mark, Pid, catch, platform};
use crate::policy::SpawnError;
use crate::sys::{Group, Launch};

impl SpawnError {
    pub fn of(error: &io::Error) -> Self {
        match Errno::from_io_error(error) {
            Some(Errno::NOENT | Errno::NOTDIR) => Self::NotFound,
            Some(Errno::AGAIN | Errno::TXTBSY | Errno::NOMEM | Errno::MFILE | Errno::NFILE) => {
                Self::Transient
            }
            Some(Errno::TOOBIG) => Self::TooLong,
            _ => Self::NotExecutable,
        }
    }
}

/// `descriptors` says what the child has under each of these numbers. It inherits the others.
pub fn spawn(
    launch: &Launch,
    descriptors: &[(RawFd, BorrowedFd)],
    mark: Option<Mark>,
) -> io::Result<Pid> {
    // SAFETY: the child neither allocates nor takes a lock, and writes to no memory but the image.
    with_image(launch, descriptors, mark, |image| unsafe {
        platform::start_child(&mut || {
            catch::note_new_child();
            image.exec()
        })
    })
}

/// Replaces this process with the command. After a failure, it is fit only to report that and exit.
pub fn exec(launch: &Launch) -> io::Result<Infallible> {
    platform::disown_orphans();
    let failure = with_image(launch, &[], None, |image| Ok(image.exec()?));
    catch::silence_failed_writes();
    failure
}

fn with_image<T>(
    launch: &Launch,
    descriptors: &[(RawFd, BorrowedFd)],
    mark: Option<Mark>,
    start: impl FnOnce(&mut Image) -> io::Result<T>,
) -> io::Result<T> {
    let program = launch.argv.first().ok_or(Errno::NOENT)?;
    let search_path = match launch.env.iter().find(|(name, _)| *name == "PATH") {
        Some((_, value)) => value.clone(),
        None => env::var_os("PATH"),
    };
    let paths = c_strings(candidates(program, search_path).map(PathBuf::into_os_string))?;
    let words = c_strings(launch.argv.iter().cloned())?;
    let set = |(name, value): &(&OsStr, Option<OsString>)| Some(entry(name, value.as_ref()?));
    let marking = mark.and_then(Mark::variable);
    let marking = marking.map(|(name, value)| (OsStr::new(name), Some(value.into())));
    let changes = || launch.env.iter().chain(&marking);
    let added = c_strings(changes().filter_map(set))?;
    let kept = own_environment()
        .iter()
        .filter(|(name, _)| changes().all(|(changed, _)| changed != name))
        .map(|(_, entry)| entry);
    let shell = c"/bin/sh".to_owned();

    start(&mut Image {
        paths: &paths,
        argv: pointers([&shell].into_iter().chain(&words)),
        envp: pointers(kept.chain(&added)),
        folder: launch.folder.map(|path| CString::new(path.as_os_str().as_bytes())).transpose()?,
        descriptors,
        mark,
        group: launch.group,
    })
}

/// The executable file that `program` names on our `PATH`.
pub fn find_program(program: &str) -> Option<PathBuf> {
    candidates(program.as_ref(), env::var_os("PATH"))
        .find(|path| access(path, Access::EXEC_OK).is_ok())
}

fn candidates(program: &OsStr, search_path: Option<OsString>) -> impl Iterator<Item = PathBuf> {
    let folders: Vec<_> = if program.is_empty() || program.as_bytes().contains(&b'/') {
        vec![PathBuf::new()]
    } else {
        env::split_paths(&search_path.unwrap_or("/usr/local/bin:/usr/bin:/bin".into())).collect()
    };
    folders.into_iter().map(move |folder| folder.join(program))
}

fn own_environment() -> &'static [(OsString, CString)] {
    static ENTRIES: OnceLock<Vec<(OsString, CString)>> = OnceLock::new();
    ENTRIES.get_or_init(|| {
        let with_entry = |(name, value): (OsString, OsString)| {
            let entry = CString::new(entry(&name, &value).into_vec()).ok()?;
            Some((name, entry))
        };
        env::vars_os().filter_map(with_entry).collect()
    })
}

fn entry(name: &OsStr, value: &OsStr) -> OsString {
    [name, value].join("=".as_ref())
}

fn c_strings(texts: impl Iterator<Item = OsString>) -> io::Result<Vec<CString>> {
    texts.map(|text| Ok(CString::new(text.into_vec())?)).collect()
}

fn pointers<'a>(strings: impl Iterator<Item = &'a CString>) -> Vec<*const c_char> {
    strings.map(|string| string.as_ptr()).chain([ptr::null()]).collect()
}

/// All that the child needs, made ready beforehand: it may not allocate.
struct Image<'a> {
    paths: &'a [CString],
    /// `/bin/sh`, then the command's words.
    argv: Vec<*const c_char>,
    envp: Vec<*const c_char>,
    folder: Option<CString>,
    descriptors: &'a [(RawFd, BorrowedFd<'a>)],
    mark: Option<Mark>,
    group: Group,
}

impl Image<'_> {
    fn exec(&mut self) -> Result<Infallible, Errno> {
        if self.group == Group::Own {
            setsid()?;
        }
        if let Some(folder) = &self.folder {
            chdir(folder.as_c_str())?;
        }
        for (number, source) in self.descriptors {
            // SAFETY: this replaces a descriptor in the child's own table, just before `exec`.
            if unsafe { libc::dup2(source.as_raw_fd(), *number) } < 0 {
                return Err(last_error());
            }
        }
        if let Some(mark) = self.mark {
            mark.put_on_self();
        }
        if let Some(limit) = DESCRIPTOR_LIMIT.get() {
            setrlimit(Resource::Nofile, *limit)?;
        }
        catch::restore_inherited();

        let mut failure = Errno::NOENT;
        for path in self.paths {
            match self.execve(path.as_ptr(), 1) {
                // A script with no `#!` line.
                Errno::NOEXEC if is_text(path) => {
                    self.argv[1] = path.as_ptr();
                    return Err(self.execve(self.argv[0], 0));
                }
                Errno::NOENT | Errno::NOTDIR => {}
                // A folder on the path that we may not enter says nothing about the program.
                Errno::ACCESS
                    if self.paths.len() > 1 && access(&**path, Access::EXISTS).is_err() => {}
                Errno::ACCESS => failure = Errno::ACCESS,
                other => return Err(other),
            }
        }
        Err(failure)
    }

    fn execve(&self, path: *const c_char, first_word: usize) -> Errno {
        // SAFETY: both arrays end with a null, and every string outlives the call.
        unsafe { libc::execve(path, self.argv[first_word..].as_ptr(), self.envp.as_ptr()) };
        last_error()
    }
}

fn last_error() -> Errno {
    Errno::from_io_error(&io::Error::last_os_error()).unwrap_or(Errno::INVAL)
}

/// As shells judge it: a NUL in the first line marks a binary, perhaps for another machine.
fn is_text(path: &CStr) -> bool {
    let mut start = [0; 128];
    let file = open(path, OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty());
    let count = file.and_then(|file| read(file, &mut start)).unwrap_or(0);
    !start[..count].iter().take_while(|&&byte| byte != b'\n').any(|&byte| byte == 0)
}
