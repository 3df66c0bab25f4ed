//! The test driver, seen through the real loader.

/// Calls the loader.
macro_rules! ze {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let loader = level_zero_sys::load().expect("run under ci/with-env");
        #[allow(clippy::macro_metavars_in_unsafe)]
        // SAFETY: tests pass live memory, or handles and addresses that the driver must refuse.
        let result = unsafe { loader.$function($($argument),*) };
        result
    }};
}

mod execution;
mod faults;
mod habits;
mod kernels;
mod process;
mod queues;
mod rig;
mod rules;
mod sycl;
