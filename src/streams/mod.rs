//! Keeping and searching the bytes of a stream, in flat memory.

mod scan;
mod spool;
mod tail;

pub use scan::Scanner;
pub use spool::{Part, RESERVED, SharedSpool, Slice, Spool};
pub use tail::Tail;

/// The most that is read at once: large enough for few calls, small enough to stay in cache.
pub const CHUNK: usize = 256 << 10;
