//! Why a module could not be built or read, or a launch could not go on.

/// A failure of the interpreter, or of the kernel that it runs.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// One of Intel's tools is missing or has failed. For the compiler, `log` is the build log.
    #[error("{tool} failed: {log}")]
    Tool {
        /// The program's name.
        tool: &'static str,
        /// What it printed.
        log: String,
    },
    /// The binary has something that the interpreter would not execute rightly.
    #[error("the interpreter does not know {0}")]
    Unknown(String),
    /// A running kernel did what no right kernel does.
    #[error("kernel {kernel}, group {group}, thread {thread}: {problem}, at `{instruction}`")]
    Fault {
        /// The kernel's name.
        kernel: String,
        /// The work-group's number, counted along x first.
        group: usize,
        /// The thread's number in its group.
        thread: usize,
        /// What went wrong.
        problem: Problem,
        /// The instruction, after its line in the kernel's assembly.
        instruction: String,
    },
}

/// What a running kernel did wrong.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its case and fields are")]
pub enum Problem {
    #[error("an access of {bytes} bytes at {address:#x} is outside the launch's buffers")]
    OutsideBuffers { address: u64, bytes: usize },
    #[error("an access of {bytes} bytes at {offset} is outside the {size} bytes of {memory}")]
    Outside { memory: &'static str, offset: u64, bytes: usize, size: usize },
    #[error("the address {address:#x} is not a multiple of {alignment}")]
    Misaligned { address: u64, alignment: u64 },
    #[error("the surface {0:#x} belongs to no argument")]
    NoSurface(u32),
    #[error("it waits at a barrier that other threads of its group never reach")]
    BarrierNotReached,
    #[error("a race: another thread uses byte {offset} of local memory with no barrier between")]
    Race { offset: usize },
    #[error("deadlock: no thread has ended or changed memory in {0} instructions")]
    Deadlock(u64),
    #[error("the thread ends while some of its lanes wait at a branch's target")]
    LanesLost,
    #[error("it has run past the kernel's end")]
    PastTheEnd,
    #[error("the interpreter does not know {0}")]
    Unknown(&'static str),
}
