//! The ops that give a memref.

use oven_bridge::Failed;
use oven_bridge::ir::{Builder, MemRefType, Op, Value, if_static};
use oven_dialect::memref_type;
use oven_dialect::ops::{self, Advance};
use oven_stock::{Stock, builtin, memref};

use super::Importer;
use super::view::{View, index};

impl<'a> Importer<'a> {
    /// The memref is one that [`memref_type`] accepts.
    pub(super) fn view(&mut self, value: Value<'a>) -> Result<View<'a>, Failed> {
        if let Some(known) = self.views.get(&value) {
            return Ok(known.clone());
        }
        let ty = memref_type(value.ty()).expect("the caller has checked the type");
        let Some(op) = value.defining_op() else {
            return Err(value.location().error("a memref cannot be an argument of this region"));
        };
        let view = match self.derive(op, value, ty.clone())? {
            Some(view) => {
                self.replaced.extend((value == op.result(0)).then_some(op));
                view
            }
            None => {
                self.leave(op)?;
                View::of_stock(Builder::after(op), value, ty)
            }
        };
        self.views.insert(value, view.clone());
        Ok(view)
    }

    fn derive(
        &mut self,
        op: Op<'a>,
        result: Value<'a>,
        ty: MemRefType<'a>,
    ) -> Result<Option<View<'a>>, Failed> {
        let (b, operands) = (Builder::before(op), op.operands());
        if let Some(base) = self.storage.allocate(op, &ty)? {
            return Ok(Some(View::whole(b, ty, base, &[])));
        }
        let types: Vec<_> = operands.iter().map(|operand| operand.ty()).collect();
        if op.is::<builtin::UnrealizedConversionCast>() && types == View::field_types(&ty) {
            return Ok(Some(View::new(b, ty, operands[1], &operands[2..])));
        }
        if let Some(made) = op.cast::<ops::View>() {
            let numbers =
                made.numbers().into_iter().map(|it| b.resize(it, b.context().index_type()));
            let numbers: Vec<_> = [index(b, 0)].into_iter().chain(numbers).collect();
            return Ok(Some(View::new(b, ty, made.start(), &numbers)));
        }
        let position = op.results().iter().position(|&own| own == result).unwrap_or_default();
        let Some(&source) = operands.get(position).filter(|it| memref_type(it.ty()).is_some())
        else {
            return Ok(None);
        };
        let source = self.view(source)?;
        Ok(Some(match op.name() {
            memref::Cast | memref::AssumeAlignment | memref::DistinctObjects => {
                View::new(b, ty, source.base, source.numbers())
            }
            memref::MemorySpaceCast => View::new(b, ty, source.pointer(b), source.numbers()),
            memref::ExtractStridedMetadata => {
                let numbers = op.results().into_iter().skip(1).zip(source.numbers().to_vec());
                self.replacements.extend(numbers);
                View::whole(b, ty, source.base, &[])
            }
            memref::ReinterpretCast => {
                let mut dynamic = operands[1..].iter().copied();
                let lists = ["static_offsets", "static_sizes", "static_strides"].into_iter();
                let numbers = lists.filter_map(|name| op.attribute(name)?.as_i64_array()).flatten();
                let number = |it| if_static(it).map(|it| index(b, it)).or_else(|| dynamic.next());
                View::new(b, ty, source.base, &Vec::from_iter(numbers.filter_map(number)))
            }
            memref::View => {
                let (bytes, byte) = (source.pointer(b), source.ty.element);
                let base = Advance::build(b, bytes, operands[1], byte, bytes.ty()).pointer();
                View::whole(b, ty, base, &operands[2..])
            }
            memref::Reshape if memref_type(types[1]).is_some() => {
                let shape = self.view(operands[1])?;
                let dynamic = (0..).zip(&ty.sizes).filter(|(_, size)| size.is_none());
                let size = |(at, _)| {
                    b.resize(self.load(b, &shape, &[index(b, at)]), b.context().index_type())
                };
                let sizes: Vec<_> = dynamic.map(size).collect();
                View::whole(b, ty, source.base, &sizes)
            }
            memref::Transpose => {
                let order = op.cast().and_then(memref::Transpose::permutation);
                let order = order.and_then(|it| it.as_permutation()).unwrap_or_default();
                let permuted =
                    |list: &[Value<'a>]| Vec::from_iter(order.iter().map(|&at| list[at]));
                let (sizes, strides) = (permuted(source.sizes()), permuted(source.strides()));
                View::new(b, ty, source.base, &[&source.numbers()[..1], &sizes, &strides].concat())
            }
            _ => return Ok(None),
        }))
    }
}
