//! Joining a command's words into the one line that Windows passes on. Each program splits it again
//! by rules of its own.

use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::os::windows::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::{env, iter, slice};

use windows_sys::Win32::System::Environment::GetCommandLineW;

use super::program::system_folder;

const QUOTE: u16 = b'"' as u16;
const BACKSLASH: u16 = b'\\' as u16;
const LONGEST_FOR_CMD: usize = 8191;

/// Holds a percent sign. cmd has no escape for one, but does not expand what it has just expanded.
pub const PERCENT_VARIABLE: &str = "RETRY_PERCENT";

pub struct CommandLine {
    pub program: PathBuf,
    pub text: OsString,
    pub uses_percent_variable: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Rules {
    /// Those of Microsoft's C library, which most programs follow.
    C,
    /// cmd's, for a batch file that hands its arguments on to such a program.
    Batch,
    /// Those of Git Bash's and Cygwin's programs.
    Msys,
}

impl CommandLine {
    pub fn new(program: PathBuf, arguments: &[OsString]) -> io::Result<Self> {
        let is = |part: Option<&OsStr>, name: &str| {
            part.is_some_and(|part| part.eq_ignore_ascii_case(name))
        };
        if is(program.extension(), "cmd") || is(program.extension(), "bat") {
            return Self::batch(&program, arguments);
        }
        let is_msys = ["sh", "bash"].iter().any(|shell| is(program.file_stem(), shell))
            || ["msys-2.0.dll", "cygwin1.dll"]
                .iter()
                .any(|dll| program.with_file_name(dll).exists());
        let mut text = enclose(program.as_ref());
        match (typed(arguments), arguments) {
            _ if is_msys => text.push(join(arguments, Rules::Msys)),
            (Some(typed), _) => text.push(typed),
            // With `/s`, cmd runs all that is between the outer quotes.
            (None, [options @ .., script])
                if is(program.file_stem(), "cmd")
                    && options.ends_with(&["/s".into(), "/c".into()]) =>
            {
                text.extend([join(options, Rules::C), " ".into(), enclose(script)]);
            }
            (None, _) => text.push(join(arguments, Rules::C)),
        }
        Ok(Self { program, text, uses_percent_variable: false })
    }

    fn batch(file: &Path, arguments: &[OsString]) -> io::Result<Self> {
        let refuse = |why| Err(io::Error::new(ErrorKind::ArgumentListTooLong, why));
        let mut script = quote(file.as_ref(), Rules::Batch);
        script.push(join(arguments, Rules::Batch));
        if script.as_encoded_bytes().iter().any(|byte| b"\r\n".contains(byte)) {
            return refuse("a batch file cannot take an argument that has a line end");
        }
        let mut text = OsString::from("cmd.exe /d /e:on /v:off /s /c ");
        text.push(enclose(&script));
        if text.encode_wide().count() > LONGEST_FOR_CMD {
            return refuse("a batch file cannot take a command line of over 8191 characters");
        }
        let uses_percent_variable = script.as_encoded_bytes().contains(&b'%');
        Ok(Self { program: system_folder().join("cmd.exe"), text, uses_percent_variable })
    }
}

fn enclose(text: &OsStr) -> OsString {
    ["\"".as_ref(), text, "\"".as_ref()].join(OsStr::new(""))
}

/// With a space before each.
fn join(words: &[OsString], rules: Rules) -> OsString {
    words.iter().flat_map(|word| [" ".into(), quote(word, rules)]).collect()
}

fn quote(word: &OsStr, rules: Rules) -> OsString {
    let plain: &[u8] = if rules == Rules::Msys { b"+-./:_" } else { b"+-./:@\\_" };
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || plain.contains(byte);
    if !word.is_empty() && word.as_encoded_bytes().iter().all(is_plain) {
        return word.into();
    }
    let (mut quoted, mut backslashes) = (vec![QUOTE], 0);
    for unit in word.encode_wide() {
        match (unit, rules) {
            (QUOTE | BACKSLASH, Rules::Msys) => quoted.extend([BACKSLASH, unit]),
            (QUOTE, _) => {
                // Backslashes escape only before a quote. cmd takes none for an escape.
                quoted.extend(iter::repeat_n(BACKSLASH, backslashes));
                quoted.extend([if rules == Rules::Batch { QUOTE } else { BACKSLASH }, QUOTE]);
            }
            (_, Rules::Batch) if unit == u16::from(b'%') => {
                quoted.extend(format!("%{PERCENT_VARIABLE}%").encode_utf16());
            }
            _ => quoted.push(unit),
        }
        backslashes = if unit == BACKSLASH && rules != Rules::Msys { backslashes + 1 } else { 0 };
    }
    quoted.extend(iter::repeat_n(BACKSLASH, backslashes));
    quoted.push(QUOTE);
    OsString::from_wide(&quoted)
}

/// The end of our own command line, if that is where these arguments come from. Passing it on as it
/// was typed suits a program with any rules, such as `msiexec NAME="a b"`.
fn typed(arguments: &[OsString]) -> Option<OsString> {
    let own: Vec<_> = env::args_os().collect();
    let skipped = own.strip_suffix(arguments)?.len();
    let line = own_line();
    let (mut ended, mut is_quoted, mut is_escaped, mut is_in_word) = (0, false, false, false);
    for (place, &unit) in line.iter().enumerate() {
        let is_gap = !is_quoted && b" \t".map(u16::from).contains(&unit);
        ended += usize::from(is_gap && is_in_word);
        if ended == skipped {
            return Some(OsString::from_wide(&line[place..]));
        }
        is_in_word = !is_gap;
        is_quoted ^= unit == QUOTE && !is_escaped;
        is_escaped = unit == BACKSLASH && !is_escaped;
    }
    None
}

fn own_line() -> &'static [u16] {
    // SAFETY: the line ends with a NUL, and stays as it is for the process's life.
    unsafe {
        let start = GetCommandLineW();
        slice::from_raw_parts(start, (0..).take_while(|&place| *start.add(place) != 0).count())
    }
}
