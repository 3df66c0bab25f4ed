//! A kernel that is ready to run, and the faults that a test can plant in it.

use crate::assembly::{self, Action, Instruction, Message};
use crate::info::{KernelInfo, ModuleInfo};
use crate::{Error, Listing, Platform};

/// One kernel of a module.
#[derive(Clone)]
pub struct Kernel {
    pub(crate) platform: Platform,
    pub(crate) info: KernelInfo,
    pub(crate) code: Vec<Instruction>,
    pub(crate) constants: Vec<u8>,
}

/// A kind of instruction that only orders others. Removing one must show, if it was needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Safeguard {
    /// The wait of a work-group barrier.
    BarrierWait,
    /// A fence that invalidates the core's L1.
    Acquire,
}

impl Kernel {
    /// Reads every kernel of a module. Anything that the interpreter does not know is an error
    /// here, even if no launch would reach it.
    pub fn read_all(platform: Platform, listing: &Listing) -> Result<Vec<Kernel>, Error> {
        let module: ModuleInfo = serde_norway::from_str(&listing.info)
            .map_err(|error| Error::Unknown(format!("this part of .ze_info: {error}")))?;
        let with_assembly = |info: KernelInfo| Some((listing.kernels.get(&info.name)?, info));
        let read = |(text, info): (&String, KernelInfo)| {
            let name = &info.name;
            let unknown = |what: String| Error::Unknown(format!("{what}, in kernel {name}"));
            if let Some(it) = info.per_thread_memory_buffers.iter().find(|it| it.kind != "global") {
                return Err(unknown(format!("{} memory", it.kind)));
            }
            let code = assembly::parse(text, platform).map_err(unknown)?;
            Ok(Kernel { platform, info, code, constants: listing.constants.clone() })
        };
        module.kernels.into_iter().filter_map(with_assembly).map(read).collect()
    }

    /// The kernel's name.
    pub fn name(&self) -> &str {
        &self.info.name
    }

    /// What it was compiled for.
    pub fn platform(&self) -> Platform {
        self.platform
    }

    /// How many work-items one thread runs, which is the size of a sub-group.
    pub fn simd_width(&self) -> usize {
        self.info.execution_env.simd_size
    }

    /// The bytes of local memory that it declares, without its arguments.
    pub fn local_bytes(&self) -> usize {
        self.info.execution_env.slm_size
    }

    /// How many general registers each thread has: 128, or 256 with the large register file.
    pub fn registers(&self) -> usize {
        self.info.execution_env.grf_count
    }

    /// The bytes of private memory that one thread has outside its registers.
    pub fn private_bytes(&self) -> usize {
        let buffers = self.info.per_thread_memory_buffers.iter();
        buffers.map(|it| it.size * if it.is_simt_thread { self.simd_width() } else { 1 }).sum()
    }

    /// Removes the `nth` safeguard of a kind, counted from 0, or all of them. Returns how many went.
    pub fn remove(&mut self, safeguard: Safeguard, nth: Option<usize>) -> usize {
        let is_one = |instruction: &&mut Instruction| match safeguard {
            Safeguard::BarrierWait => matches!(instruction.action, Action::WaitAtBarrier),
            Safeguard::Acquire => {
                matches!(instruction.action, Action::Send(Message::Fence { invalidates: true }))
            }
        };
        let all = self.code.iter_mut().filter(is_one).enumerate();
        let chosen = all.filter(|&(index, _)| nth.is_none_or(|nth| nth == index));
        chosen.map(|(_, instruction)| instruction.action = Action::Nothing).count()
    }
}
