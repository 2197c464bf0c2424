//! Picking out the lines that may match a pattern, in one quick pass over many.

use memchr::{memchr, memrchr};
use regex::bytes::Regex;
use regex_syntax::hir::literal::Extractor;
use regex_syntax::hir::{
    Capture, Class, ClassBytes, ClassBytesRange, ClassUnicode, ClassUnicodeRange, Hir, HirKind,
    Look, Repetition,
};

/// Shorter text is too common to be worth looking for by itself.
const SHORTEST_LITERAL: usize = 3;

/// It finds every line that matches, and perhaps more.
///
/// The `regex` crate is up to 100 times faster when an expression starts with rare literal text, so
/// this searches for a part of the pattern that does.
#[derive(Debug)]
pub struct Sieve {
    regex: Regex,
    /// It looks for a newline in place of `^`, so it cannot judge the first line.
    starts_with_newline: bool,
}

impl Sieve {
    /// `compiled` is `tree`, to be used again if that needs no change.
    pub fn new(tree: &Hir, compiled: &Regex) -> Result<Self, String> {
        let mut parts = parts_of(from_longest_literal(within_a_line(tree.clone())?));
        let starts_with_newline = parts[0] == Hir::look(Look::StartLF);
        if starts_with_newline {
            parts[0] = Hir::literal(*b"\n");
        }
        let regex = match Hir::concat(parts) {
            same if same == *tree => compiled.clone(),
            changed => Regex::new(&changed.to_string()).map_err(|error| error.to_string())?,
        };
        Ok(Self { regex, starts_with_newline })
    }

    /// The lines that may match, without their LF. `text` is whole lines less the last LF.
    pub fn candidates<'a>(&self, text: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        let mut previous_end = None;
        std::iter::from_fn(move || {
            let found = match previous_end {
                None if self.starts_with_newline => 0,
                None => self.regex.shortest_match(text)?,
                Some(end) if end == text.len() => return None,
                // From the newline itself, though an empty match there counts for the next line.
                Some(end) => end + self.regex.shortest_match(&text[end..])?.max(1),
            };
            let start = memrchr(b'\n', &text[..found]).map_or(0, |newline| newline + 1);
            let end = memchr(b'\n', &text[found..]).map_or(text.len(), |to| found + to);
            previous_end = Some(end);
            Some(&text[start..end])
        })
    }
}

/// What an expression matches one after the other. There is at least one part.
fn parts_of(tree: Hir) -> Vec<Hir> {
    match tree.kind() {
        HirKind::Concat(parts) => parts.clone(),
        _ => vec![tree],
    }
}

/// Drops what comes before the longest literal text: `\w+Exception` becomes `Exception`.
fn from_longest_literal(tree: Hir) -> Hir {
    match tree.kind() {
        HirKind::Capture(group) => Hir::capture(Capture {
            sub: Box::new(from_longest_literal((*group.sub).clone())),
            ..group.clone()
        }),
        HirKind::Alternation(branches) => {
            Hir::alternation(branches.iter().cloned().map(from_longest_literal).collect())
        }
        HirKind::Concat(parts) => {
            let rest = |start: usize| Hir::concat(parts[start..].to_vec());
            let literal_length =
                |start| Extractor::new().extract(&rest(start)).min_literal_len().unwrap_or(0);
            let is_repetition = |part: &Hir| matches!(part.kind(), HirKind::Repetition(_));
            let mut best = 0;
            for start in (1..parts.len()).filter(|start| is_repetition(&parts[start - 1])) {
                if literal_length(start) > literal_length(best).max(SHORTEST_LITERAL - 1) {
                    best = start;
                }
            }
            rest(best)
        }
        _ => tree,
    }
}

/// Rewrites an expression so that it cannot cross a line's end, and anchors at each one.
fn within_a_line(tree: Hir) -> Result<Hir, String> {
    let each = |parts: Vec<Hir>| parts.into_iter().map(within_a_line).collect::<Result<_, _>>();
    let inner = |part: Box<Hir>| within_a_line(*part).map(Box::new);
    Ok(match tree.into_kind() {
        HirKind::Empty => Hir::empty(),
        HirKind::Literal(text) if text.0.contains(&b'\n') => {
            return Err("patterns match one line at a time, so a newline never matches".into());
        }
        HirKind::Literal(text) => Hir::literal(text.0),
        HirKind::Class(Class::Bytes(mut class)) => {
            class.difference(&ClassBytes::new([ClassBytesRange::new(b'\n', b'\n')]));
            Hir::class(Class::Bytes(class))
        }
        HirKind::Class(Class::Unicode(mut class)) => {
            class.difference(&ClassUnicode::new([ClassUnicodeRange::new('\n', '\n')]));
            Hir::class(Class::Unicode(class))
        }
        HirKind::Look(Look::Start) => Hir::look(Look::StartLF),
        HirKind::Look(Look::End | Look::EndLF) => Hir::look(Look::EndCRLF),
        HirKind::Look(look) => Hir::look(look),
        // Printed without a group, `(?:a+)?` would come back as the lazy `a+?`.
        HirKind::Repetition(part) if matches!(part.sub.kind(), HirKind::Repetition(_)) => {
            let group = Hir::capture(Capture { index: 1, name: None, sub: inner(part.sub)? });
            Hir::repetition(Repetition { sub: Box::new(group), ..part })
        }
        HirKind::Repetition(part) => Hir::repetition(Repetition { sub: inner(part.sub)?, ..part }),
        HirKind::Capture(part) => Hir::capture(Capture { sub: inner(part.sub)?, ..part }),
        HirKind::Concat(parts) => Hir::concat(each(parts)?),
        HirKind::Alternation(parts) => Hir::alternation(each(parts)?),
    })
}
