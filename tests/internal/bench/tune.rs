//! The unit tests of `src/bench/tune.rs`.

use super::*;

const START: Shape = Shape::new(16, 256, 4);

#[test]
fn the_search_follows_clear_gains_within_what_is_allowed() {
    let time = |shape: Shape| {
        let noise = if shape.tickets { 1.0 } else { 0.99 };
        Ok(noise / f64::from(shape.items * shape.sub_group))
    };
    let found =
        descend(START, START, |shape| shape.items <= 8 && shape.group == 256, time).unwrap();
    assert_eq!(found.shape, Shape { sub_group: 32, items: 8, ..START });
    assert_eq!(found.gain, 4.0);
}

#[test]
fn a_saved_shape_gives_way_only_to_one_that_is_faster_twice() {
    let saved = Shape { group: 1024, items: 16, ..START };
    // The default has each of these times in turn, and the saved shape always takes 1.
    let winner = |has_time: bool, times: &[f64]| {
        let times = std::cell::RefCell::new(times.iter().copied());
        let time = |shape: Shape| {
            Ok(if shape == saved { 1.0 } else { times.borrow_mut().next().unwrap() })
        };
        challenge(saved, START, |shape| has_time && shape == START, time).unwrap().shape
    };
    assert_eq!(winner(false, &[]), saved);
    assert_eq!(winner(true, &[0.99]), saved);
    assert_eq!(winner(true, &[0.5, 1.0]), saved);
    assert_eq!(winner(true, &[0.5, 0.5]), START);

    let unbuildable = |shape: Shape| Ok(if shape == saved { f64::INFINITY } else { 1.0 });
    assert_eq!(challenge(saved, START, |_| false, unbuildable).unwrap().shape, START);
}

#[test]
fn a_wrong_result_ends_the_search() {
    let time =
        |shape: Shape| if shape.tickets { Ok(1.0) } else { Err(Problem::Wrong("bad".into())) };
    assert!(matches!(descend(START, START, |_| true, time), Err(Problem::Wrong(_))));
}
