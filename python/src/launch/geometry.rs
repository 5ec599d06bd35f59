//! The grid, the block and the shared bytes that the subscript of a launch gives.
//!
//! Python passes the same for `kernel[(3, 4)]` as for `kernel[3, 4]`. So two or three bare integers
//! are either a grid and a block, or one grid, and only the kernel can tell which.

use oven_abi::limits;
use oven_runtime::Launch;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::dispatch::Few;
use super::signature::Signature;

#[derive(Clone, Copy)]
pub(crate) struct Geometry {
    /// The subscript, read as `[grid, block, shared_bytes]`.
    grid: [u32; 3],
    block: Option<[u32; 3]>,
    shared_bytes: Option<u32>,
    bare: Option<Bare>,
    /// What an autotuned kernel's configuration gives.
    tuned_block: Option<[u32; 3]>,
    tuned_bytes: Option<u32>,
}

/// A subscript of two or three integers, read as one grid.
#[derive(Clone, Copy)]
struct Bare {
    grid: [u32; 3],
    count: usize,
    /// Whether configurations give what the other reading would.
    is_only_reading: bool,
}

fn integer(object: &Bound<'_, PyAny>) -> Option<u32> {
    if object.is_instance_of::<PyTuple>() { None } else { object.extract().ok() }
}

fn sequence(object: &Bound<'_, PyAny>, what: &str) -> PyResult<[u32; 3]> {
    let wrong = || {
        PyValueError::new_err(format!(
            "the {what} must be an integer from 0 or up to three of them, not {object:?}"
        ))
    };
    let mut shape = [1; 3];
    let count = object.len().ok().filter(|count| (1..=3).contains(count)).ok_or_else(wrong)?;
    for (position, length) in shape.iter_mut().enumerate().take(count) {
        *length = object.get_item(position).and_then(|item| item.extract()).map_err(|_| wrong())?;
    }
    Ok(shape)
}

/// A grid or a block, and whether it is a bare integer.
pub(super) fn shape(object: &Bound<'_, PyAny>, what: &str) -> PyResult<([u32; 3], bool)> {
    match integer(object) {
        Some(length) => Ok(([length, 1, 1], true)),
        None => Ok((sequence(object, what)?, false)),
    }
}

pub(super) fn bytes(object: &Bound<'_, PyAny>) -> PyResult<u32> {
    object.extract().map_err(|_| {
        PyValueError::new_err(format!(
            "the shared memory must be a number of bytes, not {object:?}"
        ))
    })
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
        let part = |position: usize| parts.get(position).filter(|part| !part.is_none());
        let (grid, is_bare) = shape(&parts[0], "grid")?;
        let block = part(1).map(|block| shape(block, "block")).transpose()?;
        let shared_bytes = part(2).map(bytes).transpose()?;
        let bare =
            block.filter(|&(_, is_also_bare)| is_bare && is_also_bare).map(|(block, _)| Bare {
                grid: [grid[0], block[0], shared_bytes.unwrap_or(1)],
                count: 2 + usize::from(shared_bytes.is_some()),
                is_only_reading: false,
            });
        let block = block.map(|(block, _)| block);
        Ok(Self { grid, block, shared_bytes, bare, tuned_block: None, tuned_bytes: None })
    }

    /// With `is_grid`, bare integers are the grid whatever the kernel is.
    pub(super) fn configured(
        self,
        block: Option<&Bound<'_, PyAny>>,
        shared_bytes: Option<&Bound<'_, PyAny>>,
        is_grid: bool,
    ) -> PyResult<Self> {
        Ok(Self {
            bare: self.bare.map(|bare| Bare { is_only_reading: is_grid, ..bare }),
            tuned_block: block.map(|block| shape(block, "block")).transpose()?.map(|it| it.0),
            tuned_bytes: shared_bytes.map(bytes).transpose()?,
            ..self
        })
    }

    pub(super) fn launch(&self, kernel: &Signature) -> Result<Launch, String> {
        let name = &kernel.name;
        let (grid, block, shared_bytes) = match self.bare {
            Some(bare) if self.is_one_grid(bare, kernel)? => (bare.grid, None, None),
            _ => (self.grid, self.block, self.shared_bytes),
        };
        let block = (self.tuned_block.or(block).or(kernel.block))
            .ok_or_else(|| format!("{name} needs a block shape, as in {name}[grid, block]"))?;
        limits::check_fixed_block(block, kernel.block)
            .map_err(|fault| format!("{name} {fault}"))?;
        let shared_bytes = self.tuned_bytes.or(shared_bytes);
        if kernel.uses_launch_shared && shared_bytes.is_none() {
            return Err(format!(
                "{name} has shared memory that the launch sizes: use {name}[grid, block, shared_bytes]"
            ));
        }
        Ok(Launch::new(grid, block).with_shared_bytes(shared_bytes.unwrap_or(0)))
    }

    /// It refuses integers that make sense both ways, or neither.
    fn is_one_grid(&self, bare: Bare, kernel: &Signature) -> Result<bool, String> {
        let Bare { grid, is_only_reading, .. } = bare;
        if kernel.block.is_none() && !is_only_reading {
            return Ok(false);
        }
        let reads_extent = (1..3).any(|axis| grid[axis] != 1 && kernel.reads_grid[axis]);
        if kernel.block == self.block && !is_only_reading {
            let needs_last = kernel.uses_launch_shared && self.tuned_bytes.is_none();
            return if reads_extent && !needs_last {
                Err(bare.ambiguous(kernel))
            } else {
                Ok(false)
            };
        }
        // Blocks that nothing tells apart would repeat each other's work, and race.
        let repeats = u64::from(grid[1]) * u64::from(grid[2]) > 1 && !reads_extent;
        // Unless they draw their work from a counter. With a position along x, it is a wrong block.
        let takes_tickets = kernel.has_atomics && !kernel.reads_grid[0];
        if repeats && !takes_tickets { Err(self.repeating(bare, kernel)) } else { Ok(true) }
    }

    fn repeating(&self, bare: Bare, kernel: &Signature) -> String {
        let (name, numbers, [x, y, _]) = (&kernel.name, bare.numbers(), bare.grid);
        let block = match kernel.block {
            Some(fixed) if !bare.is_only_reading => {
                format!("{name} fixes blocks of {fixed:?}, not {:?}", [y, 1, 1])
            }
            Some(_) if self.tuned_block.is_none() => {
                format!("the configurations of {name} give its shared bytes")
            }
            _ => format!("the configurations of {name} give its block"),
        };
        let (axes, spelling) = if bare.count == 2 { ("y", "x, y") } else { ("y or z", "x, y, z") };
        format!(
            "{block}, and as a grid ({numbers}) would only repeat work, since the kernel reads no \
             position along {axes}. For {x} blocks write {name}[{x}]; to have such a grid anyway, \
             {name}[({spelling}),]"
        )
    }
}

impl Bare {
    fn numbers(self) -> String {
        self.grid.map(|length| length.to_string())[..self.count].join(", ")
    }

    fn ambiguous(self, kernel: &Signature) -> String {
        let (name, numbers, [x, y, z]) = (&kernel.name, self.numbers(), self.grid);
        let blocks: u128 = self.grid.into_iter().map(u128::from).product();
        let (bytes, rest) = match self.count {
            2 => (String::new(), String::new()),
            _ => (format!(" and {z} shared bytes"), format!(", None, {z}")),
        };
        format!(
            "{name}[{numbers}] may be a grid of {blocks} blocks, or {x} blocks of {y} threads{bytes}. \
             Write {name}[({numbers}),] for the first, or {name}[{x}{rest}] for the second"
        )
    }
}
