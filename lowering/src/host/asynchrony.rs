//! Runs each region of the `async` dialect where it stands. Its types are gone by now.

use oven_bridge::Failed;
use oven_bridge::ir::{Builder, Ir, Op, Value};
use oven_stock::{Stock, r#async, func};

pub(super) fn run_in_order(ir: &Ir) -> Result<(), Failed> {
    // From the back, so that an op's regions are done before it moves them.
    for op in super::ops(ir).into_iter().rev().filter(|op| op.dialect() == "async") {
        let b = Builder::before(op);
        let token = || b.zero(ir.context().index_type());
        match op.name() {
            r#async::Execute => inline(ir, op, token()),
            r#async::Yield => {}
            r#async::Await => ir.replace(op, op.operands()),
            r#async::AddToGroup if op.result(0).is_used() => {
                return Err(op.error("cannot be lowered where its rank is used"));
            }
            r#async::AddToGroup | r#async::AwaitAll => ir.erase(op),
            r#async::CreateGroup => ir.replace(op, [token()]),
            r#async::Return => {
                // A function's own token is no operand.
                let function = op.parent().and_then(Op::cast::<r#async::Func>);
                let results = function.and_then(|it| it.function_type()?.signature());
                let has_token = results.is_some_and(|it| it.1.len() > op.operand_count());
                func::Return::build(b, has_token.then(token).into_iter().chain(op.operands()));
                ir.erase(op);
            }
            r#async::Call => {
                let call = b.op(func::Call).operands(op.operands()).attributes(op.attributes());
                let call = call.results(op.results().into_iter().map(Value::ty)).build();
                ir.replace(op, call.results());
            }
            r#async::Func => {
                ir.move_blocks(op, b.op(func::Func).attributes(op.attributes()).regions(1).build());
                ir.erase(op);
            }
            _ => return Err(op.error("needs MLIR's own async runtime")),
        }
    }
    Ok(())
}

fn inline<'a>(ir: &'a Ir, execute: Op<'a>, token: Value<'a>) {
    let body = execute.body().expect("the verifier asks for a block");
    let end = body.terminator().expect("a block has a terminator");
    // The values follow the tokens that it waits for.
    for (argument, value) in body.arguments().iter().rev().zip(execute.operands().iter().rev()) {
        argument.replace_uses(*value);
    }
    for op in body.ops().into_iter().filter(|&op| op != end) {
        Builder::before(execute).move_op(op);
    }
    ir.replace(execute, [token].into_iter().chain(end.operands()));
}
