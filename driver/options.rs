use oven_abi::limits::check_block_shape;
use std::ops::RangeInclusive;

use oven_frontend::{ArgumentType, Define};
use oven_lowering::target::{Chip, Processor};

use crate::{Cache, Emit, Target};

/// How to compile.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Options {
    pub(crate) emit: Emit,
    pub(crate) target: Option<Target>,
    pub(crate) block: Option<[u32; 3]>,
    pub(crate) restrict: Option<bool>,
    pub(crate) aligned: Vec<String>,
    pub(crate) arguments: Vec<(String, u64)>,
    pub(crate) loaded: Vec<(String, Option<RangeInclusive<i64>>)>,
    pub(crate) batch: Option<(u32, Vec<(String, u64)>)>,
    pub(crate) cache: Option<Cache>,
    pub(crate) fast_math: bool,
    pub(crate) line_info: bool,
    pub(crate) checked: bool,
    pub(crate) assume_bounds: bool,
    pub(crate) frontend: oven_frontend::Options,
}

impl Options {
    /// The bytes that one access on a GPU can move.
    pub const WIDEST_ACCESS: u32 = 16;

    /// Options for this output. Every output but MLIR needs a [`target`](Self::target) too.
    pub fn new(emit: Emit) -> Self {
        Self {
            emit,
            target: None,
            block: None,
            restrict: None,
            aligned: Vec::new(),
            arguments: Vec::new(),
            loaded: Vec::new(),
            batch: None,
            cache: None,
            fast_math: false,
            line_info: false,
            checked: true,
            assume_bounds: false,
            frontend: oven_frontend::Options::default(),
        }
    }

    /// Produces another output.
    pub fn emit(self, emit: Emit) -> Self {
        Self { emit, ..self }
    }

    /// Compiles for this target.
    pub fn target(mut self, target: Target) -> Self {
        self.frontend.platform = Some(match target {
            Target::Gpu(Chip::Nvidia(_)) => "cuda",
            Target::Gpu(Chip::Amd(_)) => "hip",
            Target::Cpu(_) => "cpu",
        });
        Self { target: Some(target), ..self }
    }

    /// Compiles only this kernel, and what it uses.
    pub fn kernel(mut self, name: impl Into<String>) -> Self {
        self.frontend.kernel = Some(name.into());
        self
    }

    /// Fixes the block shape of each kernel that does not fix its own, which gives faster code.
    pub fn block(self, shape: [u32; 3]) -> Self {
        Self { block: Some(shape), ..self }
    }

    /// Says whether the pointer arguments are known not to overlap, whatever the kernels promise.
    pub fn restrict(self, restrict: bool) -> Self {
        Self { restrict: Some(restrict), ..self }
    }

    /// Promises that a pointer parameter is a multiple of [`WIDEST_ACCESS`](Self::WIDEST_ACCESS).
    /// On a GPU, neighbouring accesses through it can then merge.
    pub fn aligned(mut self, name: impl Into<String>) -> Self {
        self.aligned.push(name.into());
        self
    }

    /// Folds in the value of a scalar parameter, given as its [bits](crate::builder::Number::to_bits).
    /// A launch still passes the parameter.
    pub fn argument(mut self, name: impl Into<String>, bits: u64) -> Self {
        self.arguments.push((name.into(), bits));
        self
    }

    /// Makes a scalar parameter a pointer to its value, which the kernel loads when it starts. With
    /// a range, an integer is loaded as an `i64`, and the kernel asserts that it lies within that.
    pub fn loaded(mut self, name: impl Into<String>, range: Option<RangeInclusive<i64>>) -> Self {
        self.loaded.push((name.into(), range));
        self
    }

    /// Compiles for a grid that holds several launches along z, each of `depth` blocks there. From one
    /// launch to the next, each named pointer moves on by its bytes.
    pub fn batched(self, depth: u32, strides: Vec<(String, u64)>) -> Self {
        Self { batch: Some((depth.max(1), strides)), ..self }
    }

    /// Looks for the generated code in a cache, and leaves it there.
    pub fn cache(self, cache: Option<Cache>) -> Self {
        Self { cache, ..self }
    }

    /// Gives a `constexpr` parameter its value.
    pub fn define(mut self, define: Define) -> Self {
        self.frontend.defines.push(define);
        self
    }

    /// Settles what a parameter's annotation leaves open, such as the element type and the rank of an
    /// `ol.array`, the length of a tuple, or that the argument is `None`.
    pub fn argument_type(mut self, name: impl Into<String>, ty: ArgumentType) -> Self {
        self.frontend.argument_types.insert(name.into(), ty);
        self
    }

    /// Whether a product written in a sum becomes one fma. It does unless this turns it off.
    pub fn fma(mut self, fuses: bool) -> Self {
        self.frontend.no_fma = !fuses;
        self
    }

    /// Whether every function and division that a GPU can approximate is approximated.
    pub fn fast_math(self, fast_math: bool) -> Self {
        Self { fast_math, ..self }
    }

    /// Whether the code records each instruction's source line, for a profiler.
    pub fn line_info(self, line_info: bool) -> Self {
        Self { line_info, ..self }
    }

    /// Whether code for the CPU tests each access against its bounds. It does unless this turns it off.
    pub fn checked(self, checked: bool) -> Self {
        Self { checked, ..self }
    }

    /// Compiles for a launch with one thread for each element of a shape, whose lengths become the last
    /// parameters. See [`position_within`](crate::builder::Builder::position_within).
    pub fn over(mut self, rank: usize, is_flat: bool) -> Self {
        self.frontend.over = Some(oven_frontend::Over { rank, is_flat });
        self
    }

    /// Whether the checks of views' indices may give way to [assumptions](crate::Kernel::assumptions).
    pub fn assume_bounds(self, assume_bounds: bool) -> Self {
        Self { assume_bounds, ..self }
    }

    pub(crate) fn processor(&self) -> Processor {
        match self.target {
            Some(Target::Gpu(chip)) => Processor::Gpu(chip),
            Some(Target::Cpu(set)) => Processor::Cpu(set.simd()),
            None => Processor::AnyGpu,
        }
    }

    pub(crate) fn chip(&self) -> Option<Chip> {
        self.processor().chip()
    }

    /// Whether the target can give the output.
    pub(crate) fn check(&self) -> Result<(), String> {
        if let Some(shape) = self.block {
            check_block_shape(shape.map(i64::from))
                .map_err(|fault| format!("the block {fault}"))?;
        }
        let (emit, chip) = (self.emit, self.chip());
        let (fits, wanted) = match emit {
            Emit::Mlir => return Ok(()),
            Emit::Gpu => (chip.is_some() || self.target.is_none(), "a GPU as its target, or none"),
            Emit::So => (matches!(self.target, Some(Target::Cpu(_))), "the target cpu"),
            Emit::Llvm => (self.target.is_some(), "a target, such as sm_90 or gfx942"),
            Emit::Ptx | Emit::Cubin => {
                (matches!(chip, Some(Chip::Nvidia(_))), "an NVIDIA target, such as sm_90")
            }
            Emit::Amdgcn | Emit::Hsaco => {
                (matches!(chip, Some(Chip::Amd(_))), "an AMD target, such as gfx942")
            }
        };
        if fits { Ok(()) } else { Err(format!("{emit} output needs {wanted}")) }
    }
}
