//! Searching a stream for patterns, line by line, as it passes.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use memchr::{memchr, memrchr};

use crate::policy::{Findings, Pattern};

/// A longer line is searched in windows.
const LONGEST_LINE: usize = 1 << 20;
/// How much of one window the next repeats, and so the longest match that is sure to be found.
const OVERLAP: usize = 64 << 10;

pub struct Scanner {
    sought: Vec<Pattern>,
    /// Their first group is a wait.
    delay_from: Vec<Pattern>,
    findings: Findings,
    /// The line so far.
    partial: Vec<u8>,
    /// `partial` is not the start of its line. Its first byte is only context, so `^` cannot match.
    windowed: bool,
}

impl Scanner {
    /// `None` if there is nothing to look for.
    pub fn new(
        sought: Vec<Pattern>,
        delay_from: impl IntoIterator<Item = Pattern>,
    ) -> Option<Self> {
        let (delay_from, findings) = (delay_from.into_iter().collect(), Findings::default());
        let scanner = Self { sought, delay_from, findings, partial: Vec::new(), windowed: false };
        scanner.is_looking().then_some(scanner)
    }

    pub fn is_looking(&self) -> bool {
        !self.sought.is_empty() || !self.delay_from.is_empty()
    }

    pub fn push(&mut self, mut bytes: &[u8]) {
        if !self.is_looking() {
            return;
        }
        if !self.partial.is_empty()
            && let Some(end) = memchr(b'\n', bytes)
        {
            self.partial.extend_from_slice(&bytes[..end]);
            self.end_partial();
            bytes = &bytes[end + 1..];
        }
        if let Some(end) = memrchr(b'\n', bytes) {
            let lines = Text::new(&bytes[..end]);
            self.search(|pattern| pattern.matching_lines(lines.seen_by(pattern)).next().is_some());
            let last_line = |from: &Pattern| {
                let matching = from.matching_lines(lines.seen_by(from));
                matching.filter(|line| from.first_group(line, 0).is_some()).last()
            };
            for line in self.delay_from.iter().filter_map(last_line).collect::<Vec<_>>() {
                self.pick_delay(&Text::new(line), 0);
            }
            bytes = &bytes[end + 1..];
        }
        self.partial.extend_from_slice(bytes);
        if self.partial.len() > LONGEST_LINE {
            self.slide_window();
        }
    }

    pub fn finish(mut self) -> Findings {
        if !self.partial.is_empty() {
            self.end_partial();
        }
        self.findings
    }

    fn end_partial(&mut self) {
        let mut partial = std::mem::take(&mut self.partial);
        let line = Text::new(&partial).without_last_cr();
        let start = usize::from(self.windowed);
        self.search(|pattern| pattern.match_end(line.seen_by(pattern), start).is_some());
        self.pick_delay(&line, start);
        partial.clear();
        self.partial = partial;
        self.windowed = false;
    }

    fn slide_window(&mut self) {
        let mut window = std::mem::take(&mut self.partial);
        let start = usize::from(self.windowed);
        // A match at the very edge may rest on `$` or `\b`. The next window will see it whole.
        let text = Text::new(&window);
        self.search(|pattern| {
            let text = text.seen_by(pattern);
            pattern.match_end(text, start).is_some_and(|end| end + 1 < text.len())
        });
        self.pick_delay(&text, start);
        window.drain(..window.len() - OVERLAP);
        self.partial = window;
        self.windowed = true;
    }

    fn search(&mut self, is_found: impl Fn(&Pattern) -> bool) {
        self.findings.matched.extend(self.sought.extract_if(.., |pattern| is_found(pattern)));
    }

    fn pick_delay(&mut self, line: &Text, start: usize) {
        for text in
            self.delay_from.iter().filter_map(|from| from.first_group(line.seen_by(from), start))
        {
            self.findings.asked_delay = Some(String::from_utf8_lossy(text).into_owned());
        }
    }
}

/// Lines as they were written, and as a terminal would show them.
struct Text<'a> {
    raw: &'a [u8],
    plain: Cow<'a, [u8]>,
}

impl<'a> Text<'a> {
    fn new(raw: &'a [u8]) -> Self {
        if memchr(Pattern::ESCAPE, raw).is_none() {
            return Self { raw, plain: raw.into() };
        }
        let (mut plain, mut rest) = (Vec::with_capacity(raw.len()), raw);
        while let Some(escape) = memchr(Pattern::ESCAPE, rest) {
            plain.extend_from_slice(&rest[..escape]);
            rest = after_sequence(&rest[escape + 1..]);
        }
        plain.extend_from_slice(rest);
        Self { raw, plain: plain.into() }
    }

    /// A colour code may stand between a line's CR and its LF.
    fn without_last_cr(self) -> Self {
        let raw = self.raw.strip_suffix(b"\r").unwrap_or(self.raw);
        let Cow::Owned(mut plain) = self.plain else { return Self { raw, plain: raw.into() } };
        plain.pop_if(|last| *last == b'\r');
        Self { raw, plain: plain.into() }
    }

    fn seen_by(&self, pattern: &Pattern) -> &[u8] {
        if pattern.names_escape() { self.raw } else { &self.plain }
    }
}

/// Skips what follows an ESC, by the grammar of ECMA-48. Unlike a terminal's parser, this leaves
/// all other bytes alone, and never passes a line's end.
fn after_sequence(bytes: &[u8]) -> &[u8] {
    let skip = |from: usize, is_inner: fn(u8) -> bool, last: RangeInclusive<u8>| {
        let end = from + bytes[from..].iter().take_while(|&&byte| is_inner(byte)).count();
        &bytes[end + usize::from(bytes.get(end).is_some_and(|byte| last.contains(byte)))..]
    };
    match bytes.first() {
        // Colours and cursor movement.
        Some(b'[') => skip(1, |byte| matches!(byte, b' '..=b'?'), b'@'..=b'~'),
        // Titles and links, which end with BEL or with a sequence of their own.
        Some(b']') => skip(1, |byte| byte >= b' ', 0x07..=0x07),
        _ => skip(0, |byte| matches!(byte, b' '..=b'/'), b'0'..=b'~'),
    }
}
