//! Host memory for transfers. OpenCL can copy to and from any, so it comes from the heap.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

use crate::runtime::hal;
use crate::{Error, Result};

const PAGE: usize = 4096;

pub(super) struct Staging {
    address: NonNull<u8>,
    layout: Layout,
}

// SAFETY: it owns plain heap memory, and never touches it.
unsafe impl Send for Staging {}
// SAFETY: as above.
unsafe impl Sync for Staging {}

impl Staging {
    pub(super) fn allocate(bytes: usize) -> Result<Staging> {
        let out_of_memory = || Error::OutOfMemory { call: "the host's allocator" };
        let layout = Layout::from_size_align(bytes.max(1), PAGE).map_err(|_| out_of_memory())?;
        // SAFETY: the size is not zero.
        let address = NonNull::new(unsafe { alloc::alloc_zeroed(layout) });
        Ok(Staging { address: address.ok_or_else(out_of_memory)?, layout })
    }
}

impl hal::Staging for Staging {
    fn address(&self) -> *mut u8 {
        self.address.as_ptr()
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout, and the commands that held it have finished.
        unsafe { alloc::dealloc(self.address.as_ptr(), self.layout) }
    }
}
