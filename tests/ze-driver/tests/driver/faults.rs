//! Each fault does what its name says.

use std::ptr::null_mut;
use std::sync::atomic::Ordering::SeqCst;

use level_zero_sys::*;
use xesync_ze_test_driver::{accounts, arm};

use crate::kernels;
use crate::process::{clean, expect, ok, refused, violating};
use crate::rig::*;

const SHORT_NS: u64 = 200_000_000;

/// Launches a kernel, and gives the event that it signals.
fn launch_something(rig: &Rig) -> Event {
    let (kernel, event) = (rig.kernel(rig.module(&kernels::empty()), null_mut(), 0), rig.event());
    ok(launch(rig.list(0), kernel, 1, event));
    event
}

/// Whether a fenced kernel compiles to something else than the same kernel with no fence.
fn the_fence_reaches_the_compiler() -> bool {
    let rig = Rig::new();
    let [fenced, unfenced] = [true, false].map(|fence| {
        let (module, mut size) = (rig.module(&kernels::double_and_add_twice(fence)), 0);
        ok(ze!(zeModuleGetNativeBinary(module, &mut size, null_mut())));
        let mut binary = vec![0; size];
        ok(ze!(zeModuleGetNativeBinary(module, &mut size, binary.as_mut_ptr())));
        binary
    });
    fenced != unfenced
}

#[test]
fn drop_fences_compiles_a_kernel_as_if_it_had_none() {
    clean(&[], || assert!(the_fence_reaches_the_compiler()));
    clean(&["FAULT=drop-fences"], || assert!(!the_fence_reaches_the_compiler()));
}

#[test]
fn build_failure_comes_with_a_log() {
    clean(&["FAULT=build-failure"], || {
        let (result, log) = Rig::new().try_module(&kernels::empty(), c"").unwrap_err();
        assert_eq!(result, ZE_RESULT_ERROR_MODULE_BUILD_FAILURE);
        assert!(log.contains("build-failure"), "{log}");
    });
}

#[test]
fn hang_stops_at_the_first_kernel_and_excuses_leaks() {
    clean(&["FAULT=hang"], || {
        let rig = Rig::new();
        rig.finish(rig.list(0));
        assert_eq!(
            ze!(zeEventHostSynchronize(launch_something(&rig), SHORT_NS)),
            ZE_RESULT_NOT_READY
        );
        std::mem::forget(rig);
    });
}

#[test]
fn device_lost_fails_every_later_call_but_teardown() {
    clean(&["FAULT=device-lost"], || {
        let rig = Rig::new();
        rig.finish(rig.list(0));
        assert_eq!(wait(launch_something(&rig)), ZE_RESULT_ERROR_DEVICE_LOST);
        assert_eq!(rig.try_device_memory(4, false), Err(ZE_RESULT_ERROR_DEVICE_LOST));
    });
}

#[test]
fn out_of_memory_fails_device_allocations_only() {
    clean(&["FAULT=out-of-memory"], || {
        let rig = Rig::new();
        assert_eq!(rig.try_device_memory(4, false), Err(ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY));
        rig.host_memory(4);
    });
}

#[test]
fn a_fault_can_strike_at_the_nth_call() {
    let third_to_fifth = || {
        let rig = Rig::new();
        [(); 3].map(|()| rig.try_list(0, 0, 0).err())
    };
    let (full, lost) =
        (Some(ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY), Some(ZE_RESULT_ERROR_DEVICE_LOST));
    clean(&["FAULT=out-of-memory@4"], || assert_eq!(third_to_fifth(), [None, full, None]));
    clean(&["FAULT=device-lost@4"], || assert_eq!(third_to_fifth(), [None, lost, lost]));
    clean(&["FAULT=device-lost@6"], || {
        assert_eq!(third_to_fifth(), [None; 3]);
        expect("the fault was not reached: there were 5 calls");
    });
    clean(&["FAULT=hang@3"], || {
        let rig = Rig::new();
        assert_eq!(
            ze!(zeEventHostSynchronize(rig.marker(rig.list(0)), SHORT_NS)),
            ZE_RESULT_NOT_READY
        );
        std::mem::forget(rig);
    });
}

#[test]
fn a_short_wait_does_not_see_that_the_device_is_lost() {
    clean(&[], || {
        let rig = Rig::new();
        let event = rig.marker(rig.list(0));
        arm("device-lost@1");
        assert_eq!(ze!(zeEventHostSynchronize(event, SHORT_NS)), ZE_RESULT_NOT_READY);
        assert_eq!(ze!(zeDeviceGetStatus(rig.device)), ZE_RESULT_ERROR_DEVICE_LOST);
    });
}

#[test]
fn a_failed_submission_runs_with_the_next() {
    clean(&[], || {
        let rig = Rig::new();
        let (list, memory) = (rig.list(0), rig.host_memory(4));
        arm("failed-submission@1");
        assert_eq!(fill(list, memory, 7_u32, 4), ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
        rig.finish(list);
        assert_eq!(word(memory).load(SeqCst), 7);
    });
}

#[test]
fn a_small_copy_on_an_in_order_list_waits_with_no_limit() {
    violating(&[], || {
        let rig = Rig::new();
        let (list, host, device) =
            (rig.list(IN_ORDER), rig.host_memory(256), rig.device_memory(256));
        arm("hang@1");
        ok(copy(list, host, device, 256));
        refused(copy(list, host, device, 128), "would never return");
        assert_eq!(wait(rig.marker(list)), ZE_RESULT_NOT_READY);
        assert_eq!(accounts().skipped_ns, PATIENCE_NS);
        arm("");
        rig.finish(list);
    });
}

#[test]
fn patterns_of_more_than_a_byte_pile_up_in_a_list() {
    violating(&[], || {
        let rig = Rig::new();
        let (list, memory) = (rig.list(0), rig.device_memory(4));
        (0..1024).for_each(|_| ok(fill(list, memory, 0_u32, 4)));
        ok(fill(list, memory, 0_u8, 4));
        refused(fill(list, memory, 0_u32, 4), "1024 fill patterns");
        rig.finish(list);
    });
}
