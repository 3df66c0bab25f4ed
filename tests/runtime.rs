//! Buffers, queues and launches, through the public API on every device.

#[path = "support/devices.rs"]
mod devices;
#[path = "support/kernels.rs"]
mod kernels;

use std::time::{Duration, Instant};

use devices::{each_queue, each_queue_alone};
use xesync::{Arg, Backend, Context, Device, Error, Grid, KernelFormat, Module, Queue};

const KERNELS: &str = r"
typedef struct { uchar small; ulong large; uint3 vector; } Mixed;

kernel void add(global uint *data, ulong first, uint amount) {
    data[first + get_global_id(0)] += amount;
}
kernel void reverse(global uint *data, local uint *copy) {
    copy[get_local_id(0)] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = copy[get_local_size(0) - 1 - get_local_id(0)];
}
kernel __attribute__((reqd_work_group_size(8, 1, 1))) void unpack(global ulong *out, Mixed mixed) {
    *out = mixed.small + mixed.large + mixed.vector.z;
}
kernel void churn(global uint *data, uint steps) {
    uint x = *data;
    for (uint i = 0; i < steps; ++i)
        x = rotate(x * 5 + i, 7u);
    *data = x;
}
";

fn churned(start: u32, steps: u32) -> u32 {
    (0..steps).fold(start, |x, i| x.wrapping_mul(5).wrapping_add(i).rotate_left(7))
}

fn launch(
    queue: &Queue,
    module: &Module,
    name: &str,
    grid: Grid,
    args: &[Arg],
) -> xesync::Result<()> {
    // SAFETY: each test gives these kernels the room that they use, or is refused first.
    unsafe { queue.launch(&module.kernel(name)?, grid, args) }
}

#[test]
fn views_reach_their_own_elements_only() {
    each_queue(|queue| {
        let mut data = queue.zeros::<u16>(9).unwrap();
        queue.write(&[1, 2, 3], data.slice_mut(1..4).unwrap()).unwrap();
        let (head, mut tail) = data.split_at_mut(5).unwrap();
        queue
            .copy(xesync::View::from(&head).slice(2..4).unwrap(), tail.slice_mut(1..=2).unwrap())
            .unwrap();
        assert_eq!(queue.read(&data).unwrap(), [0, 1, 2, 3, 0, 0, 2, 3, 0]);
        assert!(queue.read(data.slice(9..).unwrap()).unwrap().is_empty());
        assert!(queue.read(&queue.upload::<u64>(&[]).unwrap()).unwrap().is_empty());
    });
}

#[test]
fn transfers_longer_than_a_staging_block_arrive_whole() {
    let data: Vec<u32> = (0..9_000_001u32).map(|i| i.wrapping_mul(0x9e37_79b9)).collect();
    each_queue(|queue| {
        let buffer = queue.upload(&data).unwrap();
        assert!(queue.read(buffer.slice(3..).unwrap()).unwrap() == data[3..]);
    });
}

#[test]
fn bad_ranges_and_sizes_are_errors() {
    each_queue(|queue| {
        let mut data = queue.upload(&[1u8, 2, 3]).unwrap();
        assert!(matches!(data.slice(..4), Err(Error::OutOfRange { end: 4, len: 3, .. })));
        assert!(matches!(data.slice(..=usize::MAX), Err(Error::OutOfRange { .. })));
        assert!(matches!(data.split_at_mut(4), Err(Error::OutOfRange { .. })));
        assert!(matches!(queue.write(&[9], &mut data), Err(Error::LengthMismatch { .. })));
        assert!(matches!(queue.zeros::<u64>(usize::MAX / 2), Err(Error::TooLarge { .. })));
        assert_eq!(queue.read(&data).unwrap(), [1, 2, 3]);
    });
}

#[test]
fn things_of_another_context_are_refused() {
    each_queue(|queue| {
        let device = Device::select(Some(queue.info().selector().parse().unwrap())).unwrap().device;
        let other = Queue::new(&Context::new(&device).unwrap()).unwrap();
        let mut foreign = other.upload(&[2u32, 1]).unwrap();
        assert!(matches!(queue.read(&foreign), Err(Error::WrongContext)));
        assert!(matches!(queue.sort(&mut foreign), Err(Error::WrongContext)));
        assert!(matches!(queue.inclusive_sum(&mut foreign), Err(Error::WrongContext)));
        let args = [Arg::view(&foreign), Arg::value(1u32)];
        let outcome = launch(&other, &kernels::load(queue, KERNELS), "add", Grid::new(1, 2), &args);
        assert!(matches!(outcome, Err(Error::WrongContext)));
        assert_eq!(other.read(&foreign).unwrap(), [2, 1]);
    });
}

#[test]
fn each_kind_of_argument_reaches_the_kernel() {
    each_queue(|queue| {
        let module = kernels::load(queue, KERNELS);
        let data = queue.upload(&[1u32, 2, 3, 4, 5, 6]).unwrap();
        let args = [Arg::view(data.slice(1..).unwrap()), Arg::value(10u32)];
        launch(queue, &module, "add", Grid::new(2, 1), &args).unwrap();
        launch(queue, &module, "add", Grid::new(0, 1), &args).unwrap();
        let args = [Arg::buffer(&data), Arg::local::<u32>(3)];
        launch(queue, &module, "reverse", Grid::new(2, 3), &args).unwrap();
        assert_eq!(queue.read(&data).unwrap(), [13, 12, 1, 6, 5, 4]);

        let out = queue.zeros::<u64>(1).unwrap();
        let args = [Arg::buffer(&out), Arg::value([1u64, 1 << 40, 0, 300])];
        launch(queue, &module, "unpack", Grid::new(1, 8), &args).unwrap();
        assert_eq!(queue.read(&out).unwrap(), [(1 << 40) + 301]);
    });
}

#[test]
fn a_launch_that_does_not_fit_its_kernel_is_refused() {
    each_queue(|queue| {
        let module = kernels::load(queue, KERNELS);
        let data = queue.upload(&[7u32; 4]).unwrap();
        let (buffer, one) = (Arg::buffer(&data), Grid::new(1, 1));
        let refusal = |name, grid, args: &[Arg]| {
            launch(queue, &module, name, grid, args).unwrap_err().to_string()
        };
        let good = [Arg::view(&data), Arg::value(1u32)];
        assert!(refusal("add", one, &good[..1]).contains("has 3 parameters, but got 2"));
        assert!(refusal("add", Grid::new(1, 0), &good).contains("not 0"));
        assert!(refusal("add", Grid::new(1, 1 << 20), &good).contains("not 1048576"));
        assert!(refusal("add", Grid::new(usize::MAX, 2), &good).contains("limit"));
        assert!(refusal("unpack", one, &good).contains("must have 8"));
        assert!(refusal("absent", one, &good).contains("no kernel \"absent\""));
        let huge = [buffer.clone(), Arg::local::<u64>(usize::MAX)];
        assert!(refusal("reverse", one, &huge).contains("local memory"));
        if queue.info().kernel_format == KernelFormat::Spirv {
            let wide = refusal("add", one, &[Arg::view(&data), Arg::value(1u64)]);
            assert!(wide.contains("takes a value of 4 bytes, but got a value of 8"), "{wide}");
            let kind = refusal("reverse", one, &[buffer.clone(), buffer]);
            assert!(kind.contains("takes local memory, but got a buffer"), "{kind}");
        }
        assert_eq!(queue.read(&data).unwrap(), [7; 4]);
    });
}

/// The test driver refuses to free what unfinished work holds, and faults on freed memory.
#[test]
fn buffers_and_kernels_can_be_dropped_in_flight() {
    each_queue(|queue| {
        let mut results = queue.zeros::<u32>(300).unwrap();
        let module = kernels::load(queue, KERNELS);
        for index in 0..300 {
            let temporary = queue.upload(&[index as u32]).unwrap();
            let args = [Arg::view(&temporary), Arg::value(1u32)];
            launch(queue, &module, "add", Grid::new(1, 1), &args).unwrap();
            queue.copy(&temporary, results.slice_mut(index..=index).unwrap()).unwrap();
        }
        drop(module);
        assert_eq!(queue.read(&results).unwrap(), (1..=300).collect::<Vec<u32>>());
    });
}

#[test]
fn a_buffer_orders_the_queues_that_use_it() {
    each_queue(|queue| {
        let module = kernels::load(queue, KERNELS);
        let (second, third) =
            (Queue::new(queue.context()).unwrap(), Queue::new(queue.context()).unwrap());
        let data = queue.zeros::<u32>(1).unwrap();
        let args = [Arg::buffer(&data), Arg::value(3_000_000u32)];
        launch(queue, &module, "churn", Grid::new(1, 1), &args).unwrap();
        launch(&second, &module, "add", Grid::new(1, 1), &[Arg::view(&data), Arg::value(5u32)])
            .unwrap();
        assert_eq!(third.read(&data).unwrap(), [churned(0, 3_000_000).wrapping_add(5)]);
    });
}

#[test]
fn a_wait_times_out_and_can_be_tried_again() {
    each_queue_alone(|queue| {
        const STEPS: u32 = 5_000_000;
        let data = queue.zeros::<u32>(1).unwrap();
        let args = [Arg::buffer(&data), Arg::value(STEPS)];
        let module = kernels::load(queue, KERNELS);
        for _ in 0..20 {
            launch(queue, &module, "churn", Grid::new(1, 1), &args).unwrap();
        }
        queue.set_timeout(Duration::ZERO);
        assert!(matches!(queue.read(&data), Err(Error::Timeout(Duration::ZERO))));
        queue.set_timeout(Duration::MAX);
        assert_eq!(queue.read(&data).unwrap(), [(0..20).fold(0, |x, _| churned(x, STEPS))]);
    });
}

#[test]
fn work_that_outlives_its_queue_is_still_followed() {
    each_queue_alone(|queue| {
        const STEPS: u32 = 30_000_000;
        let (data, doomed) = (queue.zeros::<u32>(1).unwrap(), Queue::new(queue.context()).unwrap());
        let args = [Arg::buffer(&data), Arg::value(STEPS)];
        launch(&doomed, &kernels::load(queue, KERNELS), "churn", Grid::new(1, 1), &args).unwrap();
        doomed.set_timeout(Duration::ZERO);
        drop(doomed);
        assert_eq!(queue.read(&data).unwrap(), [churned(0, STEPS)]);
    });
}

#[test]
fn timestamps_lie_within_the_time_that_passed_on_the_host() {
    each_queue(|queue| {
        let data = queue.zeros::<u32>(1).unwrap();
        let kernel = kernels::load(queue, KERNELS).kernel("churn").unwrap();
        let host = Instant::now();
        let start = queue.timestamp().unwrap();
        let args = [Arg::buffer(&data), Arg::value(10_000_000u32)];
        // SAFETY: it touches the one word.
        unsafe { queue.launch(&kernel, Grid::new(1, 1), &args) }.unwrap();
        let end = queue.timestamp().unwrap();
        let device = end.since(&start).unwrap();
        assert!(end.is_complete().unwrap());
        // Ten million dependent multiplications take any processor more than a millisecond.
        assert!(Duration::from_millis(1) < device && device <= host.elapsed(), "{device:?}");
    });
}

#[test]
fn a_module_that_is_cut_short_or_foreign_never_reaches_the_driver() {
    let (spirv, source) = kernels::compile(KERNELS).unwrap();
    each_queue(|queue| {
        let refused = |bytes: &[u8]| {
            matches!(
                Module::from_spirv(queue.context(), "bad", bytes),
                Err(Error::InvalidModule(_))
            )
        };
        for len in (0..spirv.len()).filter(|len| len % 4 == 0 || len % 101 == 0) {
            assert!(refused(&spirv[..len]), "{len} of {} bytes", spirv.len());
        }
        assert!(refused(source.as_bytes()));
        assert!(refused(&[&spirv[..], &[0; 4]].concat()));
    });
}

#[test]
fn build_errors_carry_the_compilers_log() {
    let broken = "#include \"xesync/grid_barrier.h\"\n\nkernel void k(void) { undeclared = 1; }\n";
    let message = kernels::compile(broken).unwrap_err().to_string();
    assert!(message.contains("test.cl:3:") && message.contains("undeclared"), "{message}");

    each_queue(|queue| {
        let outcome = if queue.info().backend == Backend::OpenCl {
            Module::from_source(queue.context(), "mine.cl", broken).unwrap().kernel("k")
        } else {
            let greedy = "kernel void k(global uint *x) { local uint a[1 << 18]; \
                          a[*x] = 1; barrier(CLK_LOCAL_MEM_FENCE); *x = a[x[1]]; }";
            kernels::load(queue, greedy).kernel("k")
        };
        let Err(Error::Build { log, .. }) = outcome else { panic!("{outcome:?}") };
        assert!(["undeclared", "local", "SLM"].iter().any(|word| log.contains(word)), "{log}");
    });
}
