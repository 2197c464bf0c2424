//! Programs that can be told to fail in silence, and whose exit status then names the cause.

use std::ffi::OsString;

use super::rules::{Kind, Rule};
use crate::policy::Code;

pub static KNOWN_STATUS: Rule =
    Rule { name: "the program's exit status", kind: Kind::Transient, phrases: &[] };

const TRANSIENT_STATUSES: [(&str, &[Code]); 6] = [
    ("curl", &[5, 6, 7, 16, 18, 28, 52, 55, 56, 92]),
    ("mysqladmin", &[1]),
    ("nc", &[1]),
    ("pg_isready", &[1, 2]),
    ("rsync", &[10, 30, 35]),
    ("wget", &[4]),
];

/// They run a command that is among their arguments, and exit with its status.
const WRAPPERS: &str = "command doas docker docker-compose env exec kubectl nice nohup podman ssh \
                        stdbuf sudo time timeout";
const SHELLS: [&str; 4] = ["bash", "dash", "sh", "zsh"];

/// Many programs use the statuses below this, so in a script they may come from any command.
const FIRST_RARE_STATUS: Code = 6;

pub fn status_is_transient(argv: &[OsString], status: Code) -> bool {
    let argv: Vec<_> = argv.iter().filter_map(|word| word.to_str()).collect();
    command_explains(&argv, status)
}

fn command_explains(argv: &[&str], status: Code) -> bool {
    let mut is_wrapped = false;
    for (place, word) in argv.iter().enumerate() {
        let name = program_name(word);
        if let Some((_, statuses)) = TRANSIENT_STATUSES.iter().find(|(known, _)| *known == name) {
            return statuses.contains(&status);
        }
        if SHELLS.contains(&name) {
            let mut script = argv[place..].iter().skip_while(|word| !is_script_option(word));
            return script
                .find(|word| !word.starts_with('-'))
                .is_some_and(|script| script_explains(script, status));
        }
        if name == "cmd" {
            let mut script =
                argv[place..].iter().skip_while(|word| !word.eq_ignore_ascii_case("/c"));
            return script.next().is_some()
                && script_explains(&Vec::from_iter(script.copied()).join(" "), status);
        }
        is_wrapped |= WRAPPERS.split(' ').any(|wrapper| wrapper == name);
        if !is_wrapped && !word.contains('=') {
            break;
        }
    }
    false
}

fn script_explains(script: &str, status: Code) -> bool {
    let script = script.replace("\\\n", " ");
    let commands = script.split("&&").flat_map(|part| part.split([';', '|', '\n', '(']));
    let mut commands: Vec<Vec<_>> =
        commands.map(|text| text.split_whitespace().collect()).collect();
    commands.retain(|words| !words.is_empty());
    let suspects = if status < FIRST_RARE_STATUS { 1 } else { commands.len() };
    commands.iter().rev().take(suspects).any(|words| command_explains(words, status))
}

fn is_script_option(word: &str) -> bool {
    word.starts_with('-') && !word.starts_with("--") && word.contains('c')
}

fn program_name(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    name.strip_suffix(".exe").unwrap_or(name)
}
