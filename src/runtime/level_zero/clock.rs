//! The device's clock, which wraps round.

use std::time::Duration;

/// The clock of kernel timestamps.
#[derive(Clone, Copy)]
pub(super) struct Clock {
    pub seconds_per_tick: f64,
    pub valid_bits: u32,
}

impl Clock {
    pub(super) fn between(self, earlier: u64, later: u64) -> Duration {
        let mask = u64::MAX >> (64 - self.valid_bits.clamp(1, 64));
        let ticks = later.wrapping_sub(earlier) & mask;
        Duration::try_from_secs_f64(ticks as f64 * self.seconds_per_tick).unwrap_or(Duration::MAX)
    }
}

#[cfg(test)]
#[path = "../../../tests/internal/runtime/level_zero/clock.rs"]
mod tests;
