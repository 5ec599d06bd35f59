//! The public builder: what its programs compile to, and how it refuses misuse.

use std::fmt::Debug;
use std::fs;
use std::process::Command;

use llvm_sys::core::LLVMGetNamedFunction;
use oven::builder::{
    AddressSpace, Builder, DType, Dimension, Function, Math, Number, Program, Range, Result, Type,
    Value,
};
use oven::{Emit, Options, Source};

/// A kernel `k(out: ptr[i32], n: i32)` under construction.
fn start() -> (Builder, Value, Value) {
    let k = Builder::kernel("k");
    let out = k.parameter("out", Type::pointer(DType::I32)).unwrap();
    let n = k.parameter("n", DType::I32).unwrap();
    (k, out, n)
}

fn kernel(body: impl FnOnce(&Builder, Value, Value) -> Result<()>) -> Result<Function> {
    let (k, out, n) = start();
    body(&k, out, n)?;
    k.finish(&[])
}

fn source(body: impl FnOnce(&Builder, Value, Value) -> Result<()>) -> Source {
    Program::from(kernel(body).unwrap()).into()
}

fn options(emit: Emit, chip: &str) -> Options {
    Options::new(emit).target(chip.parse().unwrap())
}

fn text(source: &Source, emit: Emit, chip: &str) -> String {
    String::from_utf8(oven::compile(source, &options(emit, chip)).unwrap().bytes).unwrap()
}

#[track_caller]
fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "no {wanted:?} in:\n{text}");
}

/// Runs one thread in LLVM's interpreter. The answer is an exit status, so it must fit a byte.
#[track_caller]
fn assert_computes(expected: u8, body: impl FnOnce(&Builder) -> Result<Value>) {
    const MAIN: &str = "define i32 @main() {
        %out = alloca i32
        call ptx_kernel void @k(ptr %out, i32 0)
        %answer = load i32, ptr %out
        ret i32 %answer
    }";
    let source = source(|k, out, _| k.store(body(k)?, out, 0));
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text(&source, Emit::Llvm, "sm_90") + MAIN).unwrap();
    let mut lli = Command::new(concat!(env!("MLIR_SYS_220_PREFIX"), "/bin/lli"));
    let run =
        lli.args(["--jit-kind=mcjit", "--force-interpreter"]).arg(file.path()).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&run.stderr), "");
    assert_eq!(run.status.code(), Some(expected.into()));
}

#[track_caller]
fn assert_refused(outcome: Result<impl Debug>, message: &str) {
    assert_has(&outcome.unwrap_err().message, message);
}

#[track_caller]
fn assert_does_not_compile(source: &Source, chip: &str, message: &str) {
    let target: oven::Target = chip.parse().unwrap();
    let error = oven::compile(source, &options(target.loadable(), chip)).unwrap_err();
    assert_has(&error.to_string(), message);
}

mod outputs {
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
        assert_has(&text(&reverse(), Emit::Mlir, "sm_90"), &format!("loc({:?}:", file!()));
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
}

mod calls {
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
}

mod control {
    use super::*;

    /// Lets `body` append digits to a number, which then shows what ran and in which order.
    fn digits(
        k: &Builder,
        body: impl FnOnce(&dyn Fn(Value) -> Result<()>) -> Result<()>,
    ) -> Result<Value> {
        let number = k.variable(0)?;
        body(&|digit| k.set(number, k.add(k.mul(k.get(number)?, 10)?, digit)?))?;
        k.get(number)
    }

    fn skip_2_and_stop_at_5(k: &Builder, i: Value) -> Result<()> {
        k.if_then(k.equal(i, 2)?, || k.continue_loop())?;
        k.if_then(k.equal(i, 5)?, || k.break_loop()).map(drop)
    }

    #[test]
    fn for_breaks_and_continues() {
        assert_computes(134, |k| {
            digits(k, |append| {
                k.for_each(Range::new(1, 9), |i| skip_2_and_stop_at_5(k, i).and(append(i)))
            })
        });
    }

    #[test]
    fn while_breaks_and_continues() {
        assert_computes(134, |k| {
            digits(k, |append| {
                let counter = k.variable(0)?;
                let body = || {
                    let i = k.add(k.get(counter)?, 1)?;
                    k.set(counter, i)?;
                    skip_2_and_stop_at_5(k, i)?;
                    append(i)
                };
                k.while_loop(|| k.less(k.get(counter)?, 9), body)
            })
        });
    }

    #[test]
    fn continue_keeps_a_negative_step() {
        assert_computes(31, |k| {
            digits(k, |append| {
                let range = Range::new(3, 0).step(-1);
                k.for_each(range, |i| skip_2_and_stop_at_5(k, i).and(append(i)))
            })
        });
    }

    #[test]
    fn label_is_left_from_any_depth() {
        assert_computes(1, |k| {
            digits(k, |append| {
                k.labelled(|done| {
                    k.for_each(Range::new(1, 4), |i| {
                        append(i)?;
                        k.for_each(Range::new(1, 4), |_| k.leave(done))
                    })
                })
            })
        });
    }

    #[test]
    fn break_at_a_place_leaves_the_loop_around_that_place() {
        assert_computes(12, |k| {
            digits(k, |append| {
                k.for_each(Range::new(1, 3), |i| {
                    let mut inner = None;
                    k.for_each(Range::new(0, 3), |_| {
                        inner = Some(k.place());
                        Ok(())
                    })?;
                    k.at(inner.unwrap(), || k.break_loop())?;
                    append(i)
                })
            })
        });
    }

    #[test]
    fn cleared_place_can_be_filled_again() {
        assert_computes(23, |k| {
            digits(k, |append| {
                let (place, digit) = (k.place(), |number| append(k.constant(DType::I32, number)?));
                digit(3)?;
                k.at(place, || digit(1))?;
                k.clear(place)?;
                k.at(place, || digit(2))
            })
        });
    }

    #[test]
    fn jump_needs_a_loop() {
        let (k, ..) = start();
        assert_refused(k.break_loop(), "not in a loop");
        assert_refused(k.continue_loop(), "not in a loop");
    }

    #[test]
    fn label_is_not_left_from_outside_its_body() -> Result<()> {
        let (k, ..) = start();
        assert_refused(k.leave(k.labelled(Ok)?), "only from its body");
        Ok(())
    }

    #[test]
    fn condition_cannot_jump_out_of_its_loop() -> Result<()> {
        let (k, _, n) = start();
        k.labelled(|outer| {
            let mut inside = None;
            let condition = || {
                assert_refused(k.leave(outer), "cannot jump out");
                inside = Some(k.place());
                k.less(n, 0)
            };
            k.while_loop(condition, || Ok(()))?;
            assert_refused(k.at(inside.unwrap(), || k.leave(outer)), "cannot jump out");
            Ok(())
        })
    }
}

mod scope {
    use super::*;

    #[test]
    fn nothing_crosses_between_functions() -> Result<()> {
        let ((k, out, n), (other, pointer, foreign)) = (start(), start());
        let message = "belongs to another function";
        assert_refused(k.add(n, foreign), message);
        assert_refused(k.store(foreign, out, 0), message);
        assert_refused(k.address(pointer), message);
        assert_refused(k.abs(other.constant(DType::U8, 1)?), message);
        assert_refused(k.get(other.variable(0)?), message);
        assert_refused(k.clear(other.place()), message);
        assert_refused(other.labelled(|label| k.leave(label)), "only from its body");
        assert_refused(Builder::function("f").finish(&[foreign]), message);
        Ok(())
    }

    #[test]
    fn value_and_variable_end_with_their_branch() -> Result<()> {
        let ((k, _, n), mut made) = (start(), None);
        let branch = k.if_then(k.less(n, 0)?, || {
            made = Some((k.neg(n)?, k.variable(n)?));
            Ok(())
        })?;
        let (value, variable) = made.unwrap();
        assert_refused(branch.otherwise(|| k.neg(value).map(drop)), "has ended");
        assert_refused(k.neg(value), "has ended");
        assert_refused(k.set(variable, 1), "has ended");
        Ok(())
    }

    #[test]
    fn index_ends_with_its_loop() -> Result<()> {
        let ((k, out, n), mut index) = (start(), None);
        k.for_each(Range::new(0, n), |i| {
            index = Some(i);
            Ok(())
        })?;
        assert_refused(k.load(out, index.unwrap()), "has ended");
        Ok(())
    }

    #[test]
    fn place_sees_no_later_value() -> Result<()> {
        let (k, _, n) = start();
        let outer = k.place();
        let (inner, later) = k.at(outer, || Ok((k.place(), k.neg(n)?)))?;
        let last = k.neg(later)?;
        assert_refused(k.at(outer, || k.neg(last)), "is made only after this place");
        assert_refused(k.at(inner, || k.neg(later)), "is made only after this place");
        Ok(())
    }

    #[test]
    fn clearing_a_place_drops_all_that_was_made_there() -> Result<()> {
        let (k, _, n) = start();
        let place = k.place();
        let (value, variable, inner) =
            k.at(place, || Ok((k.neg(n)?, k.variable(n)?, k.place())))?;
        let nested = k.at(inner, || k.neg(n))?;
        k.clear(place)?;
        assert_refused(k.neg(value), "has been cleared");
        assert_refused(k.neg(nested), "has been cleared");
        assert_refused(k.get(variable), "has been cleared");
        assert_refused(k.at(inner, || Ok(())), "has been cleared");
        Ok(())
    }

    #[test]
    fn clearing_a_value_that_is_already_used_fails_the_compilation() {
        let source = source(|k, out, n| {
            let place = k.place();
            k.store(k.at(place, || k.neg(n))?, out, 0)?;
            k.clear(place)
        });
        assert_does_not_compile(&source, "sm_90", "never made");
    }

    #[test]
    fn place_is_not_cleared_from_inside() {
        let (k, ..) = start();
        let place = k.place();
        assert_refused(k.at(place, || k.clear(place)), "from inside");
    }
}

mod types {
    use super::*;

    #[test]
    fn nothing_is_converted_unasked() -> Result<()> {
        let (k, out, n) = start();
        let (unsigned, float) = (k.convert(n, DType::U32)?, k.convert(n, DType::F32)?);
        assert_refused(k.add(n, unsigned), "must be i32, not u32");
        assert_refused(k.store(float, out, 0), "must be i32, not f32");
        assert_refused(k.set(k.variable(n)?, float), "must be i32, not f32");
        assert_refused(k.if_then(n, || Ok(())).map(drop), "must be bool, not i32");
        assert_refused(k.while_loop(|| Ok(n), || Ok(())), "must be bool, not i32");
        Ok(())
    }

    #[test]
    fn literal_of_any_rust_type_adapts_if_it_fits() -> Result<()> {
        let (k, _, n) = start();
        let byte = k.convert(n, DType::U8)?;
        assert_eq!(k.add(byte, [0; 3].len())?.dtype(), DType::U8);
        assert_refused(k.add(byte, 256_u16), "256 does not fit u8");
        assert_refused(k.add(n, 0.5), "0.5 does not fit i32");
        Ok(())
    }

    #[test]
    fn operator_needs_its_kind_of_operand() -> Result<()> {
        let (k, out, n) = start();
        let (float, flag) = (k.convert(n, DType::F32)?, k.less(n, 0)?);
        assert_refused(k.add(out, out), "expected a number");
        assert_refused(k.add(flag, flag), "arithmetic needs numbers");
        assert_refused(k.div(n, n), "needs floats");
        assert_refused(k.not(float), "needs integers");
        assert_refused(k.shl(float, 1), "needs integers");
        assert_refused(k.select(n, 1, 2), "cannot choose");
        assert_refused(k.math(Math::Sqrt, [n]), "needs floats");
        assert_refused(k.math(Math::Fma, [float]), "takes 3 operands, not 1");
        assert_refused(k.bitcast(n, DType::I64), "keeps the size");
        assert_refused(k.bitcast(out, DType::I64), "cannot be bit cast");
        Ok(())
    }

    #[test]
    fn range_needs_integers_and_a_positive_hint() {
        let (k, _, n) = start();
        assert_refused(k.for_each(Range::new(0.0, 1.0), |_| Ok(())), "needs integers");
        assert_refused(k.for_each(Range::new(0, n).unroll(0), |_| Ok(())), "0 times");
    }

    #[test]
    fn access_must_match_its_memory() -> Result<()> {
        let (k, out, n) = start();
        let tile = k.shared("tile", DType::I32, &[2, 2])?;
        let table = k.table(DType::I32, &[1], &[Number::Integer(1)])?;
        assert_refused(k.load(n, 0), "expected a pointer");
        assert_refused(k.load(out, 0.5), "must be an integer");
        assert_refused(k.load_element(tile, [0]), "needs 2 indices, not 1");
        assert_refused(k.slice(tile, [0, 0]), "has no slice at 2 indices");
        assert_refused(k.store(1, table, 0), "cannot be written");
        assert_refused(k.store_vector(n, out, 0, None), "must be a vector");
        Ok(())
    }

    #[test]
    fn array_needs_a_possible_shape() {
        let (k, ..) = start();
        assert_refused(k.local(DType::I32, &[]), "1 to 8 dimensions");
        assert_refused(k.local(DType::I32, &[0]), "empty dimension");
        assert_refused(k.shared("huge", DType::I32, &[u32::MAX; 8]), "smaller than 2 GiB");
        assert_refused(k.table(DType::I32, &[2], &[]), "has room for 2, not 0");
    }

    #[test]
    fn vector_has_2_to_16_lanes() -> Result<()> {
        let (k, out, n) = start();
        assert_refused(k.vector([n]), "2 to 16 lanes, not 1");
        assert_refused(k.load_vector(out, 0, 17, None), "2 to 16 lanes, not 17");
        assert_refused(k.lane(k.splat(n, 2)?, 2), "has no lane 2");
        assert_refused(k.lane(n, 0), "has no lanes");
        Ok(())
    }
}

mod signatures {
    use super::*;

    #[test]
    fn kernel_is_something_that_a_launch_can_start() {
        let (k, _, n) = start();
        let shared = Type::Pointer(DType::F32, AddressSpace::Shared);
        assert_refused(k.parameter("p", shared), "a launch cannot pass");
        assert_refused(k.fix_block([64, 64, 1]), "the block");
        assert_refused(k.finish(&[n]), "a kernel returns nothing");
    }

    #[test]
    fn device_function_makes_no_promise_about_a_launch() {
        let f = Builder::function("f");
        assert_refused(f.fix_block([1; 3]), "only a kernel");
        assert_refused(f.restrict(), "only a kernel");
    }

    #[test]
    fn names_are_present_and_distinct() -> Result<()> {
        let empty = kernel(|_, _, _| Ok(()))?;
        assert_refused(Program::from(empty.clone()).add(empty), "'k' is defined twice");
        assert_refused(start().0.parameter("n", DType::I32), "a name of its own");
        assert_refused(Builder::kernel("").finish(&[]), "needs a name");
        Ok(())
    }
}

mod on_the_cpu {
    use oven::builder::{Reduction, Scope};
    use oven_runtime::{Backend, Device, Launch};

    use super::*;

    fn library(source: &Source) -> Vec<u8> {
        oven::compile(source, &options(Emit::So, "cpu")).unwrap().bytes
    }

    #[test]
    fn a_kernel_takes_blocks_of_any_shape() {
        let code = library(&source(|k, out, n| {
            let row = k.mul(k.thread_id(Dimension::Y), k.block_size(Dimension::X))?;
            let t = k.add(row, k.thread_id(Dimension::X))?;
            let tile = k.shared("tile", DType::I32, &[1024])?;
            k.store(t, tile, t)?;
            k.barrier();
            k.store(k.load(tile, k.sub(n, t)?)?, out, t)
        }));
        let device = Device::open(Backend::Cpu, 0).unwrap();
        let kernel = device.load(&code).unwrap().kernel("k").unwrap();
        for [x, y] in [[1, 1], [33, 3], [32, 32], [5, 7]] {
            let (out, last) = (device.allocate(4 * (x * y) as usize).unwrap(), (x * y) as i32 - 1);
            let launch = Launch::new([1; 3], [x, y, 1]);
            // SAFETY: the buffer has an element for each thread.
            unsafe { kernel.launch(&launch, &[(&out).into(), last.into()]) }.unwrap();
            let expected: Vec<_> = (0..=last).rev().flat_map(i32::to_le_bytes).collect();
            assert_eq!(out.read().unwrap(), expected);
        }
    }

    #[test]
    fn warps_span_the_rows_of_a_block_of_any_shape() {
        let code = library(&source(|k, out, _| {
            let t = k.add(k.mul(k.warp_id(), 32)?, k.lane_id())?;
            let total = k.reduce(Scope::Block, Reduction::Sum, k.thread_id(Dimension::Y))?;
            k.store(k.add(total, k.scan(Scope::Warp, k.constant(DType::I32, 1)?)?)?, out, t)
        }));
        let device = Device::open(Backend::Cpu, 0).unwrap();
        let kernel = device.load(&code).unwrap().kernel("k").unwrap();
        for [x, y] in [[1, 1], [33, 3], [32, 32], [5, 7]] {
            let out = device.allocate(4 * (x * y) as usize).unwrap();
            let launch = Launch::new([1; 3], [x, y, 1]);
            // SAFETY: the buffer has an element for each thread.
            unsafe { kernel.launch(&launch, &[(&out).into(), 0.into()]) }.unwrap();
            let expected = (0..x * y).map(|t| x * y * (y - 1) / 2 + t % 32 + 1);
            assert_eq!(
                out.read().unwrap(),
                expected.flat_map(u32::to_le_bytes).collect::<Vec<_>>()
            );
        }
    }

    #[test]
    fn a_device_function_is_a_c_function() {
        let f = Builder::function("scaled_exp2");
        let (x, n) = (f.parameter("x", DType::F32).unwrap(), f.parameter("n", DType::I32).unwrap());
        let y = f.mul(f.math(Math::Exp2, [x]).unwrap(), f.convert(n, DType::F32).unwrap()).unwrap();
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, library(&Program::from(f.finish(&[y]).unwrap()).into())).unwrap();
        // SAFETY: the library is ours, and the function has this type.
        let result = unsafe {
            let library = libloading::Library::new(file.path()).unwrap();
            library.get::<extern "C" fn(f32, i32) -> f32>(b"scaled_exp2").unwrap()(3.0, -5)
        };
        assert_eq!(result, -40.0);
    }
}
