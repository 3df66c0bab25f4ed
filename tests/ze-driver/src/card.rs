//! The cards that the driver can pose as.

use std::time::Duration;

use xesync_xe_interpreter::Platform;

pub const GIB: u64 = 1 << 30;
pub const MAX_GROUP_SIZE: u32 = 1024;
pub const THREADS_PER_EU: u32 = 8;
pub const MAX_FILL_PATTERN: usize = 128;

pub struct Card {
    /// As spelled in `ZE_TEST_DRIVER_CARD`.
    pub key: &'static str,
    pub model: &'static str,
    pub platform: Platform,
    pub device_id: u32,
    /// The architecture, release and revision, in 10, 8 and 14 bits.
    pub ip_version: u32,
    pub clock_mhz: u32,
    pub slices: u32,
    pub subslices_per_slice: u32,
    pub eus_per_subslice: u32,
    pub simd_width: u32,
    pub sub_group_sizes: &'static [u32],
    pub local_memory: u32,
    pub fp64: bool,
    pub local_int64_atomics: bool,
    pub memory: u64,
    pub max_allocation: u64,
    pub max_cooperative_groups: u32,
    /// Whether its copies and fills reach a buffer through a surface, whose length has 32 bits.
    pub copies_by_surface: bool,
    pub timer_hz: u64,
    /// Fewer than the card has, but enough for ten seconds.
    pub timestamp_bits: u32,
}

pub static CARDS: [Card; 3] = [
    Card {
        key: "a770",
        model: "Arc A770",
        platform: Platform::Alchemist,
        device_id: 0x56a0,
        ip_version: 12 << 22 | 55 << 14 | 8,
        clock_mhz: 2400,
        slices: 8,
        subslices_per_slice: 4,
        eus_per_subslice: 16,
        simd_width: 8,
        sub_group_sizes: &[8, 16, 32],
        local_memory: 64 << 10,
        fp64: false,
        local_int64_atomics: false,
        memory: 16 * GIB,
        max_allocation: 4 * GIB - 8192,
        max_cooperative_groups: 1,
        copies_by_surface: true,
        timer_hz: 19_200_000,
        timestamp_bits: 28,
    },
    // One of the card's two tiles.
    Card {
        key: "max1550",
        model: "Max 1550",
        platform: Platform::Pvc,
        device_id: 0x0bd5,
        ip_version: 12 << 22 | 60 << 14 | 7,
        clock_mhz: 1600,
        slices: 4,
        subslices_per_slice: 16,
        eus_per_subslice: 8,
        simd_width: 16,
        sub_group_sizes: &[16, 32],
        local_memory: 128 << 10,
        fp64: true,
        local_int64_atomics: true,
        memory: 64 * GIB,
        max_allocation: 60 * GIB,
        max_cooperative_groups: 4096,
        copies_by_surface: false,
        timer_hz: 12_500_000,
        timestamp_bits: 27,
    },
    Card {
        key: "b580",
        model: "Arc B580",
        platform: Platform::Battlemage,
        device_id: 0xe20b,
        ip_version: 20 << 22 | 1 << 14,
        clock_mhz: 2850,
        slices: 5,
        subslices_per_slice: 4,
        eus_per_subslice: 8,
        simd_width: 16,
        sub_group_sizes: &[16, 32],
        local_memory: 128 << 10,
        fp64: true,
        local_int64_atomics: true,
        memory: 12 * GIB,
        max_allocation: 11 * GIB,
        max_cooperative_groups: 4096,
        copies_by_surface: false,
        timer_hz: 19_200_000,
        timestamp_bits: 28,
    },
];

impl Card {
    /// The timer's value. It starts at its maximum, so that the first interval measured wraps.
    pub fn timestamp(&self, since_start: Duration) -> u64 {
        let ticks = (since_start.as_nanos() * u128::from(self.timer_hz)).div_ceil(1_000_000_000);
        (ticks as u64).wrapping_sub(1) & ((1 << self.timestamp_bits) - 1)
    }
}
