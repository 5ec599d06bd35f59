//! The grid, the block and the shared bytes that the subscript of a launch gives.

use oven_runtime::Launch;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::dispatch::Few;
use super::signature::Signature;

pub(super) struct Geometry {
    grid: [u32; 3],
    block: Option<[u32; 3]>,
    shared_bytes: Option<u32>,
}

fn shape(object: &Bound<'_, PyAny>, what: &str) -> PyResult<[u32; 3]> {
    let wrong = || {
        PyValueError::new_err(format!(
            "the {what} must be an integer from 0 or up to three of them, not {object:?}"
        ))
    };
    let mut shape = [1; 3];
    if !object.is_instance_of::<PyTuple>()
        && let Ok(length) = object.extract()
    {
        shape[0] = length;
        return Ok(shape);
    }
    let count = object.len().ok().filter(|count| (1..=3).contains(count)).ok_or_else(wrong)?;
    for (position, length) in shape.iter_mut().enumerate().take(count) {
        *length = object.get_item(position).and_then(|item| item.extract()).map_err(|_| wrong())?;
    }
    Ok(shape)
}

impl Geometry {
    pub(super) fn of(given: &Bound<'_, PyAny>) -> PyResult<Self> {
        let parts: Few<_> = given
            .cast::<PyTuple>()
            .map_or_else(|_| [given.clone()].into_iter().collect(), |parts| parts.iter().collect());
        if !(1..=3).contains(&parts.len()) {
            return Err(PyTypeError::new_err(
                "a launch is kernel[grid, block] or kernel[grid, block, shared_bytes]",
            ));
        }
        let bytes = |bytes: &Bound<'_, PyAny>| {
            bytes.extract().map_err(|_| {
                PyValueError::new_err(format!(
                    "the shared memory must be a number of bytes, not {bytes:?}"
                ))
            })
        };
        Ok(Self {
            grid: shape(&parts[0], "grid")?,
            block: parts
                .get(1)
                .filter(|block| !block.is_none())
                .map(|block| shape(block, "block"))
                .transpose()?,
            shared_bytes: parts.get(2).map(bytes).transpose()?,
        })
    }

    pub(super) fn launch(&self, kernel: &Signature) -> Result<Launch, String> {
        let name = &kernel.name;
        let block = self
            .block
            .or(kernel.block)
            .ok_or_else(|| format!("{name} needs a block shape, as in {name}[grid, block]"))?;
        if let Some(fixed) = kernel.block.filter(|&fixed| fixed != block) {
            return Err(format!(
                "{name} fixes blocks of {fixed:?}, not {block:?}; a grid of two dimensions alone is {name}[(x, y),]"
            ));
        }
        if kernel.uses_launch_shared && self.shared_bytes.is_none() {
            return Err(format!(
                "{name} has shared memory that the launch sizes: use {name}[grid, block, shared_bytes]"
            ));
        }
        Ok(Launch::new(self.grid, block).with_shared_bytes(self.shared_bytes.unwrap_or(0)))
    }
}
