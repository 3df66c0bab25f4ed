//! The calls that only SYCL's adapters make, and the rules that they are excused.
//!
//! Debian 12's loader lacks the call that appends regular lists to an immediate one, so that is
//! left to `ci/sycl`, which has a newer loader.

use std::ptr::{null, null_mut};
use std::sync::atomic::Ordering::SeqCst;

use level_zero_sys::*;

use crate::kernels;
use crate::process::{clean, ok, refused, violating};
use crate::rig::*;

/// Appends a fill of one word, which waits for `after` if that is not null.
fn store(list: List, to: Memory, value: u32, mut after: Event, signal: Event) -> ze_result_t {
    let (pattern, waits) = ((&raw const value).cast(), u32::from(!after.is_null()));
    ze!(zeCommandListAppendMemoryFill(list, to, pattern, 4, 4, signal, waits, &mut after))
}

#[test]
fn a_list_that_resets_its_event_keeps_its_order_each_time_it_runs() {
    clean(&[], || {
        let rig = Rig::new();
        let (memory, between) = (rig.shared_memory(4), rig.event());
        let (queue, list) = (rig.queue(), &mut rig.regular_list(0));
        ok(ze!(zeCommandListAppendEventReset(*list, between)));
        ok(ze!(zeCommandListAppendBarrier(*list, null_mut(), 0, null_mut())));
        ok(store(*list, memory, 1, null_mut(), between));
        ok(store(*list, memory, 2, between, null_mut()));
        ok(ze!(zeCommandListClose(*list)));
        for _ in 0..2 {
            ok(ze!(zeCommandQueueExecuteCommandLists(queue, 1, list, null_mut())));
            ok(ze!(zeCommandQueueSynchronize(queue, PATIENCE_NS)));
            assert_eq!(word(memory).swap(0, SeqCst), 2);
        }
    });
}

#[test]
fn a_wait_for_a_counter_based_event_is_for_its_latest_signal() {
    violating(&[], || {
        let rig = Rig::new();
        let counters = ze_event_pool_counter_based_exp_desc_t {
            stype: ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC,
            ..Default::default()
        };
        let pool = rig.pool_with(HOST_VISIBLE, (&raw const counters).cast());
        let (event, memory) = (rig.try_event(pool, 0).unwrap(), rig.shared_memory(4));
        let list = rig.list(IN_ORDER);
        for value in [1, 2] {
            ok(store(list, memory, value, null_mut(), event));
            ok(wait(event));
            assert_eq!(word(memory).load(SeqCst), value);
        }
        refused(ze!(zeEventHostReset(event)), "counter-based");
        refused(ze!(zeEventHostSignal(event)), "counter-based");
        refused(ze!(zeCommandListAppendEventReset(list, event)), "counter-based");
        refused(store(rig.list(0), memory, 3, null_mut(), event), "needs an in-order list");
    });
}

#[test]
fn a_blocking_free_waits_for_the_commands_that_use_the_memory() {
    clean(&[], || {
        let rig = Rig::new();
        let (list, seen, mut memory) = (rig.list(IN_ORDER), rig.host_memory(4), null_mut());
        let stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC;
        let desc = ze_host_mem_alloc_desc_t { stype, ..Default::default() };
        ok(ze!(zeMemAllocHost(rig.context, &desc, 4, 0, &mut memory)));
        word(memory).store(7, SeqCst);
        ok(copy(list, seen, memory, 4));
        let blocking = ze_memory_free_ext_desc_t {
            stype: ZE_STRUCTURE_TYPE_MEMORY_FREE_EXT_DESC,
            pNext: null(),
            freePolicy: ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE,
        };
        ok(ze!(zeMemFreeExt(rig.context, &blocking, memory)));
        assert_eq!(word(seen).load(SeqCst), 7);
    });
}

#[test]
fn a_kernel_takes_an_offset_and_a_null_value() {
    clean(&[], || {
        let rig = Rig::new();
        let (list, data) = (rig.list(IN_ORDER), rig.shared_memory(8));
        let words = [word(data), word(data.wrapping_byte_add(4))];
        words.iter().for_each(|word| word.store(3, SeqCst));
        let kernel = rig.kernel(rig.module(&kernels::double_and_add()), data, 5);
        ok(ze!(zeKernelSetArgumentValue(kernel, 1, 4, null())));
        ok(ze!(zeKernelSetGlobalOffsetExp(kernel, 1, 0, 0)));
        ok(launch(list, kernel, 1, null_mut()));
        rig.finish(list);
        assert_eq!(words.map(|word| word.load(SeqCst)), [3, 6]);
    });
}

#[test]
fn sycl_may_reset_a_busy_event_but_not_free_busy_memory() {
    violating(&["RULES=sycl"], || {
        let rig = Rig::new();
        let (list, memory, event) = (rig.list(0), rig.device_memory(4), rig.event_with(0));
        ok(ze!(zeContextMakeMemoryResident(rig.context, rig.device, memory, 4)));
        ok(store(list, memory, 1, null_mut(), event));
        ok(ze!(zeEventHostReset(event)));
        refused(ze!(zeMemFree(rig.context, memory)), "has not seen finish");
        rig.finish(list);
    });
}

#[test]
fn sycl_may_ask_for_the_cooperative_count_before_it_sets_local_memory() {
    clean(&["RULES=sycl"], || {
        let rig = Rig::new();
        let (kernel, mut count) = (rig.bare_kernel(rig.module(&kernels::empty())), 0);
        ok(ze!(zeKernelSetGroupSize(kernel, 1, 1, 1)));
        ok(ze!(zeKernelSuggestMaxCooperativeGroupCount(kernel, &mut count)));
        assert_eq!(count, 1);
    });
}
