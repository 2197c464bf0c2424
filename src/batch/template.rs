//! Putting an item into a command, never where a shell would interpret it.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use anyhow::{Result, bail};
use memchr::memmem;

use crate::shell::{self, Syntax};
use crate::sys::os_string;

const PLACEHOLDER: &[u8] = b"{}";
const SHELLS: [&str; 16] = [
    "sh", "ash", "bash", "csh", "dash", "fish", "ksh", "mksh", "oksh", "posh", "rbash", "rksh",
    "rzsh", "tcsh", "yash", "zsh",
];

#[derive(Clone, Debug)]
pub struct Template {
    words: Vec<OsString>,
    place: Place,
}

/// Where the item goes, besides `RETRY_ITEM`.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Place {
    Placeholders,
    Last,
    Nowhere,
}

impl Template {
    /// The item goes where `{}` is, or else last.
    pub fn command(mut words: Vec<OsString>) -> Result<Self> {
        if shell_scripts(&words).any(|at| words.get(at).is_none_or(|word| has_placeholder(word))) {
            bail!(
                "an item must not become part of a shell's script; write \"$1\" for it, as in: sh -c 'echo \"$1\"' sh {{}}"
            )
        }
        if cfg!(windows)
            && let Some(syntax) = windows_script(&words)
        {
            bail!(
                "an item must not become part of a shell's script; use -c, and write {} for it",
                syntax.item()
            )
        }
        // The word after a script is `$0`, and the item is wanted as `$1`. fish has no `$0`.
        if shell_scripts(&words).any(|at| at + 1 == words.len())
            && !words
                .iter()
                .any(|word| has_placeholder(word) || is_named(word, &["fish", "csh", "tcsh"]))
        {
            words.push("sh".into());
        }
        let substitutes = words.iter().any(|word| has_placeholder(word));
        Ok(Self { words, place: if substitutes { Place::Placeholders } else { Place::Last } })
    }

    /// For `-c`, which `words` run: the item goes last, as `$1`, and `{}` is the script's own business.
    pub fn script(script: &OsStr, syntax: Syntax, words: Vec<OsString>) -> Result<Self> {
        // The other shells would take a further word for more of the script.
        if syntax != Syntax::Sh {
            if !shell::mentions(script, "RETRY_ITEM")
                && (has_placeholder(script)
                    || shell::mentions(script, "$1")
                    || shell::mentions(script, "%1"))
            {
                bail!("under -c the item is {} in this shell; write it so", syntax.item())
            }
            return Ok(Self { words, place: Place::Nowhere });
        }
        if has_placeholder(script) && !uses_item(&script.to_string_lossy()) {
            bail!(
                "under -c the item is \"$1\", not {{}}; write it so, as in: -c 'gzip < \"$1\" > \"$1.gz\"'"
            )
        }
        Ok(Self { words, place: Place::Last })
    }

    pub fn words(&self) -> &[OsString] {
        &self.words
    }

    /// Whether each item runs the same program.
    pub fn has_fixed_program(&self) -> bool {
        self.place != Place::Placeholders
            || self.words.first().is_none_or(|program| !has_placeholder(program))
    }

    pub fn fill(&self, item: &OsStr) -> Vec<OsString> {
        match self.place {
            Place::Last => return self.words.iter().cloned().chain([item.to_owned()]).collect(),
            Place::Nowhere => return self.words.clone(),
            Place::Placeholders => {}
        }
        let fill = |word: &OsString| {
            let (word, mut filled, mut done) = (word.as_encoded_bytes(), Vec::new(), 0);
            for at in memmem::find_iter(word, PLACEHOLDER) {
                filled.extend([&word[done..at], item.as_encoded_bytes()].concat());
                done = at + PLACEHOLDER.len();
            }
            os_string([&filled, &word[done..]].concat())
        };
        self.words.iter().map(fill).collect()
    }
}

fn has_placeholder(word: &OsStr) -> bool {
    memmem::find(word.as_encoded_bytes(), PLACEHOLDER).is_some()
}

fn uses_item(script: &str) -> bool {
    // In single quotes, `$1` is more likely awk's.
    let (mut expanded, mut quote, mut is_escaped) = (String::new(), None, false);
    for letter in script.chars() {
        match (quote, letter) {
            _ if is_escaped => {}
            (None, '\'' | '"') => quote = Some(letter),
            (Some(open), _) if letter == open => quote = None,
            (Some('\''), _) => {}
            _ => expanded.push(letter),
        }
        is_escaped = letter == '\\' && quote != Some('\'') && !is_escaped;
    }
    // `for name; do` goes through the arguments.
    let words: Vec<_> =
        expanded.split([' ', '\t', '\n', ';']).filter(|word| !word.is_empty()).collect();
    words.windows(3).any(|three| three[0] == "for" && three[2] == "do")
        || ["$1", "${1", "$@", "${@", "$*", "${*"].iter().any(|form| expanded.contains(form))
        || script.contains("RETRY_ITEM")
}

fn is_named(word: &OsStr, names: &[&str]) -> bool {
    let name = Path::new(word).file_name().unwrap_or_default().to_string_lossy();
    names.contains(&name.strip_suffix(".exe").unwrap_or(&name))
}

/// The shell, if the command ends with a script for cmd or PowerShell. Both take all the remaining
/// words for it.
fn windows_script(words: &[OsString]) -> Option<Syntax> {
    for (at, word) in words.iter().enumerate() {
        let options: Vec<_> =
            words[at + 1..].iter().map(|word| word.to_string_lossy().to_lowercase()).collect();
        let syntax = Syntax::of(word);
        let takes_script = match syntax {
            Syntax::Sh => false,
            Syntax::Cmd => options
                .iter()
                .any(|option| ["/c", "/k", "/r"].iter().any(|start| option.starts_with(start))),
            Syntax::PowerShell => {
                at == 0 && !options.iter().any(|option| option == "-file" || option == "-f")
            }
        };
        if takes_script {
            return Some(syntax);
        }
    }
    None
}

/// Where each script of `sh -c` and its kin stands or would stand, also behind `env` or `sudo`.
fn shell_scripts(words: &[OsString]) -> impl Iterator<Item = usize> {
    let shells = (0..words.len()).filter(|&at| is_named(&words[at], &SHELLS));
    shells.filter_map(|shell| {
        let (mut at, mut takes_script) = (shell + 1, false);
        while let Some(option @ [b'-' | b'+', letters @ ..]) =
            words.get(at).map(|word| word.as_encoded_bytes())
        {
            if option.starts_with(b"--command=") {
                return Some(at);
            }
            if matches!(option, b"-" | b"--") {
                return takes_script.then_some(at + 1);
            }
            let is_long = letters.starts_with(b"-");
            takes_script |= option == b"--command" || !is_long && letters.contains(&b'c');
            let has_value = matches!(option, b"--rcfile" | b"--init-file")
                || !is_long && letters.iter().any(|letter| matches!(letter, b'o' | b'O'));
            at += 1 + usize::from(has_value);
        }
        takes_script.then_some(at)
    })
}
