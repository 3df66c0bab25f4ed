//! The interpreter of Intel's machine code against the CPU runtime, on the same small kernels.

#[path = "support/kernels.rs"]
mod kernels;

use xesync::{Arg, Context, Device, Grid, Queue};

const SOURCE: &str = include_str!("interpreter/operations.cl");
const KERNELS: [&str; 12] = [
    "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "division", "floats", "branches",
    "groups",
];
const RESULTS: usize = 32;
const GROUP_SIZE: usize = 64;

/// Every pair of values at the edge of some type, and then random ones.
fn pairs() -> Vec<[u64; 2]> {
    let edges = [0, 7, 8, 15, 16, 23, 31, 32, 63].into_iter().map(|power| 1u64 << power);
    let floats = [1.0, -2.5, f32::INFINITY, f32::NAN, f32::MAX].map(|it| it.to_bits().into());
    let edges: Vec<u64> = edges.flat_map(|it| [it, it - 1, !it + 1]).chain(floats).collect();
    let mut pairs: Vec<_> =
        edges.iter().flat_map(|&a| edges.iter().map(move |&b| [a, b])).collect();
    let mut rng = fastrand::Rng::with_seed(1);
    pairs.resize_with(64 * GROUP_SIZE, || [rng.u64(..), rng.u64(..)]);
    pairs
}

fn open(selector: &str) -> Queue {
    let device = Device::select(Some(selector.parse().unwrap())).unwrap().device;
    Queue::new(&Context::new(&device).unwrap()).unwrap()
}

/// What each kernel writes.
fn results(queue: &Queue, pairs: &[[u64; 2]]) -> [Vec<u64>; KERNELS.len()] {
    let (module, input) = (kernels::load(queue, SOURCE), queue.upload(pairs).unwrap());
    KERNELS.map(|name| {
        let output = queue.zeros::<u64>(RESULTS * pairs.len()).unwrap();
        let (kernel, grid) =
            (module.kernel(name).unwrap(), Grid::new(pairs.len() / GROUP_SIZE, GROUP_SIZE));
        // SAFETY: each work-item has a pair, and room for its results.
        unsafe { queue.launch(&kernel, grid, &[Arg::buffer(&input), Arg::buffer(&output)]) }
            .unwrap();
        queue.read(&output).unwrap()
    })
}

#[test]
#[ignore = "needs the interpreter; ci/test/interpreter runs it"]
fn interpreted_machine_code_gives_the_cpu_runtimes_results() {
    let (interpreter, pairs) = (open("level_zero"), pairs());
    assert!(interpreter.info().name.contains("interpreted"), "{}", interpreter.info().name);
    let (found, expected) = (results(&interpreter, &pairs), results(&open("opencl:cpu"), &pairs));
    let mut differences = Vec::new();
    for ((name, found), expected) in KERNELS.iter().zip(found).zip(expected) {
        assert!(expected.iter().any(|&word| word != 0), "{name} wrote nothing");
        for result in 0..RESULTS {
            let mut places = (result..found.len()).step_by(RESULTS);
            differences.extend(places.find(|&at| found[at] != expected[at]).map(|at| {
                let (pair, found, expected) = (pairs[at / RESULTS], found[at], expected[at]);
                format!("result {result} of {name} for {pair:x?} is {found:x}, not {expected:x}")
            }));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
