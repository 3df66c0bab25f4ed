//! `xesync devices`.

use anyhow::Result;
use serde_json::json;
use xesync::report::{self, FORMAT_VERSION};
use xesync::{Device, DeviceInfo, Error};

use crate::exit::Exit;
use crate::messages::say;
use crate::options::{Common, Format};
use crate::output::{self, Output};

pub fn run(common: &Common) -> Result<Exit> {
    let output = Output::open(common, &[])?;
    let selection = Device::select(common.device);
    if let Err(error @ Error::InvalidArgument(_)) = selection {
        return Err(error.into());
    }
    let devices: Vec<DeviceInfo> = Device::all().iter().map(Device::info).cloned().collect();
    let problems = Device::discovery_problems();
    let selected = selection.as_ref().ok().map(|selection| selection.device.info().selector());
    output.write(|format| match format {
        Format::Table => Ok(report::device_table(&devices)),
        Format::Json => output::json(&json!({
            "format_version": FORMAT_VERSION,
            "devices": devices,
            "selected": selected,
            "problems": problems,
        })),
    })?;

    let selection = selection?;
    problems.iter().for_each(|problem| say(&format!("Note: {problem}.")));
    let chosen = selection.device.info().selector();
    say(&format!("{chosen} would be used, because {}.", selection.reason));
    Ok(Exit::Success)
}
