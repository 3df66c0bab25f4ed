//! The devices that a command is to run on.

use xesync::{Backend, Device, Error, Result, Selector};

use crate::messages::say;
use crate::options::{Common, Fleet};
use crate::signals::Signals;

/// A device, or why there is none. Either way it gets a run in the report.
pub type Target = Result<Device>;

/// The chosen device, or with `--all-devices`, each that matches. Only bad input is an error.
pub fn find(common: &Common, fleet: Fleet) -> Result<Vec<Target>> {
    if !fleet.all_devices {
        return Ok(vec![one(common)?]);
    }
    // Our signal handlers must be in place before any driver starts.
    Signals::get();
    Device::select_all(common.device).or_else(|error| Ok(vec![absent(error)?]))
}

/// The chosen device. It says which that is, and why.
pub fn one(common: &Common) -> Result<Target> {
    // Our signal handlers must be in place before any driver starts.
    Signals::get();
    match Device::select(common.device) {
        Ok(selection) => {
            let (info, reason) = (selection.device.info(), &selection.reason);
            say(&format!("Using {}, {}, because {reason}.", info.selector(), info.name));
            Ok(Ok(selection.device))
        }
        Err(error) => absent(error),
    }
}

/// The back end that is searched first.
pub fn backend(common: &Common) -> Backend {
    let variable = || std::env::var("XESYNC_DEVICE").ok()?.parse().ok();
    common.device.or_else(variable).map_or(Backend::LevelZero, Selector::backend)
}

fn absent(error: Error) -> Result<Target> {
    match error {
        Error::InvalidArgument(_) => Err(error),
        _ => Ok(Err(error)),
    }
}
