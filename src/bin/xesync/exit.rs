//! The exit codes.

/// The end of the help text.
pub const EXIT_CODES: &str = "\
Exit codes:
  0  nothing failed, and something ran
  1  a test failed (with --strict: or was unproven or skipped, or ran on a CPU that was not named)
  2  bad arguments or input, or a missing shard
  3  no usable device, or the device failed or timed out
  129, 130, 143  SIGHUP, Ctrl-C or SIGTERM; the results so far were written";

/// The process's exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    TestFailed = 1,
    BadInput = 2,
    DeviceFailed = 3,
}
