//! `oven.print` and `cf.assert`. Each print becomes a function of its own, which takes C's widest values.

use oven_bridge::Failed;
use oven_bridge::define::{Action, OptionDefinition, PassDefinition, PassRun};
use oven_bridge::ir::{Builder, FloatFormat, Ir, Op, Type, Value};
use oven_dialect::ops::kinds::Dimension;
use oven_dialect::ops::{BlockId, Print, ThreadId};
use oven_dialect::print_format::{self, Conversion, Segment};
use oven_dialect::symbols::Symbols;
use oven_dialect::{DIALECT, Function};
use oven_stock::arith::{CmpFPredicate, CmpIPredicate};
use oven_stock::{Stock, arith, cf, gpu, llvm};

use super::arrays::Tables;
use super::device_modules;
use crate::target::{CHIP, CPU, Processor, Target};

const PRINTF_BUFFER: OptionDefinition = OptionDefinition {
    name: "printf-buffer",
    help: "If true, print on AMD through HIP's buffer. The LLVM module must get llvm.printf.fmts",
};

pub(crate) static PASS: PassDefinition = PassDefinition {
    name: "oven-lower-output",
    summary: "Lower prints, and the assertions that no stock conversion does",
    options: &[CHIP, CPU, PRINTF_BUFFER],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

/// The functions of the C library and of CUDA's driver that the code may call.
const SYSTEM_FUNCTIONS: [&str; 3] = ["dprintf", "vprintf", "__assertfail"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stream {
    Output = 1,
    Error = 2,
}

pub(crate) struct Line<'l> {
    pub(crate) stream: Stream,
    /// Where the print stands in the source.
    pub(crate) place: &'l str,
    pub(crate) segments: Vec<Segment<'l>>,
}

/// How one module of a target prints, and reports a failed assertion.
pub(crate) trait Console<'a> {
    /// Writes the line. Returns its status, which is negative for a failure, if there is one.
    fn write(
        &mut self,
        b: Builder<'a>,
        line: &Line<'_>,
        values: &[Value<'a>],
        texts: &mut Tables<'a>,
    ) -> Option<Value<'a>>;

    /// The type of that status.
    fn status(&self, _: Builder<'a>) -> Option<Type<'a>> {
        None
    }

    /// Returns whether it could. If not, the lost line fails as an assertion does.
    fn report_lost_line(&self, _: Builder<'a>, _: Print<'a>) -> bool {
        false
    }

    /// Whether it takes a bool as a number, and not as the address of its text.
    fn takes_bools(&self) -> bool {
        false
    }

    /// Whether `cf.assert` is for the stock conversion.
    fn leaves_assertions(&self) -> bool {
        false
    }

    /// Tells the runtime of an assertion. Returns the place where that has not been possible.
    fn report(&mut self, b: Builder<'a>, _place_and_message: &[String; 2]) -> Builder<'a> {
        b
    }

    /// Whether a failed assertion says which thread it was.
    fn names_thread(&self) -> bool {
        true
    }

    fn finish(&mut self) {}
}

pub(crate) struct GpuPrintf;

impl<'a> Console<'a> for GpuPrintf {
    fn write(
        &mut self,
        b: Builder<'a>,
        line: &Line<'_>,
        values: &[Value<'a>],
        _: &mut Tables<'a>,
    ) -> Option<Value<'a>> {
        gpu::Printf::build(b, &print_format::in_c(&line.segments), values.to_vec());
        None
    }

    fn leaves_assertions(&self) -> bool {
        true
    }
}

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let (ir, target) = (pass.ir(), Processor::of(pass)?.target());
    let has_buffer = pass.option(PRINTF_BUFFER)?.unwrap_or(false);
    for module in device_modules(ir) {
        let mut ops = module.descendants();
        ops.retain(|op| op.is::<Print>() || op.is::<cf::Assert>());
        let Some(&first) = ops.first() else { continue };
        let (symbols, texts) = (free_system_names(ir, module)?, Tables::new(module));
        let mut printer =
            Printer { target, symbols, texts, console: target.console(first, has_buffer)? };
        for op in ops {
            if let Some(print) = op.cast::<Print>() {
                printer.line(print)?;
            } else if printer.console.leaves_assertions() {
                continue;
            } else {
                printer.fail(Builder::before(op).if_arms(op.operand(0))[1], assertion_texts(op))?;
            }
            ir.erase(op);
        }
        printer.console.finish();
    }
    Ok(())
}

/// The end of the `gpu.module` that the builder is in.
pub(crate) fn at_module_end(b: Builder<'_>) -> Builder<'_> {
    let mut outer = b.block().parent().into_iter().flat_map(Op::ancestors);
    let module = outer.find(|op| op.is::<gpu::Module>()).and_then(Op::body);
    Builder::at_end(module.expect("device code is in a gpu.module"), b.location())
}

/// The block's position and then the thread's, each along x, y and z.
pub(crate) fn position(b: Builder<'_>) -> Vec<Value<'_>> {
    let word = b.context().integer_type(32);
    let block = Dimension::ALL.map(|along| BlockId::build(b, along, word).value());
    [block, Dimension::ALL.map(|along| ThreadId::build(b, along, word).value())].concat()
}

/// Where an assertion stands, and what it says.
pub(crate) fn assertion_texts(op: Op<'_>) -> [String; 2] {
    let place = op
        .location()
        .positions()
        .first()
        .map(|at| format!("{}:{}:{}", at.file, at.line, at.column));
    let message = op.cast().and_then(cf::Assert::msg).unwrap_or_default();
    [place.unwrap_or_else(|| "kernel".into()), message.into()].map(|text| text.replace('\0', " "))
}

fn free_system_names<'a>(ir: &'a Ir, module: Op<'a>) -> Result<Symbols, Failed> {
    let mut symbols = Symbols::of(module);
    for function in Function::all_in(module).filter(|f| SYSTEM_FUNCTIONS.contains(&f.symbol())) {
        let name = function.symbol();
        if function.is_public() || function.body().is_none() {
            let message = format!("print and assert need the name '{name}' for themselves");
            return Err(function.location().error(message));
        }
        ir.rename_symbol(*function, &symbols.fresh(name));
    }
    Ok(symbols)
}

struct Printer<'a> {
    target: &'a dyn Target,
    symbols: Symbols,
    texts: Tables<'a>,
    console: Box<dyn Console<'a> + 'a>,
}

impl<'a> Printer<'a> {
    fn line(&mut self, op: Print<'a>) -> Result<(), Failed> {
        let (b, [place, _]) = (Builder::before(*op), assertion_texts(*op));
        if let Some(status) = self.print(b, (Stream::Output, &place), &op.format(), &op.values())? {
            let [_, lost] = b.if_arms(b.cmpi(CmpIPredicate::Sge, status, b.i32(0)));
            if !self.console.report_lost_line(lost, op) {
                self.fail(lost, [place, "the line of this print is written".into()])?;
            }
        }
        Ok(())
    }

    fn fail(&mut self, b: Builder<'a>, texts: [String; 2]) -> Result<(), Failed> {
        let b = self.console.report(b, &texts);
        let (who, ids) = match self.console.names_thread() {
            true => (" in block [%d, %d, %d], thread [%d, %d, %d]", position(b)),
            false => ("", Vec::new()),
        };
        let [place, message] = texts.each_ref().map(|text| text.replace('%', "%%"));
        let format = format!("{place}: assertion failed{who}: {message}\n");
        self.print(b, (Stream::Error, &texts[0]), &format, &ids)?;
        b.intrinsic("llvm.trap", &[], None);
        Ok(())
    }

    /// The stock conversion puts an `alloca` at each `gpu.printf`, which is static only at a
    /// function's start. Returns the line's status.
    fn print(
        &mut self,
        b: Builder<'a>,
        (stream, place): (Stream, &str),
        format: &str,
        values: &[Value<'a>],
    ) -> Result<Option<Value<'a>>, Failed> {
        let segments = print_format::segments(format).map_err(|fault| b.location().error(fault))?;
        let pairs = print_format::conversions(&segments).into_iter().zip(values);
        let arguments = pairs.map(|(conversion, &value)| self.argument(b, conversion, value));
        let arguments = arguments.collect::<Result<Vec<_>, _>>()?;

        let (name, status) = (self.symbols.fresh("__oven_print"), self.console.status(b));
        let types: Vec<_> = arguments.iter().map(|x| x.ty()).collect();
        let call = b.call(&name, &arguments, status.as_slice());
        Function::build_private(at_module_end(b), &name, &types, status.as_slice(), |b, values| {
            Vec::from_iter(self.console.write(
                b,
                &Line { stream, place, segments },
                values,
                &mut self.texts,
            ))
        });
        Ok(call.results().pop())
    }

    fn argument(
        &mut self,
        b: Builder<'a>,
        conversion: Conversion<'_>,
        x: Value<'a>,
    ) -> Result<Value<'a>, Failed> {
        let (long, double) =
            (b.context().integer_type(64), b.context().float_type(FloatFormat::F64));
        Ok(match conversion.letter {
            'b' if self.target.is_portable() => {
                let message = "printing a bool has no portable form; name the chip with chip=";
                return Err(b.location().error(message));
            }
            'b' if !self.console.takes_bools() => {
                let mut word = |text| b.cast(llvm::PtrToInt, self.texts.text(b, text), long);
                b.select(x, word("True"), word("False"))
            }
            'c' => b.resize(x, b.context().integer_type(32)),
            'd' if x.ty().integer_bits() != Some(1) => b.cast(arith::ExtSI, x, long),
            _ if !x.ty().is_float() => b.cast(arith::ExtUI, x, long),
            _ => {
                // C would show the sign of a NaN, which differs between targets.
                let x = b.cast(arith::ExtF, x, double);
                b.select(b.cmpf(CmpFPredicate::UNO, x, x), b.float(double, f64::NAN), x)
            }
        })
    }
}
