//! Picking out the lines that may match a pattern, in one quick pass over many.

use std::borrow::Cow;

use memchr::{memchr, memrchr};
use regex::bytes::Regex;
use regex_syntax::hir::literal::Extractor;
use regex_syntax::hir::{
    Capture, Class, ClassBytes, ClassBytesRange, ClassUnicode, ClassUnicodeRange, Hir, HirKind,
    Look, Repetition,
};

/// Shorter text is too common to be worth looking for by itself.
const SHORTEST_LITERAL: usize = 3;
/// How far to look for the end of literal text, so that a huge pattern takes no quadratic time.
const MOST_LITERAL_PARTS: usize = 16;

/// It finds every line that matches, and perhaps more.
///
/// The `regex` crate is up to 100 times faster when an expression starts with rare literal text, so
/// this searches for a part of the pattern that does.
#[derive(Debug)]
pub struct Sieve {
    regex: Regex,
    /// It looks for a newline in place of `^`, so it cannot judge the first line.
    starts_with_newline: bool,
    /// It searches a copy in lower case, where a word has one spelling rather than hundreds.
    lowers_case: bool,
}

impl Sieve {
    /// `compiled` is `tree`, to be used again if that needs no change.
    pub fn new(tree: &Hir, compiled: &Regex) -> Result<Self, String> {
        let mut sought = map_leaves(tree.clone(), within_a_line)?;
        let lowers_case = ignores_case(&sought);
        if lowers_case {
            sought = map_leaves(sought, |leaf| Ok(in_lower_case(leaf)))?;
        }
        let mut parts = parts_of(from_longest_literal(sought));
        let starts_with_newline = parts[0] == Hir::look(Look::StartLF);
        if starts_with_newline {
            parts[0] = Hir::literal(*b"\n");
        }
        let regex = match Hir::concat(parts) {
            same if same == *tree => compiled.clone(),
            changed => Regex::new(&changed.to_string()).map_err(|error| error.to_string())?,
        };
        Ok(Self { regex, starts_with_newline, lowers_case })
    }

    /// The lines that may match, without their LF. `text` is whole lines less the last LF.
    pub fn candidates<'a>(&self, text: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        let searched: Cow<[u8]> =
            if self.lowers_case { text.to_ascii_lowercase().into() } else { text.into() };
        let mut previous_end = None;
        std::iter::from_fn(move || {
            let found = match previous_end {
                None if self.starts_with_newline => 0,
                None => self.regex.shortest_match(&searched)?,
                Some(end) if end == text.len() => return None,
                // From the newline itself, though an empty match there counts for the next line.
                Some(end) => end + self.regex.shortest_match(&searched[end..])?.max(1),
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
            let literal_length = |start: usize| {
                let next = parts[start..].iter().take(MOST_LITERAL_PARTS).cloned().collect();
                Extractor::new().extract(&Hir::concat(next)).min_literal_len().unwrap_or(0)
            };
            let is_repetition = |part: &Hir| matches!(part.kind(), HirKind::Repetition(_));
            let mut best = 0;
            for start in (1..parts.len()).filter(|start| is_repetition(&parts[start - 1])) {
                if literal_length(start) > literal_length(best).max(SHORTEST_LITERAL - 1) {
                    best = start;
                }
            }
            Hir::concat(parts[best..].to_vec())
        }
        _ => tree,
    }
}

/// Whether it has a letter in both its cases, as `(?i)` makes them.
fn ignores_case(tree: &Hir) -> bool {
    match tree.kind() {
        HirKind::Class(Class::Bytes(class)) => {
            let is_one_letter = |upper: &ClassBytesRange, lower: &ClassBytesRange| {
                upper.start().eq_ignore_ascii_case(&lower.end())
                    && upper.end().eq_ignore_ascii_case(&lower.start())
            };
            matches!(class.ranges(), [upper, lower] if is_one_letter(upper, lower))
        }
        other => other.subs().iter().any(ignores_case),
    }
}

/// Matches the ASCII lower case of all that the leaf matches.
fn in_lower_case(leaf: Hir) -> Hir {
    match leaf.kind().clone() {
        HirKind::Literal(text) => Hir::literal(text.0.to_ascii_lowercase()),
        HirKind::Class(mut class) => {
            class.case_fold_simple();
            if let Class::Bytes(class) = &mut class {
                class.difference(&ClassBytes::new([ClassBytesRange::new(b'A', b'Z')]));
            }
            Hir::class(class)
        }
        _ => leaf,
    }
}

/// Rewrites a leaf so that it cannot cross a line's end, and anchors at each one.
fn within_a_line(leaf: Hir) -> Result<Hir, String> {
    Ok(match leaf.kind().clone() {
        HirKind::Literal(text) if text.0.contains(&b'\n') => {
            return Err("patterns match one line at a time, so a newline never matches".into());
        }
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
        _ => leaf,
    })
}

/// Changes each part that has no parts of its own.
fn map_leaves(tree: Hir, change: fn(Hir) -> Result<Hir, String>) -> Result<Hir, String> {
    if tree.kind().subs().is_empty() {
        return change(tree);
    }
    let map = |part| map_leaves(part, change);
    let each = |parts: Vec<Hir>| parts.into_iter().map(map).collect::<Result<_, _>>();
    Ok(match tree.into_kind() {
        HirKind::Repetition(part) => {
            let mut sub = map(*part.sub)?;
            // Printed without a group, `(?:a+)?` would come back as the lazy `a+?`.
            if matches!(sub.kind(), HirKind::Repetition(_)) {
                sub = Hir::capture(Capture { index: 1, name: None, sub: Box::new(sub) });
            }
            Hir::repetition(Repetition { sub: Box::new(sub), ..part })
        }
        HirKind::Capture(part) => Hir::capture(Capture { sub: Box::new(map(*part.sub)?), ..part }),
        HirKind::Concat(parts) => Hir::concat(each(parts)?),
        HirKind::Alternation(parts) => Hir::alternation(each(parts)?),
        _ => unreachable!("no other kind has parts"),
    })
}
