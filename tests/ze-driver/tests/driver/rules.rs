//! Each rule, broken once.

use std::ptr::{null, null_mut};
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use level_zero_sys::*;

use crate::kernels;
use crate::process::{clean, expect, ok, refused, violating};
use crate::rig::*;

const GIB: usize = 1 << 30;

#[test]
fn structures_need_their_stype() {
    violating(&[], || {
        let rig = Rig::new();
        let (desc, mut groups) = (Default::default(), Default::default());
        refused(ze!(zeContextCreate(rig.driver, &desc, &mut null_mut())), "zeContextCreate: stype");
        refused(ze!(zeDeviceGetProperties(rig.device, &mut Default::default())), "stype");
        refused(
            ze!(zeDeviceGetCommandQueueGroupProperties(rig.device, &mut 1, &mut groups)),
            "stype",
        );
        refused(
            ze!(zeMemAllocHost(rig.context, &Default::default(), 4, 0, &mut null_mut())),
            "stype",
        );
        refused(ze!(zeContextCreate(rig.driver, null(), &mut null_mut())), "is null");
    });
}

#[test]
fn lists_need_a_queue_and_flags_that_the_driver_has() {
    violating(&["API=1.3"], || {
        let rig = Rig::new();
        refused(rig.try_list(0, IN_ORDER, 0).unwrap_err(), "need API 1.7");
        refused(rig.try_list(0, 1 << 9, 0).unwrap_err(), "unsupported flags 0x200");
        refused(rig.try_list(2, 0, 0).unwrap_err(), "no queue 0 in group 2");
        let kernel = rig.kernel(rig.module(&kernels::empty()), null_mut(), 0);
        refused(launch(rig.try_list(1, 0, 0).unwrap(), kernel, 1, null_mut()), "can only copy");
    });
}

#[test]
fn arguments_must_match_the_signature() {
    violating(&[], || {
        let rig = Rig::new();
        let (list, kernel) = (rig.list(0), rig.bare_kernel(rig.module(&kernels::empty())));
        let data = rig.device_memory(64);
        refused(set(kernel, 0, 0_u32), "argument 0 of main has 8 bytes, not 4");
        refused(set(kernel, 1, 0_u64), "argument 1 of main has 4 bytes, not 8");
        refused(set(kernel, 2, data), "is local memory");
        refused(set(kernel, 3, 0_u32), "no argument 3");
        refused(set(kernel, 0, data.wrapping_byte_add(64)), "in no live allocation");
        refused(set(kernel, 0, Rig::new().device_memory(4)), "another context");
        ok(set(kernel, 0, data.wrapping_byte_add(60)));
        ok(set(kernel, 1, 0_u32));

        refused(launch(list, kernel, 1, null_mut()), "group size of main is not set");
        refused(ze!(zeKernelSuggestMaxCooperativeGroupCount(kernel, &mut 0)), "group size");
        ok(ze!(zeKernelSetGroupSize(kernel, 1, 1, 1)));
        refused(launch(list, kernel, 1, null_mut()), "argument 2 of main is not set");
        refused(ze!(zeKernelSuggestMaxCooperativeGroupCount(kernel, &mut 0)), "argument 2");
        ok(ze!(zeKernelSetArgumentValue(kernel, 2, 4, null())));
        rig.destroy_newest();
        refused(launch(list, kernel, 1, null_mut()), "memory that was freed");
    });
}

#[test]
fn launches_must_fit_the_kernel_and_the_card() {
    violating(&["CARD=a770,max1550"], || {
        let (rig, other) = (Rig::on(0), Rig::on(1));
        let sized = rig.bare_kernel(rig.module(&kernels::with_group_size(64)));
        refused(ze!(zeKernelSetGroupSize(sized, 32, 1, 1)), "requires groups of [64, 1, 1]");
        ok(ze!(zeKernelSetGroupSize(sized, 64, 1, 1)));

        let list = rig.list(0);
        let kernel = rig.kernel(rig.module(&kernels::with_local_memory(32 << 10)), null_mut(), 0);
        refused(ze!(zeKernelSetGroupSize(kernel, 64, 32, 1)), "between 1 and 1024");
        refused(launch(list, kernel, 0, null_mut()), "is empty");
        refused(launch_cooperative(list, kernel, 2), "over the limit of 1");
        refused(launch(other.list(0), kernel, 1, null_mut()), "another context or device");
        ok(ze!(zeKernelSetArgumentValue(kernel, 2, (32 << 10) + 1, null())));
        refused(launch(list, kernel, 1, null_mut()), "65537 bytes of local memory");
    });
}

#[test]
fn modules_must_be_whole_and_ask_only_for_what_exists() {
    violating(&["CARD=max1550"], || {
        let (rig, whole) = (Rig::new(), kernels::empty());
        let failure = |spirv: &[u8], flags| rig.try_module(spirv, flags).unwrap_err().0;
        refused(failure(&whole[..whole.len() - 4], c""), "malformed SPIR-V");
        refused(failure(b"kernel void main() {}   ", c""), "malformed SPIR-V");
        refused(failure(&whole, c"-ze-opt-greater-than-4GB"), "unknown build flag");
        refused(failure(&kernels::with_sub_group_size(8), c""), "sub-groups of 8");
        refused(failure(&kernels::with_sub_group_size(1), c""), "sub-groups of 1");
        refused(failure(&kernels::with_sub_group_size(16), c"-vc-codegen"), "sub-groups of 16");
        rig.module(&kernels::with_sub_group_size(16));
    });
}

#[test]
fn handles_die_with_their_objects() {
    violating(&[], || {
        let rig = Rig::new();
        let module = rig.module(&kernels::empty());
        let (kernel, list, data, event) =
            (rig.bare_kernel(module), rig.list(0), rig.device_memory(4), rig.event());
        refused(ze!(zeModuleDestroy(module)), "still has a live kernel");
        refused(ze!(zeContextDestroy(rig.context)), "still has a live command list");
        (0..5).for_each(|_| rig.destroy_newest());
        refused(ze!(zeEventQueryStatus(event)), "not a live event");
        refused(ze!(zeMemFree(rig.context, data)), "starts no live allocation");
        refused(fill(list, data, 0_u8, 1), "not a live command list");
        refused(set(kernel, 1, 0_u32), "not a live kernel");
    });
}

#[test]
fn copies_and_fills_stay_in_live_allocations() {
    violating(&[], || {
        let rig = Rig::new();
        let (list, data) = (rig.list(0), rig.device_memory(256));
        let mut host = [0_u8; 512];
        let (host, at) = (host.as_mut_ptr().cast(), |offset| data.wrapping_byte_add(offset));
        refused(copy(list, data, host, 257), "overrun");
        refused(copy(list, host, at(1), 256), "overrun");
        refused(copy(list, host, at(256), 1), "in no live allocation");
        refused(copy(list, at(4), data, 8), "overlap");
        refused(fill(list, data, 0_u32, 260), "overrun");
        refused(fill(list, host, 0_u32, 4), "in no live allocation");
        refused(fill(list, data, [0_u8; 3], 6), "not a power of two");
        refused(fill(list, data, [0_u8; 256], 256), "up to 128");
        refused(fill(list, data, 0_u32, 6), "no whole number of patterns");
        refused(ze!(zeMemFree(rig.context, at(4))), "starts no live allocation");
        rig.destroy_newest();
        refused(copy(list, host, data, 4), "in no live allocation");
    });
}

#[test]
fn a_kernel_that_writes_past_the_end_is_found_out() {
    violating(&["LEAKS=ignore"], || {
        let rig = Rig::new();
        let (list, data) = (rig.list(0), rig.device_memory(16));
        ok(launch(
            list,
            rig.kernel(rig.module(&kernels::double_and_add()), data, 1),
            5,
            null_mut(),
        ));
        rig.finish(list);
        refused(ze!(zeMemFree(rig.context, data)), "wrote outside the 16 bytes");
        std::mem::forget(rig);
    });
}

#[test]
fn buffers_over_4_gib_need_the_descriptor_and_the_build_flag() {
    violating(&[], || {
        let rig = Rig::new();
        refused(rig.try_device_memory(0, false).unwrap_err(), "the size is zero");
        refused(rig.try_device_memory(5 * GIB, false).unwrap_err(), "no relaxed-limits descriptor");
        let data = rig.try_device_memory(5 * GIB, true).unwrap();
        let (full, more) =
            (ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY, rig.try_device_memory(12 * GIB, true));
        assert_eq!(rig.try_device_memory(17 * GIB, true), Err(full));
        ok(ze!(zeContextMakeMemoryResident(rig.context, rig.device, data, 1)));
        assert_eq!(
            ze!(zeContextMakeMemoryResident(rig.context, rig.device, more.unwrap(), 1)),
            full
        );
        refused(set(rig.bare_kernel(rig.module(&kernels::empty())), 0, data), "over 4 GiB");
        let module = rig.try_module(&kernels::empty(), c"-ze-opt-greater-than-4GB-buffer-required");
        ok(set(rig.bare_kernel(module.unwrap()), 0, data));
    });
}

#[test]
fn objects_outlive_their_work_until_the_host_has_seen_it_finish() {
    violating(&[], || {
        let rig = Rig::new();
        let (list, data, event) = (rig.list(0), rig.host_memory(4), rig.event());
        let module = rig.module(&kernels::double_and_add());
        let kernel = rig.kernel(module, data, 1);
        word(data).store(0, SeqCst);
        ok(launch(list, kernel, 1, event));
        assert_eq!(ze!(zeEventQueryStatus(event)), ZE_RESULT_NOT_READY);
        wait_until(|| word(data).load(SeqCst) == 1);

        refused(ze!(zeMemFree(rig.context, data)), "the allocation is used by work");
        refused(ze!(zeKernelDestroy(kernel)), "the kernel is used by work");
        refused(ze!(zeModuleDestroy(module)), "the module is used by work");
        refused(ze!(zeEventDestroy(event)), "zeEventDestroy: the event is used by work");
        refused(ze!(zeEventHostReset(event)), "zeEventHostReset: the event is used by work");
        refused(ze!(zeCommandListDestroy(list)), "the command list is used by work");
        ok(wait(event));
    });
}

#[test]
fn events_are_used_as_their_pool_and_state_allow() {
    violating(&[], || {
        let rig = Rig::new();
        let (list, pool) = (rig.list(0), rig.pool(HOST_VISIBLE));
        let mut event = rig.try_event(pool, 0).unwrap();
        refused(rig.try_event(pool, 0).unwrap_err(), "another event has index 0");
        refused(rig.try_event(pool, 1).unwrap_err(), "has no index 1");
        refused(ze!(zeEventPoolDestroy(pool)), "still has a live event");
        refused(ze!(zeEventQueryKernelTimestamp(event, &mut Default::default())), "no timestamps");
        refused(wait(rig.event_with(0)), "not visible to the host");
        refused(ze!(zeCommandListAppendSignalEvent(list, Rig::new().event())), "another context");
        refused(ze!(zeCommandListAppendBarrier(list, event, 1, &mut event)), "signals itself");

        ok(ze!(zeCommandListAppendSignalEvent(list, event)));
        refused(ze!(zeCommandListAppendSignalEvent(list, event)), "without a reset");
        ok(wait(event));
        refused(ze!(zeCommandListAppendSignalEvent(list, event)), "without a reset");
        ok(ze!(zeEventHostReset(event)));
        ok(ze!(zeCommandListAppendSignalEvent(list, event)));
        ok(wait(event));
    });
}

#[test]
fn two_threads_may_not_use_a_kernel_or_a_list_at_once() {
    violating(&[], || {
        let rig = Rig::new();
        let list = rig.try_list(0, 0, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS).unwrap();
        let data = rig.host_memory(4);
        let kernel = rig.kernel(rig.module(&kernels::rendezvous()), data, 2);
        word(data).store(0, SeqCst);
        // On a synchronous list, the launch does not return until this thread meets the kernel.
        let handles = (list as usize, kernel as usize);
        let other =
            std::thread::spawn(move || launch(handles.0 as _, handles.1 as _, 1, null_mut()));
        wait_until(|| word(data).load(SeqCst) == 1);
        refused(set(kernel, 1, 0_u32), "another thread is using kernel");
        refused(fill(list, data, 0_u32, 4), "another thread is using command list");
        word(data).fetch_add(1, SeqCst);
        ok(other.join().unwrap());
    });
}

fn leak_one_of_each() {
    let rig = Rig::new();
    rig.device_memory(12);
    rig.bare_kernel(rig.module(&kernels::empty()));
    rig.list(0);
    rig.event();
    std::mem::forget(rig);
}

#[test]
fn leaks_fail_the_process_unless_they_are_ignored() {
    violating(&[], || {
        leak_one_of_each();
        let kinds = [
            "context",
            "allocation of 12 bytes",
            "module",
            "kernel",
            "command list",
            "event pool",
            "event 0x",
        ];
        for kind in kinds {
            expect(&format!("leaked {kind}"));
        }
    });
    clean(&["LEAKS=ignore"], leak_one_of_each);
}

#[test]
fn a_misspelled_setting_stops_initialisation() {
    for setting in ["CARD=a771", "API=2.0", "FAULT=hang@0", "LEAKS=yes"] {
        let name = setting.split('=').next().unwrap();
        violating(&[setting], || {
            refused(ze!(zeInit(0)), &format!("ZE_TEST_DRIVER_{name} cannot be"))
        });
    }
}

fn wait_until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_nanos(PATIENCE_NS));
        std::thread::yield_now();
    }
}
