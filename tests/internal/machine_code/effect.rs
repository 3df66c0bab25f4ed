//! What an instruction does to shared memory.

use crate::Architecture;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Memory {
    Global,
    Local,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verb {
    /// An atomic load is an `atomic_or` of nothing, so that counts as one.
    Read,
    /// So does an exchange, which is the same message.
    Write,
    Update,
}

/// Whose accesses a fence orders ours with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reach {
    Group,
    Device,
}

/// A fence, as it is asked for or as it is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Fence {
    pub memory: Memory,
    pub reach: Reach,
    /// Whether it drops the lines of L1, as one that acquires from another work-group must.
    pub invalidates: bool,
}

impl Fence {
    /// A work-group shares its L1, so only a wider fence needs to invalidate that. Local memory
    /// is one work-group's.
    pub(crate) fn needed(memory: Memory, reach: Reach, acquires: bool) -> Fence {
        let reach = if memory == Memory::Local { Reach::Group } else { reach };
        Fence { memory, reach, invalidates: acquires && reach == Reach::Device }
    }

    pub(super) fn serves_as(self, needed: Fence) -> bool {
        self.memory == needed.memory
            && self.reach >= needed.reach
            && self.invalidates >= needed.invalidates
    }
}

/// What an atomic does, and to how many bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Atomic {
    Load(u32),
    /// Or an exchange.
    Store(u32),
    Add(u32),
    Maximum(u32),
    CompareExchange(u32),
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Effect {
    Access { memory: Memory, verb: Verb, atomic: Option<Atomic> },
    Fence(Fence),
    Barrier,
}

/// `code` is the whole instruction, and `comment` what the disassembler says of it.
pub(super) fn effect(
    opcode: &str,
    code: &str,
    comment: &str,
    architecture: Architecture,
) -> Option<Effect> {
    let parts: Vec<&str> = opcode.split('.').collect();
    let memory = if parts.get(1) == Some(&"slm") { Memory::Local } else { Memory::Global };
    let bits = if parts.get(2) == Some(&"d64") { 64 } else { 32 };
    let plain = |verb: Verb| Some(Effect::Access { memory, verb, atomic: None });
    let atomic = |verb: Verb, atomic| Some(Effect::Access { memory, verb, atomic: Some(atomic) });
    match parts[0] {
        // Spilled registers are nobody else's.
        _ if code.contains(" ss[") || comment.contains("scratch") => None,
        "load" => plain(Verb::Read),
        "store" => plain(Verb::Write),
        "atomic_or" | "atomic_load" => atomic(Verb::Read, Atomic::Load(bits)),
        "atomic_store" => atomic(Verb::Write, Atomic::Store(bits)),
        "atomic_iadd" | "atomic_iinc" => atomic(Verb::Update, Atomic::Add(bits)),
        "atomic_umax" => atomic(Verb::Update, Atomic::Maximum(bits)),
        "atomic_icas" => atomic(Verb::Update, Atomic::CompareExchange(bits)),
        name if name.starts_with("atomic_") => atomic(Verb::Update, Atomic::Other),
        "send" => match comment.split(';').nth(1).unwrap_or_default().trim() {
            said if said.starts_with("fence.") => Some(fence(said, memory, architecture)),
            said if said.starts_with("signal barrier") => Some(Effect::Barrier),
            said if said.starts_with("untyped a64 atomic int32 integer add") => {
                atomic(Verb::Update, Atomic::Add(32))
            }
            said if said.starts_with("untyped a64 atomic") => atomic(Verb::Update, Atomic::Other),
            // Alchemist's threads have such a fence just before they end.
            said if said.starts_with("fence invalid flush type") => None,
            said if said.starts_with("end of thread") => None,
            _ => panic!("an unknown message: {code} //{comment}"),
        },
        name if ["load", "store", "send"].iter().any(|start| name.starts_with(start)) => {
            panic!("an unknown message: {code} //{comment}")
        }
        _ => None,
    }
}

/// Such as `fence.ugm.invalidate.tile`. An Alchemist card has one tile, and PVC may have two.
fn fence(said: &str, memory: Memory, architecture: Architecture) -> Effect {
    let parts: Vec<&str> = said.split(['.', ' ']).collect();
    let reach = match parts[3] {
        "tile" if is_like_alchemist(architecture) => Reach::Device,
        "group" | "local" | "tile" => Reach::Group,
        "gpu" | "gpus" | "sysrel" | "sysacq" | "system" => Reach::Device,
        _ => panic!("an unknown scope: {said}"),
    };
    Effect::Fence(Fence { memory, reach, invalidates: ["invalidate", "evict"].contains(&parts[2]) })
}

pub(super) fn is_like_alchemist(architecture: Architecture) -> bool {
    matches!(architecture, Architecture::Alchemist | Architecture::MeteorLake)
}
