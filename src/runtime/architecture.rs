//! Which family of hardware a device belongs to.

use serde::{Deserialize, Serialize};

use super::DeviceKind;

pub(super) const INTEL: u32 = 0x8086;
const NVIDIA: u32 = 0x10de;

/// A family of devices that share their tile shapes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Architecture {
    /// Arc A-series and Flex.
    Alchemist,
    /// Data Center GPU Max.
    Pvc,
    /// Arc B-series.
    Battlemage,
    /// Any other Intel GPU.
    OtherIntel,
    /// An NVIDIA GPU.
    Nvidia,
    /// A CPU.
    Cpu,
    /// Anything else.
    #[default]
    #[serde(other)]
    Other,
}

impl Architecture {
    /// From the PCI vendor and device numbers.
    pub(super) fn identify(kind: DeviceKind, vendor: u32, device: u32) -> Architecture {
        match (kind, vendor, device) {
            (DeviceKind::Cpu, ..) => Architecture::Cpu,
            (DeviceKind::Gpu, INTEL, 0x4f80..=0x4f8f | 0x5690..=0x56cf) => Architecture::Alchemist,
            (DeviceKind::Gpu, INTEL, 0x0b69 | 0x0b6e | 0x0bd0..=0x0bdf) => Architecture::Pvc,
            (DeviceKind::Gpu, INTEL, 0xe200..=0xe2ff) => Architecture::Battlemage,
            (DeviceKind::Gpu, INTEL, _) => Architecture::OtherIntel,
            (DeviceKind::Gpu, NVIDIA, _) => Architecture::Nvidia,
            _ => Architecture::Other,
        }
    }

    pub(super) fn is_intel_gpu(self) -> bool {
        use Architecture::{Alchemist, Battlemage, OtherIntel, Pvc};
        matches!(self, Alchemist | Pvc | Battlemage | OtherIntel)
    }

    /// The sub-group size that `xesync/vendor.h` supplies where the driver has no sub-groups.
    pub(super) fn supplied_sub_group_size(self) -> Option<usize> {
        (self == Architecture::Nvidia).then_some(32)
    }

    /// At most how many work-items one compute unit holds, where the driver does not say.
    pub(super) fn items_per_compute_unit(self) -> usize {
        match self {
            Architecture::Alchemist => 4096,
            _ => 2048,
        }
    }
}
