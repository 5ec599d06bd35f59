//! Where a value may be used.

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
    let (value, variable, inner) = k.at(place, || Ok((k.neg(n)?, k.variable(n)?, k.place())))?;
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
