//! What a kernel tells the host.

use oven_stock::cf;

use super::error::{refuse, require};
use super::{Builder, DType, Operand, Result, Type, Value};
use crate::ops::Print;
use crate::print_format;

impl Builder {
    /// Writes to the host's standard output. The format is [`oven.print`](crate::ops::Print)'s, which
    /// is C's without lengths.
    ///
    /// ```
    /// # use oven_dialect::builder::*;
    /// let k = Builder::kernel("hello");
    /// k.print("thread %d is here\n", &[k.thread_id(Dimension::X)])?;
    /// # Ok::<(), Error>(())
    /// ```
    pub fn print(&self, format: &str, values: &[Value]) -> Result<()> {
        let describe = |fault| format!("print {fault}");
        let kinds = values.iter().map(|value| match value.ty {
            Type::Scalar(DType::Bool) => Ok(print_format::Operand::Bool),
            Type::Scalar(dtype) if dtype.is_float() => Ok(print_format::Operand::Float),
            Type::Scalar(_) => Ok(print_format::Operand::Integer),
            other => refuse!("print shows scalars, not a {other}"),
        });
        print_format::check(format, &kinds.collect::<Result<Vec<_>>>()?).map_err(describe)?;
        let conversions =
            print_format::conversions(&print_format::segments(format).map_err(describe)?);
        let widened =
            values.iter().zip(conversions).map(|(&value, conversion)| match value.dtype() {
                DType::U64 if conversion.letter == 'd' => {
                    refuse!("a u64 is printed by '%u', not '%d'")
                }
                dtype if dtype.is_unsigned() => self.convert(value, DType::U64),
                dtype if dtype.is_float() && dtype.bits() < 32 => self.convert(value, DType::F32),
                _ => Ok(value),
            });
        let format = format.to_owned();
        self.effect([&widened.collect::<Result<Vec<_>>>()?, &[]], move |b, x| {
            Print::build(b, x.to_vec(), format.clone());
        })
    }

    /// Fails the launch unless the condition holds, naming the position, the block and the thread.
    pub fn assert(&self, condition: impl Into<Operand>, message: &str) -> Result<()> {
        let condition = self.typed(condition, DType::Bool.into(), "a condition")?;
        require!(!message.contains('\0'), "a message cannot hold a NUL character");
        let message = message.to_owned();
        self.effect([&[condition], &[]], move |b, x| {
            cf::Assert::build(b, x[0], &message);
        })
    }
}
