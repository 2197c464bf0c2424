//! A set of exit codes, written like `1,7,64-78`.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use super::Code;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Codes(Vec<RangeInclusive<Code>>);

impl Codes {
    pub fn of(range: RangeInclusive<Code>) -> Self {
        Self(vec![range])
    }

    pub fn union(sets: Vec<Self>) -> Self {
        Self(sets.into_iter().flat_map(|set| set.0).collect())
    }

    pub fn contains(&self, code: Code) -> bool {
        self.0.iter().any(|range| range.contains(&code))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Display for Codes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let part = |range: &RangeInclusive<Code>| match range.clone().into_inner() {
            (first, last) if first == last => first.to_string(),
            (first, last) => format!("{first}-{last}"),
        };
        f.write_str(&self.0.iter().map(part).collect::<Vec<_>>().join(","))
    }
}

impl FromStr for Codes {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let range = |part: &str| {
            let code = |text: &str| {
                parse_code(text.trim()).ok_or_else(|| {
                    let most = Code::MAX;
                    format!(
                        "{part:?} is not an exit code from 0 to {most}; write a list like 1,7,64-78"
                    )
                })
            };
            // A hyphen at the start is a minus.
            let range = part.split_once('-').filter(|(first, _)| !first.trim().is_empty());
            let (first, last) = range.unwrap_or((part, part));
            match (code(first)?, code(last)?) {
                (first, last) if first <= last => Ok(first..=last),
                (first, last) => Err(format!("the range runs backwards; write {last}-{first}")),
            }
        };
        list.split(',').map(range).collect::<Result<_, _>>().map(Self)
    }
}

/// On Windows, one code is shown as `0xC0000005` by the system and as `-1073741819` by its shells.
fn parse_code(text: &str) -> Option<Code> {
    match (text.to_ascii_lowercase().strip_prefix("0x"), text.strip_prefix('-')) {
        (Some(digits), _) if cfg!(windows) => Code::from_str_radix(digits, 16).ok(),
        (_, Some(digits)) if cfg!(windows) => digits.parse().ok().map(Code::wrapping_neg),
        _ => text.parse().ok(),
    }
}
