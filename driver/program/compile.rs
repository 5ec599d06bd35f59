//! Splits a program into host code and device code, and compiles each.

use std::collections::{HashMap, HashSet};

use oven_bridge::Failed;
use oven_bridge::ir::{Builder, Context, Ir, Module, Op, Type, Value};
use oven_dialect::Function;
use oven_dialect::analysis::References;
use oven_dialect::attributes::BLOCK;
use oven_lowering::host::{self, KernelLaunch, Runtime};
use oven_lowering::pipelines::{self, Unmarked};
use oven_lowering::{constant_block, device_modules};
use oven_stock::{Stock, cf, func, llvm};

use super::imports::{self, ACCESSES, ALLOCATED, ASSERTION, LAUNCH};
use super::{Checkable, Host, Loadable, Program, Returned, Site, names};
use crate::check::Instrumented;
use crate::compile::{instrument_module, lower_to_llvm_dialect, with_module};
use crate::specialise::keep_only;
use crate::{Emit, Error, InstructionSet, Kernel, Options, Source, Target, codegen, kernel};

/// Compiles a program for the options' target. It is `None` if the source has no such entry.
pub(crate) fn compile(
    source: &Source,
    options: &Options,
    entry: &str,
) -> Result<Option<Program<Loadable>>, Error> {
    build(source, options, entry, |module| {
        let Some(target) = options.target.filter(|_| kernel::outlined(module).next().is_some())
        else {
            return Ok((Vec::new(), None));
        };
        let kernels = lower_to_llvm_dialect(module, source, options)?;
        Ok((kernels, Some(codegen::generate_or_recall(module, target, options.emit, options)?)))
    })
}

/// Likewise for the checker.
pub(crate) fn instrument(
    source: &Source,
    options: &Options,
    entry: &str,
) -> Result<Option<Program<Checkable>>, Error> {
    build(source, options, entry, |module| {
        let alone = |kernel: Function<'_>| {
            let mut module = module.clone();
            keep_only(&module, kernel.symbol()).map_err(|fault| kernel.location().error(fault))?;
            instrument_module(&mut module, source, options)
        };
        let all: Vec<Instrumented> =
            kernel::outlined(module).map(alone).collect::<Result<_, _>>()?;
        Ok((all.iter().map(|it| it.kernel.clone()).collect(), all))
    })
}

fn build<D>(
    source: &Source,
    options: &Options,
    entry: &str,
    compile_device: impl FnOnce(&mut Module<'_>) -> Result<(Vec<Kernel>, D), Failed>,
) -> Result<Option<Program<D>>, Error> {
    Context::register_host_passes();
    let (parts, warnings) = with_module(source, options, |module| {
        let Some(function) = function_named(module, entry) else { return Ok(None) };
        keep_reachable(module, function);
        module.run(&pipelines::separation(Unmarked::Exported))?;
        names::name_parameters(module, source);
        let sites = detach(module)?;

        let mut host = module.clone();
        device_modules(&host).into_iter().for_each(|op| host.erase(op));
        host::members(module).into_iter().for_each(|op| module.erase(op));
        let (kernels, device) = compile_device(module)?;

        let pipeline = host::to_llvm(host.root());
        host.run(&pipeline)?;
        host::check(host.root())?;
        let result = export_entry(&host, entry)?;
        let imports = imports::bind(&host)?;
        // The code holds an address in this process, so no cache may have it.
        let (target, uncached) = (Target::Cpu(InstructionSet::Host), Options::new(Emit::So));
        let code = codegen::generate_or_recall(&host, target, Emit::So, &uncached)?;
        Ok(Some((Host { kernels, code, entry: entry.into(), result, imports, sites }, device)))
    })?;
    Ok(parts.map(|(host, device)| Program { host, device, warnings }))
}

fn function_named<'a>(ir: &'a Ir, name: &str) -> Option<Op<'a>> {
    let is_host_function = |op: &Op<'_>| {
        op.body().is_some()
            && Function::of(*op).map_or(op.is::<llvm::Func>(), |it| !it.is_marked_kernel())
    };
    ir.body().ops().into_iter().filter(is_host_function).find(|op| op.symbol_name() == Some(name))
}

/// What is left is private, and so is neither a kernel nor an exported device function.
fn keep_reachable<'a>(ir: &'a Ir, entry: Op<'a>) {
    let nameless = ir.body().ops().into_iter().filter(|op| op.symbol_name().is_none());
    erase_unused(ir, ir.root(), nameless.chain(device_modules(ir)).chain([entry]));
    Function::all_in(ir.root())
        .filter(|it| !it.is_marked_kernel())
        .for_each(Function::make_private);
}

fn erase_unused<'a>(ir: &'a Ir, scope: Op<'a>, roots: impl IntoIterator<Item = Op<'a>>) {
    let used: HashSet<_> = References::of(scope).reachable(roots).into_iter().collect();
    let unused = scope.children().into_iter().rev().filter(|op| !used.contains(op));
    unused.for_each(|op| ir.erase(op));
}

/// Turns the launches and the assertions into calls, and drops the kernels that nothing launches.
fn detach(ir: &Ir) -> Result<Vec<Site>, Failed> {
    let mut calls = Calls { sites: Vec::new(), blocks: HashMap::new() };
    host::detach(ir, &mut calls)?;
    let ops = host::members(ir).into_iter().flat_map(Op::descendants);
    for assertion in ops.filter_map(Op::cast::<cf::Assert>) {
        let b = Builder::before(*assertion);
        let site = calls.site(b, assertion.msg().unwrap_or_default());
        b.if_arms(assertion.arg())[1].call(ASSERTION, &[site], &[]);
        ir.erase(*assertion);
    }

    let (context, b) = (ir.context(), Builder::at_end(ir.body(), ir.root().location()));
    let types = [context.integer_type(64), context.pointer_type(0)];
    for (name, count) in [(LAUNCH, 2), (ALLOCATED, 1), (ACCESSES, 1), (ASSERTION, 1)] {
        func::Func::build(b, name, context.function_type(&types[..count], &[]))
            .with_sym_visibility("private");
    }
    for (kernel, &shape) in &calls.blocks {
        if let Some(shape) = shape.filter(|_| kernel.block_shape().is_none()) {
            kernel.set_attribute(BLOCK.name, context.i32_array(&shape));
        }
    }
    for module in device_modules(ir) {
        erase_unused(ir, module, calls.blocks.keys().map(|kernel| **kernel));
    }
    Ok(calls.sites)
}

struct Calls<'a> {
    sites: Vec<Site>,
    /// The block shape of each launched kernel, if all its launches have the same constant one.
    blocks: HashMap<Function<'a>, Option<[i32; 3]>>,
}

impl<'a> Calls<'a> {
    fn site(&mut self, b: Builder<'a>, text: &str) -> Value<'a> {
        self.sites.push(Site { positions: b.location().positions(), text: text.into() });
        b.i64(self.sites.len() as i64 - 1)
    }
}

impl<'a> Runtime<'a> for Calls<'a> {
    fn launch(&mut self, b: Builder<'a>, launch: &KernelLaunch<'a>) {
        let KernelLaunch { op, kernel, shape, shared_bytes, arguments } = launch;
        let block = constant_block([op.block_size_x(), op.block_size_y(), op.block_size_z()]);
        let known = self.blocks.entry(*kernel).or_insert(block);
        *known = block.filter(|_| *known == block);
        let words = [&shape[..], &[*shared_bytes], &arguments.concat()].concat();
        b.call(LAUNCH, &[self.site(b, kernel.symbol()), host::store_words(b, &words)], &[]);
    }

    fn allocated(&mut self, b: Builder<'a>, address: Value<'a>) {
        b.call(ALLOCATED, &[address], &[]);
    }

    fn accesses(&mut self, b: Builder<'a>, address: Value<'a>) {
        b.call(ACCESSES, &[address], &[]);
    }
}

fn export_entry(ir: &Ir, name: &str) -> Result<Returned, Failed> {
    use Returned::*;
    let entry = function_named(ir, name).and_then(Op::cast::<llvm::Func>);
    let entry =
        entry.ok_or_else(|| ir.root().location().error(format!("'{name}' is device code")))?;
    entry.with_linkage(ir.context().parse_attribute("#llvm.linkage<external>"));
    let returning =
        |result: &str| -> Type<'_> { ir.context().parse_type(&format!("!llvm.func<{result} ()>")) };
    let kinds = [("void", Nothing), ("i32", I32), ("i64", I64), ("f32", F32), ("f64", F64)];
    let kind =
        kinds.into_iter().find(|(result, _)| entry.function_type() == Some(returning(result)));
    let fault = "a program's entry takes nothing, and returns at most an i32, i64, f32 or f64";
    kind.map(|(_, kind)| kind).ok_or_else(|| entry.location().error(fault))
}
