//! Finds two threads that use a byte of local memory with no barrier between them.
//!
//! It needs no luck with the schedule, since it does not matter which of them comes first.

use std::ops::Range;

use crate::Problem;

/// How a thread uses a byte. Two reads do not conflict, and nor do two atomics.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Use {
    Read,
    Write,
    Atomic,
}

/// No group has this many threads.
const NOBODY: u8 = u8::MAX;
const SEVERAL: u8 = u8::MAX - 1;

/// Who has used a byte since the last barrier.
#[derive(Clone, Copy)]
struct History {
    /// How many barriers they had passed.
    barriers: u32,
    /// For each kind of [`Use`]: a thread's number, [`NOBODY`] or [`SEVERAL`].
    users: [u8; 3],
}

/// The history of each byte of one group's local memory.
pub(crate) struct Races(Vec<History>);

impl Races {
    pub fn new(local_bytes: usize) -> Races {
        Races(vec![History { barriers: 0, users: [NOBODY; 3] }; local_bytes])
    }

    /// Notes a use by a thread that has waited at so many `barriers`.
    pub fn note(
        &mut self,
        bytes: Range<usize>,
        how: Use,
        thread: u8,
        barriers: u32,
    ) -> Result<(), Problem> {
        let conflicting: &[Use] = match how {
            Use::Read => &[Use::Write, Use::Atomic],
            Use::Write => &[Use::Read, Use::Write, Use::Atomic],
            Use::Atomic => &[Use::Read, Use::Write],
        };
        for offset in bytes {
            let history = &mut self.0[offset];
            if history.barriers < barriers {
                *history = History { barriers, users: [NOBODY; 3] };
            }
            let has_others = |kind: Use| ![NOBODY, thread].contains(&history.users[kind as usize]);
            if conflicting.iter().any(|&kind| has_others(kind)) {
                return Err(Problem::Race { offset });
            }
            history.users[how as usize] = if has_others(how) { SEVERAL } else { thread };
        }
        Ok(())
    }
}
