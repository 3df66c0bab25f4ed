//! Results and devices as plain text.

use std::fmt::Write;

use super::{Report, Status};
use crate::DeviceInfo;

impl Report {
    /// A table for a terminal, followed by each failure's details and the totals.
    pub fn to_table(&self) -> String {
        let device = &self.device;
        let mut text = format!(
            "{} ({}, {}), driver {}, kernels from {}, seed {}\n\n",
            device.name,
            device.selector(),
            device.kind,
            device.driver_version,
            device.kernel_format,
            self.seed
        );
        let rows = self.results.iter().map(|result| {
            let note = match result.status {
                Status::Pass | Status::Fail => result.summary.as_ref().or(result.reason.as_ref()),
                Status::Unproven | Status::Skipped => result.reason.as_ref(),
            };
            let time = format!("{:.1} s", result.seconds);
            [
                result.name.clone(),
                result.status.to_string(),
                time,
                note.cloned().unwrap_or_default(),
            ]
        });
        text += &columns(["TEST", "STATUS", "TIME", "DETAIL"], rows);

        for result in self.results.iter().filter(|result| result.status == Status::Fail) {
            let _ = writeln!(text, "\nFAIL {}", result.name);
            for line in result.reason.iter().flat_map(|reason| reason.lines()) {
                let _ = writeln!(text, "  {line}");
            }
            if let Some(command) = &result.repeat {
                let _ = writeln!(text, "  To repeat it: {command}");
            }
        }
        let totals = [Status::Pass, Status::Unproven, Status::Fail, Status::Skipped]
            .map(|status| format!("{} {status}", self.count(status)));
        let _ = writeln!(text, "\n{}", totals.join(", "));
        if let Some(error) = &self.error {
            let _ = writeln!(text, "The run ended early, at {error}");
        }
        text
    }
}

/// A table of devices for a terminal; empty if there are none.
pub fn device_table(devices: &[DeviceInfo]) -> String {
    if devices.is_empty() {
        return String::new();
    }
    let rows = devices.iter().map(|device| {
        let sizes: Vec<String> = device.sub_group_sizes.iter().map(usize::to_string).collect();
        [
            device.selector(),
            device.kind.to_string(),
            device.name.clone(),
            device.compute_units.to_string(),
            format!("{:.1} GiB", device.global_memory_bytes as f64 / f64::from(1 << 30)),
            format!("{} KiB", device.local_memory_bytes >> 10),
            if sizes.is_empty() { "none".to_owned() } else { sizes.join(",") },
            if device.fp64 { "yes" } else { "no" }.to_owned(),
            device.kernel_format.to_string(),
            device.driver_version.clone(),
        ]
    });
    let headings = [
        "DEVICE",
        "KIND",
        "NAME",
        "UNITS",
        "MEMORY",
        "SLM",
        "SUB-GROUPS",
        "F64",
        "KERNELS",
        "DRIVER",
    ];
    let mut text = columns(headings, rows);
    for device in devices {
        if let Some(reason) = &device.unusable {
            let _ = writeln!(text, "{} is unusable: {reason}", device.selector());
        }
    }
    text
}

/// Lines up `rows` under `headings`.
pub(crate) fn columns<const N: usize>(
    headings: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> String {
    let rows: Vec<[String; N]> = std::iter::once(headings.map(String::from)).chain(rows).collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
    });
    let mut text = String::new();
    for row in &rows {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  "));
        text.extend([cells.collect::<String>().trim_end(), "\n"]);
    }
    text
}
