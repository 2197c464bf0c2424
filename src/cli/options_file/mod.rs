//! `--options FILE`: putting a file's words in the option's place, and tracing errors back to them.

mod read;

use std::ffi::{OsStr, OsString};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use clap::{Arg, Command};
use clap_lex::OsStrExt;
use read::{Word, read_words};

const MOST_FILES: usize = 16;

/// A command line in which each options file has been replaced by its words.
#[derive(Default)]
pub struct CommandLine {
    pub words: Vec<OsString>,
    /// The words that are not options, up to the command to run.
    program: Vec<OsString>,
    from_files: Vec<FileOption>,
    files_read: usize,
}

struct FileOption {
    place: String,
    /// The option, and its value if that is a word of its own.
    words: Vec<OsString>,
    long_name: Option<String>,
}

impl CommandLine {
    pub fn expand(words: Vec<OsString>, command: fn() -> Command) -> Result<Self> {
        if !words.iter().any(|word| word.starts_with("--options")) {
            return Ok(Self { words, ..Self::default() });
        }
        let mut words = words.into_iter();
        let program = Vec::from_iter(words.next());
        let mut line = Self { words: program.clone(), program, ..Self::default() };
        let mut top = command();
        top.build();
        let mut command = &top;
        let mut positionals = command.get_positionals();
        while let Some(word) = words.next() {
            if is_option(&word) {
                let option = Lookup::of(&word, command);
                let value = if option.takes_next_word { words.next() } else { None };
                line.add(&option, [word].into_iter().chain(value).collect(), None, command)?;
                continue;
            }
            line.words.push(word.clone());
            if let Some(subcommand) = command.find_subcommand(&word) {
                command = subcommand;
                positionals = command.get_positionals();
            } else if word == "--" || positionals.next().is_none_or(Arg::is_trailing_var_arg_set) {
                break;
            }
            line.program.push(word);
        }
        line.words.extend(words);
        Ok(line)
    }

    /// `place` is where these words are, if in a file.
    fn add(
        &mut self,
        option: &Lookup,
        words: Vec<OsString>,
        place: Option<&str>,
        command: &Command,
    ) -> Result<()> {
        let value = match &words[..] {
            [_, value] => Some(value.as_os_str()),
            _ => words[0].split_once("=").map(|(_, value)| value),
        };
        let (Some("options"), Some(path)) = (option.long_name, value) else {
            self.words.extend(words);
            return Ok(());
        };
        let in_file = self.read(path.as_ref()).map_err(|error| match place {
            Some(place) => error.context(place.to_owned()),
            None => error,
        })?;
        self.add_file(in_file, command)
    }

    fn read(&mut self, path: &Path) -> Result<Vec<Word>> {
        self.files_read += 1;
        ensure!(
            self.files_read <= MOST_FILES,
            "there are more than {MOST_FILES} options files; does {} name itself?",
            path.display()
        );
        read_words(path)
    }

    fn add_file(&mut self, in_file: Vec<Word>, command: &Command) -> Result<()> {
        let mut in_file = in_file.into_iter();
        while let Some(Word { text, place }) = in_file.next() {
            let option = Lookup::of(text.as_ref(), command);
            ensure!(
                is_option(text.as_ref()) && option.long_name != Some("shell"),
                "{place}: expected an option, like --delay 5s; put a value that has spaces in \
                 quotes, and give the command on the command line"
            );
            let mut words = vec![OsString::from(&text)];
            if option.takes_next_word {
                let value =
                    in_file.next().with_context(|| format!("{place}: {text} needs a value"));
                words.push(value?.text.into());
            }
            let long_name = option.long_name.map(|name| format!("--{name}"));
            self.add(&option, words.clone(), Some(&place), command)?;
            self.from_files.push(FileOption { place, words, long_name });
            // clap will refuse it. What follows may be its value, and would be refused here first.
            if option.long_name.is_none() {
                break;
            }
        }
        Ok(())
    }

    /// Where in a file the cause of this error is: an option that fails alike by itself, or else
    /// one that the error names.
    pub fn place_of(&self, error: &clap::Error, mut command: Command) -> Option<&str> {
        let complaint = |error: &clap::Error| {
            error.to_string().split("\n\n").next().unwrap_or_default().to_owned()
        };
        let wanted = complaint(error);
        for option in &self.from_files {
            let alone = command.try_get_matches_from_mut(self.program.iter().chain(&option.words));
            if alone.is_err_and(|error| complaint(&error) == wanted) {
                return Some(&option.place);
            }
        }
        let is_conflict = error.kind() == clap::error::ErrorKind::ArgumentConflict;
        self.place_named_in(&wanted).filter(|_| is_conflict)
    }

    /// Where in a file an option is that this message names.
    pub fn place_named_in(&self, message: &str) -> Option<&str> {
        let mut names = message.split(|letter: char| !letter.is_alphanumeric() && letter != '-');
        let found = names.find_map(|name| {
            self.from_files.iter().rfind(|option| option.long_name.as_deref() == Some(name))
        });
        found.map(|option| option.place.as_str())
    }
}

/// Whether the command has each option that comes before the first other word.
pub fn knows_every_option(command: &Command, words: &[OsString]) -> bool {
    let mut words = words.iter().skip(1);
    while let Some(word) = words.next().filter(|word| is_option(word)) {
        let option = Lookup::of(word, command);
        if option.long_name.is_none() {
            return false;
        }
        if option.takes_next_word {
            words.next();
        }
    }
    true
}

fn is_option(word: &OsStr) -> bool {
    word.starts_with("-") && word != "-" && word != "--"
}

/// What clap will make of a word that starts with a hyphen.
struct Lookup<'a> {
    long_name: Option<&'a str>,
    takes_next_word: bool,
}

impl<'a> Lookup<'a> {
    fn of(word: &OsStr, command: &'a Command) -> Self {
        let found = |arg: Option<&'a Arg>, has_value: bool| Self {
            long_name: arg.and_then(Arg::get_long),
            takes_next_word: !has_value && arg.is_some_and(|arg| arg.get_action().takes_values()),
        };
        let word = word.to_string_lossy();
        if let Some(long) = word.strip_prefix("--") {
            let name = long.split('=').next();
            let arg = command.get_arguments().find(|arg| arg.get_long() == name);
            return found(arg, long.contains('='));
        }
        // In `-qd5`, the first letter that takes a value takes the rest.
        let mut letters = word.chars().skip(1);
        let mut arg = None;
        for letter in letters.by_ref() {
            arg = command.get_arguments().find(|arg| arg.get_short() == Some(letter));
            if arg.is_none_or(|arg| arg.get_action().takes_values()) {
                break;
            }
        }
        found(arg, letters.next().is_some())
    }
}
