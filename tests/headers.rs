//! The device headers, in kernels of a user's own.

#[path = "support/devices.rs"]
mod devices;
#[path = "support/kernels.rs"]
mod kernels;

use devices::{each_queue, each_queue_alone, each_queue_in_own_process};
use xesync::{Arg, Backend, CustomOp, Error, Grid, GridBarrier, Module};

/// `x -> a * x + b`, with the number of maps that went into it. Composition does not commute.
type Map = [u32; 3];

const IDENTITY: Map = [1, 0, 0];

const MAPS: &str = r#"
typedef struct { uint a, b, parts; } Map;

static Map then(Map first, Map second) {
    return (Map){first.a * second.a, first.b * second.a + second.b, first.parts + second.parts};
}

#define XESYNC_SCAN_NAME compose
#define XESYNC_SCAN_TYPE Map
#define XESYNC_SCAN_OP then
#define XESYNC_SCAN_IDENTITY (Map){1, 0, 0}
"#;

fn then(first: Map, second: Map) -> Map {
    let b = first[1].wrapping_mul(second[0]).wrapping_add(second[1]);
    [first[0].wrapping_mul(second[0]), b, first[2] + second[2]]
}

fn maps(len: usize) -> Vec<Map> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..len).map(|_| [rng.u32(..) | 1, rng.u32(..), 1]).collect()
}

/// The exclusive scan, with the total at its end.
fn prefixes(initial: Map, maps: &[Map]) -> Vec<Map> {
    let mut prefixes = vec![initial];
    maps.iter().for_each(|&map| prefixes.push(then(prefixes[prefixes.len() - 1], map)));
    prefixes
}

#[test]
fn a_device_scan_gives_its_operator_the_earlier_value_first() {
    let source = format!("{MAPS}#include \"xesync/device_scan.h\"");
    each_queue_in_own_process(|queue| {
        let module = kernels::load(queue, &source);
        // SAFETY: the header defined it.
        let operator = unsafe { CustomOp::<Map>::new(queue, &module, "compose") }.unwrap();
        for len in [0, 1, 1025, 70_001] {
            let (data, initial, mut total) = (maps(len), [3, 4, 5], IDENTITY);
            let (mut input, mut output) = (queue.upload(&data).unwrap(), queue.zeros(len).unwrap());
            queue.scan(&input, &mut output, operator.inclusive()).unwrap();
            assert!(queue.read(&output).unwrap() == prefixes(IDENTITY, &data)[1..]);

            let scan = operator.exclusive().initial(initial).max_groups(5).read_total(&mut total);
            queue.scan_in_place(&mut input, scan).unwrap();
            assert!(
                [queue.read(&input).unwrap(), vec![total]].concat() == prefixes(initial, &data)
            );
        }

        // SAFETY: as above.
        let message =
            unsafe { CustomOp::<u64>::new(queue, &module, "compose") }.unwrap_err().to_string();
        assert!(message.contains("12-byte elements, but u64 has 8"), "{message}");
        let (mut data, heads) = (queue.upload(&maps(1)).unwrap(), queue.zeros(1).unwrap());
        let outcome = queue.scan_in_place(&mut data, operator.inclusive().segments(&heads));
        assert!(matches!(outcome, Err(Error::InvalidArgument(_))));
    });
}

#[test]
fn two_device_scans_fit_in_one_file_and_compile_from_source() {
    let source = format!(
        r#"{MAPS}#include "xesync/device_scan.h"
        #undef XESYNC_SCAN_NAME
        #undef XESYNC_SCAN_TYPE
        #undef XESYNC_SCAN_OP
        #undef XESYNC_SCAN_IDENTITY
        #undef XESYNC_SCAN_SEGMENTED
        #define XESYNC_SCAN_NAME last_seen
        #define XESYNC_SCAN_TYPE ushort
        #define XESYNC_SCAN_OP(a, b) (b != 0 ? b : a)
        #define XESYNC_SCAN_IDENTITY 0
        #define XESYNC_SCAN_SEGMENTED true
        #include <xesync/device_scan.h>"#
    );
    // As saved on Windows.
    let source = format!("\u{feff}{}", source.replace('\n', "\r\n"));
    each_queue_in_own_process(|queue| {
        let module = match queue.info().backend {
            Backend::OpenCl => Module::from_source(queue.context(), "two.cl", &source).unwrap(),
            _ => kernels::load(queue, &source),
        };
        // SAFETY: the header defined it.
        let operator = unsafe { CustomOp::<u16>::new(queue, &module, "last_seen") }.unwrap();
        let mut data = queue.upload(&[0, 5, 0, 0, 7, 0, 0]).unwrap();
        let heads = queue.upload(&[0, 0, 0, 1, 0, 0, 1]).unwrap();
        queue.scan_in_place(&mut data, operator.inclusive().segments(&heads)).unwrap();
        assert_eq!(queue.read(&data).unwrap(), [0, 5, 5, 0, 7, 7, 0]);
    });
}

#[test]
fn users_headers_are_found_beside_their_includer_and_included_once() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("sub")).unwrap();
    for (file, text) in [
        (
            "top.cl",
            "#include \"sub/a.h\"\n#include \"sub/b.h\"\nkernel void k(global int *x) { *x = b(); }",
        ),
        ("b.h", "#error the wrong b.h"),
        ("sub/a.h", "#include \"b.h\""),
        ("sub/b.h", "#pragma once\n#include \"a.h\"\nstatic int b(void) { return 1; }"),
    ] {
        std::fs::write(folder.path().join(file), text).unwrap();
    }
    let kernels = xesync::build::Kernels::new(folder.path().join("top.cl"));
    kernels.build_into(folder.path().join("out")).unwrap_or_else(|error| panic!("{error}"));
    assert!(folder.path().join("out/top.spv").exists());
}

#[test]
fn a_work_groups_running_sum_of_floats_never_falls() {
    let source = r#"
        #define XESYNC_SCAN_NAME sum
        #define XESYNC_SCAN_TYPE float
        #define XESYNC_SCAN_OP(a, b) ((a) + (b))
        #define XESYNC_SCAN_IDENTITY 0.0f
        #include "xesync/work_group_scan.h"
        kernel XESYNC_REQUIRE_SUB_GROUP(XESYNC_SUB_GROUP_SIZE) void sums(global float *data) {
            local sum_storage storage;
            float total;
            data[get_global_id(0)] = sum_inclusive(data[get_global_id(0)], &storage, &total);
        }"#;
    let mut rng = fastrand::Rng::with_seed(1);
    let weights: Vec<f32> = (0..100 * 100).map(|_| rng.f32().powi(20)).collect();
    each_queue(|queue| {
        let kernel = kernels::load(queue, source).kernel("sums").unwrap();
        let data = queue.upload(&weights).unwrap();
        // SAFETY: each work-item has its element.
        unsafe { queue.launch(&kernel, Grid::new(100, 100), &[Arg::buffer(&data)]) }.unwrap();
        for (sums, weights) in queue.read(&data).unwrap().chunks(100).zip(weights.chunks(100)) {
            assert!(sums.is_sorted(), "{sums:?}");
            assert!((sums[99] - weights.iter().sum::<f32>()).abs() < 1e-4);
        }
    });
}

#[test]
fn a_work_group_scan_takes_any_group_size() {
    let source = format!(
        r#"{MAPS}#include "xesync/work_group_scan.h"
        kernel XESYNC_REQUIRE_SUB_GROUP(XESYNC_SUB_GROUP_SIZE)
        void each_group(global const Map *input, global Map *output) {{
            local compose_storage storage;
            const size_t i = get_global_id(0);
            Map total;
            output[3 * i] = compose_exclusive(input[i], &storage, &total);
            barrier(CLK_LOCAL_MEM_FENCE);
            output[3 * i + 1] = compose_inclusive(input[i], &storage, &total);
            output[3 * i + 2] = total;
        }}"#
    );
    each_queue(|queue| {
        let kernel = kernels::load(queue, &source).kernel("each_group").unwrap();
        for size in [1, 15, 16, 33, 100, 256] {
            let data = maps(3 * size);
            let (input, output) =
                (queue.upload(&data).unwrap(), queue.zeros::<[Map; 3]>(3 * size).unwrap());
            // SAFETY: each work-item has its elements.
            unsafe {
                queue.launch(
                    &kernel,
                    Grid::new(3, size),
                    &[Arg::buffer(&input), Arg::buffer(&output)],
                )
            }
            .unwrap();
            let expected = data.chunks(size).flat_map(|group| {
                let all = prefixes(IDENTITY, group);
                (0..size).map(move |i| [all[i], all[i + 1], all[size]])
            });
            assert_eq!(queue.read(&output).unwrap(), expected.collect::<Vec<_>>(), "{size}");
        }
    });
}

#[test]
fn a_discontinuity_test_is_told_the_index_and_a_short_tile_is_padded() {
    let source = r#"
        #define XESYNC_BLOCKED_NAME floats
        #define XESYNC_BLOCKED_TYPE float
        #include "xesync/blocked.h"
        #define XESYNC_FLAGS_NAME runs
        #define XESYNC_FLAGS_TYPE float
        #define XESYNC_FLAGS_FLAG float
        #define XESYNC_FLAGS_TEST(a, b, index) (a != b || index == 4)
        #include "xesync/discontinuity.h"
        kernel void both(global const float *input, global float *heads, global float *tails) {
            local float edges[2 * 3];
            float items[3], head_flags[3], tail_flags[3];
            floats_load_part(input, 7, 2.0f, items, 3);
            runs_heads_and_tails(items, 3, true, 1.0f, false, 0.0f, head_flags, tail_flags, edges);
            floats_store_part(heads, 7, head_flags, 3);
            floats_store(tails, tail_flags, 3);
        }"#;
    each_queue(|queue| {
        let kernel = kernels::load(queue, source).kernel("both").unwrap();
        let input = queue.upload(&[1f32, 1., 1., 1., 1., 1., 2., 8., 9.]).unwrap();
        let (heads, tails) = (queue.upload(&[7f32; 9]).unwrap(), queue.upload(&[7f32; 9]).unwrap());
        let args = [Arg::buffer(&input), Arg::buffer(&heads), Arg::buffer(&tails)];
        // SAFETY: each buffer has the tile's nine elements.
        unsafe { queue.launch(&kernel, Grid::new(1, 3), &args) }.unwrap();
        assert_eq!(queue.read(&heads).unwrap(), [0., 0., 0., 0., 1., 0., 1., 7., 7.]);
        assert_eq!(queue.read(&tails).unwrap(), [0., 0., 0., 1., 0., 1., 0., 0., 1.]);
    });
}

#[test]
fn the_grid_barrier_is_cooperative_only_where_that_is_useful() {
    let source = r#"
        #include "xesync/grid_barrier.h"
        kernel void count(global xesync_grid_state *state, global uint *words) {
            local xesync_grid_storage storage;
            const xesync_grid grid = xesync_grid_join(state, &storage);
            if (!grid.member)
                return;
            if (get_local_id(0) == 0)
                words[1 + grid.group] = 1;
            if (xesync_grid_sync(grid) && grid.group == 0 && get_local_id(0) == 0)
                for (uint group = 0; group < grid.groups; ++group)
                    words[0] += words[1 + group];
        }"#;
    each_queue_alone(|queue| {
        let kernel = kernels::load(queue, source).kernel("count").unwrap();
        let mut barrier = GridBarrier::new(queue).unwrap();
        barrier.set_timeout(std::time::Duration::from_secs(2));
        let words = queue.zeros::<u32>(1 + barrier.max_groups(32)).unwrap();
        // SAFETY: there is a word for each group.
        let launch = unsafe { barrier.launch(&kernel, 32, &[Arg::buffer(&words)]) }.unwrap();
        let members = barrier.wait().unwrap();
        assert!((1..=launch.groups).contains(&members));
        assert_eq!(queue.read(&words).unwrap()[0] as usize, members);
        if queue.info().name.contains("Test driver") || queue.info().backend == Backend::OpenCl {
            let promises_several = ["1550", "B580"].iter().any(|it| queue.info().name.contains(it));
            assert_eq!(launch.cooperative, promises_several);
        }
    });
}

/// Intel's GPU compiler has read the wrong lanes for such a product, which the interpreter shows.
#[test]
fn a_device_scans_operator_may_multiply_in_64_bits() {
    let source = r#"
#define XESYNC_SCAN_NAME multiply
#define XESYNC_SCAN_TYPE ulong
#define XESYNC_SCAN_OP(a, b) ((a) * (b))
#define XESYNC_SCAN_IDENTITY 1
#include "xesync/device_scan.h"
"#;
    let mut rng = fastrand::Rng::with_seed(1);
    let factors: Vec<u64> = (0..5000).map(|_| rng.u64(..) | 1).collect();
    let mut products = factors.clone();
    (1..products.len()).for_each(|i| products[i] = products[i].wrapping_mul(products[i - 1]));
    each_queue_in_own_process(|queue| {
        let module = kernels::load(queue, source);
        // SAFETY: the header defined it.
        let operator = unsafe { CustomOp::<u64>::new(queue, &module, "multiply") }.unwrap();
        let mut data = queue.upload(&factors).unwrap();
        queue.scan_in_place(&mut data, operator.inclusive()).unwrap();
        assert!(queue.read(&data).unwrap() == products);
    });
}
