//! A kernel's own vectors. Memory holds each lane's components together, which is the packed form,
//! and `Parts` hold each component's lanes together.
//!
//! A value that was loaded or computed packed has both forms, and LLVM drops the unused one.

use oven_bridge::ir::{Builder, Value};
use oven_stock::Stock;

use crate::target::cpu::gang::{Gang, Lanes, Parts, concatenate, shuffle};

impl<'a> Lanes<'a> {
    /// The parts of a scalar or a vector that all lanes share.
    pub(crate) fn of_uniform(b: Builder<'a>, value: Value<'a>) -> Parts<'a> {
        let Some(count) = value.ty().lanes() else { return vec![Self::uniform(value)] };
        (0..count).map(|i| Self::uniform(b.extract_lane(value, i))).collect()
    }
}

impl<'a> Gang<'a> {
    /// A value that all lanes share, as one thread has it.
    pub(crate) fn of_uniform(&self, b: Builder<'a>, value: Value<'a>) -> Value<'a> {
        let scalars: Vec<_> = self.parts(value).into_iter().map(|part| part.value).collect();
        if value.ty().lanes().is_some() { b.vector_of(&scalars) } else { scalars[0] }
    }

    /// The parts of a value of the kernel, given its packed form.
    pub(crate) fn unpack(
        &mut self,
        b: Builder<'a>,
        value: Value<'a>,
        packed: Value<'a>,
    ) -> Parts<'a> {
        let Some(count) = value.ty().lanes() else { return vec![Lanes::varying(packed)] };
        let component = |i| shuffle(b, [packed; 2], (0..self.lanes).map(|lane| lane * count + i));
        let parts: Parts<'a> = (0..count).map(component).map(Lanes::varying).collect();
        self.packed.insert(parts[0].value, (parts.clone(), packed));
        parts
    }

    /// The packed form, if the value has one already.
    pub(crate) fn packed_form(&self, value: Value<'a>) -> Option<Value<'a>> {
        let parts = self.parts(value);
        self.packed
            .get(&parts[0].value)
            .filter(|(known, _)| *known == parts)
            .map(|&(_, packed)| packed)
    }

    pub(crate) fn pack(&self, b: Builder<'a>, value: Value<'a>) -> Value<'a> {
        if let Some(packed) = self.packed_form(value) {
            return packed;
        }
        let vectors: Vec<_> =
            self.parts(value).into_iter().map(|part| self.vector(b, part)).collect();
        let (count, lanes) = (vectors.len(), self.lanes);
        shuffle(
            b,
            [concatenate(b, vectors); 2],
            (0..lanes * count).map(|element| element % count * lanes + element / count),
        )
    }
}
