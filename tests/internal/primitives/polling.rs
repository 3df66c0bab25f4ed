//! The unit tests of `src/primitives/barrier/polling.rs`.

use std::time::Duration;

use super::{Polling, seconds_per_poll};

#[test]
fn a_slow_launch_is_not_taken_for_slow_polls() {
    for overhead in [5e-6, 2e-3, 6e-3] {
        let time = |polls| Ok(Duration::from_secs_f64(overhead + 1e-9 * f64::from(polls)));
        let seconds = seconds_per_poll(1 << 12, time).unwrap();
        assert!((1e-9..1.2e-9).contains(&seconds), "{seconds} with {overhead}");
    }
}

#[test]
fn a_crowd_is_timed_and_fewer_pollers_are_slowed_less() {
    // A device that takes 500 ns for a poll, and serves one every 5 ns.
    let device = |pollers: usize| Ok(f64::max(500e-9, 5e-9 * pollers as f64));
    let polling = Polling::measure(4000, device).unwrap();
    for (pollers, slowdown) in [(1, 1.0), (100, 1.0), (1000, 10.0), (8000, 80.0)] {
        assert!((polling.slowdown(pollers) - slowdown).abs() < 1e-3, "{pollers}");
    }
}

/// Its groups run in turn, which would look like contention.
#[test]
fn a_crowd_is_not_timed_on_a_cpu() {
    let polling = Polling::measure(4000, |pollers| Ok(1e-9 * pollers as f64)).unwrap();
    assert_eq!(polling.slowdown(4000), 1.0);
}
