//! The command line.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum};
use xesync::Selector;
use xesync::report::document::Shard;

const EXIT_CODES: &str = "\
Exit codes:
  0  nothing failed, and something ran
  1  a test failed (with --strict: or was unproven or skipped, or ran on a CPU that was not named)
  2  bad arguments or input, or a missing shard
  3  no usable device, or the device failed or timed out
  129, 130, 143  SIGHUP, Ctrl-C or SIGTERM; the results so far were written";

/// Tests fences and synchronising primitives on Intel GPUs.
#[derive(Debug, Parser)]
#[command(version, after_help = EXIT_CODES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// List the devices, and say which one would be used
    Devices,
    /// Run the fence litmus tests, and check each primitive against the host
    #[command(after_help = EXIT_CODES)]
    Check(Check),
    /// Work with litmus tests
    #[command(subcommand)]
    Litmus(crate::litmus::Command),
    /// Time the primitives, and check their results
    Bench(Tests),
    /// Time tile shapes on this device, and save the best for the library to use
    Tune(Tune),
    /// Merge saved results and render them; the exit code is that of the runs
    Report(crate::saved::Report),
    /// Show what changed between two saved results; exit with 1 on a new failure or a lost pass
    Compare(crate::saved::Compare),
    /// Compile your own kernels to SPIR-V, for a C or C++ program; this needs clang and llvm-spirv
    Compile(crate::compile::Arguments),
    /// Print a script that completes xesync's arguments in a shell
    Completions(crate::completions::Arguments),
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// level_zero or opencl, alone or with :gpu, :cpu or :INDEX [default: XESYNC_DEVICE, or else
    /// a Level Zero GPU, an OpenCL GPU, or on a machine with no Intel GPU an OpenCL CPU]
    #[arg(long, global = true)]
    pub device: Option<Selector>,
    /// The form of the results [default: json, junit or html if --output ends in .json, .xml or
    /// .html, and otherwise table]
    #[arg(long, global = true, value_enum)]
    format: Option<ReportFormat>,
    /// Write the results to FILE, and a table to standard output
    #[arg(long, global = true, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// What the random data and stress parameters are drawn from
    #[arg(long, global = true, value_name = "N", default_value_t = 1)]
    pub seed: u64,
    /// How long each litmus test runs, its controls included [default: 1]
    #[arg(long, global = true, value_name = "SECONDS", value_parser = seconds)]
    pub duration: Option<Duration>,
    /// How long each wait on the device may take
    #[arg(long, global = true, value_name = "SECONDS", value_parser = seconds, default_value = "30")]
    pub timeout: Duration,
}

impl Common {
    /// The format that was asked for, or else the one that the output's ending stands for.
    pub fn format(&self) -> ReportFormat {
        let ending = self.output.as_deref().and_then(Path::extension).unwrap_or_default();
        self.format.unwrap_or(match ending.to_ascii_lowercase().to_str() {
            Some("json") => ReportFormat::Json,
            Some("xml") => ReportFormat::Junit,
            Some("html") => ReportFormat::Html,
            _ => ReportFormat::Table,
        })
    }
}

#[derive(Debug, Args)]
pub struct Check {
    #[command(flatten)]
    pub tests: Tests,
    /// Exit with 1 if a test is unproven or skipped, or if a CPU is used that was not named
    #[arg(long)]
    pub strict: bool,
    #[command(flatten)]
    pub fleet: Fleet,
    #[command(flatten)]
    pub kernels: Kernels,
}

/// What becomes of the tests' kernels.
#[derive(Debug, Args)]
pub struct Kernels {
    /// Save each test's SPIR-V or source, and the driver's binary of it, under DIR
    #[arg(long, value_name = "DIR")]
    save_kernels: Option<PathBuf>,
}

impl Kernels {
    pub fn apply(&self, checks: &mut [xesync::check::Check]) -> xesync::Result<()> {
        self.save_kernels.iter().try_for_each(|folder| xesync::check::save_kernels(checks, folder))
    }
}

/// How the tests are spread over devices and machines.
#[derive(Clone, Copy, Debug, Default, Args)]
pub struct Fleet {
    /// Run on every device that --device matches, in turn; with no --device, on all that are listed
    #[arg(long)]
    pub all_devices: bool,
    /// Split the tests into N parts and run the Kth, counted from 1; xesync report merges the parts
    #[arg(long, value_name = "K/N")]
    pub shard: Option<Shard>,
}

#[derive(Debug, Args)]
pub struct Tune {
    #[command(flatten)]
    pub tests: Tests,
    /// About how long to search in all
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "60")]
    pub budget: Duration,
}

#[derive(Debug, Args)]
pub struct Tests {
    /// Run only the tests whose names begin with one of these, which --list prints
    #[arg(value_name = "FILTER")]
    pub filters: Vec<String>,
    /// Print the tests' names, and run nothing
    #[arg(long)]
    pub list: bool,
}

/// The forms that every command's results can take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Table,
    Json,
}

/// Those, and the ones for tests' results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum ReportFormat {
    Table,
    Json,
    Junit,
    Html,
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    const WEEK: f64 = 604_800.0;
    match text.parse::<f64>() {
        Ok(seconds) if (0.001..=WEEK).contains(&seconds) => Ok(Duration::from_secs_f64(seconds)),
        _ => Err(format!("give a number of seconds from 0.001 to {WEEK}")),
    }
}
