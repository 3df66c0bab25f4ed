//! A launch, and what the driver and the dispatcher give each of its threads to start with.

use std::ops::Range;

use fastrand::Rng;

use crate::assembly::layout;
use crate::execute::{Registers, Thread, first_lanes};
use crate::info::{AddressMode, Field, FieldKind};
use crate::{Error, Kernel, Problem};

/// Where a thread finds its payload, through a surface that holds nothing else.
pub(crate) const PAYLOAD_ADDRESS: u64 = 0x1000;
/// No memory of the host's has this address. Each thread finds its own private memory there.
pub(crate) const PRIVATE_ADDRESS: u64 = 0x00f0 << 48;
/// The handles of bindless surfaces are multiples of this, so none is an index of the binding table.
const HANDLE_STEP: u32 = 0x400;
/// The local argument that names no alignment has this one.
const LOCAL_ALIGNMENT: usize = 16;

/// An argument of a kernel.
#[derive(Clone)]
pub enum Argument {
    /// The bytes of a number or a structure.
    Value(Vec<u8>),
    /// An address in global memory, or 0.
    Pointer(usize),
    /// So many bytes of local memory.
    LocalBytes(usize),
}

/// A kernel's arguments and grid.
#[derive(Clone)]
pub struct Launch {
    /// One for each of the kernel's parameters.
    pub arguments: Vec<Argument>,
    /// All the global memory that the kernel may touch.
    pub buffers: Vec<Range<usize>>,
    /// The work-items of a group, along each axis.
    pub group_size: [u32; 3],
    /// The groups, along each axis.
    pub groups: [u32; 3],
    /// What is added to each global id.
    pub global_offset: [u32; 3],
    /// Whether the driver has promised that all groups run at once.
    pub is_cooperative: bool,
}

impl Launch {
    /// All the local memory of one group: the kernel's own, and its arguments'.
    pub fn local_bytes(&self, kernel: &Kernel) -> Result<usize, Error> {
        Ok(Payload::new(kernel, self)?.local_bytes)
    }
}

/// The arguments as the kernel's code expects them.
pub(crate) struct Payload {
    /// The part that a thread finds in its second register.
    inline: Vec<u8>,
    /// The rest, which it loads. Each thread's local ids follow.
    pub loaded: Vec<u8>,
    /// The index or handle of each surface, and its address.
    surfaces: Vec<(u32, u64)>,
    pub local_bytes: usize,
    pub threads: usize,
}

impl Payload {
    pub fn new(kernel: &Kernel, launch: &Launch) -> Result<Payload, Error> {
        let (info, fields) = (&kernel.info, &kernel.info.payload_arguments);
        let threads = items(launch).div_ceil(kernel.simd_width());
        let (inline, loaded, surfaces) = Default::default();
        let mut payload = Payload { inline, loaded, surfaces, local_bytes: 0, threads };
        let mismatch = || Error::Unknown(format!("how to pass these arguments to {}", info.name));

        let inline_bytes = info.execution_env.inline_data_payload_size;
        let end = fields.iter().map(|field| field.offset + field.size).max().unwrap_or(0);
        let mut bytes = vec![0; end.next_multiple_of(32).max(inline_bytes)];
        for field in fields {
            let value = payload.value(kernel, launch, field).ok_or_else(mismatch)?;
            // A small argument may have a larger field.
            let size = field.size.min(value.len());
            bytes[field.offset..][..size].copy_from_slice(&value[..size]);
        }
        for binding in &info.binding_table_indices {
            let address = pointer(launch, binding.arg_index).ok_or_else(mismatch)?;
            let base = address - buffer_offset(kernel, binding.arg_index, address);
            payload.surfaces.push((binding.bti_value, base));
        }
        // The kernel puts its own local variables before the arguments.
        let alignment = fields.iter().filter_map(|field| field.slm_alignment).max();
        payload.local_bytes += kernel.local_bytes().next_multiple_of(alignment.unwrap_or(1));

        payload.loaded = bytes.split_off(inline_bytes);
        payload.inline = bytes;
        for field in &info.per_thread_payload_arguments {
            let ids = match field.arg_type {
                FieldKind::LocalId => local_ids,
                FieldKind::PackedLocalIds => packed_local_ids,
                _ => return Err(mismatch()),
            };
            payload.loaded.extend((0..threads).flat_map(|it| ids(kernel, launch, field, it)));
        }
        // A thread loads whole registers.
        payload.loaded.resize(payload.loaded.len() + kernel.platform.register_bytes(), 0);
        Ok(payload)
    }

    fn value(&mut self, kernel: &Kernel, launch: &Launch, field: &Field) -> Option<Vec<u8>> {
        let one = |value: u64| Some(value.to_le_bytes().to_vec());
        let three = |values: [u32; 3]| Some(values.map(u32::to_le_bytes).concat());
        let (index, argument) = (field.arg_index, launch.arguments.get(field.arg_index));
        match (field.arg_type, field.addrmode, argument) {
            (FieldKind::ArgByvalue, _, Some(Argument::Value(bytes))) => {
                bytes.get(field.source_offset..).map(<[u8]>::to_vec)
            }
            (_, Some(AddressMode::Slm), Some(&Argument::LocalBytes(bytes))) => {
                let alignment = field.slm_alignment.unwrap_or(LOCAL_ALIGNMENT);
                let start = self.local_bytes.next_multiple_of(alignment);
                self.local_bytes = start + bytes;
                one(start as u64)
            }
            (FieldKind::ArgBypointer, Some(AddressMode::Bindless), _) => {
                let (handle, address) = ((index as u32 + 1) * HANDLE_STEP, pointer(launch, index)?);
                self.surfaces.push((handle, address - buffer_offset(kernel, index, address)));
                one(handle.into())
            }
            (FieldKind::ArgBypointer | FieldKind::BufferAddress, ..) => {
                one(pointer(launch, index)?)
            }
            (FieldKind::BufferOffset, ..) => {
                one(buffer_offset(kernel, index, pointer(launch, index)?))
            }
            (FieldKind::ConstBase, None | Some(AddressMode::Stateless), _) => {
                one(kernel.constants.as_ptr().expose_provenance() as u64)
            }
            (FieldKind::PrivateBaseStateless, ..) => one(PRIVATE_ADDRESS),
            (FieldKind::LocalSize | FieldKind::EnqueuedLocalSize, ..) => three(launch.group_size),
            (FieldKind::WorkDimensions, ..) => {
                let is_used =
                    |&axis: &usize| launch.groups[axis] > 1 || launch.group_size[axis] > 1;
                one((0..3).rfind(is_used).unwrap_or(0) as u64 + 1)
            }
            (FieldKind::GroupCount, ..) => three(launch.groups),
            (FieldKind::GlobalIdOffset, ..) => three(launch.global_offset),
            (FieldKind::GlobalSize, ..) => three(
                [0, 1, 2].map(|axis| launch.groups[axis].wrapping_mul(launch.group_size[axis])),
            ),
            _ => None,
        }
    }

    pub fn surface(&self, name: u32) -> Result<u64, Problem> {
        let found = self.surfaces.iter().find(|&&(own, _)| own == name);
        found.map(|&(_, address)| address).ok_or(Problem::NoSurface(name))
    }

    /// The thread `index` of the group with this number, as the dispatcher starts it.
    pub fn start(
        &self,
        kernel: &Kernel,
        launch: &Launch,
        group: usize,
        index: usize,
        random: &mut Rng,
    ) -> Thread {
        let (size, width) = (kernel.platform.register_bytes(), kernel.simd_width());
        let mut registers = Registers::new(kernel.info.execution_env.grf_count, size, random);
        // The first register is a header, which says where the thread and its payload are.
        registers.bytes[..size].fill(0);
        registers.set(0, 4, PAYLOAD_ADDRESS);
        for (dword, id) in [1, 6, 7].into_iter().zip(coordinates(group, launch.groups)) {
            registers.set(4 * dword, 4, id as u64);
        }
        registers.bytes[8] = index as u8;
        registers.bytes[11] = self.threads as u8;
        registers.bytes[size..][..self.inline.len()].copy_from_slice(&self.inline);

        let mut private = vec![0; kernel.private_bytes()];
        random.fill(&mut private);
        let started = match width {
            // In an ESIMD kernel, one work-item has all the lanes.
            1 => u32::MAX,
            _ => first_lanes(width.min(items(launch) - index * width)),
        };
        registers.set(layout::STATE + 8, 4, started.into());
        Thread::new(registers, private, started)
    }
}

fn items(launch: &Launch) -> usize {
    launch.group_size.iter().product::<u32>() as usize
}

/// The place of an item in a grid, if items are counted along x first.
fn coordinates(number: usize, sizes: [u32; 3]) -> [usize; 3] {
    let [width, height, _] = sizes.map(|size| size as usize);
    [number % width, number / width % height, number / width / height]
}

fn pointer(launch: &Launch, index: usize) -> Option<u64> {
    match launch.arguments.get(index)? {
        Argument::Pointer(address) => Some(*address as u64),
        Argument::Value(_) | Argument::LocalBytes(_) => None,
    }
}

/// A surface starts at a multiple of 4 bytes if the kernel takes the rest as an argument.
fn buffer_offset(kernel: &Kernel, index: usize, address: u64) -> u64 {
    let is_own = |it: &Field| it.arg_type == FieldKind::BufferOffset && it.arg_index == index;
    if kernel.info.payload_arguments.iter().any(is_own) { address % 4 } else { 0 }
}

/// Each axis has whole registers, with 16 bits for each lane. Axes that are not used may be left out.
fn local_ids(kernel: &Kernel, launch: &Launch, field: &Field, thread: usize) -> Vec<u8> {
    let (size, width) = (kernel.platform.register_bytes(), kernel.simd_width());
    let mut bytes = vec![0; field.size.next_multiple_of(size)];
    for (axis, row) in bytes.chunks_mut((2 * width).next_multiple_of(size)).enumerate() {
        for (lane, id) in row.as_chunks_mut().0.iter_mut().take(width).enumerate() {
            *id =
                (coordinates(thread * width + lane, launch.group_size)[axis] as u16).to_le_bytes();
        }
    }
    bytes
}

/// A thread that is one work-item gets its three ids side by side, with 16 bits for each.
fn packed_local_ids(kernel: &Kernel, launch: &Launch, field: &Field, thread: usize) -> Vec<u8> {
    let mut bytes =
        coordinates(thread, launch.group_size).map(|id| (id as u16).to_le_bytes()).concat();
    bytes.resize(field.size.next_multiple_of(kernel.platform.register_bytes()), 0);
    bytes
}
