//! Finding the file that a command names.

use std::env;
use std::path::{self, Path, PathBuf};

/// What Windows can start, in its usual order. `PATHEXT` also lists documents, such as `.js`.
const EXTENSIONS: [&str; 4] = [".com", ".exe", ".bat", ".cmd"];

pub fn find_program(program: &str) -> Option<PathBuf> {
    locate(program.as_ref())
}

/// As in PowerShell, the working folder is not searched: a download there could stand in for `git`.
pub(super) fn locate(program: &Path) -> Option<PathBuf> {
    let folders: Vec<_> = if program.file_name()? == program {
        let search_path = env::var_os("PATH").unwrap_or_default();
        let listed = env::split_paths(&search_path).filter(|folder| folder != "");
        listed.chain([system_folder()]).collect()
    } else {
        vec![PathBuf::new()]
    };
    let listed = env::var("PATHEXT").unwrap_or(EXTENSIONS.join(";")).to_ascii_lowercase();
    // A file with no extension, such as `npm` beside `npm.cmd`, is a script for Git Bash.
    let mut endings = Vec::from_iter(program.extension().map(|_| ""));
    endings.extend(listed.split(';').filter(|extension| EXTENSIONS.contains(extension)));
    for folder in folders {
        for ending in &endings {
            let mut file = folder.join(program).into_os_string();
            file.push(ending);
            // The link to a Store app, such as `winget.exe`, can be started but not followed.
            if Path::new(&file).symlink_metadata().is_ok_and(|status| !status.is_dir()) {
                return path::absolute(file).ok();
            }
        }
    }
    None
}

pub(super) fn system_folder() -> PathBuf {
    PathBuf::from(env::var_os("SystemRoot").unwrap_or(r"C:\Windows".into())).join("System32")
}
