//! Deciding where a child's stdout and stderr lead. One that nothing needs is inherited, not piped.

use super::{CaptureConfig, ChildSpec, Outputs, Route};
use crate::policy::Stream;
use crate::sys;

pub enum Wiring {
    /// Straight to this stream of ours.
    Direct(Stream),
    Null,
    Captured(Box<CaptureConfig>),
    /// Stderr goes into the pipe that captures stdout.
    WithStdout,
}

impl ChildSpec<'_> {
    /// Takes the spec's captures. Stdout comes first.
    pub(super) fn take_wiring(&mut self, outputs: &Outputs) -> [(Stream, Wiring); 2] {
        let is_watched = self.limits.idle.is_some() || outputs.status.stays.get();
        // Where the two only need watching and end in one place, one pipe keeps their order.
        let is_direct = |stream| {
            self.captures[stream].is_plain() && self.captures[stream].route == Route::Live(stream)
        };
        let shares_pipe = self.limits.idle.is_some()
            && Stream::BOTH.into_iter().all(is_direct)
            && sys::same_place(sys::STDOUT, sys::STDERR);
        Stream::BOTH.map(|stream| {
            let unused = CaptureConfig::plain(Route::Nowhere);
            let config = std::mem::replace(&mut self.captures[stream], unused);
            let wiring = match config.route {
                _ if shares_pipe && stream == Stream::Stderr => Wiring::WithStdout,
                _ if is_watched || !config.is_plain() => Wiring::Captured(Box::new(config)),
                Route::Live(to) => Wiring::Direct(to),
                Route::Held | Route::Nowhere => Wiring::Null,
            };
            (stream, wiring)
        })
    }
}
