//! Guessing what was meant by a command that was not found.

use std::env;
use std::path::Path;

use crate::sys;

const CMD_BUILT_INS: &str = "copy del dir echo exit md mkdir mklink move rd ren rmdir start type";

/// `program` is as notices show it.
pub fn for_missing(program: &str) -> Option<String> {
    // This is how bash passes on `export -f`.
    let is_function = env::var_os(format!("BASH_FUNC_{program}%%")).is_some();
    Some(match program {
        _ if is_function => format!("it is a shell function, so write -c '{program} ARG...'"),
        _ if program.parse::<u64>().is_ok() => {
            format!("for a count, write --attempts {program} or --max-retries {program}")
        }
        _ if program.ends_with("=...") => "to set a variable, put env before it".into(),
        _ if program.ends_with("...") => "to run a line of shell, use -c".into(),
        _ if cfg!(windows) && CMD_BUILT_INS.split(' ').any(|name| name == program) => {
            "it is built into cmd, so use -c".into()
        }
        _ if cfg!(windows) && sys::find_program(&format!("./{program}")).is_some() => {
            format!("for the one in this folder, write .\\{program}")
        }
        _ if program.contains('/') && Path::new(program).exists() => {
            "the file is there, so check the interpreter on its #! line, and for CRLF line ends"
                .into()
        }
        _ => return None,
    })
}
