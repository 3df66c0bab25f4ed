//! Initialisation, and the driver's own properties.

use std::ffi::{c_char, c_void};
use std::sync::OnceLock;

use level_zero_sys::*;

use crate::call::{
    answer, c_name, descriptor, enumerate, known_flags, non_null, output, unfaulted,
};
use crate::error::{Error, Result, note, report};
use crate::objects::{DRIVER, check_driver, handle};
use crate::settings::SETTINGS;
use crate::{engine, exit, worker};

const UNINITIALIZED: Error = Error::Status(ZE_RESULT_ERROR_UNINITIALIZED);

static STARTED: OnceLock<bool> = OnceLock::new();

fn start() -> Result {
    let started = STARTED.get_or_init(|| {
        SETTINGS.problems.iter().for_each(|problem| report(problem));
        let runtime = engine::start().inspect_err(|reason| note(reason));
        // After the runtime's own exit handlers are in place, so that ours runs before them.
        exit::install();
        SETTINGS.problems.is_empty() && runtime.is_ok() && worker::start().is_ok()
    });
    started.then_some(()).ok_or(UNINITIALIZED)
}

pub extern "C" fn init(flags: ze_init_flags_t) -> ze_result_t {
    unfaulted("zeInit", || {
        known_flags(flags, ZE_INIT_FLAG_GPU_ONLY | ZE_INIT_FLAG_VPU_ONLY)?;
        if flags == ZE_INIT_FLAG_VPU_ONLY {
            return Err(UNINITIALIZED);
        }
        start()
    })
}

pub unsafe extern "C" fn init_drivers(
    count: *mut u32,
    drivers: *mut ze_driver_handle_t,
    desc: *mut ze_init_driver_type_desc_t,
) -> ze_result_t {
    unfaulted("zeInitDrivers", || {
        // SAFETY: the entry points' contract.
        let desc = unsafe { descriptor(desc, ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC) }?;
        if desc.flags & ZE_INIT_DRIVER_TYPE_FLAG_GPU == 0 {
            return Err(UNINITIALIZED);
        }
        start()?;
        // SAFETY: the entry points' contract.
        unsafe { enumerate(count, drivers, None, &[handle(DRIVER)]) }
    })
}

pub unsafe extern "C" fn get(count: *mut u32, drivers: *mut ze_driver_handle_t) -> ze_result_t {
    unfaulted("zeDriverGet", || {
        if STARTED.get() != Some(&true) {
            return Err(UNINITIALIZED);
        }
        // SAFETY: the entry points' contract.
        unsafe { enumerate(count, drivers, None, &[handle(DRIVER)]) }
    })
}

pub unsafe extern "C" fn api_version(
    driver: ze_driver_handle_t,
    out: *mut ze_api_version_t,
) -> ze_result_t {
    unfaulted("zeDriverGetApiVersion", || {
        check_driver(driver)?;
        // SAFETY: the entry points' contract.
        unsafe { output(out) }?.write(SETTINGS.api);
        Ok(())
    })
}

pub unsafe extern "C" fn properties(
    driver: ze_driver_handle_t,
    out: *mut ze_driver_properties_t,
) -> ze_result_t {
    unfaulted("zeDriverGetProperties", || {
        check_driver(driver)?;
        let properties = ze_driver_properties_t {
            uuid: ze_driver_uuid_t { id: *b"xesync-test-drvr" },
            // 0.1.0, as Intel packs it: below every release of the real driver.
            driverVersion: 1 << 16,
            ..Default::default()
        };
        // SAFETY: the entry points' contract.
        unsafe { answer(out, ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES, properties) }
    })
}

pub unsafe extern "C" fn extensions(
    driver: ze_driver_handle_t,
    count: *mut u32,
    out: *mut ze_driver_extension_properties_t,
) -> ze_result_t {
    unfaulted("zeDriverGetExtensionProperties", || {
        check_driver(driver)?;
        let offered: [(&[u8], ze_api_version_t); 4] = [
            (ZE_GLOBAL_OFFSET_EXP_NAME, ZE_API_VERSION_1_1),
            (ZE_RELAXED_ALLOCATION_LIMITS_EXP_NAME, ZE_API_VERSION_1_0),
            (ZE_EVENT_POOL_COUNTER_BASED_EXP_NAME, ZE_API_VERSION_1_8),
            (ZE_IMMEDIATE_COMMAND_LIST_APPEND_EXP_NAME, ZE_API_VERSION_1_9),
        ];
        let extensions: Vec<_> = (offered.into_iter())
            .filter(|&(_, since)| since <= SETTINGS.api)
            .map(|(name, _)| ze_driver_extension_properties_t {
                name: c_name(name),
                version: 1 << 16,
            })
            .collect();
        // SAFETY: the entry points' contract.
        unsafe { enumerate(count, out, None, &extensions) }
    })
}

/// The driver has no functions beyond the specification's.
pub extern "C" fn extension_function(
    driver: ze_driver_handle_t,
    name: *const c_char,
    out: *mut *mut c_void,
) -> ze_result_t {
    unfaulted("zeDriverGetExtensionFunctionAddress", || {
        check_driver(driver)?;
        non_null(name)?;
        non_null(out)?;
        Err(Error::Status(ZE_RESULT_ERROR_INVALID_ARGUMENT))
    })
}
