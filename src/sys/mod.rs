//! Every unsafe block and every platform difference. Nothing here knows about retrying.
#![allow(unsafe_code)]

mod unix;

pub use unix::*;
