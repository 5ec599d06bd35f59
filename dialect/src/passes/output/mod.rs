//! `oven.print` and `cf.assert`. Each print becomes a function of its own, which takes 64-bit values.

mod amd;
mod report;

use oven_bridge::Failed;
use oven_bridge::define::{Action, OptionDefinition, PassDefinition, PassRun};
use oven_bridge::ir::{Attribute, Builder, FloatFormat, Ir, Op, Value};

use super::arrays::Tables;
use super::cpu::report_lost_line;
use super::{CHIP, CPU, device_modules, processor};
use crate::ops::kinds::Dimension;
use crate::ops::{BlockId, Print, ThreadId};
use crate::print_format::{self, Conversion};
use crate::stock::{FloatPredicate, IntPredicate, Stock};
use crate::symbols::Symbols;
use crate::{DIALECT, Function, Processor};
use amd::Amd;
pub use amd::PRINTF_FORMAT;

const PRINTF_BUFFER: OptionDefinition = OptionDefinition {
    name: "printf-buffer",
    help: "If true, print on AMD through HIP's buffer. The LLVM module must get llvm.printf.fmts",
};

pub(super) static PASS: PassDefinition = PassDefinition {
    name: "oven-lower-output",
    summary: "Lower prints, and the assertions that no stock conversion does",
    options: &[CHIP, CPU, PRINTF_BUFFER],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

/// The functions of the C library and of CUDA's driver that the code may call.
const SYSTEM_FUNCTIONS: [&str; 3] = ["dprintf", "vprintf", "__assertfail"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stream {
    Output = 1,
    Error = 2,
}

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let (ir, processor) = (pass.ir(), processor(pass)?);
    let has_buffer = pass.option(PRINTF_BUFFER)?.unwrap_or(false);
    let amd = processor.chip().filter(|chip| chip.is_amd());
    for module in device_modules(ir) {
        let mut ops = module.descendants();
        ops.retain(|op| op.is::<Print>() || op.name() == "cf.assert");
        let Some(first) = ops.first() else { continue };
        if let Some(chip) = amd.filter(|_| !has_buffer) {
            return Err(
                first.error(format!("needs ROCm's device library on {chip}, or the oven command"))
            );
        }
        let mut printer = Printer::new(ir, module, processor)?;
        if amd.is_some() {
            let amd = Amd::new(module, printer.at_end(Builder::before(*first)));
            amd.report.stop_waiting_waves(module);
            printer.amd = Some(amd);
        }
        for op in ops {
            if let Some(print) = op.cast::<Print>() {
                printer.line(print)?;
                ir.erase(op);
            } else if amd.is_some() || processor.is_cpu() {
                printer.require(Builder::before(op), op.operand(0), assertion_texts(op))?;
                ir.erase(op);
            }
        }
        if let Some(amd) = printer.amd {
            amd.report.finish();
        }
    }
    Ok(())
}

/// Makes an `scf.if`, and gives the place in each of its arms.
fn arms<'a>(b: Builder<'a>, condition: Value<'a>) -> [Builder<'a>; 2] {
    let branch = b.op("scf.if").operands([condition]).regions(2).build();
    [0, 1].map(|arm| {
        let end = Builder::at_end(branch.regions()[arm].add_block(), b.location());
        Builder::before(end.op("scf.yield").build())
    })
}

/// The block's position and then the thread's, each along x, y and z.
fn position(b: Builder<'_>) -> Vec<Value<'_>> {
    let word = b.context().integer_type(32);
    let block = Dimension::ALL.map(|along| BlockId::build(b, along, word).value());
    [block, Dimension::ALL.map(|along| ThreadId::build(b, along, word).value())].concat()
}

/// Where an assertion stands, and what it says.
pub(super) fn assertion_texts(op: Op<'_>) -> [String; 2] {
    let place = op
        .location()
        .positions()
        .first()
        .map(|at| format!("{}:{}:{}", at.file, at.line, at.column));
    let message = op.attribute("msg").and_then(Attribute::as_str).unwrap_or_default();
    [place.unwrap_or_else(|| "kernel".into()), message.into()].map(|text| text.replace('\0', " "))
}

struct Printer<'a> {
    module: Op<'a>,
    processor: Processor,
    symbols: Symbols,
    texts: Tables<'a>,
    amd: Option<Amd<'a>>,
    has_declared_dprintf: bool,
}

impl<'a> Printer<'a> {
    fn new(ir: &'a Ir, module: Op<'a>, processor: Processor) -> Result<Self, Failed> {
        let mut symbols = Symbols::of(module);
        for function in Function::all_in(module).filter(|f| SYSTEM_FUNCTIONS.contains(&f.symbol()))
        {
            if function.is_public() || function.body().is_none() {
                let message = format!(
                    "print and assert need the name '{}' for themselves",
                    function.symbol()
                );
                return Err(function.location().error(message));
            }
            ir.rename_symbol(*function, &symbols.fresh(function.symbol()));
        }
        let texts = Tables::new(module);
        Ok(Self { module, processor, symbols, texts, amd: None, has_declared_dprintf: false })
    }

    fn at_end(&self, b: Builder<'a>) -> Builder<'a> {
        Builder::at_end(self.module.body().expect("a module has a block"), b.location())
    }

    /// On the CPU, a line that cannot be written fails as an assertion does.
    fn line(&mut self, op: Print<'a>) -> Result<(), Failed> {
        let (b, [place, _]) = (Builder::before(*op), assertion_texts(*op));
        let Some(status) = self.print(b, (Stream::Output, &place), &op.format(), &op.values())?
        else {
            return Ok(());
        };
        let is_written = b.compare_integers(IntPredicate::Sge, status, b.i32(0));
        let Some(report) = report_lost_line(*op) else {
            return self.require(
                b,
                is_written,
                [place, "the line of this print is written".into()],
            );
        };
        b.if_else(
            is_written,
            &[],
            |_| Vec::new(),
            |b| {
                report(b);
                Vec::new()
            },
        );
        Ok(())
    }

    fn require(
        &mut self,
        b: Builder<'a>,
        condition: Value<'a>,
        texts: [String; 2],
    ) -> Result<(), Failed> {
        let [_, mut b] = arms(b, condition);
        if let Some(Amd { report, .. }) = &mut self.amd {
            let [watched, unwatched] = arms(b, report.is_watched(b));
            report.fail(watched, &texts);
            b = unwatched;
        }
        // On the CPU, only functions outside any block still have assertions.
        let (who, ids) = match self.processor.is_cpu() {
            true => ("", Vec::new()),
            false => (" in block [%d, %d, %d], thread [%d, %d, %d]", position(b)),
        };
        let [place, message] = texts.each_ref().map(|text| text.replace('%', "%%"));
        let format = format!("{place}: assertion failed{who}: {message}\n");
        self.print(b, (Stream::Error, &texts[0]), &format, &ids)?;
        b.intrinsic("llvm.trap", &[], None);
        Ok(())
    }

    /// The stock conversion puts an `alloca` at each `gpu.printf`, which is static only at a
    /// function's start. On the CPU, this gives what `dprintf` does.
    fn print(
        &mut self,
        b: Builder<'a>,
        (stream, place): (Stream, &str),
        format: &str,
        values: &[Value<'a>],
    ) -> Result<Option<Value<'a>>, Failed> {
        let refuse = |fault| b.location().error(fault);
        let (in_c, conversions) = print_format::parse(format).map_err(refuse)?;
        let pairs = conversions.into_iter().zip(values);
        let arguments = pairs.map(|(conversion, &value)| self.argument(b, conversion, value));
        let arguments = arguments.collect::<Result<Vec<_>, _>>()?;

        let (name, types) = (self.symbols.fresh("__oven_print"), arguments.iter().map(|x| x.ty()));
        let status = self.processor.is_cpu().then(|| b.context().integer_type(32));
        let types: Vec<_> = types.collect();
        let function = Function::build(self.at_end(b), &name, &types, status.as_slice());
        function.make_private();
        let call = b.call(&name, &arguments, status.as_slice());
        let entry = function.body().expect("the function was built with a block");
        let b = Builder::at_end(entry, b.location());
        let mut results = Vec::new();
        if let Some(amd) = &mut self.amd {
            let pieces = print_format::pieces(format).map_err(refuse)?;
            amd.print(b, (stream, place), &pieces, &entry.arguments());
        } else if self.processor.is_cpu() {
            results.push(self.call_dprintf(b, stream, &in_c, &entry.arguments()));
        } else {
            let printf = b.op("gpu.printf").attribute("format", b.context().string(&in_c));
            printf.operands(entry.arguments()).build();
        }
        b.op("func.return").operands(results).build();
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
            'b' if self.amd.is_none() => {
                let mut word = |text: &str| match self.processor {
                    Processor::AnyGpu => Err(b
                        .location()
                        .error("printing a bool has no portable form; name the chip with chip=")),
                    _ => Ok(b.cast("llvm.ptrtoint", self.texts.text(b, text), long)),
                };
                b.select(x, word("True")?, word("False")?)
            }
            'd' if x.ty().integer_bits() != Some(1) => b.cast("arith.extsi", x, long),
            _ if !x.ty().is_float() => b.cast("arith.extui", x, long),
            _ => {
                // C would show the sign of a NaN, which differs between targets.
                let x = b.cast("arith.extf", x, double);
                b.select(b.compare_floats(FloatPredicate::Uno, x, x), b.float(double, f64::NAN), x)
            }
        })
    }

    /// It has no buffer, so each text is written at once and whole.
    fn call_dprintf(
        &mut self,
        b: Builder<'a>,
        stream: Stream,
        format: &str,
        values: &[Value<'a>],
    ) -> Value<'a> {
        let (context, name) = (b.context(), SYSTEM_FUNCTIONS[0]);
        let ty = context.parse_type("!llvm.func<i32 (i32, ptr, ...)>");
        if !std::mem::replace(&mut self.has_declared_dprintf, true) {
            let declaration = self.at_end(b).op("llvm.func").attribute("function_type", ty);
            declaration.attribute("sym_name", context.string(name)).regions(1).build();
        }
        let operands = [&[b.i32(stream as i32), self.texts.text(b, format)], values].concat();
        let call = b.llvm_call(&operands, Some(context.integer_type(32)));
        call.set_attribute("callee", context.symbol(name));
        call.set_attribute("var_callee_type", ty.into());
        call.result(0)
    }
}
