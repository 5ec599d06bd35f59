//! The shape in `kernel.over(shape)`.

use oven_abi::over::Cover;
use oven_runtime::Launch;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};
use smallvec::SmallVec;

use super::geometry;
use super::signature::Signature;

const MAX_RANK: usize = 8;

#[derive(Clone)]
pub(crate) struct Shape {
    pub(super) lengths: SmallVec<[u64; 4]>,
    /// What the call or an autotuned kernel's configuration gives.
    pub(super) block: Option<[u32; 3]>,
    pub(super) shared_bytes: Option<u32>,
}

impl Shape {
    pub(super) fn of(given: &Bound<'_, PyAny>) -> PyResult<Self> {
        let length = |item: Bound<'_, PyAny>| match item.extract::<i64>().map(u64::try_from) {
            Ok(Ok(length)) => Ok(length),
            Err(error) if error.is_instance_of::<PyTypeError>(given.py()) => {
                Err(PyTypeError::new_err(format!(
                    "`over` takes a shape such as `x.shape`, whose lengths are integers and not {}",
                    item.get_type().name()?
                )))
            }
            _ => Err(PyValueError::new_err(format!("a shape cannot have the length {item}"))),
        };
        let mut lengths = SmallVec::new();
        let mut add = |item| length(item).map(|length| lengths.push(length));
        match (given.cast::<PyTuple>(), given.cast::<PyList>()) {
            (Ok(tuple), _) => tuple.iter().try_for_each(add)?,
            (_, Ok(list)) => list.iter().try_for_each(add)?,
            _ => add(given.clone())?,
        }
        if lengths.len() > MAX_RANK {
            return Err(PyValueError::new_err(format!(
                "a shape has at most {MAX_RANK} dimensions, not {}",
                lengths.len()
            )));
        }
        Ok(Self { lengths, block: None, shared_bytes: None })
    }

    pub(super) fn configured(
        self,
        block: Option<&Bound<'_, PyAny>>,
        shared_bytes: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Self> {
        let block = block.map(|block| geometry::shape(block, "block")).transpose()?;
        Ok(Self {
            block: block.map(|(block, _)| block).or(self.block),
            shared_bytes: shared_bytes.map(geometry::bytes).transpose()?.or(self.shared_bytes),
            ..self
        })
    }

    /// The launch, and whether it is flat.
    pub(super) fn launch(&self, kernel: &Signature) -> Result<(Launch, bool), String> {
        let name = &kernel.name;
        let Cover { grid, block, is_flat } =
            Cover::new(&self.lengths, self.block.or(kernel.block))?;
        oven_abi::limits::check_fixed_block(block, kernel.block)
            .map_err(|fault| format!("{name} {fault}"))?;
        if kernel.uses_launch_shared && self.shared_bytes.is_none() {
            return Err(format!(
                "{name} has shared memory that the launch sizes: use {name}.over(shape, shared_bytes=...)"
            ));
        }
        Ok((Launch::new(grid, block).with_shared_bytes(self.shared_bytes.unwrap_or(0)), is_flat))
    }
}
