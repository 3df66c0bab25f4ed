//! Modules and their build logs.

use std::collections::VecDeque;
use std::ffi::{CStr, CString, c_char};
use std::sync::{Arc, Mutex, PoisonError};

use level_zero_sys::*;

use crate::call::{
    answer, array, call, descriptor, enumerate, non_null, output, teardown, unfaulted,
};
use crate::card::Card;
use crate::error::{Error, Result, require};
use crate::fault::Kind;
use crate::objects::{Device, Id, Module};
use crate::spirv::{self, Signature};
use crate::{engine, state};

const LARGE_BUFFERS: &str = "-ze-opt-greater-than-4GB-buffer-required";
/// SYCL gives this for ESIMD kernels, in which each work-item is a whole thread.
const EXPLICIT_SIMD: &str = "-vc-codegen";
const FLAGS: [&str; 8] = [
    LARGE_BUFFERS,
    "-ze-opt-disable",
    "-ze-opt-large-register-file",
    "-ze-intel-enable-auto-large-GRF-mode",
    "-ze-opt-has-buffer-offset-arg",
    "-g",
    EXPLICIT_SIMD,
    "-disable-finalizer-msg",
];
const FLAG_PREFIXES: [&str; 2] = ["-ze-opt-level=", "-cl-"];

/// How many of the latest builds are kept, for a sweep that opens a context for each fault.
const KEPT_BUILDS: usize = 8;

/// All that a build depends on: the device, the module, the flags, and whether fences are dropped.
type Recipe = (Device, Vec<u8>, String, bool);
type Build = (Arc<engine::Program>, Vec<Signature>);

pub unsafe extern "C" fn create(
    context: ze_context_handle_t,
    device: ze_device_handle_t,
    desc: *const ze_module_desc_t,
    out: *mut ze_module_handle_t,
    out_log: *mut ze_module_build_log_handle_t,
) -> ze_result_t {
    call("zeModuleCreate", || {
        state::lock().contexts.get(context.addr())?;
        let device = Device::get(device)?;
        // SAFETY: the entry points' contract.
        let (desc, out) =
            unsafe { (descriptor(desc, ZE_STRUCTURE_TYPE_MODULE_DESC)?, output(out)?) };
        // SAFETY: the entry points' contract, which covers the pointers in a descriptor.
        let (bytes, flags, constants) = unsafe {
            let flags = (!desc.pBuildFlags.is_null()).then(|| CStr::from_ptr(desc.pBuildFlags));
            (array(desc.pInputModule, desc.inputSize)?, flags, desc.pConstants.as_ref())
        };
        require!(
            desc.format == ZE_MODULE_FORMAT_IL_SPIRV
                && constants.is_none_or(|c| c.numConstants == 0),
            ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
            "the test driver takes only SPIR-V, with no specialisation constants"
        );
        let flags = flags.unwrap_or_default().to_string_lossy();

        let mut log = String::new();
        let built = build(context.addr(), device, bytes, &flags, &mut log);
        let mut state = state::lock();
        // SAFETY: the entry points' contract.
        if let Ok(out_log) = unsafe { output(out_log) } {
            out_log.write(state.logs.insert(log));
        }
        out.write(state.modules.insert(built?));
        Ok(())
    })
}

fn build(
    context: Id,
    device: Device,
    bytes: &[u8],
    flags: &str,
    log: &mut String,
) -> Result<Module> {
    for flag in flags.split_whitespace() {
        require!(
            FLAGS.contains(&flag) || FLAG_PREFIXES.iter().any(|prefix| flag.starts_with(prefix)),
            ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "unknown build flag {flag}"
        );
    }
    let mut state = state::lock();
    if state.fails_build() {
        *log = "error: the test driver's build-failure fault is on".into();
        return Err(Error::Status(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE));
    }
    let recipe = (device, bytes.to_vec(), flags.to_owned(), state.has_fault(Kind::DropFences));
    drop(state);
    let (program, signatures) = compile_once(recipe, log)?;
    let large_buffers = flags.split_whitespace().any(|flag| flag == LARGE_BUFFERS);
    let kernel_names =
        signatures.iter().filter_map(|kernel| CString::new(kernel.name.as_str()).ok()).collect();
    Ok(Module { context, device, program, signatures, kernel_names, large_buffers })
}

fn compile_once(recipe: Recipe, log: &mut String) -> Result<Build> {
    static KEPT: Mutex<VecDeque<(Recipe, Build)>> = Mutex::new(VecDeque::new());
    let kept = || KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, build)) = kept().iter().find(|(known, _)| *known == recipe) {
        return Ok(build.clone());
    }
    let build = compile(&recipe, log)?;
    let mut kept = kept();
    kept.truncate(KEPT_BUILDS - 1);
    kept.push_front((recipe, build.clone()));
    Ok(build)
}

fn compile((device, bytes, flags, drops_fences): &Recipe, log: &mut String) -> Result<Build> {
    // Intel's driver ends the process on such a module, so the application must not pass one.
    let malformed = |reason| {
        Error::Violation(ZE_RESULT_ERROR_INVALID_ARGUMENT, format!("malformed SPIR-V: {reason}"))
    };
    let mut module = spirv::Module::parse(bytes).map_err(malformed)?;
    let signatures = module.signatures().map_err(malformed)?;

    let card = device.card();
    let is_explicit_simd = flags.split_whitespace().any(|flag| flag == EXPLICIT_SIMD);
    let sizes = if is_explicit_simd { &[1] } else { card.sub_group_sizes };
    for Signature { name, sub_group_size, .. } in &signatures {
        if let Some(size) = sub_group_size.filter(|size| !sizes.contains(size)) {
            *log = format!(
                "error: kernel {name} needs sub-groups of {size}, which the {} lacks",
                card.model
            );
            return Err(Error::Violation(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, log.clone()));
        }
    }
    if let Some(reason) = refusal(card, &module, &signatures) {
        *log = format!("error: {reason}");
        return Err(Error::Status(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE));
    }
    if *drops_fences {
        module.drop_fences();
    }
    let program = engine::Program::build(card, module, flags, log)?;
    Ok((Arc::new(program), signatures))
}

/// Why the card's compiler would not build a module that the CPU runtime would.
fn refusal(card: &Card, module: &spirv::Module, signatures: &[Signature]) -> Option<String> {
    let Card { model, local_memory: limit, .. } = *card;
    if !card.fp64 && module.uses_fp64() {
        return Some(format!("the {model} does not support the double type"));
    }
    if !card.local_int64_atomics && module.uses_local_int64_atomics() {
        return Some(format!("the {model} has no 64-bit atomics in local memory"));
    }
    let Signature { name, local_memory, .. } =
        signatures.iter().find(|kernel| kernel.local_memory > limit as usize)?;
    Some(format!(
        "kernel {name} needs {local_memory} bytes of local memory, and the {model} has {limit}"
    ))
}

pub extern "C" fn destroy(module: ze_module_handle_t) -> ze_result_t {
    teardown("zeModuleDestroy", || {
        let (mut state, id) = (state::lock(), module.addr());
        state.modules.get(id)?;
        state.schedule.release("module", id)?;
        state.kernels.ensure_none(|kernel| kernel.module == id)?;
        state.modules.remove(id).map(drop)
    })
}

/// Gives the size of some bytes, or with a buffer the bytes too.
///
/// # Safety
///
/// `size` is null or valid, and `out` is null or has room for `*size` bytes.
pub unsafe fn copy_out(bytes: &[u8], size: *mut usize, out: *mut u8) -> Result {
    non_null(size)?;
    // SAFETY: by this function's contract.
    unsafe {
        if !out.is_null() {
            let (room, needed) = (*size, bytes.len());
            require!(
                room >= needed,
                ZE_RESULT_ERROR_INVALID_SIZE,
                "{needed} bytes do not fit in {room}"
            );
            out.copy_from_nonoverlapping(bytes.as_ptr(), needed);
        }
        size.write(bytes.len());
    }
    Ok(())
}

pub unsafe extern "C" fn native_binary(
    module: ze_module_handle_t,
    size: *mut usize,
    out: *mut u8,
) -> ze_result_t {
    call("zeModuleGetNativeBinary", || {
        let program = Arc::clone(&state::lock().modules.get(module.addr())?.program);
        let binary = program.binary().ok_or(Error::Status(ZE_RESULT_ERROR_UNKNOWN))?;
        // SAFETY: the entry points' contract.
        unsafe { copy_out(&binary, size, out) }
    })
}

pub unsafe extern "C" fn kernel_names(
    module: ze_module_handle_t,
    count: *mut u32,
    out: *mut *const c_char,
) -> ze_result_t {
    call("zeModuleGetKernelNames", || {
        let state = state::lock();
        let names = &state.modules.get(module.addr())?.kernel_names;
        let names: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
        // SAFETY: the entry points' contract.
        unsafe { enumerate(count, out, None, &names) }
    })
}

pub unsafe extern "C" fn properties(
    module: ze_module_handle_t,
    out: *mut ze_module_properties_t,
) -> ze_result_t {
    call("zeModuleGetProperties", || {
        state::lock().modules.get(module.addr())?;
        // SAFETY: the entry points' contract.
        unsafe { answer(out, ZE_STRUCTURE_TYPE_MODULE_PROPERTIES, Default::default()) }
    })
}

pub unsafe extern "C" fn log_text(
    log: ze_module_build_log_handle_t,
    size: *mut usize,
    out: *mut c_char,
) -> ze_result_t {
    unfaulted("zeModuleBuildLogGetString", || {
        let text = format!("{}\0", state::lock().logs.get(log.addr())?);
        // SAFETY: the entry points' contract.
        unsafe { copy_out(text.as_bytes(), size, out.cast()) }
    })
}

pub extern "C" fn destroy_log(log: ze_module_build_log_handle_t) -> ze_result_t {
    teardown("zeModuleBuildLogDestroy", || state::lock().logs.remove(log.addr()).map(drop))
}
