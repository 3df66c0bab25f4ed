//! Whole launch sequences, for a driver that runs nothing. A check would stop at its first wrong
//! result, which is that of its shortest input, so these look at no result.

use std::fs;

use crate::build::Kernels;
use crate::internal::machine_code::modules::is_tried;
use crate::internal::primitives::registry::{LENGTHS, samples};
use crate::plan::Schedule;
use crate::plan::{self, Array, Entry, Plan, Step};
use crate::primitives::barrier::check::Rig;
use crate::runtime::untyped::Region;
use crate::{Arg, CustomOp, Error, Grid, GridBarrier, Module, Op, Queue, Result};

/// Every sample plan of the registry: whole, in several launches, and in the caller's scratch.
pub(super) fn primitives(queue: &Queue) -> Result<()> {
    let in_pieces = Schedule { max_groups: 100, max_portion: 1 << 19, ..Schedule::default() };
    let own_scratch = queue.with_scratch(&mut queue.zeros::<u8>(64 << 20)?);
    for len in LENGTHS {
        for queue in [queue, &own_scratch.scheduled(in_pieces)] {
            for plan in queue.with_planner(|planner| samples(planner, len)) {
                let is_wanted = |step: &Step| match &step.entry {
                    Entry::BuiltIn(module, _) => is_tried(queue.info(), module),
                    Entry::Custom(_) => true,
                };
                if plan.steps.iter().all(is_wanted) {
                    run_on_zeros(queue, plan)?;
                }
            }
        }
        queue.reduce(&queue.zeros::<u32>(len)?, Op::ADD)?;
        queue.release_scratch();
    }
    Ok(())
}

fn run_on_zeros(queue: &Queue, plan: Plan<'static>) -> Result<()> {
    let zeros = |array: Array<'_>| Region::zeros(queue, array.element.bytes(), array.len);
    let regions = plan.operands.iter().map(|it| zeros(it.array)).collect::<Result<Vec<_>>>()?;
    let mut plan = plan;
    for (operand, region) in plan.operands.iter_mut().zip(&regions) {
        operand.array = Array::in_region(region, operand.array.element);
    }
    plan::execute(queue, plan, &mut [])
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
        Arg::view(&board),
        Arg::value(epoch),
        Arg::value(patience),
        Arg::value(len),
        range(),
        Arg::value(in_place),
        Arg::value([1f32, 0.0]),
        Arg::value(first_tile),
    ];
    // SAFETY: it scans the four steps in place, as one tile.
    unsafe { queue.launch(&kernel, Grid::new(1, kernel.max_group_size()), &args) }?;
    queue.wait()
}
