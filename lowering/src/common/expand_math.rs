use std::collections::HashMap;

use oven_bridge::Failed;
use oven_bridge::define::{Action, PassDefinition, PassRun};
use oven_bridge::ir::{Builder, Ir, Op, Type, Value};
use oven_dialect::symbols::Symbols;
use oven_dialect::{DIALECT, Function, element_bytes};
use oven_stock::Stock;

use super::device_modules;
use crate::scalar::{self, Expansion, Hardware, Meaning, narrow};
use crate::target::{CHIP, CPU, Processor};

pub(crate) static PASS: PassDefinition = PassDefinition {
    name: "oven-expand-math",
    summary: "Compute math and narrow floats from IEEE operations, with the same bits everywhere",
    options: &[CHIP, CPU],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let (ir, hardware) = (pass.ir(), Processor::of(pass)?.target().hardware());
    for module in device_modules(ir) {
        Expander::new(ir, module, hardware).expand_all(module.descendants());
    }
    // The host has a math library for the rest.
    let on_host = Function::all_in(ir.root()).flat_map(|function| function.descendants());
    let own_ops = on_host.filter(|op| op.dialect() == DIALECT.name).collect();
    Expander::new(ir, ir.root(), Hardware::BASIC).expand_all(own_ops);
    Ok(())
}

/// Whether it is a bool, an integer, a float, or a vector of one dimension.
fn is_flat(ty: Type<'_>) -> bool {
    ty.lanes().is_some() || element_bytes(ty).is_some()
}

/// Writes each expansion once into a module, as a private function that its uses call.
struct Expander<'a> {
    ir: &'a Ir,
    scope: Op<'a>,
    hardware: Hardware,
    symbols: Symbols,
    functions: HashMap<(Expansion, Type<'a>), String>,
}

impl<'a> Expander<'a> {
    fn new(ir: &'a Ir, scope: Op<'a>, hardware: Hardware) -> Self {
        Self { ir, scope, hardware, symbols: Symbols::of(scope), functions: HashMap::new() }
    }

    fn expand_all(&mut self, ops: Vec<Op<'a>>) {
        for op in ops {
            if let Some(value) = self.expand(op) {
                self.ir.replace(op, [value]);
            }
        }
    }

    fn expand(&mut self, op: Op<'a>) -> Option<Value<'a>> {
        let (hardware, b) = (self.hardware, Builder::before(op));
        match scalar::meaning(op, hardware)? {
            Meaning::Primitive(_) => None,
            Meaning::Inline(build) => is_flat(op.result(0).ty()).then(|| build(b, hardware, op)),
            Meaning::Expansion(expansion) => {
                scalar::format_of(op.operand(0)).filter(|format| format.bits() >= 32)?;
                let ty = op.result(0).ty().scalar();
                let callee = self.function(op, expansion, ty);
                Some(b.lane_by_lane(&op.operands(), |x| b.call(callee, x, &[ty]).result(0)))
            }
            Meaning::Widened => {
                let operands: Vec<_> =
                    op.operands().into_iter().map(|x| narrow::widen(b, hardware, x)).collect();
                let ty = op.result(0).ty();
                let wide = if ty.scalar().is_float() { operands[0].ty() } else { ty };
                let copy = b.op(op.name()).operands(operands).attributes(op.attributes());
                let copy = copy.results([wide]).build();
                let expanded = self.expand(copy).inspect(|_| self.ir.erase(copy));
                Some(narrow::round(b, hardware, expanded.unwrap_or(copy.result(0)), ty))
            }
        }
    }

    fn function(&mut self, first_use: Op<'a>, expansion: Expansion, ty: Type<'a>) -> &str {
        self.functions.entry((expansion, ty)).or_insert_with(|| {
            let name = self.symbols.fresh(&format!("__oven_{}_{ty}", expansion.name()));
            let location = first_use.location();
            let b = Builder::at_end(self.scope.body().expect("a module has a block"), location);
            let types = vec![ty; first_use.operand_count()];
            Function::build_private(b, &name, &types, &[ty], |b, x| {
                vec![expansion.emit(b, self.hardware, x)]
            });
            name
        })
    }
}
