//! The habits of Intel's driver that the test driver copies, or refuses to rely on.

use std::ptr::null_mut;

use level_zero_sys::*;

use crate::kernels;
use crate::process::{clean, ok, refused, violating};
use crate::rig::{Rig, copy, fill, launch, launch_cooperative, wait};

const IN_ORDER: u32 = ZE_COMMAND_QUEUE_FLAG_IN_ORDER;

#[test]
fn a_recycled_event_with_no_timestamp_does_not_bring_writes_to_the_host() {
    violating(&[], || {
        let rig = Rig::new();
        let (list, device, host) =
            (rig.list(IN_ORDER), rig.device_memory(4096), rig.host_memory(4096));
        let kernel = rig.kernel(rig.module(&kernels::double_and_add()), host, 5);
        let plain = rig.event();
        let timed =
            rig.event_with(ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP);
        let wait_with = |event| {
            ok(ze!(zeCommandListAppendBarrier(list, event, 0, null_mut())));
            let outcome = wait(event);
            rig.finish(list);
            ok(ze!(zeEventHostReset(event)));
            outcome
        };
        for event in [plain, timed, timed] {
            ok(copy(list, host, device, 4096));
            ok(wait_with(event));
        }
        ok(fill(list, device, 0_u8, 4096));
        ok(wait_with(plain));
        ok(copy(list, host, device, 4096));
        refused(wait_with(plain), "no fence");
        ok(launch(list, kernel, 1, null_mut()));
        refused(wait_with(plain), "no fence");
    });
}

#[test]
fn copies_and_fills_stop_short_in_a_buffer_over_4_gib() {
    const LEN: usize = 65 << 10;
    clean(&[], || {
        let rig = Rig::new();
        let (list, large) = (rig.list(IN_ORDER), rig.try_device_memory((4 << 30) + 8, true));
        let (large, mut host) = (large.unwrap(), vec![0u8; LEN]);
        ok(fill(list, large, 1_u8, LEN));
        ok(copy(list, host.as_mut_ptr().cast(), large, LEN));
        rig.finish(list);
        assert!(host == [vec![1; 64 << 10], vec![0; 1 << 10]].concat());
    });
}

#[test]
fn what_may_be_pooled_stays_as_it_is_and_what_is_recycled_must_be_evicted() {
    const LEN: usize = (2 << 20) + 1;
    violating(&[], || {
        let rig = Rig::new();
        let (context, device) = (rig.context, rig.device);
        let pooled = rig.device_memory(LEN - 1);
        refused(ze!(zeContextMakeMemoryResident(context, device, pooled, 1)), "pool");
        refused(ze!(zeContextEvictMemory(context, device, pooled, 1)), "not made resident");
        let evicted = rig.device_memory(LEN);
        ok(ze!(zeContextMakeMemoryResident(context, device, evicted, LEN)));
        ok(ze!(zeContextEvictMemory(context, device, evicted, LEN)));

        let stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC;
        let (desc, mut kept) =
            (ze_device_mem_alloc_desc_t { stype, ..Default::default() }, null_mut());
        ok(ze!(zeMemAllocDevice(context, &desc, LEN, 0, device, &mut kept)));
        ok(ze!(zeContextMakeMemoryResident(context, device, kept, LEN)));
        refused(ze!(zeMemFree(context, kept)), "recycles");
    });
}

#[test]
fn a_card_with_its_cores_set_promises_more_groups_than_they_hold() {
    violating(&["CARD=max1550", "CORES=18"], || {
        let rig = Rig::new();
        let (list, data, mut count) = (rig.list(IN_ORDER), rig.device_memory(4), 0);
        let kernel = rig.kernel(rig.module(&kernels::empty()), data, 0);
        // Each of a core's 64 threads takes 32 work-items, so it holds 21 of these groups.
        ok(ze!(zeKernelSetGroupSize(kernel, 96, 1, 1)));
        ok(ze!(zeKernelSuggestMaxCooperativeGroupCount(kernel, &mut count)));
        assert_eq!(count, 18 * 64 / 3);
        refused(launch_cooperative(list, kernel, count), "over the limit of 378");
    });
}
