//! xesync against the habits of Intel's driver, which the test driver copies.

use std::ffi::c_void;
use std::ptr::null_mut;

use level_zero_sys as ze;
use xesync::{Arg, Buffer, Context, Error, GridBarrier, NativeContext, NativeMemory, Queue};
use xesync_ze_test_driver::accounts;

use crate::kernels;
use crate::sweep::{Owner, alone, alone_with, lend};

/// A queue of each owner's.
fn queues(context: &Context) -> [Queue; 3] {
    [Owner::Xesync, Owner::CallersList, Owner::CallersQueue].map(|owner| {
        match lend(context, owner) {
            None => Queue::new(context).unwrap(),
            // SAFETY: `lend` has left the handle live for good, and nothing else uses it.
            Some(native) => unsafe { Queue::from_native(context, native) }.unwrap(),
        }
    })
}

/// Host USM that is never freed.
fn host_memory(context: &Context, bytes: usize) -> *mut c_void {
    let NativeContext::LevelZero { context, .. } = context.native() else { unreachable!() };
    let stype = ze::ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC;
    let (descriptor, mut address) =
        (ze::ze_host_mem_alloc_desc_t { stype, ..Default::default() }, null_mut());
    let api = ze::load().unwrap();
    // SAFETY: the context is live, and the descriptor is complete.
    let result =
        unsafe { api.zeMemAllocHost(context.cast(), &descriptor, bytes, 64, &mut address) };
    assert_eq!(result, ze::ZE_RESULT_SUCCESS);
    address
}

/// Device memory that the program takes for itself, and never frees.
fn program_memory(context: &Context, bytes: usize) -> *mut c_void {
    // A context must outlive its memory.
    std::mem::forget(context.clone());
    let NativeContext::LevelZero { context, device } = context.native() else { unreachable!() };
    let (api, context, device) = (ze::load().unwrap(), context.cast(), device.cast());
    let relaxed = ze::ze_relaxed_allocation_limits_exp_desc_t {
        stype: ze::ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC,
        flags: ze::ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE,
        ..Default::default()
    };
    let descriptor = ze::ze_device_mem_alloc_desc_t {
        stype: ze::ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC,
        pNext: (&raw const relaxed).cast(),
        ..Default::default()
    };
    let mut address = null_mut();
    // SAFETY: the handles are live, and the descriptors are complete.
    unsafe {
        assert_eq!(api.zeMemAllocDevice(context, &descriptor, bytes, 0, device, &mut address), 0);
        assert_eq!(api.zeContextMakeMemoryResident(context, device, address, bytes), 0);
    }
    address
}

/// The driver refuses a wait on an event that no fence comes before. Later rounds recycle events.
#[test]
fn every_wait_brings_the_devices_writes_to_the_host() {
    const LEN: usize = 20_000;
    alone("max1550", |context| {
        let address = host_memory(context, 4 * LEN);
        for queue in queues(context) {
            // SAFETY: the memory is never freed, and one queue at a time uses it.
            let mut on_host =
                unsafe { Buffer::from_native(context, NativeMemory::Usm(address), LEN) }.unwrap();
            for round in 0..4u32 {
                let on_device = queue.upload(&[round; LEN]).unwrap();
                assert!(queue.read(&on_device).unwrap() == [round; LEN]);
                assert_eq!(queue.read(on_device.slice(..1).unwrap()).unwrap(), [round]);

                queue.fill(&mut on_host, round + 7).unwrap();
                queue.wait().unwrap();
                // SAFETY: the queue has finished with it.
                assert_eq!(unsafe { *address.cast::<u32>().add(LEN - 1) }, round + 7);
            }
        }
        assert!(!accounts().violated);
    });
}

#[test]
fn a_buffer_that_does_not_fit_is_refused_when_it_is_made_and_the_queue_goes_on() {
    alone("a770", |context| {
        let queues = queues(context);
        let keys = queues[0].upload(&[2u32, 1]).unwrap();
        queues[0].wait().unwrap();
        let assert_refused = |bytes: usize| {
            for queue in &queues {
                let error = queue.zeros::<u8>(bytes).unwrap_err();
                let call = "zeContextMakeMemoryResident";
                assert!(
                    matches!(error, Error::OutOfMemory { call: c, .. } if c == call),
                    "{error}"
                );
                assert_eq!(queue.read(&keys).unwrap(), [2, 1]);
            }
        };
        let take = |bytes: usize| {
            program_memory(context, bytes);
        };

        assert_refused(16 << 30);
        (0..7).for_each(|_| take(2 << 30));
        take((2 << 30) - (100 << 20));
        assert_refused(256 << 20);
        assert_refused(101 << 20);
        drop(queues[0].zeros::<u8>(50 << 20).unwrap());
        queues[0].wait().unwrap();
        take((100 << 20) - 1024);
        for bytes in [(2 << 20) + 1, 2 << 20, 4096] {
            assert_refused(bytes);
        }
        assert!(!accounts().violated);
    });
}

#[test]
fn a_buffer_over_4_gib_can_be_read_when_no_other_buffer_fits() {
    alone("a770", |context| {
        let queue = Queue::new(context).unwrap();
        let large = program_memory(context, (16 << 30) - (20 << 20));
        // SAFETY: the memory is never freed.
        let mut large =
            unsafe { Buffer::from_native(context, NativeMemory::Usm(large), 3) }.unwrap();
        assert!(matches!(queue.zeros::<u32>(1), Err(Error::OutOfMemory { .. })));
        queue.write(&[1u32, 2, 3], &mut large).unwrap();
        assert_eq!(queue.read(&large).unwrap(), [1, 2, 3]);
    });
}

/// The driver runs nothing until it is waited for, so the large buffers are never really filled.
#[test]
fn our_own_buffers_are_counted_where_the_driver_does_not_try_residency() {
    const MIB: usize = 1 << 20;
    let settings = [("ZE_TEST_DRIVER_CARD", "a770"), ("ZE_TEST_DRIVER_RESIDENCY", "untried")];
    alone_with(&settings, |context| {
        let new_queue = || Queue::new(&Context::new(context.device()).unwrap()).unwrap();
        let (holder, queue) = (new_queue(), new_queue());
        // This leaves 40 MiB.
        (0..8).for_each(|_| std::mem::forget(holder.zeros::<u8>(2043 * MIB).unwrap()));
        std::mem::forget(holder);

        let first = queue.upload(&vec![1u8; 7 * MIB]).unwrap();
        assert!(matches!(queue.zeros::<u8>(2 * MIB), Err(Error::OutOfMemory { .. })));
        assert_eq!(queue.read(first.slice(..1).unwrap()).unwrap(), [1]);
        drop(first);
        queue.zeros::<u8>(2 * MIB).unwrap();
    });
}

/// The driver refuses a cooperative launch of more groups than its cores hold.
#[test]
fn a_cooperative_launch_has_the_groups_that_each_core_holds() {
    const SOURCE: &str = r#"
        #include "xesync/grid_barrier.h"
        kernel void join(global xesync_grid_state *state, local uchar *room) {
            local xesync_grid_storage storage;
            room[0] = xesync_grid_join(state, &storage).member;
        }"#;
    // Like a B570, it has fewer cores than its counts of slices and sub-slices suggest.
    let settings = [("ZE_TEST_DRIVER_CARD", "max1550"), ("ZE_TEST_DRIVER_CORES", "18")];
    alone_with(&settings, |context| {
        let queue = Queue::new(context).unwrap();
        let kernel = kernels::load(&queue, SOURCE).kernel("join").unwrap();
        let mut barrier = GridBarrier::new(&queue).unwrap();
        // A core has 128 KiB and 64 threads. The barrier's own storage tips 16 KiB into 24.
        for (group_size, kib, per_core) in [
            (64, 15, 8),
            (64, 16, 5),
            (64, 23, 5),
            (64, 31, 4),
            (64, 40, 2),
            (64, 80, 1),
            (96, 1, 21),
        ] {
            // SAFETY: the kernel touches only the barrier's state and its local memory.
            let launch =
                unsafe { barrier.launch(&kernel, group_size, &[Arg::local::<u8>(kib << 10)]) };
            let launch = launch.unwrap();
            assert_eq!((launch.cooperative, launch.groups), (true, 18 * per_core), "{kib} KiB");
        }
        queue.wait().unwrap();
    });
}
