//! AMD's part: the thread's current device, and code objects.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;

use libloading::Library;

use super::driver::{Driver, Function, Handle, Status, call, functions, text_in};
use super::elf;
use super::report::{self, Report};
use super::vendor::{Api, Loaded, Needs, Opened, Vendor};
use crate::{Error, Launch, Result};

/// As `hipRuntimeGetVersion` gives it.
const ROCM_6_1: c_int = 60_100_000;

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

functions!(Functions {
    version = hipRuntimeGetVersion(*mut c_int);
    properties = hipGetDevicePropertiesR0600(*mut Properties, c_int);
    current_device = hipGetDevice(*mut c_int);
    set_device = hipSetDevice(c_int);
    load = hipModuleLoadData(*mut Handle, *const c_void);
    take_last_error = hipGetLastError();
});

pub(super) static API: Api = Api {
    library: super::hip_library::open,
    column: 1,
    // SAFETY: the caller makes the same promises.
    vendor: |library| Ok(Box::new(unsafe { Hip::new(library) }?)),
    driver: OnceLock::new(),
};

struct Hip {
    functions: Functions,
    reports: report::Access,
}

impl Hip {
    /// # Safety
    /// The library must be `libamdhip64`, and outlive the result.
    pub unsafe fn new(library: &Library) -> Result<Self> {
        // SAFETY: the caller makes the same promises.
        unsafe {
            Ok(Self {
                functions: Functions::find(library, 0)?,
                reports: report::Access::new(library)?,
            })
        }
    }

    /// ROCm 6.0 does not know the hidden argument that LLVM lists for launch-sized shared memory.
    fn check_version(&self, driver: &Driver, code: &[u8]) -> Result<()> {
        let (hip, mut version) = (&self.functions, 0);
        // SAFETY: `version` is writable.
        unsafe { call!(driver, hip.version(&mut version)) }?;
        if version < ROCM_6_1 && memchr::memmem::find(code, b"hidden_dynamic_lds_size").is_some() {
            return Err(Error::NoDriver(
                "launch-sized shared memory needs ROCm 6.1 or later".into(),
            ));
        }
        Ok(())
    }
}

impl Vendor for Hip {
    fn open(&self, driver: &Driver, device: c_int) -> Result<Opened> {
        let hip = &self.functions;
        // SAFETY: the fields are all integers, and the struct has the size that the call writes.
        let properties = unsafe {
            let mut properties: Properties = std::mem::zeroed();
            call!(driver, hip.properties(&mut properties, device))?;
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
        let (hip, mut before) = (&self.functions, 0);
        // SAFETY: `before` is writable.
        unsafe {
            call!(driver, hip.current_device(&mut before))?;
            call!(driver, hip.set_device(token as c_int))?;
        }
        Ok(before as usize)
    }

    fn leave(&self, driver: &Driver, before: usize) -> Result<()> {
        let hip = &self.functions;
        // SAFETY: the call takes no pointer.
        unsafe { call!(driver, hip.set_device(before as c_int)) }
    }

    fn load(&self, driver: &Driver, code: &[u8]) -> Result<Loaded> {
        if let Some(flaw) = elf::flaw(code) {
            return Err(Error::Mismatch(format!("the code is not an AMD code object: {flaw}")));
        }
        self.check_version(driver, code)?;
        // The driver reads the headers in place, so they must be aligned.
        let mut copy = vec![0u8; code.len() + 7];
        let start = aligned_start(&copy);
        copy[start..][..code.len()].copy_from_slice(code);
        let (hip, mut handle) = (&self.functions, Handle::NULL);
        // SAFETY: all that the headers describe lies in the copy, which outlives the module.
        unsafe { call!(driver, hip.load(&mut handle, copy[start..].as_ptr().cast())) }?;
        Ok(Loaded { handle, code: copy })
    }

    fn report(&'static self, driver: &Driver, module: &Loaded) -> Result<Option<Report>> {
        Report::find(driver, &self.reports, module)
    }

    /// HIP itself would run a kernel with any smaller block than the one that it was compiled for.
    fn prepare(
        &self,
        _: &Driver,
        module: &Loaded,
        name: &str,
        _: Handle,
        _: c_int,
    ) -> Result<Needs> {
        let code = &module.code[aligned_start(&module.code)..];
        Ok(Needs { block: elf::required_block(code, name), ..Needs::default() })
    }

    /// The hardware counts a grid in threads, with 32 bits for each axis.
    fn refusal(&self, Launch { grid, block, .. }: &Launch) -> Option<String> {
        let is_too_long =
            grid.iter().zip(block).any(|(blocks, &size)| blocks.checked_mul(size).is_none());
        is_too_long.then(|| {
            format!(
                "on AMD, a grid has under 2^32 threads along each axis, not {grid:?} blocks of \
                 {block:?}"
            )
        })
    }

    /// HIP keeps a thread's last error, and PyTorch would report ours as its own.
    fn forget_error(&self) {
        // SAFETY: the call takes no argument.
        unsafe { (self.functions.take_last_error.pointer)() };
    }
}

fn aligned_start(bytes: &[u8]) -> usize {
    bytes.as_ptr().addr().wrapping_neg() % 8
}
