//! What a primitive's checks and benchmarks are made of. Nothing here knows any primitive.

mod compare;
pub(crate) mod data;
mod division;
mod host;
pub(crate) mod huge;
pub(crate) mod input;
mod kernels;
mod own;
mod timer;

use fastrand::Rng;

pub(crate) use compare::{
    Extent, Guarded, Problem, Trial, expect_close, expect_same, in_case, large_len, lengths, poison,
};
pub(crate) use division::{BadOffsets, Call, DeviceLength, Division, absent_offsets, expect_fault};
pub(crate) use host::{Convert, accumulate, runs_of, widen};
pub(crate) use kernels::{KernelRules, Protocol, SAMPLE_NUMBERS, SAMPLE_WIDENINGS, Samples};
pub(crate) use own::{Triple, own_function};
pub(crate) use timer::Batch;
#[cfg(feature = "cli")]
pub(crate) use timer::sampled;

use crate::Queue;
use crate::plan::Schedule;
use crate::report::{TestResult, Timing};

/// All the ways in which one primitive is tried.
pub(crate) struct Trials {
    /// For `xesync check`.
    pub tests: fn() -> Vec<Test>,
    /// For `xesync bench`.
    pub benchmarks: &'static [Benchmark],
    /// For the tests on Intel's compiler and driver.
    #[cfg_attr(not(test), expect(dead_code))]
    pub samples: Samples,
    /// What those expect of each kernel's machine code. A kernel that is not listed fails them.
    #[cfg_attr(not(test), expect(dead_code))]
    pub kernels: &'static [KernelRules],
}

type Body = dyn Fn(&Queue, &mut Rng) -> Trial<TestResult> + Send + Sync;

/// A named comparison of the device's results with the host's.
pub(crate) struct Test {
    pub name: String,
    /// How much of its name a filter must spell out to select it. At 0, it also runs when there is
    /// no filter.
    pub shortest_filter: usize,
    /// Whether its work-groups wait for each other, so that no other test may run meanwhile.
    pub needs_whole_device: bool,
    pub body: Box<Body>,
}

/// Times a call on a queue, given a seed and a length, and checks its result.
pub(crate) type Workload = fn(&Queue, u64, usize) -> Trial<Timing>;

/// Something that `xesync bench` times.
pub(crate) enum Benchmark {
    /// At each of the usual lengths, which is added to its name.
    Sized(&'static str, Workload),
    /// Once, given a seed.
    Single(&'static str, fn(&Queue, u64) -> Trial<Timing>),
}

impl Test {
    /// It fails at its first difference from the host. Otherwise it passes, with the summary that
    /// `body` returns.
    pub(crate) fn new(
        name: impl Into<String>,
        body: impl Fn(&Queue, &mut Rng) -> Trial<String> + Send + Sync + 'static,
    ) -> Test {
        Test::judged(name, move |queue, rng| body(queue, rng).map(TestResult::pass))
    }

    /// The same, but with no difference, `body` says what its status is.
    pub(crate) fn judged(
        name: impl Into<String>,
        body: impl Fn(&Queue, &mut Rng) -> Trial<TestResult> + Send + Sync + 'static,
    ) -> Test {
        Test {
            name: name.into(),
            shortest_filter: 0,
            needs_whole_device: false,
            body: Box::new(body),
        }
    }

    pub(crate) fn on_whole_device(self) -> Test {
        Test { needs_whole_device: true, ..self }
    }

    /// It runs `compare` at each edge of a tile of `tile` elements, aligned and not.
    pub(crate) fn sweep(
        name: &str,
        tile: fn(&Queue) -> usize,
        compare: fn(&Queue, &mut Rng, Extent) -> Trial,
    ) -> Test {
        Test::new(name, move |queue, rng| {
            let lengths = lengths(tile(queue), large_len(queue) / 4);
            let extents = |len: usize| [0, 7].map(|offset| Extent { len, offset });
            for extent in lengths.into_iter().flat_map(extents) {
                in_case(extent, compare(queue, rng, extent))?;
            }
            let longest = lengths.into_iter().max().unwrap_or(0);
            Ok(format!("0 to {longest} elements; aligned and unaligned"))
        })
    }

    /// It runs `compare` on each way in which `windows.h` treats a segment.
    pub(crate) fn divisions(
        name: &str,
        compare: impl Fn(&Queue, &mut Rng, &Division) -> Trial + Send + Sync + 'static,
    ) -> Test {
        Test::new(name, move |queue, rng| {
            for division in Division::for_windows(rng) {
                in_case(&division, compare(queue, rng, &division))?;
            }
            Ok("rows and offsets, with empty, short and long segments".to_owned())
        })
    }

    /// It runs `compare` with a length on the device, within a capacity of three tiles.
    pub(crate) fn device_length(
        name: &str,
        tile: fn(&Queue) -> usize,
        compare: fn(Call<'_>, &mut Rng, Extent) -> Trial,
    ) -> Test {
        Test::new(name, move |queue, rng| {
            let extent = Extent { len: 3 * tile(queue), offset: 0 };
            DeviceLength::each(queue, extent.len, |case| {
                compare(Call::Limited(queue, case), rng, extent)
            })
        })
    }

    /// It runs `compare` on launches of three tiles each, of which the last comes first. So only the
    /// look-back's fallback can finish them.
    pub(crate) fn fallback(
        name: &str,
        tile: fn(&Queue) -> usize,
        compare: fn(&Queue, &mut Rng, Extent) -> Trial,
    ) -> Test {
        Test::new(name, move |queue, rng| {
            let backwards = Schedule { backwards: true, max_groups: 3, ..Schedule::default() };
            let extent = Extent { len: 11 * tile(queue) + 5, offset: 0 };
            compare(&queue.scheduled(backwards), rng, extent)?;
            Ok("later tiles finished before earlier ones were scheduled".to_owned())
        })
    }

    /// It runs `body` with each step in launches of three groups, of which the last comes first.
    pub(crate) fn in_several_launches(name: &str, body: fn(&Queue, &mut Rng) -> Trial) -> Test {
        Test::new(name, move |queue, rng| {
            let in_parts =
                Schedule { max_groups: 3, launch_elements: 1 << 14, ..Schedule::default() };
            body(&queue.scheduled(Schedule { backwards: true, ..in_parts }), rng)?;
            Ok("each step was cut into short launches, as long ones are on Windows".to_owned())
        })
    }

    /// Leaves a slow test to the filters that spell out at least `prefix` of its name.
    pub(crate) fn only_under(self, prefix: &str) -> Test {
        Test { shortest_filter: prefix.len(), ..self }
    }

    /// Leaves it to the filters that spell out all of its name.
    pub(crate) fn only_by_name(self) -> Test {
        Test { shortest_filter: self.name.len(), ..self }
    }
}
