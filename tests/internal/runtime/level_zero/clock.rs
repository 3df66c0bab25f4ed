//! The unit tests of `src/runtime/level_zero/clock.rs`.

use super::*;

#[test]
fn time_is_right_across_a_wrap_of_the_clock() {
    let clock = Clock { seconds_per_tick: 0.5, valid_bits: 32 };
    assert_eq!(clock.between(u64::from(u32::MAX) - 1, 6), Duration::from_secs(4));
    let wide = Clock { valid_bits: 64, ..clock };
    assert_eq!(wide.between(1 << 40, (1 << 40) + 2), Duration::from_secs(1));
}
