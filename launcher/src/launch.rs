//! `oven_launch`, which every typed launcher calls too.

use std::cmp::Reverse;
use std::ptr;

use oven_abi::table::{Code, KERNEL_OVER, Kernel, PARAMETER_SHAPE, Parameter};
use oven_runtime::{Argument, Device};

use crate::cache::Cache;
use crate::choice::rank;
use crate::config::Config;
use crate::device::DeviceId;
use crate::status::{Result, Status, is_null, report};
use crate::table::checked;
use crate::{memory, memrefs};

/// # Safety
/// Each pointer must be null or as the header says, and the kernel must stay inside its memory.
#[unsafe(no_mangle)]
unsafe extern "C" fn oven_launch(
    kernel: *const Kernel,
    config: *const Config,
    arguments: *const u64,
    count: usize,
) -> Status {
    // SAFETY: the caller makes the same promises.
    report(|| unsafe {
        let kernel = checked(kernel, "kernel")?;
        let launched = || {
            let config = Config::read(config)?;
            launch(kernel, &config, &unpack(kernel, config.device, arguments, count)?)
        };
        launched().map_err(|failure| failure.in_kernel(&kernel.name.get()))
    })
}

/// # Safety
/// `words` must be null, or `count` of `oven_argument`.
unsafe fn unpack(
    kernel: &Kernel,
    device: DeviceId,
    words: *const u64,
    count: usize,
) -> Result<Vec<Argument<'_>>> {
    let expected = kernel.parameters().len();
    if count != expected {
        return Err(Status::Argument.because(format!("expected {expected} arguments, got {count}")));
    }
    if count > 0 && words.is_null() {
        return Err(is_null("arguments"));
    }
    // SAFETY: there is a word for each parameter. Its other bytes may be unset, and are not read.
    let argument = |(position, parameter): (usize, &&Parameter)| unsafe {
        let word = words.add(position);
        match parameter.bytes {
            1 if parameter.is_bool() => Argument::from(word.cast::<u8>().read() != 0),
            1 => word.cast::<u8>().read().into(),
            2 => word.cast::<u16>().read().into(),
            4 => word.cast::<u32>().read().into(),
            _ if parameter.is_pointer() => memory::pointer(device, word.read()),
            _ => word.read().into(),
        }
    };
    Ok(kernel.parameters().iter().enumerate().map(argument).collect())
}

/// # Safety
/// As for `oven_launch`.
unsafe fn launch(kernel: &Kernel, config: &Config, arguments: &[Argument<'_>]) -> Result<()> {
    // A library is linked so that it is never unloaded, so no other kernel gets this address.
    static LOADED: Cache<(usize, DeviceId), oven_runtime::Kernel> = Cache::new();
    let launch = if kernel.flags & KERNEL_OVER == 0 {
        Some(config.launch(kernel.fixed_block())?)
    } else {
        let pairs = kernel.parameters().iter().zip(arguments);
        let shape = pairs.filter(|(parameter, _)| parameter.flags & PARAMETER_SHAPE != 0);
        let shape = Vec::from_iter(shape.map(|(_, length)| length.bits().cast_signed()));
        config.launch_over(&shape, kernel.fixed_block())?
    };
    let (Some(launch), id) = (launch, config.device) else { return Ok(()) };
    let device = id.open()?;
    let loaded = LOADED.get((ptr::from_ref(kernel).addr(), id), || load(kernel, id, device))?;
    let groups =
        memrefs::has_memrefs(kernel).then(|| memrefs::group(loaded, arguments)).transpose()?;
    let viewed: Option<Vec<_>> = groups.as_ref().map(|it| it.iter().map(memrefs::viewed).collect());
    let arguments = viewed.as_deref().unwrap_or(arguments);
    // SAFETY: the caller vouches for the stream and for the arguments.
    unsafe {
        let stream = device.borrow_stream(config.stream.expose_provenance());
        Ok(loaded.launch_on(&stream, &launch, arguments)?)
    }
}

/// Loads the best code that the driver accepts: an old one refuses the PTX of a new chip.
fn load(kernel: &Kernel, id: DeviceId, device: &Device) -> Result<oven_runtime::Kernel> {
    let ranked = |code: &&Code| rank(&code.target.get(), device.chip());
    let mut codes = kernel.codes().to_vec();
    codes.retain(|code| code.device_kind == id.kind && ranked(code).is_some());
    codes.sort_by_key(|code| Reverse(ranked(code)));
    let mut refusal = None;
    for code in codes {
        match device.load(code.image()).and_then(|module| module.kernel(&code.symbol.get())) {
            Ok(loaded) => return Ok(loaded),
            Err(error) => refusal = Some(error),
        }
    }
    let targets: Vec<_> = kernel.codes().iter().map(|code| code.target.get()).collect();
    let (targets, chip) = (targets.join(", "), device.chip());
    let unsuited = format!("it has code for {targets}, and none runs on this {chip}");
    Err(refusal.map_or_else(|| Status::NoCode.because(unsuited), Into::into))
}
