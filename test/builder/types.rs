//! The types that each operation takes.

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
    assert_refused(k.for_each(Range::new(0, n).unroll(1025), |_| Ok(())), "limit of 1024 copies");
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
    assert_refused(k.load_element(tile, [0, -1]), "index -1 is outside a dimension of 2");
    assert_refused(k.slice(tile, [2]), "index 2 is outside a dimension of 2");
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
