//! The stream scanner, against a plain search of each line.

use proptest::prelude::*;
use regex::bytes::{Regex, RegexBuilder};
use retry::policy::{Findings, Pattern};
use retry::streams::Scanner;

use crate::{chunks, seeded};

fn scan(source: &str, text: &[u8], sizes: &[usize]) -> Findings {
    let pattern: Pattern = source.parse().unwrap();
    let delay_from = pattern.has_group().then(|| pattern.clone());
    let mut scanner = Scanner::new(vec![pattern], delay_from).unwrap();
    chunks(text, sizes).for_each(|chunk| scanner.push(chunk));
    scanner.finish()
}

/// The last line that matches.
fn last_match<'a>(regex: &Regex, text: &'a [u8]) -> Option<&'a [u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
        .map(|line| line.strip_suffix(b"\n").unwrap_or(line))
        .map(|line| line.strip_suffix(b"\r").unwrap_or(line))
        .rfind(|line| regex.is_match(line))
}

fn plain(source: &str) -> Regex {
    RegexBuilder::new(source).unicode(false).build().unwrap()
}

#[test]
fn a_colour_code_inside_a_line_end_hides_no_match_wherever_the_line_is_cut() {
    for size in [1, 99] {
        let findings = scan("(done)$", b"\x1b[1mdone\r\x1b[0m\n", &[size]);
        assert_eq!((findings.matched.len(), findings.asked_delay.as_deref()), (1, Some("done")));
    }
}

#[test]
fn a_later_match_without_the_group_hides_no_wait() {
    for size in [1, 99] {
        let findings = scan("busy(?: for ([0-9]+))?", b"busy for 5\nbusy\n", &[size]);
        assert_eq!(findings.asked_delay.as_deref(), Some("5"));
    }
}

fn patterns() -> impl Strategy<Value = String> {
    let atoms = [
        "a", "b", "aab", " ", ".", "[^a]", r"\s", r"\r", r"\xff", "^", "$", r"\b", r"\B", "(?s:.)",
    ];
    prop::sample::select(atoms.to_vec()).prop_map(String::from).prop_recursive(3, 8, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 2..4).prop_map(|parts| parts.concat()),
            (inner.clone(), inner.clone()).prop_map(|(one, other)| format!("(?:{one}|{other})")),
            (inner, r"[*+?]|\{2\}").prop_map(|(part, times)| format!("(?:{part}){times}")),
        ]
    })
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn it_finds_what_a_search_of_each_line_finds(
        source in patterns(),
        text in prop::collection::vec(prop::sample::select(b"aab \r\n\n\xff".to_vec()), 0..12),
        sizes in prop::collection::vec(1..12_usize, 1..4),
    ) {
        let source = format!("({source})");
        let (regex, findings) = (plain(&source), scan(&source, &text, &sizes));
        let line = last_match(&regex, &text);
        prop_assert_eq!(findings.matched.len(), usize::from(line.is_some()));
        let group = line.map(|line| String::from_utf8_lossy(&regex.captures(line).unwrap()[1]).into_owned());
        prop_assert_eq!(findings.asked_delay, group);
    }
}

/// Patterns of which only a part is searched for at first.
fn patterns_with_literals() -> impl Strategy<Value = String> {
    let parts = [
        "^",
        "abc",
        "bcab",
        "(?i:ABC)",
        "A",
        "[^a]",
        "[A-B]",
        "(?u:[Aé])",
        ".*",
        r"\w+",
        " ?",
        r"\b",
        "$",
        "|",
        "(a+bca)",
    ];
    prop::collection::vec(prop::sample::select(parts.to_vec()), 1..5).prop_map(|all| all.concat())
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn looking_for_a_literal_first_misses_no_line_and_repeats_none(
        source in patterns_with_literals(),
        pieces in prop::collection::vec(
            prop::sample::select(vec!["abc", "ABc", "ab", "a", "A", " ", "\n", "\n", "\r\n"]),
            0..16,
        ),
    ) {
        let (pattern, regex, text) = (source.parse::<Pattern>().unwrap(), plain(&source), pieces.concat());
        let lines = text.split('\n').map(|line| line.trim_end_matches('\r').as_bytes());
        let wanted: Vec<_> = lines.clone().filter(|line| regex.is_match(line)).collect();
        prop_assert_eq!(Vec::from_iter(pattern.matching_lines(text.as_bytes())), wanted);
        for line in lines {
            prop_assert_eq!(pattern.match_end(line, 0).is_some(), regex.is_match(line));
        }
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn the_windows_of_a_long_line_hide_no_match_and_invent_none(
        size in prop::sample::select(vec![4096_usize, 65_536, 262_144]),
        edge in prop::sample::select(vec![0, 65_536]),
        offset in 0..=8_usize,
        after in prop::sample::select(vec![0, 1_200_000]),
        end in prop::sample::select(vec!["", "\n", "\r\n"]),
    ) {
        // The word lies on or beside the end of the first window, or the start of the second.
        let before = (1 << 20) + size - edge - offset;
        let text = ["x".repeat(before), "needle".into(), "x".repeat(after), end.into()].concat();
        for (source, is_there) in [("needle", true), ("^needle", false), ("needle$", after == 0)] {
            let findings = scan(source, text.as_bytes(), &[size]);
            prop_assert_eq!(findings.matched.len(), usize::from(is_there), "{}", source);
        }
    }
}
