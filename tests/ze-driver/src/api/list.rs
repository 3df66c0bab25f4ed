//! Immediate command lists.

use level_zero_sys::*;

use super::device::QUEUE_GROUPS;
use crate::call::{call, claim, descriptor, known_flags, output, teardown};
use crate::error::require;
use crate::objects::{Device, List};
use crate::settings::SETTINGS;
use crate::state::{self, Goal};

pub unsafe extern "C" fn create_immediate(
    context: ze_context_handle_t,
    device: ze_device_handle_t,
    desc: *const ze_command_queue_desc_t,
    out: *mut ze_command_list_handle_t,
) -> ze_result_t {
    call("zeCommandListCreateImmediate", || {
        let stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC;
        // SAFETY: the entry points' contract.
        let (desc, out) = unsafe { (descriptor(desc, stype)?, output(out)?) };
        known_flags(
            desc.flags,
            ZE_COMMAND_QUEUE_FLAG_EXPLICIT_ONLY | ZE_COMMAND_QUEUE_FLAG_IN_ORDER,
        )?;
        let in_order = desc.flags & ZE_COMMAND_QUEUE_FLAG_IN_ORDER != 0;
        require!(
            !in_order || SETTINGS.api >= ZE_API_VERSION_1_7,
            ZE_RESULT_ERROR_INVALID_ENUMERATION,
            "in-order lists need API 1.7"
        );
        require!(
            desc.mode <= ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS
                && desc.priority <= ZE_COMMAND_QUEUE_PRIORITY_PRIORITY_HIGH,
            ZE_RESULT_ERROR_INVALID_ENUMERATION,
            "unknown mode or priority"
        );
        let (abilities, queues) =
            QUEUE_GROUPS.get(desc.ordinal as usize).copied().unwrap_or_default();
        require!(
            desc.index < queues,
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "there is no queue {} in group {}",
            desc.index,
            desc.ordinal
        );

        let mut state = state::lock();
        state.contexts.get(context.addr())?;
        out.write(state.lists.insert(List {
            context: context.addr(),
            device: Device::get(device)?,
            compute: abilities & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE != 0,
            in_order,
            synchronous: desc.mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS,
        }));
        Ok(())
    })
}

pub extern "C" fn synchronize(list: ze_command_list_handle_t, timeout_ns: u64) -> ze_result_t {
    call("zeCommandListHostSynchronize", || {
        let state = state::lock();
        state.lists.get(list.addr())?;
        let goal = Goal::Commands(state.schedule.tail(list.addr()));
        state::wait_for(state, &goal, timeout_ns).map(drop)
    })
}

pub extern "C" fn destroy(list: ze_command_list_handle_t) -> ze_result_t {
    teardown("zeCommandListDestroy", || {
        let _list = claim("command list", list)?;
        let mut state = state::lock();
        state.lists.get(list.addr())?;
        state.schedule.release("command list", list.addr())?;
        state.lists.remove(list.addr()).map(drop)
    })
}
