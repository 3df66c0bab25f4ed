//! The unit tests of `src/litmus/plan.rs`.

use proptest::prelude::*;

use super::*;

const LIMITS: Limits = Limits { sub_group_size: 32, max_group_size: 256 };

fn shape(seats: u32, global_locations: u32, local_locations: u32, width: u32) -> TestShape {
    let placement =
        (0..MAX_THREADS).map(|i| ThreadPosition { role: i / seats, seat: i % seats, chair: 0 });
    let placement = placement.collect();
    TestShape {
        placement,
        global_locations,
        local_locations,
        width,
        states: 1,
        ..TestShape::default()
    }
}

/// Of every magnitude, zero included.
fn any_size() -> impl Strategy<Value = u32> {
    (any::<u32>(), 0..=32u32).prop_map(|(bits, shift)| bits.checked_shr(shift).unwrap_or(0))
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(20_000))]

    #[test]
    fn any_parameters_fit_the_buffers_and_the_device(
        (seats, globals, log_width) in (1..=MAX_THREADS, 0..=MAX_LOCATIONS, 0..4u32),
        locals in 0..=MAX_LOCATIONS,
        [teams, crews, lanes, spacing, gap, stress_lines, stress_stride, warm, size]
            in [(); 9].map(|()| any_size()),
    ) {
        let locals = locals.min(MAX_LOCATIONS - globals);
        let shape = shape(seats, globals, locals, 1 << log_width);
        shape.check(LIMITS).unwrap();
        let stress = Stress {
            teams, crews, lanes, spacing, gap, stress_lines, stress_stride, warm, ..Stress::CALM
        };
        let plan = LaunchPlan::new(&shape, LIMITS, &stress, size);
        let p = plan.parameters;

        prop_assert!(plan.instances().is_power_of_two() && plan.instances() <= MAX_INSTANCES);
        prop_assert!(p.teams <= MAX_TEAMS && plan.group_size <= LIMITS.max_group_size);
        prop_assert!(p.lanes <= LIMITS.sub_group_size);
        prop_assert_eq!(p.slots / p.lanes * seats * LIMITS.sub_group_size, plan.group_size);
        let plane = plan.instances() * p.global_spacing + p.global_gap;
        prop_assert!(globals * plane <= GLOBAL_WORDS);
        prop_assert!(plan.local_words <= LOCAL_WORDS + LOCAL_SCRATCH_WORDS);
        prop_assert!((p.stress_lines - 1) * p.stress_stride < SCRATCH_WORDS);
        prop_assert!(p.global_spacing.min(p.local_spacing) >= shape.width);
        prop_assert_eq!((p.global_spacing | p.global_gap | p.local_spacing) % shape.width, 0);
        // The cell after a warm location is nobody's, and in the same cache line.
        prop_assert!(p.warm == 0 || (p.global_spacing | p.global_gap).is_multiple_of(2 * shape.width));
        prop_assert_eq!(p.warm, warm % (1 << globals));
    }
}

#[test]
fn a_test_that_the_device_cannot_place_is_refused() {
    let small = Limits { max_group_size: 128, ..LIMITS };
    assert!(shape(4, 2, 0, 1).check(small).is_ok());
    assert!(matches!(shape(5, 2, 0, 1).check(small), Err(Error::TooLarge { .. })));
    assert!(matches!(shape(1, 9, 8, 1).check(small), Err(Error::TooLarge { .. })));
}

#[test]
fn a_test_with_loops_gets_few_rounds_in_a_launch() {
    let instances_of_a_team = |has_loops| {
        let shape = TestShape { has_loops, ..shape(1, 2, 0, 1) };
        let stress = Stress { teams: 1, crews: 1, lanes: 1, spacing: 1, ..Stress::CALM };
        LaunchPlan::new(&shape, LIMITS, &stress, u32::MAX).instances()
    };
    assert_eq!(instances_of_a_team(true), 1024);
    assert!(instances_of_a_team(false) > 1024);
}
