//! Regular lists, command queues, fences and shared memory.

use std::ptr::null_mut;
use std::sync::atomic::Ordering::SeqCst;

use level_zero_sys::*;

use crate::process::{clean, ok, refused, violating};
use crate::rig::*;

fn execute(
    queue: ze_command_queue_handle_t,
    mut list: List,
    fence: ze_fence_handle_t,
) -> ze_result_t {
    ze!(zeCommandQueueExecuteCommandLists(queue, 1, &mut list, fence))
}

#[test]
fn only_a_barrier_orders_the_lists_of_a_queue() {
    clean(&[], || {
        for (barrier, last_written) in [(false, 1), (true, 2)] {
            let rig = Rig::new();
            let (queue, memory) = (rig.queue(), rig.shared_memory(4));
            let (first, second) = (rig.regular_list(0), rig.regular_list(0));
            ok(fill(first, memory, 1_u32, 4));
            if barrier {
                ok(ze!(zeCommandListAppendBarrier(second, null_mut(), 0, null_mut())));
            }
            ok(fill(second, memory, 2_u32, 4));
            for list in [first, second] {
                ok(ze!(zeCommandListClose(list)));
                ok(execute(queue, list, null_mut()));
            }
            ok(ze!(zeCommandQueueSynchronize(queue, PATIENCE_NS)));
            assert_eq!(word(memory).load(SeqCst), last_written);
        }
    });
}

#[test]
fn a_list_runs_each_time_it_is_executed_until_it_is_reset() {
    clean(&[], || {
        let rig = Rig::new();
        let (queue, memory, list) = (rig.queue(), rig.shared_memory(4), rig.regular_list(0));
        let fence = rig.fence(queue);
        let run = || {
            word(memory).store(0, SeqCst);
            assert_eq!(ze!(zeFenceQueryStatus(fence)), ZE_RESULT_NOT_READY);
            ok(execute(queue, list, fence));
            ok(ze!(zeFenceHostSynchronize(fence, PATIENCE_NS)));
            ok(ze!(zeFenceReset(fence)));
            word(memory).load(SeqCst)
        };
        ok(fill(list, memory, 7_u32, 4));
        ok(ze!(zeCommandListClose(list)));
        assert_eq!([run(), run()], [7, 7]);
        ok(ze!(zeCommandListReset(list)));
        ok(ze!(zeCommandListClose(list)));
        assert_eq!(run(), 0);

        let stype = ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES;
        let mut properties = ze_memory_allocation_properties_t { stype, ..Default::default() };
        ok(ze!(zeMemGetAllocProperties(rig.context, memory, &mut properties, null_mut())));
        assert_eq!(properties.type_, ZE_MEMORY_TYPE_SHARED);
    });
}

#[test]
fn lists_queues_and_fences_are_used_in_their_turn() {
    violating(&[], || {
        let rig = Rig::new();
        let (queue, list, for_copies) = (rig.queue(), rig.regular_list(0), rig.regular_list(1));
        let (fence, foreign, immediate) = (rig.fence(queue), rig.fence(rig.queue()), rig.list(0));
        let memory = rig.device_memory(4);
        ok(fill(list, memory, 0_u8, 4));
        refused(execute(queue, list, fence), "is not closed");
        ok(ze!(zeCommandListClose(list)));
        refused(fill(list, memory, 0_u8, 4), "is closed");
        refused(execute(queue, immediate, fence), "is immediate");
        ok(ze!(zeCommandListClose(for_copies)));
        refused(execute(queue, for_copies, fence), "is for group 1");
        refused(execute(queue, list, foreign), "another queue");

        ok(execute(queue, list, fence));
        refused(ze!(zeCommandListReset(list)), "has not seen finish");
        refused(ze!(zeCommandListDestroy(list)), "has not seen finish");
        refused(ze!(zeFenceReset(fence)), "has not seen finish");
        refused(ze!(zeMemFree(rig.context, memory)), "has not seen finish");
        refused(ze!(zeCommandQueueDestroy(queue)), "live fence");
        ok(ze!(zeFenceHostSynchronize(fence, PATIENCE_NS)));
        refused(execute(queue, list, fence), "without a reset");
        rig.destroy_newest();
        refused(execute(queue, list, null_mut()), "was destroyed");
    });
}
