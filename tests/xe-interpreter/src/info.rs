//! What the section `.ze_info` says of a kernel. The names are the format's own.

use serde::Deserialize;

#[derive(Deserialize)]
pub(crate) struct ModuleInfo {
    pub kernels: Vec<KernelInfo>,
}

#[derive(Clone, Deserialize)]
pub(crate) struct KernelInfo {
    pub name: String,
    pub execution_env: Environment,
    /// What all threads of a launch get.
    #[serde(default)]
    pub payload_arguments: Vec<Field>,
    /// What each thread gets for itself.
    #[serde(default)]
    pub per_thread_payload_arguments: Vec<Field>,
    #[serde(default)]
    pub binding_table_indices: Vec<Binding>,
    #[serde(default)]
    pub per_thread_memory_buffers: Vec<ThreadMemory>,
}

#[derive(Clone, Deserialize)]
pub(crate) struct Environment {
    pub simd_size: usize,
    pub grf_count: usize,
    #[serde(default)]
    pub slm_size: usize,
    /// So many bytes of the payload are in a register when a thread starts. It loads the rest.
    #[serde(default)]
    pub inline_data_payload_size: usize,
}

#[derive(Clone, Deserialize)]
pub(crate) struct Field {
    pub arg_type: FieldKind,
    pub offset: usize,
    pub size: usize,
    #[serde(default)]
    pub arg_index: usize,
    pub addrmode: Option<AddressMode>,
    /// Where this part of a structure begins in the argument.
    #[serde(default)]
    pub source_offset: usize,
    pub slm_alignment: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum FieldKind {
    ArgBypointer,
    ArgByvalue,
    BufferAddress,
    BufferOffset,
    ConstBase,
    EnqueuedLocalSize,
    GlobalIdOffset,
    GlobalSize,
    GroupCount,
    LocalId,
    LocalSize,
    PackedLocalIds,
    PrivateBaseStateless,
    WorkDimensions,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum AddressMode {
    Stateless,
    Stateful,
    Bindless,
    Slm,
}

#[derive(Clone, Deserialize)]
pub(crate) struct Binding {
    pub bti_value: u32,
    pub arg_index: usize,
}

#[derive(Clone, Deserialize)]
pub(crate) struct ThreadMemory {
    /// `global` is reached by ordinary addresses, and `scratch` through a surface of its own.
    #[serde(rename = "type")]
    pub kind: String,
    pub size: usize,
    /// Whether `size` is for each lane.
    #[serde(default)]
    pub is_simt_thread: bool,
}
