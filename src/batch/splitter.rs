//! Splitting bytes into items, however the list was saved or typed.

use std::ffi::OsString;

use anyhow::{Result, bail};
use encoding_rs::{Decoder, Encoding, UTF_8};

use crate::sys::os_string;

/// Linux takes 128 KiB in one argument or variable, and the item also has to fit in `RETRY_ITEM`.
pub const LONGEST_ITEM: usize = (128 << 10) - "RETRY_ITEM=\0".len();

const LONGEST_PATH: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Separator {
    /// Any line end. Spaces around an item are dropped, unless they are part of a file's name.
    Line,
    /// NUL. Items are taken byte for byte.
    Null,
}

impl Separator {
    pub fn byte(self) -> u8 {
        match self {
            Self::Line => b'\n',
            Self::Null => 0,
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Item {
    /// Its line, or its place among NUL-separated items.
    pub number: u64,
    pub text: OsString,
}

enum Decoding {
    /// Too few bytes have come to tell whether there is a byte-order mark.
    Undecided,
    Raw,
    Utf16(Decoder),
}

pub struct Splitter {
    separator: Separator,
    decoding: Decoding,
    buffer: Vec<u8>,
    taken: usize,
    number: u64,
    /// The last line ended with CR, so an LF that comes next belongs to it.
    after_cr: bool,
    has_ended: bool,
}

impl Splitter {
    pub fn new(separator: Separator) -> Self {
        let decoding =
            if separator == Separator::Line { Decoding::Undecided } else { Decoding::Raw };
        Self {
            separator,
            decoding,
            buffer: Vec::new(),
            taken: 0,
            number: 0,
            after_cr: false,
            has_ended: false,
        }
    }

    /// No bytes means the end.
    pub fn push(&mut self, bytes: &[u8]) {
        self.has_ended = bytes.is_empty();
        self.buffer.drain(..std::mem::take(&mut self.taken));
        self.append(bytes);
        let may_be_mark =
            self.buffer.len() < 3 && self.buffer.first().is_some_and(|&first| first >= 0xef);
        if matches!(self.decoding, Decoding::Undecided) && (self.has_ended || !may_be_mark) {
            let (encoding, mark) = Encoding::for_bom(&self.buffer).unwrap_or((UTF_8, 0));
            let start = std::mem::take(&mut self.buffer);
            self.decoding = match encoding == UTF_8 {
                true => Decoding::Raw,
                false => Decoding::Utf16(encoding.new_decoder_without_bom_handling()),
            };
            self.append(&start[mark..]);
        }
    }

    fn append(&mut self, bytes: &[u8]) {
        let Decoding::Utf16(decoder) = &mut self.decoding else { return self.buffer.extend(bytes) };
        let mut text =
            String::with_capacity(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
        let _ = decoder.decode_to_string(bytes, &mut text, self.has_ended);
        if self.has_ended {
            // A file may grow after its end was read.
            *decoder = decoder.encoding().new_decoder_without_bom_handling();
        }
        self.buffer.extend(text.as_bytes());
    }

    /// The next item that has arrived whole. A bad one is left where it is.
    pub fn next_item(&mut self) -> Result<Option<Item>> {
        while !matches!(self.decoding, Decoding::Undecided) && self.taken < self.buffer.len() {
            if std::mem::take(&mut self.after_cr) && self.buffer[self.taken] == b'\n' {
                self.taken += 1;
                continue;
            }
            let (rest, number) = (&self.buffer[self.taken..], self.number + 1);
            let mut end = match self.separator {
                Separator::Line => memchr::memchr2(b'\n', b'\r', rest),
                Separator::Null => memchr::memchr(0, rest),
            };
            if self.separator == Separator::Line && end.is_some_and(|end| rest[end] == b'\r') {
                // The CR may be part of a name, as in macOS's `Icon\r`.
                match memchr::memchr(b'\n', &rest[..rest.len().min(LONGEST_PATH)]) {
                    Some(feed) if names_a_file(&rest[..feed]) => end = Some(feed),
                    None if rest.len() < LONGEST_PATH && !self.has_ended => break,
                    _ => {}
                }
            }
            let line = &rest[..end.unwrap_or(rest.len())];
            if line.contains(&0) {
                bail!(
                    "item {number} has a NUL byte; pass -0 if items end with NUL, or save the list as UTF-8"
                );
            }
            if line.len() > LONGEST_ITEM {
                bail!(
                    "item {number} is too long to be an argument (over {LONGEST_ITEM} bytes); list file names instead"
                );
            }
            if end.is_none() && !self.has_ended {
                break;
            }
            if cfg!(windows) && str::from_utf8(line).is_err() {
                bail!("item {number} is not Unicode text; save the list as UTF-8");
            }
            // A mark stands mid-list where two files were joined.
            let tidy = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
            let is_exact = self.separator == Separator::Null || tidy != line && names_a_file(line);
            let text = if is_exact { line } else { tidy }.to_vec();
            self.after_cr = rest.get(line.len()) == Some(&b'\r');
            self.taken += end.map_or(line.len(), |end| end + 1);
            self.number = number;
            if !text.is_empty() {
                return Ok(Some(Item { number, text: os_string(text) }));
            }
        }
        Ok(None)
    }

    pub fn separator(&self) -> Separator {
        self.separator
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    pub fn untaken(&self) -> &[u8] {
        &self.buffer[self.taken..]
    }

    pub fn skip_untaken(&mut self) {
        self.taken = self.buffer.len();
    }
}

fn names_a_file(line: &[u8]) -> bool {
    // Windows finds a file whatever spaces follow its name.
    let may_be_name = cfg!(unix) || line.trim_ascii_end() == line;
    may_be_name && std::fs::symlink_metadata(os_string(line.to_vec())).is_ok()
}
