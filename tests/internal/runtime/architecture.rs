//! The unit tests of `src/runtime/architecture.rs`.

use super::Architecture::{self, *};

#[test]
fn the_ip_version_decides_and_the_pci_number_stands_in_for_it() {
    let unknown_number = 0xffff;
    for (major, minor, expected) in [
        (12, 0, OtherIntel),
        (12, 55, Alchemist),
        (12, 60, Pvc),
        (12, 71, MeteorLake),
        (20, 1, Battlemage),
        (20, 4, LunarLake),
        (30, 0, OtherIntel),
    ] {
        let version = major << 22 | minor << 14 | 4;
        assert_eq!(Architecture::of_intel_gpu(unknown_number, version), expected);
    }
    let in_the_old_layout = 12 << 16 | 7 << 8 | 1;
    assert_eq!(Architecture::of_intel_gpu(0x56a0, in_the_old_layout), Alchemist);
    assert_eq!(Architecture::of_intel_gpu(0x0bd5, 0), Pvc);
    assert_eq!(Architecture::of_intel_gpu(0xe2f0, 20 << 22 | 3 << 14), Battlemage);
    assert_eq!(Architecture::of_intel_gpu(unknown_number, 0), OtherIntel);
}

#[test]
fn local_memory_is_rounded_as_the_driver_does() {
    let kib = |architecture: Architecture| {
        [12 << 10, (16 << 10) + 1, 32 << 10, 34_336, (48 << 10) + 1]
            .map(|bytes| architecture.rounded_local_bytes(bytes) >> 10)
    };
    assert_eq!(kib(Pvc), [16, 24, 32, 48, 64]);
    assert_eq!(kib(Alchemist), [16, 32, 32, 64, 64]);
}
