//! Whole launch sequences, for a driver that runs nothing. A check would stop at its first wrong
//! result, which is that of its shortest input, so these look at no result.

use std::fs;

use crate::build::Kernels;
use crate::check::barrier::Rig;
use crate::primitives::workspace::Schedule;
use crate::{
    Arg, Compare, CustomOp, Error, Grid, GridBarrier, Integer, Module, Op, Order, Pair, Queue,
    Result, Scalar, Scan, Search,
};

/// One tile, small tiles, and large ones.
const LENGTHS: [usize; 3] = [37, 20_011, (1 << 20) + 3];

pub(super) fn primitives(queue: &Queue) -> Result<()> {
    let in_pieces = Schedule { max_groups: 100, sort_portion: 1 << 19, ..Schedule::default() };
    for len in LENGTHS {
        integer::<u8>(queue, len)?;
        integer::<u16>(queue, len)?;
        integer::<u32>(queue, len)?;
        integer::<u64>(queue, len)?;
        scalar::<f32>(queue, len)?;
        if queue.info().fp64 {
            scalar::<f64>(queue, len)?;
        }
        queue.with_schedule(in_pieces, || scalar::<u32>(queue, len))?;
        queue.release_scratch();
    }
    Ok(())
}

fn integer<T: Integer>(queue: &Queue, len: usize) -> Result<()> {
    let (keys, mut buckets) = (queue.zeros::<T>(len)?, queue.zeros::<u32>(200)?);
    for search in [Search::Lower, Search::Upper, Search::Count] {
        queue.bounds(&keys, search, &mut buckets)?;
    }
    scalar::<T>(queue, len)
}

fn scalar<T: Scalar>(queue: &Queue, len: usize) -> Result<()> {
    let (input, mut output) = (queue.upload(&vec![T::zeroed(); len])?, queue.zeros::<T>(len)?);
    let (mut heads, mut tails) = (queue.zeros::<u8>(len)?, queue.zeros::<u8>(len)?);
    queue.fill(output.slice_mut(1..)?, T::zeroed())?;
    queue.copy(&input, &mut output)?;
    queue.reduce(&input, Op::ADD)?;
    queue.head_and_tail_flags(&input, Compare::Less, &mut heads, &mut tails)?;
    queue.select_into(&input, &heads, &mut output, &mut queue.zeros::<u64>(1)?)?;

    let mut total = T::zeroed();
    queue.scan(&input, &mut output, Scan::exclusive(Op::ADD).read_total(&mut total))?;
    queue.inclusive_sum(output.slice_mut(1..)?)?;
    queue.scan_in_place(&mut output, Scan::inclusive(Op::ADD).segments(&heads))?;

    let mut indices = queue.zeros::<u32>(len)?;
    queue.sort(&mut output)?;
    queue.sort_pairs(&mut output, &mut indices)?;
    queue.sort_pairs(&mut output, &mut queue.zeros::<u64>(len)?)?;
    queue.sort(&mut queue.zeros::<Pair<T, T>>(len)?)?;
    queue.sort_by(&mut output, Order::DESCENDING.bits(1..7))?;
    queue.argsort(&input, &mut indices, Order::ASCENDING)?;
    queue.read(&output).map(drop)
}

pub(super) fn two_queues(first: &Queue) -> Result<()> {
    let second = Queue::new(first.context())?;
    let start = first.timestamp()?;
    let mut numbers = first.upload(&[3u32, 1, 2])?;
    second.sort(&mut numbers)?;
    // More commands than a queue keeps in flight, and than one pool has events.
    (0..3000).try_for_each(|_| first.inclusive_sum(&mut numbers))?;
    first.timestamp()?.since(&start)?;
    second.read(&numbers).map(drop)
}

/// It takes a descriptor of its own, and the module is built again with a flag.
pub(super) fn large_buffer(queue: &Queue) -> Result<()> {
    let mut buffer = queue.allocate::<u32>((1 << 30) + 5)?;
    queue.fill(&mut buffer, 1)?;
    queue.inclusive_sum(&mut buffer)?;
    // Our own kernels make these, since 22.43 would cut its own short.
    let mut small = queue.upload(&[1; 1 << 16])?;
    queue.fill_words(&mut buffer, 0)?;
    queue.write(&[1; 1 << 16], buffer.slice_mut(..1 << 16)?)?;
    queue.copy(buffer.slice(..1 << 16)?, &mut small)?;
    queue.read(buffer.slice(..1 << 16)?).map(drop)
}

/// The driver recycles these, and each is made resident anew.
pub(super) fn recycled_buffers(queue: &Queue) -> Result<()> {
    for bytes in [16, 2 << 20, 8 << 20].repeat(4) {
        queue.zeros::<u8>(bytes)?;
        queue.wait()?;
    }
    Ok(())
}

fn example(queue: &Queue, name: &str) -> Result<Module> {
    let folder = tempfile::tempdir().unwrap();
    Kernels::new(format!("examples/own-kernels/kernels/{name}.cl")).build_into(folder.path())?;
    let spirv = fs::read(folder.path().join(format!("{name}.spv"))).unwrap();
    Module::from_spirv(queue.context(), name, &spirv)
}

/// Cooperatively where the driver allows, and with a roll call.
pub(super) fn grid_barrier(queue: &Queue) -> Result<()> {
    for group_size in [64, 256, 1024] {
        let launch = Rig::new(queue, group_size)?.idle(3)?;
        println!("groups of {group_size}: {launch:?}");
        assert!(launch.groups >= queue.info().compute_units, "{launch:?}");
    }
    let heat = example(queue, "heat")?.kernel("heat")?;
    let (cells, mut barrier) = (queue.zeros::<u32>(2000)?, GridBarrier::new(queue)?);
    let args = [Arg::buffer(&cells), Arg::value(1000u32), Arg::value(10u32)];
    // SAFETY: the kernel stays within two rings of 1,000 cells.
    unsafe {
        barrier.launch(&heat, 128, &args)?;
        barrier.discover(&heat, 128, &args)?;
    }
    // The driver makes several kernels of such a copy, which 22.43 refuses on a list that has ever
    // had a cooperative launch.
    let bytes = queue.zeros::<u8>(1 << 20)?;
    queue.copy(bytes.slice(1..)?, queue.zeros::<u8>(1 << 20)?.slice_mut(1..)?)?;
    queue.wait()
}

/// The driver promises 5.33 groups of 24 KiB for each core, and 2.67 of 48 KiB.
pub(super) fn whole_groups_on_each_core(queue: &Queue) -> Result<()> {
    let source = r#"
        #include "xesync/grid_barrier.h"
        kernel void join(global xesync_grid_state *state, local uchar *room) {
            local xesync_grid_storage storage;
            room[0] = xesync_grid_join(state, &storage).member;
        }"#;
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("join.cl"), source).unwrap();
    Kernels::new(folder.path().join("join.cl")).build_into(folder.path())?;
    let spirv = fs::read(folder.path().join("join.spv")).unwrap();
    let kernel = Module::from_spirv(queue.context(), "join", &spirv)?.kernel("join")?;
    let mut barrier = GridBarrier::new(queue)?;
    for (kib, per_core) in [(20, 5), (40, 2), (60, 2)] {
        // SAFETY: the kernel touches only the barrier's state and its local memory.
        let launch = unsafe { barrier.launch(&kernel, 64, &[Arg::local::<u8>(kib << 10)]) }?;
        println!("groups with {kib} KiB: {launch:?}");
        let fit = per_core * queue.info().compute_units;
        assert!(!launch.cooperative || launch.groups == fit, "{kib} KiB: {launch:?}");
    }
    queue.wait()
}

/// A `CustomOp` asks a kernel for its tile size, and none answers here. So the scan's own kernel
/// is launched by hand, as the built-in scans launch theirs.
pub(super) fn custom_scan(queue: &Queue) -> Result<()> {
    let module = example(queue, "recurrence")?;
    // SAFETY: `device_scan.h` has defined it, over a float2.
    let operator = unsafe { CustomOp::<[f32; 2]>::new(queue, &module, "recurrence") };
    // Which refusal it is depends on what was left in memory.
    let is_refused = matches!(operator, Err(Error::InvalidModule(_) | Error::InvalidArgument(_)));
    assert!(is_refused, "{operator:?}");

    let kernel = module.kernel("recurrence")?;
    let (steps, board) = (queue.zeros::<[f32; 2]>(4)?, queue.zeros::<u64>(1024)?);
    let range = || Arg::view(steps.slice(..).unwrap());
    let (epoch, patience, len, in_place, first_tile) = (1u32, 512u32, 4u64, 2u32, 0u32);
    let args = [
        range(),
        range(),
        range(),
        range(),
        Arg::buffer(&board),
        Arg::value(epoch),
        Arg::value(patience),
        Arg::value(len),
        Arg::value(in_place),
        Arg::value([1f32, 0.0]),
        Arg::value(first_tile),
    ];
    // SAFETY: it scans the four steps in place, as one tile.
    unsafe { queue.launch(&kernel, Grid::new(1, kernel.max_group_size()), &args) }?;
    queue.wait()
}
