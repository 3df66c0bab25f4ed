//! Messages for the user, which stay apart from the results.

use std::io::Write;

/// Writes a line to standard error, which may be closed.
pub fn say(line: &str) {
    let _ = writeln!(std::io::stderr(), "{line}");
}
