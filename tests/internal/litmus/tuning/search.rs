//! The unit tests of `src/litmus/tuning/search.rs`.

use super::*;

#[test]
fn the_seed_alone_decides_the_candidates() {
    let device = crate::testing::contexts()[0].info();
    let draw = |seconds: u64, seed: u64, goal: usize| {
        goals(Duration::from_secs(seconds))[goal].candidates(seed, &TESTS[0].shape(), device)
    };
    let first = draw(10, 1, 0);
    assert_eq!(first, draw(10, 1, 0));
    assert!(draw(20, 1, 0).len() > first.len() && draw(20, 1, 0).starts_with(&first));
    assert!(first != draw(10, 2, 0) && first != draw(10, 1, 2));
    assert!(first.iter().all(|stress| stress.mode() == Mode::Parallel));
    assert!(draw(10, 1, 1).iter().all(|stress| stress.mode() == Mode::Lockstep));
}
