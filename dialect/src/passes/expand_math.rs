use std::collections::HashMap;

use oven_bridge::Failed;
use oven_bridge::define::{Action, PassDefinition, PassRun};
use oven_bridge::ir::{Builder, Ir, Op, Type, Value};

use super::device_modules;
use crate::scalar::{self, Expansion, Meaning};
use crate::stock::Stock;
use crate::symbols::Symbols;
use crate::{DIALECT, Function, element_bytes};

pub(super) static PASS: PassDefinition = PassDefinition {
    name: "oven-expand-math",
    summary: "Compute math functions from IEEE operations and fma, the same way for every target",
    options: &[],
    dialect: &DIALECT,
    action: Action::Pass(run),
};

fn run(pass: &mut PassRun<'_>) -> Result<(), Failed> {
    let ir = pass.ir();
    for module in device_modules(ir) {
        Expander::new(ir, module).expand_all(module.descendants())?;
    }
    // The host has a math library for the rest.
    let on_host = Function::all_in(ir.root()).flat_map(|function| function.descendants());
    let own_ops = on_host.filter(|op| op.dialect() == DIALECT.name).collect();
    Expander::new(ir, ir.root()).expand_all(own_ops)
}

fn is_expansion(op: Op<'_>) -> bool {
    matches!(scalar::meaning(op), Some(Meaning::Expansion(_)))
}

/// Whether it is a bool, an integer, a float, or a vector of one dimension.
fn is_flat(ty: Type<'_>) -> bool {
    ty.lanes().is_some() || element_bytes(ty).is_some()
}

/// Writes each expansion once into a module, as a private function that its uses call.
struct Expander<'a> {
    ir: &'a Ir,
    scope: Op<'a>,
    symbols: Symbols,
    functions: HashMap<(Expansion, Type<'a>), String>,
}

impl<'a> Expander<'a> {
    fn new(ir: &'a Ir, scope: Op<'a>) -> Self {
        Self { ir, scope, symbols: Symbols::of(scope), functions: HashMap::new() }
    }

    fn expand_all(mut self, ops: Vec<Op<'a>>) -> Result<(), Failed> {
        for op in ops {
            match self.expand(op) {
                Some(value) => self.ir.replace(op, [value]),
                None if op.dialect() == DIALECT.name && is_expansion(op) => {
                    return Err(op.error(format!("cannot be lowered for {}", op.result(0).ty())));
                }
                None => {}
            }
        }
        Ok(())
    }

    fn expand(&mut self, op: Op<'a>) -> Option<Value<'a>> {
        let (meaning, b) = (scalar::meaning(op)?, Builder::before(op));
        let expansion = match meaning {
            Meaning::Primitive(_) => return None,
            Meaning::Inline(build) => return is_flat(op.result(0).ty()).then(|| build(b, op)),
            Meaning::Expansion(expansion) => expansion,
        };
        let format = scalar::format_of(op.operand(0))?;
        let working = b.context().float_type(expansion.working_format(format)?);
        let callee = self.function(op, expansion, working);
        let ty = op.result(0).ty();
        let compute = |operands: Vec<Value<'a>>| {
            let widened: Vec<_> =
                operands.iter().map(|&x| b.cast("arith.extf", x, working)).collect();
            b.cast("arith.truncf", b.call(callee, &widened, &[working]).result(0), ty.scalar())
        };
        let Some(lanes) = ty.lanes() else { return Some(compute(op.operands())) };
        let lane = |i| compute(op.operands().into_iter().map(|x| b.extract_lane(x, i)).collect());
        Some(b.vector_of(&(0..lanes).map(lane).collect::<Vec<_>>()))
    }

    fn function(&mut self, first_use: Op<'a>, expansion: Expansion, ty: Type<'a>) -> &str {
        self.functions.entry((expansion, ty)).or_insert_with(|| {
            let name = self.symbols.fresh(&format!("__oven_{}_{ty}", expansion.name()));
            let location = first_use.location();
            let b = Builder::at_end(self.scope.body().expect("a module has a block"), location);
            let function = Function::build(b, &name, &vec![ty; first_use.operand_count()], &[ty]);
            function.make_private();
            let entry = function.body().expect("the function was built with a block");
            let b = Builder::at_end(entry, location);
            b.op("func.return").operands([expansion.emit(b, &entry.arguments())]).build();
            name
        })
    }
}
