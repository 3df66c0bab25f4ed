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
mod tests {
    use super::*;

    #[test]
    fn time_is_right_across_a_wrap_of_the_clock() {
        let clock = Clock { seconds_per_tick: 0.5, valid_bits: 32 };
        assert_eq!(clock.between(u64::from(u32::MAX) - 1, 6), Duration::from_secs(4));
        let wide = Clock { valid_bits: 64, ..clock };
        assert_eq!(wide.between(1 << 40, (1 << 40) + 2), Duration::from_secs(1));
    }
}
