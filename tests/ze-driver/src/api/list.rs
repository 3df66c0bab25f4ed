//! Command lists, immediate and regular.

use level_zero_sys::*;

use super::device::QUEUE_GROUPS;
use crate::call::{call, claim, descriptor, header, known_flags, output, teardown};
use crate::error::{Result, require};
use crate::objects::{Device, Id, List, Recording};
use crate::settings::SETTINGS;
use crate::state::{self, Goal, State};

/// The `stype` of Intel's hint that a list's copies may go to the copy engine.
const COPY_OFFLOAD_HINT: ze_structure_type_t = 0x3001b;

/// Reads a list's descriptor. It may carry that hint, which changes nothing here.
///
/// # Safety
///
/// `desc` is null or points to a descriptor, and so does its `pNext`.
unsafe fn with_offload_hint<T: Copy>(desc: *const T, stype: ze_structure_type_t) -> Result<T> {
    // SAFETY: by this function's contract, and `header` rules out null.
    unsafe {
        let next = header(desc, stype)?.cast::<ze_base_desc_t>();
        if next.is_null() || (*next).stype != COPY_OFFLOAD_HINT {
            return descriptor(desc, stype);
        }
        descriptor(next, COPY_OFFLOAD_HINT)?;
        Ok(*desc)
    }
}

fn check_order(in_order: bool) -> Result {
    require!(
        !in_order || SETTINGS.api >= ZE_API_VERSION_1_7,
        ZE_RESULT_ERROR_INVALID_ENUMERATION,
        "in-order lists need API 1.7"
    );
    Ok(())
}

fn check_place(ordinal: u32, index: u32) -> Result {
    require!(
        QUEUE_GROUPS.get(ordinal as usize).is_some_and(|&(_, queues)| index < queues),
        ZE_RESULT_ERROR_INVALID_ARGUMENT,
        "there is no queue {index} in group {ordinal}"
    );
    Ok(())
}

pub fn check_queue_desc(desc: &ze_command_queue_desc_t) -> Result {
    require!(
        desc.mode <= ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS
            && desc.priority <= ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH,
        ZE_RESULT_ERROR_INVALID_ENUMERATION,
        "unknown mode or priority"
    );
    check_place(desc.ordinal, desc.index)
}

fn computes(ordinal: u32) -> bool {
    QUEUE_GROUPS[ordinal as usize].0 & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE != 0
}

pub fn ensure_closed(recording: &Recording, closed: bool) -> Result {
    require!(
        recording.closed == closed,
        ZE_RESULT_ERROR_INVALID_ARGUMENT,
        "the list is {}",
        if closed { "not closed" } else { "closed" }
    );
    Ok(())
}

pub fn ensure_immediate(state: &State, list: Id) -> Result {
    state.lists.get(list)?;
    require!(
        !state.recordings.contains_key(&list),
        ZE_RESULT_ERROR_INVALID_ARGUMENT,
        "the list is not immediate"
    );
    Ok(())
}

pub unsafe extern "C" fn create(
    context: ze_context_handle_t,
    device: ze_device_handle_t,
    desc: *const ze_command_list_desc_t,
    out: *mut ze_command_list_handle_t,
) -> ze_result_t {
    call("zeCommandListCreate", || {
        let stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC;
        // SAFETY: the entry points' contract.
        let (desc, out) = unsafe { (with_offload_hint(desc, stype)?, output(out)?) };
        known_flags(desc.flags, (ZE_COMMAND_LIST_FLAG_IN_ORDER << 1) - 1)?;
        let in_order = desc.flags & ZE_COMMAND_LIST_FLAG_IN_ORDER != 0;
        let ordinal = desc.commandQueueGroupOrdinal;
        check_order(in_order)?;
        check_place(ordinal, 0)?;

        let mut state = state::lock();
        state.contexts.get(context.addr())?;
        let list = *out.write(state.lists.insert(List {
            context: context.addr(),
            device: Device::get(device)?,
            ordinal,
            compute: computes(ordinal),
            in_order,
            synchronous: false,
            patterns: 0,
            holds_refused: false,
            holds_host_writes: false,
        }));
        let recording = Recording { closed: false, commands: Vec::new() };
        state.recordings.insert(list.addr(), recording);
        Ok(())
    })
}

pub extern "C" fn close(list: ze_command_list_handle_t) -> ze_result_t {
    call("zeCommandListClose", || {
        let _list = claim("command list", list)?;
        let mut state = state::lock();
        ensure_closed(state.recording(list.addr())?, false)?;
        state.recordings.entry(list.addr()).and_modify(|recording| recording.closed = true);
        Ok(())
    })
}

pub extern "C" fn reset(list: ze_command_list_handle_t) -> ze_result_t {
    call("zeCommandListReset", || {
        let _list = claim("command list", list)?;
        let mut state = state::lock();
        state.lists.get_mut(list.addr())?.patterns = 0;
        state.schedule.release_after_last_event("command list", list.addr())?;
        state.recordings.entry(list.addr()).and_modify(|recording| {
            recording.closed = false;
            recording.commands.clear();
        });
        Ok(())
    })
}

pub unsafe extern "C" fn create_immediate(
    context: ze_context_handle_t,
    device: ze_device_handle_t,
    desc: *const ze_command_queue_desc_t,
    out: *mut ze_command_list_handle_t,
) -> ze_result_t {
    call("zeCommandListCreateImmediate", || {
        // SAFETY: the entry points' contract.
        let (desc, out) = unsafe {
            (with_offload_hint(desc, ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC)?, output(out)?)
        };
        known_flags(
            desc.flags,
            ZE_COMMAND_QUEUE_FLAG_EXPLICIT_ONLY | ZE_COMMAND_QUEUE_FLAG_IN_ORDER,
        )?;
        let in_order = desc.flags & ZE_COMMAND_QUEUE_FLAG_IN_ORDER != 0;
        check_order(in_order)?;
        check_queue_desc(&desc)?;

        let mut state = state::lock();
        state.contexts.get(context.addr())?;
        out.write(state.lists.insert(List {
            context: context.addr(),
            device: Device::get(device)?,
            ordinal: desc.ordinal,
            compute: computes(desc.ordinal),
            in_order,
            synchronous: desc.mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS,
            patterns: 0,
            holds_refused: false,
            holds_host_writes: false,
        }));
        Ok(())
    })
}

pub extern "C" fn synchronize(list: ze_command_list_handle_t, timeout_ns: u64) -> ze_result_t {
    call("zeCommandListHostSynchronize", || {
        let state = state::lock();
        ensure_immediate(&state, list.addr())?;
        let goal = Goal::Commands(state.schedule.tail(list.addr()));
        state::wait_for(state, &goal, timeout_ns)?.lists.get_mut(list.addr())?.patterns = 0;
        Ok(())
    })
}

pub extern "C" fn destroy(list: ze_command_list_handle_t) -> ze_result_t {
    teardown("zeCommandListDestroy", || {
        let _list = claim("command list", list)?;
        let mut state = state::lock();
        state.lists.get(list.addr())?;
        state.schedule.release_after_last_event("command list", list.addr())?;
        state.recordings.remove(&list.addr());
        state.lists.remove(list.addr()).map(drop)
    })
}
