//! The unit tests of `src/litmus/tuning/race.rs`.

use fastrand::Rng;

use super::*;

const TIME: Duration = Duration::from_secs(10);

/// Each measurement is off by up to 8%, and takes `cost` slices.
struct Simulated {
    counts: fn(usize) -> f64,
    noise: Rng,
    cost: f64,
    measured: Vec<usize>,
}

impl Track for Simulated {
    fn measure(&mut self, candidate: usize) -> Result<Score> {
        self.measured.push(candidate);
        let observed = (self.counts)(candidate) * (0.92 + 0.16 * self.noise.f64());
        Ok(Score { observed: observed as u64, seconds: SLICE.as_secs_f64() })
    }

    fn spent(&self) -> f64 {
        self.measured.len() as f64 * self.cost * SLICE.div_duration_f64(TIME)
    }
}

fn race(counts: fn(usize) -> f64, seed: u64, cost: f64) -> (Finish, Simulated) {
    let mut track = Simulated { counts, noise: Rng::with_seed(seed), cost, measured: Vec::new() };
    (run(&mut track, TIME).unwrap(), track)
}

#[test]
fn noise_does_not_choose_among_near_equals() {
    let counts = |candidate| if candidate % 10 == 7 { 1e5 + 10.0 * candidate as f64 } else { 1e4 };
    for seed in 0..50 {
        assert_eq!(race(counts, seed, 1.0).0.winner.unwrap().0, 7);
    }
}

#[test]
fn a_clearly_better_late_candidate_wins_and_poor_ones_are_measured_once() {
    let counts = |candidate| match candidate {
        3 => 1.0,
        140 => 2e5,
        _ => 1e5,
    };
    let (finish, track) = race(counts, 1, 1.0);
    let times = |candidate| track.measured.iter().filter(|&&it| it == candidate).count();
    assert_eq!((finish.tried, finish.winner.unwrap().0), (entrants(TIME), 140));
    assert!(times(3) == 1 && times(140) > 10 && track.spent() <= 1.0);
}

#[test]
fn a_race_in_which_nothing_is_seen_has_no_winner() {
    let (finish, track) = race(|_| 0.0, 1, 1.0);
    assert_eq!((finish.winner, track.measured.len()), (None, entrants(TIME)));
}

#[test]
fn a_slow_device_tries_fewer_candidates_in_the_same_time() {
    let (finish, track) = race(|_| 1e5, 1, 10.0);
    assert!(finish.tried < entrants(TIME) && finish.winner.is_some() && track.spent() < 1.05);
}
