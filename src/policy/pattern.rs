//! A regular expression that matches within one line, yet can search many lines in one pass.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use regex::bytes::{Regex, RegexBuilder};
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, Hir, HirKind};

use super::sieve::Sieve;

#[derive(Clone, Debug)]
pub struct Pattern(Arc<Compiled>);

#[derive(Debug)]
struct Compiled {
    source: String,
    /// As written, for one line.
    exact: Regex,
    sieve: Sieve,
    names_escape: bool,
}

impl Pattern {
    /// The byte that starts a terminal's colour codes.
    pub const ESCAPE: u8 = 0x1b;

    /// Whether it looks for colour codes, which other patterns see through.
    pub fn names_escape(&self) -> bool {
        self.0.names_escape
    }

    fn regex(&self) -> &Regex {
        &self.0.exact
    }

    pub fn has_group(&self) -> bool {
        self.regex().captures_len() > 1
    }

    /// The lines that match, without their LF or CRLF. `text` is whole lines less the last LF.
    pub fn matching_lines<'a>(&self, text: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        self.0
            .sieve
            .candidates(text)
            .map(|line| line.strip_suffix(b"\r").unwrap_or(line))
            .filter(|line| self.regex().is_match(line))
    }

    /// Where the earliest match from `start` on ends. Bytes before `start` are only context.
    pub fn match_end(&self, line: &[u8], start: usize) -> Option<usize> {
        self.0.sieve.candidates(line).next()?;
        self.regex().shortest_match_at(line, start.min(line.len()))
    }

    pub fn first_group<'a>(&self, line: &'a [u8], start: usize) -> Option<&'a [u8]> {
        self.0.sieve.candidates(line).next()?;
        Some(self.regex().captures_at(line, start.min(line.len()))?.get(1)?.as_bytes())
    }
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(source: &str) -> Result<Self, String> {
        let parse = |unicode| {
            let mut parser = ParserBuilder::new().utf8(false).unicode(unicode).build();
            parser.parse(source).map(|tree| (tree, unicode)).map_err(|error| error.to_string())
        };
        // Bytes, so that `.` crosses any encoding, unless the pattern speaks of Unicode itself.
        let (tree, unicode) = parse(!source.is_ascii()).or_else(|_| parse(true))?;
        let exact = RegexBuilder::new(source).unicode(unicode).build();
        let exact = exact.map_err(|error| error.to_string())?;
        let sieve = Sieve::new(&tree, &exact)?;
        Ok(Self(Arc::new(Compiled {
            source: source.into(),
            exact,
            sieve,
            names_escape: names_escape(&tree),
        })))
    }
}

fn names_escape(tree: &Hir) -> bool {
    let has = |class: &Class, byte: u8| match class {
        Class::Bytes(class) => {
            class.iter().any(|range| (range.start()..=range.end()).contains(&byte))
        }
        Class::Unicode(class) => {
            class.iter().any(|range| (range.start()..=range.end()).contains(&char::from(byte)))
        }
    };
    match tree.kind() {
        HirKind::Literal(text) => text.0.contains(&Pattern::ESCAPE),
        // `[[:cntrl:]]` does, whereas `.` and `[^a]` only happen to include it.
        HirKind::Class(class) => {
            has(class, Pattern::ESCAPE) && !(b'!'..=b'~').any(|byte| has(class, byte))
        }
        other => other.subs().iter().any(names_escape),
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.0.source == other.0.source
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "'{}'", self.0.source)
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.0.source.clone()
    }
}
