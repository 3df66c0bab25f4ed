//! The OpenCL context. OpenCL itself keeps a context alive for what is made in it.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

use super::api::{Owned, failed};
use super::device::Device;
use super::usm::Usm;
use crate::{Error, Result};

pub(super) struct Context {
    pub handle: Owned,
    pub device: Device,
    usm: OnceLock<Usm>,
}

impl Context {
    /// Takes over one reference to `raw`.
    fn around(device: Device, raw: *mut c_void) -> Context {
        let handle = Owned { raw, release: cl3::context::release_context };
        Context { handle, device, usm: OnceLock::new() }
    }

    pub(super) fn create(device: Device) -> Result<Context> {
        let raw = cl3::context::create_context(&[device.native.id()], null(), None, null_mut())
            .map_err(failed("clCreateContext"))?;
        Ok(Context::around(device, raw))
    }

    /// # Safety
    ///
    /// `raw` must be a live context. It holds its devices, so they need no reference of ours.
    pub(super) unsafe fn borrow(device: Device, raw: *mut c_void) -> Result<Context> {
        let devices = cl3::context::get_context_info(raw, cl3::context::CL_CONTEXT_DEVICES)
            .map_err(failed("clGetContextInfo"))?;
        if !devices.to_vec_intptr().contains(&(device.native.id() as isize)) {
            return Err(Error::InvalidArgument("the device is not one of the context's".into()));
        }
        // SAFETY: as the caller promises.
        unsafe { cl3::context::retain_context(raw) }.map_err(failed("clRetainContext"))?;
        Ok(Context::around(device, raw))
    }

    /// The functions are looked up once, since a SYCL call borrows each of its pointers anew.
    pub(super) fn usm(&self) -> Result<Usm> {
        match self.usm.get() {
            Some(&known) => Ok(known),
            None => Usm::load(self.device).map(|loaded| *self.usm.get_or_init(|| loaded)),
        }
    }
}
