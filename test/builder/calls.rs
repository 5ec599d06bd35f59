//! Calls of device functions and of foreign code.

use super::*;

const I32: Option<Type> = Some(Type::Scalar(DType::I32));

fn constant_function(name: &str, number: i32) -> Result<Function> {
    let f = Builder::function(name);
    let result = f.constant(DType::I32, number)?;
    f.finish(&[result])
}

fn calling_external() -> Source {
    source(|k, out, n| k.store(k.call_external("outside", &[n], I32)?.unwrap(), out, 0))
}

fn calling_intrinsic(name: &str) -> Source {
    source(|k, out, n| k.store(k.call_intrinsic(name, &[n], I32)?.unwrap(), out, 0))
}

#[test]
fn helpers_of_one_name_stay_apart() {
    assert_computes(12, |k| {
        let [three, four] = [constant_function("k", 3)?, constant_function("k", 4)?];
        k.mul(k.call(&three, &[])?[0], k.call(&four, &[])?[0])
    });
}

#[test]
fn external_function_is_left_to_the_linker() {
    assert_has(&text(&calling_external(), Emit::Ptx, "sm_90"), ".extern .func");
    assert_has(&text(&calling_external(), Emit::Llvm, "gfx942"), "declare i32 @outside(i32)");
}

#[test]
fn code_object_cannot_leave_a_function_undefined() {
    assert_does_not_compile(&calling_external(), "gfx942", "outside");
}

#[test]
fn external_function_has_one_type() {
    let source = source(|k, out, n| {
        k.call_external("outside", &[n], None)?;
        k.call_external("outside", &[out], None).map(drop)
    });
    assert_does_not_compile(&source, "sm_90", "'outside' is called both as");
}

#[test]
fn intrinsic_becomes_each_vendors_instruction() {
    let source = calling_intrinsic("llvm.bitreverse");
    assert_has(&text(&source, Emit::Ptx, "sm_90"), "brev.b32");
    assert_has(&text(&source, Emit::Amdgcn, "gfx942"), "s_brev_b32");
}

#[test]
fn unknown_or_mistyped_intrinsic_is_an_error() {
    assert_does_not_compile(&calling_intrinsic("llvm.nothing"), "sm_90", "llvm.nothing");
    assert_does_not_compile(&calling_intrinsic("llvm.sqrt"), "sm_90", "llvm.sqrt");
    assert_does_not_compile(&calling_intrinsic("llvm.fshl"), "sm_90", "llvm.fshl");
}

#[test]
fn other_vendors_intrinsic_is_an_error() {
    let source = calling_intrinsic("llvm.amdgcn.readfirstlane");
    assert_does_not_compile(&source, "sm_90", "llvm.amdgcn.readfirstlane");
}

#[test]
fn call_must_match_its_callee() -> Result<()> {
    let ((k, out, n), f) = (start(), Builder::function("f"));
    f.parameter("x", DType::I32)?;
    let f = f.finish(&[])?;
    assert_refused(k.call(&f, &[n, n]), "'f' takes 1 argument, not 2");
    assert_refused(k.call(&f, &[out]), "must be i32, not ptr[i32]");
    assert_refused(k.call(&kernel(|_, _, _| Ok(()))?, &[out, n]), "cannot be called");
    Ok(())
}

#[test]
fn foreign_call_needs_a_proper_name_and_no_array() -> Result<()> {
    let (k, ..) = start();
    assert_refused(k.call_external("two words", &[], None), "an assembler can spell");
    assert_refused(k.call_external("", &[], None), "an assembler can spell");
    assert_refused(k.call_intrinsic("trap", &[], None), "starts with 'llvm.'");
    assert_refused(k.call_external("f", &[k.local(DType::I32, &[2])?], None), "address");
    Ok(())
}
