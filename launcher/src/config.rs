//! `oven_config`, which a caller may have compiled against any version of the header.

use std::ffi::c_void;
use std::slice;

use oven_abi::limits;
use oven_abi::over::{Cover, is_always_flat};
use oven_runtime::Launch;

use crate::device::DeviceId;
use crate::status::{Result, Status, is_null};

/// A later field must mean, when it is zero, what its absence means now.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Config {
    size: u32,
    pub device: DeviceId,
    grid: [u32; 3],
    block: [u32; 3],
    shared_bytes: u32,
    pub stream: *mut c_void,
}

/// A larger size is one that the caller forgot to set.
const MAX_SIZE: usize = 4096;

impl Config {
    /// # Safety
    /// `config` must be null, or start with its size in bytes.
    pub unsafe fn read(config: *const Self) -> Result<Self> {
        // SAFETY: the caller vouches for the first field.
        let size = *unsafe { config.cast::<u32>().as_ref() }.ok_or_else(|| is_null("config"))?;
        if !(size_of::<Self>()..=MAX_SIZE).contains(&(size as usize)) {
            let message = format!("the configuration's size is {size}; start from oven_configure");
            return Err(Status::Argument.because(message));
        }
        // SAFETY: the caller vouches for this many bytes, which cover our fields.
        let (known, bytes) =
            unsafe { (*config, slice::from_raw_parts(config.cast::<u8>(), size as usize)) };
        if bytes[size_of::<Self>()..].iter().any(|&byte| byte != 0) {
            let message = "the configuration sets a field that needs a later liboven_launcher.so";
            return Err(Status::Version.because(message));
        }
        Ok(known)
    }

    /// The launch of a kernel that takes only blocks of the shape `fixed`, or else any.
    pub fn launch(&self, fixed: Option<[u32; 3]>) -> Result<Launch> {
        let block = fixed.filter(|_| self.block[0] == 0).unwrap_or(self.block);
        limits::check_launch(self.grid, block, fixed).map_err(|it| Status::Argument.because(it))?;
        Ok(Launch::new(self.grid, block).with_shared_bytes(self.shared_bytes))
    }

    /// Likewise with one thread for each element of a shape, unless that is empty.
    pub fn launch_over(&self, shape: &[i64], fixed: Option<[u32; 3]>) -> Result<Option<Launch>> {
        let refusal =
            |fault: &str| Status::Argument.because(format!("the shape {shape:?} {fault}"));
        let lengths = shape.iter().map(|&length| u64::try_from(length).ok());
        let lengths: Vec<_> =
            lengths.collect::<Option<_>>().ok_or_else(|| refusal("has a negative length"))?;
        let given = (self.block[0] != 0).then_some(self.block).or(fixed);
        let Cover { grid, block, is_flat } =
            Cover::new(&lengths, given).map_err(|fault| Status::Argument.because(fault))?;
        if is_flat != is_always_flat(shape.len()) && !grid.contains(&0) {
            return Err(refusal("has a dimension that is too long for a grid"));
        }
        (!grid.contains(&0)).then(|| Self { grid, block, ..*self }.launch(fixed)).transpose()
    }
}
