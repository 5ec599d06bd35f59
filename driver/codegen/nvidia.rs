//! PTX and cubins for NVIDIA's GPUs.

use std::fs;
use std::process::Command;

use oven_bridge::ir;
use oven_llvm::{Construct, Machine, Passes};
use oven_lowering::target::nvidia::{Chip, TRIPLE};

use super::backend::{Backend, is_among};
use super::llvm::{FileKind, LlvmModule, message};
use super::tools::{flattened, in_memory, path_of};
use crate::{Emit, signature};

/// The versions of PTX from sm_75's on, as ten times their number.
const PTX_VERSIONS: &[u32] =
    &[63, 64, 65, 70, 71, 72, 73, 74, 75, 76, 77, 78, 80, 81, 82, 83, 84, 85, 86, 87, 88, 90];

/// What Oven itself emits, after the first compute capability and PTX version that have it.
const SUPPORTED: [(u32, u32, &str); 6] = [
    (
        75,
        63,
        "syncscope(block) syncscope(device) asm(~{memory})exit;
        asm(=h,l,h,h,~{memory})atom.relaxed.* nvvm.read.ptx.sreg.tid.* nvvm.read.ptx.sreg.ntid.*
        nvvm.read.ptx.sreg.ctaid.* nvvm.read.ptx.sreg.nctaid.* nvvm.read.ptx.sreg.laneid
        nvvm.read.ptx.sreg.dynamic_smem_size nvvm.barrier.cta.sync.* nvvm.bar.warp.sync
        nvvm.shfl.sync.* nvvm.vote.ballot.sync nvvm.idp4a.* nvvm.ex2.approx.ftz.f32
        nvvm.lg2.approx.ftz.f nvvm.rcp.approx.ftz.f nvvm.sqrt.approx.ftz.f nvvm.rsqrt.approx.ftz.f
        nvvm.sin.approx.ftz.f nvvm.cos.approx.ftz.f",
    ),
    (75, 65, "nvvm.mma.m16n8k8.row.col.f32.f32 nvvm.mma.m8n8k16.row.col.*"),
    (75, 70, "tanh.f32"),
    (
        80,
        70,
        "nvvm.redux.sync.add nvvm.redux.sync.min nvvm.redux.sync.max nvvm.redux.sync.umin
        nvvm.redux.sync.umax nvvm.cp.async.ca.* nvvm.cp.async.cg.* nvvm.cp.async.commit.group
        nvvm.cp.async.wait.group nvvm.ldmatrix.sync.aligned.m8n8.x4.b16 nvvm.f2tf32.rna
        nvvm.ldmatrix.sync.aligned.m8n8.x4.trans.b16 nvvm.mma.m16n8k16.row.col.f32.f32
        nvvm.mma.m16n8k16.row.col.bf16 nvvm.mma.m16n8k8.row.col.tf32
        nvvm.mma.m16n8k16.row.col.s8* nvvm.mma.m16n8k16.row.col.u8* nvvm.mma.m8n8k4.row.col.f64",
    ),
    (89, 81, FP8_CONVERSIONS),
    (90, 78, FP8_CONVERSIONS),
];
const FP8_CONVERSIONS: &str = "nvvm.ff.to.e4m3x2.rn nvvm.ff.to.e5m2x2.rn nvvm.e4m3x2.to.f16x2.rn
    nvvm.e5m2x2.to.f16x2.rn";

/// One round of each pass that changes kernels. They arrive in SSA form, with their loops rotated.
/// `driver/llvm/cpp/passes.h` describes those that are not LLVM's own.
///
/// `reassociate` is absent since it drops the `nsw` that `step-pointers` needs.
const PASSES: Passes = Passes {
    optimiser: "function(nvvm-intr-range),require<globals-aa>,\
        cgscc(inline,\
          function(sroa,early-cse<memssa>,simplifycfg,\
            split-blocks<1000>,instcombine<no-verify-fixpoint>,correlated-propagation,\
            loop(loop-rotate),loop-mssa(licm,simple-loop-unswitch),loop(indvars,loop-deletion),\
            plan-local-arrays<768>,unroll-fully<3>,sroa,gvn,\
            split-blocks<1000>,instcombine<no-verify-fixpoint>,dse,simplifycfg),\
          function-attrs),\
        globaldce,\
        function(loop-simplify,step-pointers<8>,\
          plan-unrolling<200>,loop-unroll<O3;no-runtime;no-partial>,sroa,\
          infer-alignment,simplifycfg,\
          split-blocks<1000>,instcombine<no-verify-fixpoint>,div-rem-pairs)",
    // Changing a loop takes time in proportion to its whole function.
    max_loops: 256,
    // Registers have 32 bits, and `instcombine`'s search for what to widen is quadratic.
    widens_to_i64: false,
    // `step-pointers` has done their work, and `slsr` is quadratic.
    skipped: "slsr nary-reassociate canon-freeze loop-reduce",
};

#[derive(Clone, Copy)]
pub(super) struct Nvidia {
    pub(super) chip: &'static Chip,
    pub(super) ptx_version: u32,
}

impl Backend for Nvidia {
    fn machine(&self) -> Machine {
        let (triple, cpu) = (TRIPLE.into(), self.chip.name.into());
        // The next level runs `gvn` twice more, which also joins the split blocks.
        Machine { triple, cpu, features: format!("+ptx{}", self.ptx_version), level: 2 }
    }

    fn passes(&self) -> Passes {
        PASSES
    }

    fn supports(&self, construct: &Construct) -> bool {
        self.first_version_with(construct).is_some()
    }

    fn generate(
        &self,
        module: LlvmModule,
        source: &ir::Module<'_>,
        emit: Emit,
    ) -> Result<Vec<u8>, String> {
        let code = with_safe_file_names(self.lowest_ptx(module)?);
        let ptx = [code, signature::as_ptx_comment(source).into()].concat();
        if emit == Emit::Cubin { ptxas(&ptx, self.chip) } else { Ok(ptx) }
    }
}

impl Nvidia {
    fn first_version_with(self, construct: &Construct) -> Option<u32> {
        let capability = self.chip.capability();
        let rows = SUPPORTED.iter().filter(|row| row.0 <= capability && is_among(construct, row.2));
        rows.map(|row| row.1).min()
    }

    /// PTX of the lowest version that will do, so that the oldest drivers load it.
    fn lowest_ptx(self, mut module: LlvmModule) -> Result<Vec<u8>, String> {
        let set_version = |module: &mut LlvmModule, ptx_version| {
            module.0.pin_mut().set_machine(&Self { ptx_version, ..self }.machine()).map_err(message)
        };
        let needs = module.0.constructs().into_iter().flat_map(|it| self.first_version_with(&it));
        let lowest = needs.fold(self.ptx_version, u32::max);
        if lowest != self.ptx_version {
            set_version(&mut module, lowest)?;
        }
        if module.unknowns(&self).is_empty() {
            return module.emit(&self, FileKind::Assembly);
        }

        // Only LLVM knows what the rest need. The latest version tells whether any will do.
        let mut at = |version| {
            set_version(&mut module, version)?;
            module.emit_in_child(&self, FileKind::Assembly)
        };
        at(lowest).or_else(|failure| {
            let later = &PTX_VERSIONS[PTX_VERSIONS.partition_point(|&it| it <= lowest)..];
            let (&latest, mut untried) = later.split_last().ok_or(failure)?;
            let mut best = at(latest)?;
            while let Some(&version) = untried.get(untried.len() / 2) {
                match at(version) {
                    Ok(code) => (best, untried) = (code, &untried[..untried.len() / 2]),
                    Err(_) => untried = &untried[untried.len() / 2 + 1..],
                }
            }
            Ok(best)
        })
    }
}

/// `ptxas` ends a string at a quotation mark, even an escaped one.
fn with_safe_file_names(ptx: Vec<u8>) -> Vec<u8> {
    let respell = |line: &str| match line.starts_with("\t.file\t") {
        true => line.replace(r"\\", r"\134").replace(r#"\""#, r"\042"),
        false => line.to_owned(),
    };
    String::from_utf8_lossy(&ptx).split_inclusive('\n').map(respell).collect::<String>().into()
}

/// Assembles PTX with NVIDIA's `ptxas`.
fn ptxas(ptx: &[u8], chip: &Chip) -> Result<Vec<u8>, String> {
    let assemble = || {
        let (from, to, cubin) = ("/proc/self/fd/0", "/proc/self/fd/1", in_memory(&[])?);
        let mut command = Command::new("ptxas");
        command.args(["--gpu-name", chip.name, "-o", to, from]);
        Ok(match command.stdin(in_memory(ptx)?).stdout(cubin.try_clone()?).output() {
            Ok(run) if run.status.success() => Ok(fs::read(path_of(&cubin))?),
            Ok(run) => Err(String::from_utf8_lossy(&run.stderr).replace(from, "the code")),
            Err(error) => Err(format!(
                "a cubin needs ptxas on PATH, from CUDA or PyPI's nvidia-cuda-nvcc: {error}"
            )),
        })
    };
    flattened(assemble())
}
