//! What a program compiles to.

use super::*;

fn reverse() -> Source {
    source(|k, out, n| {
        let (tile, i) = (k.shared("tile", DType::I32, &[64])?, k.thread_id(Dimension::X));
        k.store(k.load(out, i)?, tile, i)?;
        k.barrier();
        k.store(k.load(tile, k.sub(n, i)?)?, out, i)
    })
}

#[test]
fn one_program_compiles_for_cuda_and_hip() {
    let source = reverse();
    assert_has(&text(&source, Emit::Ptx, "sm_90"), "bar.sync");
    assert_has(&text(&source, Emit::Amdgcn, "gfx942"), "s_barrier");
    let object = oven::compile(&source, &options(Emit::Hsaco, "gfx1100")).unwrap();
    assert!(object.bytes.starts_with(b"\x7fELF"));
    assert_eq!(object.kernels[0].static_shared_bytes, 256);
}

#[test]
fn printed_mlir_compiles_to_the_same_code() {
    let mlir = text(&reverse(), Emit::Mlir, "sm_90");
    assert_has(&mlir, "oven.barrier");
    let ptx = |source| text(&source, Emit::Ptx, "sm_90");
    assert_eq!(ptx(Source::mlir("k.mlir", mlir)), ptx(reverse()));
}

#[test]
fn locations_name_the_rust_file() {
    let made_here = Program::from(Builder::kernel("k").finish(&[]).unwrap()).into();
    assert_has(&text(&made_here, Emit::Mlir, "sm_90"), &format!("loc({:?}:", file!()));
}

#[test]
fn llvm_ir_has_the_vendors_calling_convention() {
    assert_has(&text(&reverse(), Emit::Llvm, "sm_90"), "ptx_kernel void @k(");
    assert_has(&text(&reverse(), Emit::Llvm, "gfx942"), "amdgpu_kernel void @k(");
}

#[test]
fn llvm_module_is_handed_over() {
    let module = oven::compile_to_llvm(&reverse(), &options(Emit::Mlir, "gfx942")).unwrap();
    // SAFETY: the module is live, and the name ends in a NUL.
    assert!(!unsafe { LLVMGetNamedFunction(module.as_raw(), c"k".as_ptr()) }.is_null());
    assert_eq!(module.to_string(), text(&reverse(), Emit::Llvm, "gfx942"));
}

#[test]
fn llvm_module_needs_a_target() {
    let outcome = oven::compile_to_llvm(&reverse(), &Options::new(Emit::Llvm));
    assert!(matches!(outcome, Err(oven::Error::Options(_))));
}

#[test]
fn empty_program_has_no_code() {
    assert_does_not_compile(&Program::new().into(), "sm_90", "there is no kernel");
}
