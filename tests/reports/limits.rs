//! `report` and `compare` on files that are huge, or made to need much memory.

use std::os::unix::process::CommandExt;

use crate::{FIXTURE, Folder, Run};

/// Room for the command itself, and for little more.
const CAP: u64 = 150 << 20;

impl Folder {
    /// Writes the fixture with a list of `count` times `item` as a result's details.
    fn write_details(&self, item: &str, count: usize) {
        let details = format!("\"details\": [{}0], \"seconds\"", format!("{item},").repeat(count));
        self.write("big.json", FIXTURE.replacen("\"seconds\"", &details, 1));
    }

    fn run_capped(&self, arguments: &str) -> Run {
        let mut command = self.command(arguments);
        let cap = || {
            let limit = libc::rlimit { rlim_cur: CAP, rlim_max: CAP };
            // SAFETY: the pointer is to a whole `rlimit`.
            let failed = unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) } != 0;
            if failed { Err(std::io::Error::last_os_error()) } else { Ok(()) }
        };
        // SAFETY: `cap` makes one system call, and neither locks nor allocates.
        unsafe { command.pre_exec(cap) }.output().unwrap().into()
    }
}

#[test]
fn a_file_past_a_limit_is_refused_before_it_fills_the_memory() {
    let folder = Folder::new();
    for (item, count, limit) in [("0", 6_000_000, "values"), ("{}", 1_200_000, "objects")] {
        folder.write_details(item, count);
        let message = format!("big.json: it has more than {count} JSON {limit}");
        folder.run_capped("report big.json").expect(2, &message);
    }
    folder.run_capped("compare v1.json big.json").expect(2, "big.json: it has more than");
}

#[test]
fn punctuation_in_a_text_counts_towards_no_limit() {
    let folder = Folder::new();
    folder.write_details(&format!("\"\\\"{}\\\\\"", "{".repeat(1_200_001)), 1);
    folder.run_capped("report big.json").expect(1, "failed");
}

#[test]
fn a_lack_of_memory_is_an_error_that_the_output_holds_too() {
    let folder = Folder::new();
    folder.write_details("{\"\":0}", 400_000);
    for command in ["report big.json", "compare v1.json big.json"] {
        folder.write("out.txt", "earlier");
        folder.run_capped(&format!("{command} --output out.txt")).expect(2, "need more memory");
        let text = std::fs::read_to_string(folder.0.path().join("out.txt")).unwrap();
        assert!(text.contains("ran out of memory"), "{text}");
    }
}

#[test]
fn nesting_without_end_is_refused() {
    let folder = Folder::new();
    folder.write_details(&("[".repeat(100_000) + &"]".repeat(100_000)), 1);
    folder.run_capped("report big.json").expect(2, "big.json: recursion limit exceeded");
}
