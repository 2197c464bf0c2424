//! The shell that runs `-c` and the hooks.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::Path;

use anyhow::{Result, ensure};

use crate::sys;

/// Only Windows reads it, where no one shell suits everybody.
const VARIABLE: &str = "RETRY_SHELL";

pub struct Shell {
    pub program: OsString,
    pub syntax: Syntax,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Sh,
    Cmd,
    PowerShell,
}

impl Syntax {
    /// Of a shell's name or path.
    pub fn of(program: &OsStr) -> Self {
        match Path::new(program).file_stem().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("cmd") => Self::Cmd,
            Some("powershell" | "pwsh") => Self::PowerShell,
            _ => Self::Sh,
        }
    }

    /// How a script gets the item of a batch, as text.
    pub fn item(self) -> &'static str {
        match self {
            Self::Sh => "\"$1\"",
            Self::Cmd => "\"!RETRY_ITEM!\"",
            Self::PowerShell => "$env:RETRY_ITEM",
        }
    }
}

impl Shell {
    /// The one for `-c`, on Unix.
    pub const BASH: &str = "bash";

    pub fn for_command() -> Self {
        Self::chosen(Self::BASH)
    }

    pub fn for_hooks() -> Self {
        Self::chosen("/bin/sh")
    }

    fn chosen(on_unix: &str) -> Self {
        let program = match cfg!(windows) {
            true => env::var_os(VARIABLE).filter(|name| !name.is_empty()).unwrap_or("cmd".into()),
            false => on_unix.into(),
        };
        Self { syntax: Syntax::of(&program), program }
    }

    /// Refuses a script that the shell would not run as it was meant.
    pub fn check(&self, script: &OsStr) -> Result<()> {
        ensure!(
            cfg!(unix) || sys::find_program(&self.program.to_string_lossy()).is_some(),
            "cannot find the shell {}; set {VARIABLE} to cmd, powershell, pwsh, bash or a shell's path",
            self.program.display()
        );
        if self.syntax == Syntax::Cmd {
            ensure!(
                !script.to_string_lossy().trim().contains('\n'),
                "cmd would run only the first line of a script; join the lines with &&, or set {VARIABLE} to powershell or bash"
            );
            ensure!(
                !mentions(script, "%RETRY_ITEM"),
                "cmd would read %RETRY_ITEM% as part of the script; write {} for it",
                self.syntax.item()
            );
        }
        Ok(())
    }

    /// The command for `-c`. Under sh's syntax, a word that is added to it is `$1`.
    pub fn command(&self, script: &OsStr) -> Result<Vec<OsString>> {
        self.check(script)?;
        if self.syntax != Syntax::Sh {
            return Ok(self.hook(script));
        }
        ensure!(
            cfg!(windows) || sys::find_program(Self::BASH).is_some(),
            "-c needs bash, which is not installed; write -- sh -c SCRIPT"
        );
        let mut argv = self.with(&["-eo", "pipefail", "-c", "--"], script);
        // The script's `$0`.
        argv.push(self.program.clone());
        Ok(argv)
    }

    /// The command for a hook or a check.
    pub fn hook(&self, script: &OsStr) -> Vec<OsString> {
        match self.syntax {
            Syntax::Sh => self.with(&["-c"], script),
            Syntax::Cmd => {
                // Where it is on, cmd also drops a lone `!`.
                let late_expansion = if mentions(script, "!RETRY_") { "/v:on" } else { "/v:off" };
                self.with(
                    &["/d", late_expansion, "/s", "/c"],
                    script.to_string_lossy().trim().as_ref(),
                )
            }
            Syntax::PowerShell => {
                // By itself it goes on after an error, and turns every other exit code into 1.
                let parts = [
                    "$ErrorActionPreference = 'Stop'".as_ref(),
                    script,
                    "exit $LASTEXITCODE".as_ref(),
                ];
                self.with(
                    &["-NoProfile", "-NonInteractive", "-Command"],
                    &parts.join(OsStr::new("\n")),
                )
            }
        }
    }

    fn with(&self, options: &[&str], script: &OsStr) -> Vec<OsString> {
        let options = options.iter().map(OsString::from);
        [self.program.clone()].into_iter().chain(options).chain([script.into()]).collect()
    }
}

/// Windows ignores the case of a variable's name.
pub fn mentions(script: &OsStr, capitals: &str) -> bool {
    script.to_string_lossy().to_ascii_uppercase().contains(capitals)
}
