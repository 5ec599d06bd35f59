//! The vocabulary of atomics.

use oven_dialect::builder::Order;

use super::Frame;
use super::arguments::{Argument, Arguments};
use crate::fault::{Fault, Result};
use crate::names::vocabulary::Atomic;
use crate::object::Object;

pub(super) fn order(argument: Option<Argument>) -> Result<Order> {
    let named = |object: &Object| {
        let name = object.text("an order such as \"acquire\"")?;
        Order::named(&name).ok_or_else(|| {
            let known = Order::ALL.map(|order| format!("{:?}", order.name())).join(", ");
            Fault::new(format!("{name:?} is not an order")).help(format!("the orders are {known}"))
        })
    };
    argument.map_or(Ok(Order::Relaxed), |argument| argument.apply(named))
}

impl Frame<'_, '_> {
    pub(super) fn atomic(&self, atomic: Atomic, arguments: Arguments) -> Result<Object> {
        Ok(match atomic {
            Atomic::Fence => {
                arguments.exactly([]).map(|[]| self.b.fence()).map(|()| Object::NONE)?
            }
            Atomic::Load => {
                let ([p, i], [given]) = arguments.take(["p", "i"], ["order"])?;
                let (memory, offset) = self.address(&p, &i, 1)?;
                self.b.atomic_load(memory, offset, order(given)?)?.into()
            }
            Atomic::Cas => {
                let ([p, i, expected, v], [given]) =
                    arguments.take(["p", "i", "expected", "v"], ["order"])?;
                let (memory, offset) = self.address(&p, &i, 1)?;
                let [expected, value] = [expected, v].map(|it| self.stored(&it, memory.dtype()));
                self.b.atomic_cas(memory, offset, expected?, value?, order(given)?)?.into()
            }
            Atomic::Update(_) | Atomic::Store => {
                let ([p, i, v], [given]) = arguments.take(["p", "i", "v"], ["order"])?;
                let (memory, offset) = self.address(&p, &i, 1)?;
                let (value, order) = (self.stored(&v, memory.dtype())?, order(given)?);
                match atomic {
                    Atomic::Update(update) => {
                        self.b.atomic_update(update, memory, offset, value, order)?.into()
                    }
                    _ => {
                        self.b.atomic_store(memory, offset, value, order).map(|()| Object::NONE)?
                    }
                }
            }
        })
    }
}
