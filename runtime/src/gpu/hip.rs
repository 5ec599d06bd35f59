//! AMD's part: finding `libamdhip64`, the thread's current device, and code objects.

use std::ffi::{c_int, c_void};

use libloading::Library;

use super::driver::{Driver, Function, Handle, Status, call, functions, text_in};
use super::elf;
use super::vendor::{Loaded, Opened, Vendor};
use crate::{Error, Result};

/// ROCm installs itself outside the loader's path.
const FILES: [&str; 4] =
    ["libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so", "/opt/rocm/lib/libamdhip64.so"];

/// `hipDeviceProp_tR0600`. The function's name carries the version of this layout.
#[repr(C)]
pub(super) struct Properties {
    _before: [u8; 296],
    shared_bytes_per_block: u64,
    _between: [u8; 856],
    /// Such as `gfx942:sramecc+:xnack-`.
    architecture: [u8; 256],
    _after: [u8; 56],
}

functions!(Hip {
    properties = hipGetDevicePropertiesR0600(*mut Properties, c_int);
    current_device = hipGetDevice(*mut c_int);
    set_device = hipSetDevice(c_int);
    load = hipModuleLoadData(*mut Handle, *const c_void);
    take_last_error = hipGetLastError();
});

/// PyTorch brings its own copy, whose streams and memory mean nothing to another. So one that the
/// process has already loaded comes first.
pub(super) fn library() -> Result<Library> {
    let maps = std::fs::read("/proc/self/maps").unwrap_or_default();
    let maps = String::from_utf8_lossy(&maps);
    let paths = maps.lines().filter_map(|line| Some(&line[line.find('/')?..]));
    let is_hip =
        |path: &&str| path.rsplit('/').next().is_some_and(|f| f.starts_with("libamdhip64"));
    let mut refusals = Vec::new();
    for file in paths.filter(is_hip).take(1).chain(FILES) {
        // SAFETY: the driver's initialisers ask nothing of us.
        match unsafe { Library::new(file) } {
            Ok(library) => return Ok(library),
            Err(error) => refusals.push(error.to_string()),
        }
    }
    // A file that is there and does not load says more than those that are not there.
    let telling = refusals.iter().find(|why| !FILES.iter().any(|f| is_absence(why, f)));
    let absent = || format!("found none of {}", FILES.join(", "));
    Err(Error::NoDriver(telling.cloned().unwrap_or_else(absent)))
}

fn is_absence(refusal: &str, file: &str) -> bool {
    refusal.strip_prefix(file).is_some_and(|why| why.starts_with(": cannot open"))
}

impl Hip {
    /// # Safety
    /// The library must be `libamdhip64`, and outlive the result.
    pub unsafe fn new(library: &Library) -> Result<Self> {
        // SAFETY: the caller makes the same promises.
        unsafe { Self::find(library, 0) }
    }
}

impl Vendor for Hip {
    fn open(&self, driver: &Driver, device: c_int) -> Result<Opened> {
        // SAFETY: the fields are all integers, and the struct has the size that the call writes.
        let properties = unsafe {
            let mut properties: Properties = std::mem::zeroed();
            call!(driver, self.properties(&mut properties, device))?;
            properties
        };
        let architecture = text_in(&properties.architecture);
        Ok(Opened {
            token: device as usize,
            chip: architecture.split(':').next().unwrap_or_default().into(),
            shared_bytes: properties.shared_bytes_per_block,
        })
    }

    fn enter(&self, driver: &Driver, token: usize) -> Result<usize> {
        let mut before = 0;
        // SAFETY: `before` is writable.
        unsafe {
            call!(driver, self.current_device(&mut before))?;
            call!(driver, self.set_device(token as c_int))?;
        }
        Ok(before as usize)
    }

    fn leave(&self, driver: &Driver, before: usize) -> Result<()> {
        // SAFETY: the call takes no pointer.
        unsafe { call!(driver, self.set_device(before as c_int)) }
    }

    fn load(&self, driver: &Driver, code: &[u8]) -> Result<Loaded> {
        if let Some(flaw) = elf::flaw(code) {
            return Err(Error::Mismatch(format!("the code is not an AMD code object: {flaw}")));
        }
        // The driver reads the headers in place, so they must be aligned.
        let mut copy = vec![0u8; code.len() + 7];
        let start = copy.as_ptr().addr().wrapping_neg() % 8;
        copy[start..][..code.len()].copy_from_slice(code);
        let mut handle = Handle::NULL;
        // SAFETY: all that the headers describe lies in the copy, which outlives the module.
        unsafe { call!(driver, self.load(&mut handle, copy[start..].as_ptr().cast())) }?;
        Ok(Loaded { handle, code: copy })
    }

    /// HIP keeps a thread's last error, and PyTorch would report ours as its own.
    fn forget_error(&self) {
        // SAFETY: the call takes no argument.
        unsafe { (self.take_last_error.pointer)() };
    }
}
