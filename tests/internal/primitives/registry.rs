//! What holds for every primitive in the registry.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::plan::{Entry, Plan, Planner, Schedule};
use crate::primitives::{REGISTRY, tunables};
use crate::testing::each_queue;
use crate::trial::{Benchmark, Test, poison};
use crate::{Error, Result};

/// One tile, small tiles, and large ones.
pub(crate) const LENGTHS: [usize; 3] = [37, 20_011, (1 << 20) + 3];

/// Every primitive's samples for `len` elements, but for those that the device does not support.
pub(crate) fn samples(planner: &Planner<'_>, len: usize) -> Vec<Plan<'static>> {
    let all = REGISTRY.iter().flat_map(|primitive| (primitive.trials.samples)(planner, len));
    all.filter(|plan| !matches!(plan, Err(Error::Unsupported(_)))).map(Result::unwrap).collect()
}

#[test]
fn every_folder_is_in_the_registry_with_tests_and_benchmarks_of_its_name() {
    let folders = std::fs::read_dir("src/primitives").unwrap().map(|entry| entry.unwrap().path());
    let name = |folder: std::path::PathBuf| {
        folder.file_name().unwrap().to_str().unwrap().replace('_', "-")
    };
    let expected: BTreeSet<String> = folders.filter(|path| path.is_dir()).map(name).collect();
    let family = |name: &str| name.split('/').next().unwrap().to_owned();
    let tested = REGISTRY.iter().map(|primitive| family(&(primitive.trials.tests)()[0].name));
    assert_eq!(tested.collect::<BTreeSet<_>>(), expected);
    let timed = REGISTRY.iter().map(|primitive| match primitive.trials.benchmarks[0] {
        Benchmark::Sized(name, _) | Benchmark::Single(name, _) => family(name),
    });
    assert_eq!(timed.collect::<BTreeSet<_>>(), expected);
}

/// The scratch first holds poison, and then what earlier calls have left, such as statuses that are
/// tagged with the very epoch of the next call.
#[test]
fn every_primitive_works_in_the_callers_scratch_whatever_that_holds() {
    super::each_small_queue(|queue| {
        let mut scratch = queue.upload(&vec![poison::<u8>(); 48 << 20]).unwrap();
        let own = queue.with_scratch(scratch.slice_mut(48..).unwrap());
        for primitive in REGISTRY {
            let has_plans = queue.with_planner(|it| !(primitive.trials.samples)(it, 1).is_empty());
            // Backwards, a tile meets stale statuses before they are replaced.
            let is_chosen = |(index, test): &(usize, Test)| {
                has_plans
                    && (*index == 0
                        || ["/fallback", "/device-length"].iter().any(|it| test.name.ends_with(it)))
            };
            for (_, test) in (primitive.trials.tests)().into_iter().enumerate().filter(is_chosen) {
                let outcome = (test.body)(&own, &mut Rng::with_seed(2));
                assert!(outcome.is_ok(), "{}: {outcome:?}", test.name);
            }
        }
        assert_eq!(queue.scratch_bytes(), 0);
    });
}

/// A plan that did not ask for its length would silently work on the whole capacity.
#[test]
fn every_primitive_with_a_plan_checks_a_length_on_the_device() {
    let queue = crate::Queue::open().unwrap();
    for primitive in REGISTRY {
        let has_plans = queue.with_planner(|it| !(primitive.trials.samples)(it, 1).is_empty());
        let tests = (primitive.trials.tests)();
        assert_eq!(
            tests.iter().any(|it| it.name.ends_with("/device-length")),
            has_plans,
            "{}",
            tests[0].name
        );
    }
}

#[test]
fn a_shorter_call_never_needs_more_scratch() {
    each_queue(|queue| {
        let needs = |len: usize| -> Vec<usize> {
            queue.with_planner(|it| samples(it, len).iter().map(Plan::scratch_bytes).collect())
        };
        let lengths: Vec<usize> =
            (0..30).flat_map(|power| [(2 << power) - 1, 2 << power]).collect();
        for pair in lengths.windows(2) {
            let is_in_order = needs(pair[0]).into_iter().zip(needs(pair[1])).all(|(a, b)| a <= b);
            assert!(is_in_order, "{pair:?}: {:?} and {:?}", needs(pair[0]), needs(pair[1]));
        }
    });
}

/// Windows would reset the GPU in a launch that grew with the input.
#[test]
fn with_a_limit_on_launches_every_long_step_takes_several() {
    let limited = Schedule { launch_elements: 1 << 24, ..Schedule::default() };
    each_queue(|queue| {
        let plans = queue.scheduled(limited).with_planner(|it| samples(it, i32::MAX as usize));
        let whole = plans.iter().flat_map(|plan| &plan.steps).filter(|it| it.launch_count() == 1);
        let long = whole.filter_map(|step| match step.entry {
            // One only clears a small part of the scratch memory, and the samples have few bins.
            Entry::BuiltIn(_, "fill_words" | "prepare_bins") => None,
            Entry::BuiltIn(_, name) if step.groups > 2 => Some(name),
            _ => None,
        });
        assert_eq!(long.collect::<BTreeSet<_>>(), BTreeSet::new());
    });
}

#[test]
fn every_default_shape_could_be_saved_by_tuning() {
    each_queue(|queue| {
        for tunable in tunables() {
            let default = (tunable.default)(queue.info().into());
            assert!(tunable.allows(default, queue.info()), "{}: {default:?}", tunable.name);
        }
    });
}
