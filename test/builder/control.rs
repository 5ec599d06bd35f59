//! Branches, loops and variables.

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
