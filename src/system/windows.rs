//! The library's dealings with Windows.

use std::ffi::CStr;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use std::thread;
use std::time::Duration;

use windows_sys::Win32::Devices::DeviceAndDriverInstallation::{
    CM_DRP_COMPATIBLEIDS, CM_GETIDLIST_FILTER_ENUMERATOR, CM_GETIDLIST_FILTER_PRESENT,
    CM_Get_DevNode_Registry_PropertyW, CM_Get_Device_ID_List_SizeW, CM_Get_Device_ID_ListW,
    CM_LOCATE_DEVNODE_NORMAL, CM_Locate_DevNodeW, CR_SUCCESS,
};
use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleHandleExW,
    LOAD_LIBRARY_SEARCH_SYSTEM32, LoadLibraryExW,
};
use windows_sys::w;

use super::{Advice, INTEL};

const INSTALL_THE_DRIVER: &str = "install the current graphics driver from Intel's site";

pub(crate) const ADVICE: Advice = Advice {
    level_zero_loader: "it comes with Intel's graphics driver, so install that",
    level_zero_driver: INSTALL_THE_DRIVER,
    opencl_loader: "cannot open the OpenCL loader, OpenCL.dll in System32; it comes with the graphics driver",
    opencl_driver: "OpenCL has no device; install Intel's graphics driver, or its CPU runtime",
};

/// Windows resets a GPU that is busy for two seconds. By our estimate, a small integrated GPU takes
/// under half of that for so many elements, in the slowest of our kernels.
pub(crate) const LAUNCH_ELEMENTS: usize = 1 << 24;

/// Windows describes itself in no files.
#[cfg(feature = "check")]
pub(crate) const ROOT: Option<&str> = None;

#[cfg(feature = "check")]
pub(crate) fn computer_name() -> Option<String> {
    std::env::var("COMPUTERNAME").ok()
}

/// `word` as one argument of a command in PowerShell, which takes curly quotes for straight ones.
#[cfg(feature = "check")]
pub(crate) fn quote(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || r"_./\:+-".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    let copies = |c: char| std::iter::repeat_n(c, if "'‘’‚‛".contains(c) { 2 } else { 1 });
    format!("'{}'", word.chars().flat_map(copies).collect::<String>())
}

/// Opens the loader that drivers install, unless the program has one already. A plain search for it
/// would look beside the program and in the working folder too.
pub(crate) fn has_opencl_loader() -> bool {
    // SAFETY: the name ends in a NUL, and the loader's initialisers have no preconditions. The
    // address is one of this module's.
    let loader = unsafe {
        // A wait that has timed out leaves a thread in our code, so FreeLibrary must not unmap that.
        let flags = GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS;
        GetModuleHandleExW(flags, has_opencl_loader as *const u16, &mut null_mut());
        LoadLibraryExW(w!("OpenCL.dll"), null_mut(), LOAD_LIBRARY_SEARCH_SYSTEM32)
    };
    // Windows gives whoever asks for that name next the library that is already loaded.
    !loader.is_null() && cl3::is_opencl_runtime_available()
}

/// Gives `path` these `contents` in one step, so that no reader sees half of them.
///
/// A virus scanner or an indexer opens each new file for a moment, and until it lets go, the file can
/// be neither renamed nor replaced. So this keeps trying for a second.
pub fn replace_file(path: &Path, contents: &[u8]) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(contents)?;
    file.as_file().sync_all()?;
    let mut written = file.into_temp_path();
    for pause in (0..10).map(|power| Duration::from_millis(1 << power)) {
        let Err(refusal) = written.persist(path) else { return Ok(()) };
        written = refusal.path;
        thread::sleep(pause);
    }
    Ok(written.persist(path)?)
}

/// A path that a C program gave, which is in UTF-8.
pub fn path_from_c(path: &CStr) -> PathBuf {
    path.to_string_lossy().into_owned().into()
}

/// One Intel GPU.
pub(crate) struct IntelGpu {
    /// Such as `PCI\VEN_8086&DEV_56A0&SUBSYS_10208086&REV_08\6&1A2B&0&00080008`.
    instance: String,
    pub(crate) id: u32,
}

/// All of them. Windows lists them even when they have no driver.
pub(crate) fn intel_gpus() -> Vec<IntelGpu> {
    let start = format!(r"PCI\VEN_{INTEL:04X}&DEV_");
    let gpu = |instance: &[u16]| {
        let text = String::from_utf16_lossy(instance);
        let id = u32::from_str_radix(text.strip_prefix(&start)?.get(..4)?, 16).ok()?;
        is_display_controller(instance).then_some(IntelGpu { instance: text, id })
    };
    pci_instances().split(|&unit| unit == 0).filter_map(gpu).collect()
}

/// The instance names of the devices on the PCI bus, each ended by a NUL.
fn pci_instances() -> Vec<u16> {
    let (flags, mut length) = (CM_GETIDLIST_FILTER_ENUMERATOR | CM_GETIDLIST_FILTER_PRESENT, 0);
    // SAFETY: the filter ends in a NUL, and the list has the length that is given with it.
    unsafe {
        CM_Get_Device_ID_List_SizeW(&mut length, w!("PCI"), flags);
        let mut list = vec![0; length as usize];
        let outcome = CM_Get_Device_ID_ListW(w!("PCI"), list.as_mut_ptr(), length, flags);
        if outcome == CR_SUCCESS { list } else { Vec::new() }
    }
}

/// The bus gives a device's class among its compatible names, whether or not it has a driver.
fn is_display_controller(instance: &[u16]) -> bool {
    let (name, mut names) = ([instance, &[0]].concat(), [0u16; 1024]);
    let (mut node, mut bytes) = (0, size_of_val(&names) as u32);
    // SAFETY: the name ends in a NUL, and `names` has that many bytes.
    let is_read = unsafe {
        CM_Locate_DevNodeW(&mut node, name.as_ptr(), CM_LOCATE_DEVNODE_NORMAL) == CR_SUCCESS
            && CM_Get_DevNode_Registry_PropertyW(
                node,
                CM_DRP_COMPATIBLEIDS,
                null_mut(),
                names.as_mut_ptr().cast(),
                &mut bytes,
                0,
            ) == CR_SUCCESS
    };
    is_read && String::from_utf16_lossy(&names).contains(r"PCI\CC_03")
}

impl IntelGpu {
    pub(super) fn address(&self) -> String {
        self.instance.clone()
    }

    pub(super) fn obstacle(&self) -> String {
        format!("no compute driver offers it; {INSTALL_THE_DRIVER}")
    }
}
