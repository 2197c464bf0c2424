//! A job's command as it was typed, folded if it is long.

use std::ffi::OsStr;

use maud::{Markup, html};

use crate::queue::dashboard::layout::quantity;
use crate::queue::dashboard::output::multiline;
use crate::queue::describe::{quote, shorten};
use crate::queue::job::{Job, typed_words};

const MOST_LINES: usize = 15;
const MOST_LETTERS: usize = 800;

/// On one line, for a list.
pub fn brief(job: &Job) -> String {
    let text = typed(job);
    shorten(&text.lines().map(str::trim).collect::<Vec<_>>().join(" ↵ "), 120)
}

pub fn whole(job: &Job) -> Markup {
    // A script's own quotes are easier to read without ours around them.
    let text = match job.script() {
        Some((script, arguments)) if arguments.is_empty() => multiline(&script.to_string_lossy()),
        _ => typed(job),
    };
    let size = match text.lines().count() {
        lines if lines > MOST_LINES => quantity(lines as i64, "line"),
        _ if text.chars().count() > MOST_LETTERS => {
            quantity(text.split_whitespace().count() as i64, "word")
        }
        _ => return html! { pre.typed { (text) } },
    };
    html! {
        details {
            summary { code { (brief(job)) } " " span.muted { (size) } }
            pre.typed.long tabindex="0" { (text) }
        }
    }
}

fn typed(job: &Job) -> String {
    typed_words(&job.command).iter().map(|word| quote_lines(word)).collect::<Vec<_>>().join(" ")
}

/// Unlike a terminal's line, a page has room for the line ends and tabs themselves.
fn quote_lines(word: &OsStr) -> String {
    match word.to_str() {
        Some(text) if text.contains(['\n', '\t']) && multiline(text) == text => {
            format!("'{}'", text.replace('\'', r"'\''"))
        }
        _ => quote(word),
    }
}
