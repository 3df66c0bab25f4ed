//! Every architecture's shapes keep the promised bounds on scratch and local memory.

use crate::Architecture::{
    Alchemist, Battlemage, Cpu, LunarLake, MeteorLake, Nvidia, Other, OtherIntel, Pvc,
};
use crate::plan::{Shape, Target};
use crate::primitives::scan::plan::words_per_tile;
use crate::primitives::{scan, sort};

fn targets() -> impl Iterator<Item = Target> {
    let cards = [
        (Alchemist, 64),
        (Pvc, 128),
        (Battlemage, 128),
        (MeteorLake, 64),
        (LunarLake, 128),
        (OtherIntel, 64),
        (Nvidia, 48),
        (Cpu, 256),
        (Other, 32),
    ];
    cards.into_iter().map(|(architecture, kib)| Target {
        architecture,
        default_sub_group: 16,
        has_sub_groups_of_8: true,
        max_group: 1024,
        local_bytes: kib << 10,
    })
}

#[test]
fn a_scans_board_is_under_a_hundredth_of_its_tile() {
    for target in targets() {
        for (bytes, segmented) in
            [1, 2, 4, 8].into_iter().flat_map(|bytes| [(bytes, false), (bytes, true)])
        {
            let shape = scan::shapes::large(target, bytes, segmented);
            let status_bytes = 8 * words_per_tile(bytes);
            assert!(
                100 * status_bytes <= (shape.group * shape.items * 16) as usize,
                "{target:?} {bytes}"
            );
        }
    }
}

#[test]
fn a_sorts_board_is_under_a_fifth_of_its_tile() {
    for target in targets() {
        for (key, value) in
            [1, 2, 4, 8, 16].into_iter().flat_map(|key| [(key, 0), (key, 4), (key, 8)])
        {
            let shape = sort::shapes::pass(target, key, value);
            let tile = (shape.group * shape.items) as usize;
            assert!(5 * 1024 < tile * (key + value), "{target:?} {key} {value}");
            assert!(tile * key.max(value) < target.local_bytes && tile < 1 << 16);
        }
    }
}

#[test]
fn a_core_holds_the_sorts_keys_with_no_local_memory_lost_to_rounding() {
    for (architecture, keys) in [(Pvc, 22_528), (Battlemage, 22_528), (Alchemist, 14_336)] {
        let target = targets().find(|it| it.architecture == architecture).unwrap();
        let shape = sort::shapes::pass(target, 4, 0);
        let groups = target.groups_per_unit(shape, sort::shapes::all_local_bytes(shape, 4));
        assert_eq!(groups * shape.tile(), keys, "{architecture:?}");
    }
}

#[test]
fn large_registers_are_only_for_groups_that_the_driver_takes() {
    let allows = |architecture, sub_group, group| {
        let target = targets().find(|it| it.architecture == architecture).unwrap();
        target.allows_large_registers(Shape {
            large_registers: true,
            ..Shape::new(sub_group, group, 4)
        })
    };
    assert!(allows(Alchemist, 16, 512) && allows(Pvc, 32, 1024));
    assert!(!allows(Alchemist, 16, 1024) && !allows(Pvc, 16, 1024));
    assert!(!allows(OtherIntel, 16, 256) && !allows(Nvidia, 32, 256));
}
