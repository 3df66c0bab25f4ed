//! Scan and reduce.

use std::ffi::{c_char, c_void};

use xesync::untyped::{UntypedOp, UntypedScan};
use xesync::{Integer, Op, Queue, Result, Scalar, Scan};

use crate::boundary::{create, destroy, invalid, unknown};
use crate::buffer::xesync_buffer;
use crate::kernel::xesync_module;
use crate::queue::xesync_queue;
use crate::status::{call, xesync_status};
use crate::types::{Element, XESYNC_F32, XESYNC_F64, xesync_type};

/// A built-in operator.
pub type xesync_op = u32;
/// The values of xesync_op begin here.
///
/// Addition. Integers wrap.
pub const XESYNC_ADD: xesync_op = 0;
/// Multiplication. Integers wrap.
pub const XESYNC_MUL: xesync_op = 1;
/// The lesser. NaNs are passed over, unless there is nothing else.
pub const XESYNC_MIN: xesync_op = 2;
/// The greater. NaNs are passed over, unless there is nothing else.
pub const XESYNC_MAX: xesync_op = 3;
/// Bitwise and, of integers.
pub const XESYNC_AND: xesync_op = 4;
/// Bitwise or, of integers.
pub const XESYNC_OR: xesync_op = 5;
/// Bitwise exclusive or, of integers.
pub const XESYNC_XOR: xesync_op = 6;

/// An associative operator of your own, from a kernel that xesync/device_scan.h has defined.
pub struct xesync_custom_op {
    op: UntypedOp,
    element: Element,
}

/// Which scan to do. With all but `size` zero, it is an inclusive sum.
#[repr(C)]
pub struct xesync_scan_options {
    /// Set this to sizeof(xesync_scan_options). Later versions may add fields.
    pub size: usize,
    /// The operator, unless there is a `custom` one.
    pub op: xesync_op,
    /// 0 if output i combines inputs 0 to i, and 1 if it leaves out input i.
    pub exclusive: u32,
    /// One element on the host to start from, or null for none. An exclusive scan then begins
    /// with the operator's identity.
    pub initial: *const c_void,
    /// Null, or a flag of 8 bits for each element. The scan starts again where that is not 0.
    pub heads: *const xesync_buffer,
    /// Null, or one element, which gets the total of all inputs, or of the last segment's.
    pub total: *const xesync_buffer,
    /// Null, or the operator.
    pub custom: *const xesync_custom_op,
}

const SUM: xesync_scan_options = xesync_scan_options {
    size: size_of::<xesync_scan_options>(),
    op: XESYNC_ADD,
    exclusive: 0,
    initial: std::ptr::null(),
    heads: std::ptr::null(),
    total: std::ptr::null(),
    custom: std::ptr::null(),
};

fn arithmetic<T: Scalar>(op: xesync_op) -> Result<Op<T>> {
    match op {
        XESYNC_ADD => Ok(Op::ADD),
        XESYNC_MUL => Ok(Op::MUL),
        XESYNC_MIN => Ok(Op::MIN),
        XESYNC_MAX => Ok(Op::MAX),
        XESYNC_AND..=XESYNC_XOR => Err(invalid("the bitwise operators are for integers")),
        _ => Err(unknown("xesync_op", op)),
    }
}

fn any<T: Integer>(op: xesync_op) -> Result<Op<T>> {
    match op {
        XESYNC_AND => Ok(Op::AND),
        XESYNC_OR => Ok(Op::OR),
        XESYNC_XOR => Ok(Op::XOR),
        _ => arithmetic(op),
    }
}

/// Evaluates `$body` with `$typed` as the operator `$op` on the elements of `$input`.
macro_rules! with_op {
    ($input:ident, $op:expr, $typed:ident => $body:expr) => {
        with_type!($input.element.code(), [XESYNC_F32 => f32, XESYNC_F64 => f64],
            T => arithmetic::<T>($op).and_then(|$typed| $body),
            with_integer!($input.element.code(),
                T => any::<T>($op).and_then(|$typed| $body),
                Err($input.mistyped(stringify!($input), "numbers"))))
    };
}

/// A struct from a later header is taken if the fields that we lack are zero.
fn read_options<'a>(options: *const xesync_scan_options) -> Result<&'a xesync_scan_options> {
    const MOST: usize = 4096;
    let options_size = options.cast::<usize>();
    // SAFETY: the crate's contract.
    let size = *unsafe { crate::boundary::reference(options_size, "options") }?;
    if !(SUM.size..=MOST).contains(&size) {
        return Err(invalid(format!("`options->size` is {size}; set it to the struct's sizeof")));
    }
    if checked!(bytes(options, size, (1, 1)))[SUM.size..].iter().any(|&byte| byte != 0) {
        return Err(invalid("`options` has a field set that this version of xesync lacks"));
    }
    Ok(get!(options))
}

fn scan(
    queue: &Queue,
    input: &xesync_buffer,
    output: &xesync_buffer,
    options: &xesync_scan_options,
) -> Result<()> {
    let &xesync_scan_options { op, exclusive, initial, heads, total, custom, .. } = options;
    let element = input.element;
    let (heads, total) = (checked!(optional(heads)), checked!(optional(total)));
    if let Some(heads) = heads {
        heads.integers::<u8>("heads")?;
    }
    let operands = UntypedScan {
        input: Some(&input.region).filter(|input| !input.is_same(&output.region)),
        output: output.holding(element, "output")?,
        heads: heads.map(|heads| &heads.region),
        total: total.map(|total| total.holding(element, "total")).transpose()?,
        initial: match initial.is_null() {
            true => None,
            false => Some(checked!(bytes(initial, 1, element.layout()))),
        },
        exclusive: match exclusive {
            0 | 1 => exclusive == 1,
            _ => return Err(invalid(format!("`exclusive` is {exclusive}, and not 0 or 1"))),
        },
    };
    match checked!(optional(custom)) {
        Some(custom) => {
            input.holding(custom.element, "input").and_then(|_| custom.op.scan(queue, operands))
        }
        None => with_op!(input, op, op => built_in(queue, op, operands)),
    }
}

fn built_in<T: Scalar>(queue: &Queue, op: Op<T>, operands: UntypedScan<'_>) -> Result<()> {
    let mut scan = if operands.exclusive { Scan::exclusive(op) } else { Scan::inclusive(op) };
    if let Some(initial) = operands.initial {
        scan = scan.initial(bytemuck::pod_read_unaligned(initial));
    }
    if let Some(heads) = operands.heads {
        scan = scan.segments(heads.view());
    }
    if let Some(total) = operands.total {
        scan = scan.total(total.view_mut());
    }
    let output = operands.output.view_mut();
    match operands.input {
        Some(input) => queue.scan(input.view(), output, scan).map(drop),
        None => queue.scan_in_place(output, scan).map(drop),
    }
}

/// Replaces each element by the sum of itself and those before it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_inclusive_sum(
    queue: *const xesync_queue,
    data: *const xesync_buffer,
) -> xesync_status {
    call(|| scan(&get!(queue).0, get!(data), get!(data), &SUM))
}

/// Replaces each element by the sum of those before it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_exclusive_sum(
    queue: *const xesync_queue,
    data: *const xesync_buffer,
) -> xesync_status {
    let options = xesync_scan_options { exclusive: 1, ..SUM };
    call(|| scan(&get!(queue).0, get!(data), get!(data), &options))
}

/// Scans `input` into `output`: the very same elements, or as many others of their type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_scan(
    queue: *const xesync_queue,
    input: *const xesync_buffer,
    output: *const xesync_buffer,
    options: *const xesync_scan_options,
) -> xesync_status {
    call(|| scan(&get!(queue).0, get!(input), get!(output), read_options(options)?))
}

/// Combines all of `input`, waits, and writes one element of its type to `result`, on the host.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_reduce(
    queue: *const xesync_queue,
    input: *const xesync_buffer,
    op: xesync_op,
    result: *mut c_void,
) -> xesync_status {
    call(|| {
        let (queue, input) = (&get!(queue).0, get!(input));
        let result = checked!(bytes_mut(result, 1, input.element.layout()));
        with_op!(input, op, op => (queue.reduce(input.region.view(), op))
            .map(|value| result.copy_from_slice(bytemuck::bytes_of(&value))))
    })
}

/// The same, but it writes the one element of `result`, and does not wait.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_reduce_into(
    queue: *const xesync_queue,
    input: *const xesync_buffer,
    op: xesync_op,
    result: *const xesync_buffer,
) -> xesync_status {
    call(|| {
        let (queue, input) = (&get!(queue).0, get!(input));
        let result = get!(result).holding(input.element, "result")?;
        with_op!(input, op, op => queue.reduce_into(input.region.view(), op, result.view_mut()))
    })
}

/// The scan in `module` whose XESYNC_SCAN_NAME is `name`. This waits for the queue.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_custom_op_create(
    queue: *const xesync_queue,
    module: *const xesync_module,
    name: *const c_char,
    element: xesync_type,
    result: *mut *mut xesync_custom_op,
) -> xesync_status {
    create(result, || {
        let (queue, module, element) = (&get!(queue).0, &get!(module).0, Element::new(element)?);
        let (name, host) = (checked!(text(name)).to_string_lossy(), element.to_string());
        // SAFETY: the caller vouches for the kernel.
        let op = unsafe { UntypedOp::new(queue, module, &name, &host, element.size()) }?;
        Ok(xesync_custom_op { op, element })
    })
}

/// Gives up the handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn xesync_custom_op_destroy(op: *mut xesync_custom_op) -> xesync_status {
    destroy(op)
}
