//! A caller that makes its own OpenCL objects.

use std::ffi::{CStr, c_void};
use std::mem::transmute;
use std::ptr::{null, null_mut};
use std::time::Duration;

use cl3::command_queue::{self as commands, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE};
use cl3::memory::{self, CL_MEM_READ_ONLY, CL_MEM_READ_WRITE};
use cl3::{context, event};
use xesync::{
    Buffer, Context, Error, GridBarrier, NativeContext, NativeMemory, NativeQueue, Order, Queue,
    Search,
};

use crate::devices::contexts;
use crate::message;

type Handle = *mut c_void;

struct Caller {
    device: Handle,
    context: Handle,
    /// Out of order, and without profiling.
    queue: Handle,
}

/// On a machine that tests one Level Zero device, OpenCL's first stands in.
fn caller() -> Caller {
    contexts();
    let selector = std::env::var("XESYNC_DEVICE").ok().filter(|name| name.starts_with("opencl"));
    let selector = selector.as_deref().unwrap_or("opencl").parse().unwrap();
    let listed = Context::new(&xesync::Device::select(Some(selector)).unwrap().device).unwrap();
    let NativeContext::OpenCl { device, .. } = listed.native() else { unreachable!() };
    let context = context::create_context(&[device], null(), None, null_mut()).unwrap();
    let mode = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    let queue = unsafe { commands::create_command_queue(context, device, mode) }.unwrap();
    Caller { device, context, queue }
}

impl Caller {
    fn lend(&self) -> Queue {
        let native = NativeContext::OpenCl { context: self.context, device: self.device };
        let context = unsafe { Context::from_native(native) }.unwrap();
        unsafe { Queue::from_native(&context, NativeQueue::OpenCl(self.queue)) }.unwrap()
    }

    fn buffer(&self, flags: u64, words: usize) -> Handle {
        unsafe { memory::create_buffer(self.context, flags, 4 * words, null_mut()) }.unwrap()
    }

    fn function(&self, name: &CStr) -> Handle {
        let platform = opencl3::device::Device::new(self.device).platform().unwrap();
        let api = cl3::load_library().as_ref().unwrap();
        let address =
            api.clGetExtensionFunctionAddressForPlatform(platform, name.as_ptr()).unwrap();
        assert!(!address.is_null(), "this device has no USM");
        address
    }

    fn device_usm(&self, words: usize) -> Handle {
        type Allocate = extern "C" fn(Handle, Handle, Handle, usize, u32, Handle) -> Handle;
        let allocate =
            unsafe { transmute::<Handle, Allocate>(self.function(c"clDeviceMemAllocINTEL")) };
        allocate(self.context, self.device, null_mut(), 4 * words, 0, null_mut())
    }

    fn host_usm(&self, words: usize) -> Handle {
        type Allocate = extern "C" fn(Handle, Handle, usize, u32, Handle) -> Handle;
        let allocate =
            unsafe { transmute::<Handle, Allocate>(self.function(c"clHostMemAllocINTEL")) };
        allocate(self.context, null_mut(), 4 * words, 0, null_mut())
    }
}

fn wrap(queue: &Queue, native: NativeMemory, len: usize) -> Buffer<u32> {
    unsafe { Buffer::from_native(queue.context(), native, len) }.unwrap()
}

fn shuffled(len: u32) -> Vec<u32> {
    let mut keys: Vec<u32> = (0..len).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut keys);
    keys
}

#[test]
fn an_out_of_order_queue_is_kept_in_order_and_nothing_is_released_too_often() {
    const LEN: usize = 20_000;
    let caller = caller();
    let (raw, keys, mut sorted) =
        (caller.buffer(CL_MEM_READ_WRITE, LEN), shuffled(LEN as u32), vec![0u32; LEN]);
    let queue = caller.lend();
    let mut buffer = wrap(&queue, NativeMemory::ClMem(raw), LEN);
    queue.fill(&mut buffer, 0).unwrap();
    queue.sort(&mut buffer).unwrap();
    queue.wait().unwrap();

    // The keys come only once the gate opens, and nothing but xesync orders the read after them.
    let gate = event::create_user_event(caller.context).unwrap();
    let (from, to) = (keys.as_ptr().cast(), sorted.as_mut_ptr().cast());
    unsafe { commands::enqueue_write_buffer(caller.queue, raw, 0, 0, 4 * LEN, from, 1, &gate) }
        .unwrap();
    queue.sort(&mut buffer).unwrap();
    unsafe { commands::enqueue_read_buffer(caller.queue, raw, 0, 0, 4 * LEN, to, 0, null()) }
        .unwrap();
    queue.set_timeout(Duration::from_millis(200));
    assert!(matches!(queue.wait(), Err(Error::Timeout(_))));
    event::set_user_event_status(gate, event::CL_COMPLETE).unwrap();
    commands::finish(caller.queue).unwrap();
    assert!(sorted.iter().copied().eq(0..LEN as u32));

    drop((buffer, queue));
    unsafe { commands::enqueue_read_buffer(caller.queue, raw, 1, 0, 4, to, 0, null()) }.unwrap();
    unsafe {
        memory::release_mem_object(raw).unwrap();
        commands::release_command_queue(caller.queue).unwrap();
        context::release_context(caller.context).unwrap();
    }
}

#[test]
fn a_borrowed_cl_mem_is_retained_once_and_released_once() {
    let caller = caller();
    let (queue, raw) = (caller.lend(), caller.buffer(CL_MEM_READ_WRITE, 4));
    let count =
        || memory::get_mem_object_info(raw, memory::CL_MEM_REFERENCE_COUNT).unwrap().to_uint();
    let buffer = wrap(&queue, NativeMemory::ClMem(raw), 4);
    assert_eq!(count(), 2);
    drop(buffer);
    assert_eq!(count(), 1);
}

#[test]
fn usm_is_sorted_and_copied_from_the_middle_of_an_allocation() {
    let caller = caller();
    let (queue, base, keys) = (caller.lend(), caller.device_usm(6000), shuffled(5000));
    let mut whole = wrap(&queue, NativeMemory::Usm(base), 6000);
    let mut part = wrap(&queue, NativeMemory::Usm(base.wrapping_byte_add(12)), 5000);
    queue.fill(&mut whole, 9).unwrap();
    queue.write(&keys, &mut part).unwrap();

    // One copy with both ends aligned to 16 bytes, and one without.
    for skip in [1, 0] {
        let mut copy = queue.zeros::<u32>(4999).unwrap();
        queue.copy(part.slice(skip..skip + 4999).unwrap(), &mut copy).unwrap();
        assert_eq!(queue.read(&copy).unwrap(), keys[skip..skip + 4999]);
    }
    queue.sort_by(&mut part, Order::ASCENDING).unwrap();
    let (front, back) = whole.split_at_mut(5990).unwrap();
    queue.copy(xesync::View::from(front).slice(10..20).unwrap(), back).unwrap();
    let expected = [vec![9; 3], (0..5000).collect(), vec![9; 987], (7..17).collect()].concat();
    assert_eq!(queue.read(&whole).unwrap(), expected);

    let past = unsafe { Buffer::<u32>::from_native(queue.context(), part.native(), 5998) };
    assert!(matches!(past, Err(Error::TooLarge { .. })), "{past:?}");
}

#[test]
fn what_the_callers_objects_cannot_do_is_refused() {
    let (caller, stranger) = (caller(), caller());
    let queue = caller.lend();
    assert!(message(queue.timestamp()).contains("CL_QUEUE_PROFILING_ENABLE"));
    GridBarrier::new(&queue).unwrap();

    let mut constant = wrap(&queue, NativeMemory::ClMem(caller.buffer(CL_MEM_READ_ONLY, 4)), 4);
    assert!(message(queue.sort(&mut constant)).contains("READ_ONLY"));
    let mut on_host = wrap(&queue, NativeMemory::Usm(caller.host_usm(4)), 4);
    assert!(
        message(queue.bounds(&constant, Search::Count, &mut on_host)).contains("host allocation")
    );

    let theirs = NativeMemory::ClMem(stranger.buffer(CL_MEM_READ_WRITE, 4));
    let outcome = unsafe { Buffer::<u32>::from_native(queue.context(), theirs, 4) };
    assert!(matches!(outcome, Err(Error::WrongContext)), "{outcome:?}");
    let outcome =
        unsafe { Queue::from_native(queue.context(), NativeQueue::OpenCl(stranger.queue)) };
    assert!(message(outcome).contains("another context"));
}

#[test]
fn a_sub_buffer_is_seen_to_overlap_its_parent() {
    let caller = caller();
    let (queue, raw) = (caller.lend(), caller.buffer(CL_MEM_READ_WRITE, 2048));
    let region: [usize; 2] = [4096, 4096];
    let kind = memory::CL_BUFFER_CREATE_TYPE_REGION;
    let half = unsafe { memory::create_sub_buffer(raw, 0, kind, region.as_ptr().cast()) }.unwrap();
    let whole = wrap(&queue, NativeMemory::ClMem(raw), 2048);
    let mut half = wrap(&queue, NativeMemory::ClMem(half), 1024);
    assert!(matches!(queue.copy(whole.slice(1..1025).unwrap(), &mut half), Err(Error::Overlap)));
    queue.fill(&mut half, 3).unwrap();
    assert_eq!(queue.read(whole.slice(1024..).unwrap()).unwrap(), [3; 1024]);
}
