//! Finding Level Zero devices and reading their properties.

use std::ffi::c_void;
use std::ptr::null_mut;

use level_zero_sys::{self as ze, Loader};

use super::event::Clock;
use super::{Handle, context, enumerate, text};
use crate::runtime::device::{pci_address, pci_id};
use crate::runtime::{Architecture, Backend, DeviceInfo, DeviceKind, KernelFormat, hal};
use crate::{Error, Result};

const RELAXED_LIMITS: &str = "ZE_experimental_relaxed_allocation_limits";

const NO_LOADER: &str = "install it (libze1 on Debian and Ubuntu)";
const NO_DRIVER: &str = "install Intel's GPU driver (libze-intel-gpu1, or intel-opencl-icd on \
                         Debian 12), and give this user access to /dev/dri/renderD* through the \
                         render group";

#[derive(Clone)]
pub(super) struct Device {
    pub api: &'static Loader,
    pub driver: Handle<ze::_ze_driver_handle_t>,
    pub handle: Handle<ze::_ze_device_handle_t>,
    /// The card that it is a tile of, or else itself.
    pub card: Handle<ze::_ze_device_handle_t>,
    /// The queue groups that run kernels.
    pub compute_ordinals: Vec<u32>,
    /// The queue group that our lists run on.
    pub ordinal: u32,
    pub cooperative: bool,
    pub in_order_lists: bool,
    pub max_group_size: usize,
    /// A larger allocation needs the relaxed-limits descriptor.
    pub max_plain_allocation: u64,
    pub clock: Clock,
}

/// What a driver says of itself.
struct Driver {
    api: &'static Loader,
    handle: ze::ze_driver_handle_t,
    api_version: ze::ze_api_version_t,
    version: String,
    relaxed_limits: bool,
}

pub(in crate::runtime) fn survey() -> hal::Survey {
    let mut survey = hal::Survey::default();
    let api = match ze::load() {
        Ok(api) => api,
        Err(error) => {
            survey.problems.push(format!("{error}; {NO_LOADER}"));
            return survey;
        }
    };
    let mut failures: Vec<Error> = Vec::new();
    let drivers = drivers(api).unwrap_or_else(|error| {
        failures.push(error);
        Vec::new()
    });
    for handle in drivers {
        let described = Driver::query(api, handle).and_then(|driver| driver.devices());
        for outcome in described.unwrap_or_else(|error| vec![Err(error)]) {
            match outcome {
                Ok((info, device)) => survey.devices.push((info, Box::new(device))),
                Err(error) => failures.push(error),
            }
        }
    }
    if survey.devices.is_empty() {
        let cause = failures.first().map(|error| format!(" ({error})")).unwrap_or_default();
        survey.problems.push(format!("Level Zero has no GPU{cause}; {NO_DRIVER}"));
    } else {
        let skipped = |error: &Error| format!("a Level Zero device was left out: {error}");
        survey.problems.extend(failures.iter().map(skipped));
    }
    survey
}

fn drivers(api: &'static Loader) -> Result<Vec<ze::ze_driver_handle_t>> {
    let request = ze::ze_init_driver_type_desc_t {
        stype: ze::ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC,
        flags: ze::ZE_INIT_DRIVER_TYPE_FLAG_GPU,
        ..Default::default()
    };
    // SAFETY: `enumerate` passes room for `count` handles, and the descriptor is complete.
    let current = enumerate(null_mut(), |count, handles| unsafe {
        call!(api, zeInitDrivers(count, handles, &mut { request }))
    });
    match current {
        Ok(drivers) if !drivers.is_empty() => Ok(drivers),
        // Loaders and drivers before API 1.10 have only the deprecated pair.
        // SAFETY: as above.
        _ => unsafe {
            call!(api, zeInit(ze::ZE_INIT_FLAG_GPU_ONLY))?;
            enumerate(null_mut(), |count, handles| call!(api, zeDriverGet(count, handles)))
        },
    }
}

impl Driver {
    fn query(api: &'static Loader, handle: ze::ze_driver_handle_t) -> Result<Driver> {
        let mut api_version = 0;
        let mut properties = ze::ze_driver_properties_t {
            stype: ze::ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES,
            ..Default::default()
        };
        // SAFETY: the handle is the loader's, and each pointer is to room of the right type.
        let extensions = unsafe {
            call!(api, zeDriverGetApiVersion(handle, &mut api_version))?;
            call!(api, zeDriverGetProperties(handle, &mut properties))?;
            enumerate(Default::default(), |count, extensions| {
                call!(api, zeDriverGetExtensionProperties(handle, count, extensions))
            })?
        };
        // The specification leaves the number's parts to the vendor; these are Intel's.
        let number = properties.driverVersion;
        Ok(Driver {
            api,
            handle,
            api_version,
            version: format!("{}.{}.{}", number >> 24, (number >> 16) & 0xff, number & 0xffff),
            relaxed_limits: extensions.iter().any(|found| text(&found.name) == RELAXED_LIMITS),
        })
    }

    /// A card of several tiles is listed as its tiles: a device-scope fence is meant for one.
    fn devices(&self) -> Result<Vec<Result<(DeviceInfo, Device)>>> {
        // SAFETY: `enumerate` passes room for `count` handles.
        let cards = enumerate(null_mut(), |count, handles| unsafe {
            call!(self.api, zeDeviceGet(self.handle, count, handles))
        })?;
        let mut devices = Vec::new();
        for card in cards {
            // SAFETY: as above.
            let tiles = enumerate(null_mut(), |count, handles| unsafe {
                call!(self.api, zeDeviceGetSubDevices(card, count, handles))
            });
            match tiles {
                Ok(tiles) if tiles.len() > 1 => {
                    devices.extend(tiles.into_iter().map(|tile| self.describe(card, tile)));
                }
                tiles => devices.push(tiles.and_then(|_| self.describe(card, card))),
            }
        }
        Ok(devices)
    }

    fn describe(
        &self,
        card: ze::ze_device_handle_t,
        handle: ze::ze_device_handle_t,
    ) -> Result<(DeviceInfo, Device)> {
        let api = self.api;
        // With this `stype` the timer's resolution is in ticks a second, not whole nanoseconds.
        let timer_in_hertz = self.api_version >= ze::ZE_API_VERSION_1_2;
        let mut core = ze::ze_device_properties_t {
            stype: match timer_in_hertz {
                true => ze::ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2,
                false => ze::ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES,
            },
            ..Default::default()
        };
        let mut compute = ze::ze_device_compute_properties_t {
            stype: ze::ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES,
            ..Default::default()
        };
        let mut module = ze::ze_device_module_properties_t {
            stype: ze::ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES,
            ..Default::default()
        };
        let memory = ze::ze_device_memory_properties_t {
            stype: ze::ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES,
            ..Default::default()
        };
        // SAFETY: the handle is the loader's, and each pointer is to room with the right `stype`.
        let memories = unsafe {
            call!(api, zeDeviceGetProperties(handle, &mut core))?;
            call!(api, zeDeviceGetComputeProperties(handle, &mut compute))?;
            call!(api, zeDeviceGetModuleProperties(handle, &mut module))?;
            enumerate(memory, |count, memories| {
                call!(api, zeDeviceGetMemoryProperties(handle, count, memories))
            })?
        };
        let groups = self.queue_groups(handle)?;
        let group = groups.iter().copied().min_by_key(|&(_, cooperative)| !cooperative);

        let kind = match core.type_ {
            ze::ZE_DEVICE_TYPE_GPU => DeviceKind::Gpu,
            ze::ZE_DEVICE_TYPE_CPU => DeviceKind::Cpu,
            _ => DeviceKind::Other,
        };
        let total: u64 = memories.iter().map(|memory| memory.totalSize).sum();
        let sizes = compute.subGroupSizes.iter().take(compute.numSubGroupSizes as usize);
        let info = DeviceInfo {
            name: text(&core.name),
            backend: Backend::LevelZero,
            index: 0,
            kind,
            architecture: Architecture::identify(kind, core.vendorId, core.deviceId),
            kernel_format: KernelFormat::Spirv,
            driver_version: self.version.clone(),
            pci_id: (kind == DeviceKind::Gpu).then(|| pci_id(core.vendorId, core.deviceId)),
            pci_address: self.pci_address(handle)?,
            compute_units: (core.numSlices * core.numSubslicesPerSlice).max(1) as usize,
            sub_group_sizes: sizes.map(|&size| size as usize).collect(),
            max_group_size: compute.maxTotalGroupSize.min(compute.maxGroupSizeX) as usize,
            local_memory_bytes: compute.maxSharedLocalMemory as usize,
            global_memory_bytes: total,
            max_buffer_bytes: core.maxMemAllocSize.max(if self.relaxed_limits { total } else { 0 }),
            fp64: module.flags & ze::ZE_DEVICE_MODULE_FLAG_FP64 != 0,
            unusable: group.is_none().then(|| "it has no queue for kernels".into()),
        };
        let (ordinal, cooperative) = group.unwrap_or_default();
        let resolution = core.timerResolution.max(1) as f64;
        let device = Device {
            api,
            driver: Handle(self.handle),
            handle: Handle(handle),
            card: Handle(card),
            compute_ordinals: groups.iter().map(|&(ordinal, _)| ordinal).collect(),
            ordinal,
            // On older drivers, one such launch makes its list refuse some later copies and fills.
            cooperative: cooperative && self.api_version >= ze::ZE_API_VERSION_1_7,
            in_order_lists: self.api_version >= ze::ZE_API_VERSION_1_7,
            max_group_size: info.max_group_size,
            max_plain_allocation: core.maxMemAllocSize,
            clock: Clock {
                seconds_per_tick: if timer_in_hertz { 1.0 / resolution } else { resolution * 1e-9 },
                valid_bits: core.kernelTimestampValidBits,
            },
        };
        Ok((info, device))
    }

    /// A driver need not have this extension, or know the address.
    fn pci_address(&self, device: ze::ze_device_handle_t) -> Result<Option<String>> {
        let mut pci = ze::ze_pci_ext_properties_t {
            stype: ze::ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES,
            ..Default::default()
        };
        // SAFETY: the pointer is to room with the right `stype`.
        match unsafe { call!(self.api, zeDevicePciGetPropertiesExt(device, &mut pci)) } {
            Err(Error::Driver { .. }) => return Ok(None),
            outcome => outcome?,
        }
        let ze::ze_pci_address_ext_t { domain, bus, device, function } = pci.address;
        Ok(Some(pci_address([domain, bus, device, function])))
    }

    /// The queue groups for kernels, and whether each takes cooperative ones.
    fn queue_groups(&self, device: ze::ze_device_handle_t) -> Result<Vec<(u32, bool)>> {
        let blank = ze::ze_command_queue_group_properties_t {
            stype: ze::ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES,
            ..Default::default()
        };
        // SAFETY: `enumerate` passes room for `count` groups.
        let groups = enumerate(blank, |count, groups| unsafe {
            call!(self.api, zeDeviceGetCommandQueueGroupProperties(device, count, groups))
        })?;
        let cooperative = ze::ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COOPERATIVE_KERNELS;
        Ok((0u32..)
            .zip(groups)
            .filter(|(_, group)| {
                group.flags & ze::ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE != 0
            })
            .map(|(ordinal, group)| (ordinal, group.flags & cooperative != 0))
            .collect())
    }
}

impl hal::Device for Device {
    fn open(&self) -> Result<Box<dyn hal::Context>> {
        Ok(Box::new(context::Context::create(self)?))
    }

    fn handle(&self) -> *mut c_void {
        self.handle.0.cast()
    }

    unsafe fn borrow(&self, context: *mut c_void) -> Result<Box<dyn hal::Context>> {
        Ok(Box::new(context::Context::borrow(self, context.cast())))
    }
}
