//! Contexts.

use level_zero_sys::*;

use crate::call::{call, descriptor, known_flags, output, teardown};
use crate::error::require;
use crate::objects::check_driver;
use crate::settings::SETTINGS;
use crate::state;

pub unsafe extern "C" fn create(
    driver: ze_driver_handle_t,
    desc: *const ze_context_desc_t,
    out: *mut ze_context_handle_t,
) -> ze_result_t {
    call("zeContextCreate", || {
        check_driver(driver)?;
        // SAFETY: the entry points' contract.
        let (desc, out) =
            unsafe { (descriptor(desc, ZE_STRUCTURE_TYPE_CONTEXT_DESC)?, output(out)?) };
        known_flags(desc.flags, 0)?;
        out.write(state::lock().contexts.insert(()));
        Ok(())
    })
}

pub extern "C" fn status(context: ze_context_handle_t) -> ze_result_t {
    call("zeContextGetStatus", || state::lock().contexts.get(context.addr()).copied())
}

pub extern "C" fn destroy(context: ze_context_handle_t) -> ze_result_t {
    teardown("zeContextDestroy", || {
        let (mut state, id) = (state::lock(), context.addr());
        state.lists.ensure_none(|list| list.context == id)?;
        state.queues.ensure_none(|queue| queue.context == id)?;
        state.modules.ensure_none(|module| module.context == id && !SETTINGS.allows_sycl)?;
        state.pools.ensure_none(|pool| pool.context == id)?;
        require!(
            state.allocations.values().all(|allocation| allocation.context != id),
            ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE,
            "it still has a live allocation"
        );
        state.contexts.remove(id)
    })
}
