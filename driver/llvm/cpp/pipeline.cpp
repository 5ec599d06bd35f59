// Runs LLVM's optimiser and code generator with passes of the caller's choosing.
#include "boundary.h"
#include "passes.h"

#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/PassInfo.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Scalar/LoopUnrollPass.h"

using namespace llvm;

namespace oven {
namespace {

// A target adds most of its passes as objects, which TargetPassConfig::disablePass cannot reach.
struct SkippingPassManager final : legacy::PassManager {
  explicit SkippingPassManager(StringRef names) { names.split(skipped, ' ', -1, false); }

  void add(Pass *pass) override {
    const PassInfo *info = Pass::lookupPassInfo(pass->getPassID());
    if (info && is_contained(skipped, info->getPassArgument()))
      delete pass;
    else
      PassManager::add(pass);
  }

  SmallVector<StringRef> skipped;
};

bool addOwnPass(StringRef text, FunctionPassManager &manager, ArrayRef<PassBuilder::PipelineElement>) {
  auto [name, rest] = text.split('<');
  unsigned number;
  if (!rest.consume_back(">") || rest.getAsInteger(10, number))
    return false;
  if (name == "split-blocks")
    manager.addPass(SplitBlocks{{}, number});
  else if (name == "plan-local-arrays")
    manager.addPass(PlanLocalArrays{{}, number});
  else if (name == "plan-unrolling")
    manager.addPass(PlanUnrolling{{}, number});
  else if (name == "step-pointers")
    manager.addPass(StepPointers{{}, number});
  else if (name == "unroll-fully") // `loop-unroll-full`, which has no way to name its level.
    manager.addPass(createFunctionToLoopPassAdaptor(LoopFullUnrollPass(number)));
  else
    return false;
  return true;
}

void runOptimiser(llvm::Module &ir, TargetMachine &machine, const Passes &passes) {
  DenseMap<std::pair<const Function *, StringRef>, uint32_t> visits;
  PassInstrumentationCallbacks callbacks;
  callbacks.registerShouldRunOptionalPassCallback([&](StringRef pass, Any unit) {
    const Loop *const *loop = any_cast<const Loop *>(&unit);
    return !loop || visits[{(*loop)->getHeader()->getParent(), pass}]++ < passes.max_loops;
  });

  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  PassBuilder builder(&machine, PipelineTuningOptions(), std::nullopt, &callbacks);
  builder.registerLoopAnalyses(loops);
  builder.registerFunctionAnalyses(functions);
  builder.registerCGSCCAnalyses(components);
  builder.registerModuleAnalyses(modules);
  builder.crossRegisterProxies(loops, functions, components, modules);
  builder.registerPipelineParsingCallback(addOwnPass);

  ModulePassManager manager;
  if (Error error = builder.parsePassPipeline(manager, view(passes.optimiser)))
    throw std::runtime_error(toString(std::move(error)));
  // The native widths guide the optimiser, and lay nothing out.
  auto [before, after] = StringRef(ir.getDataLayoutStr()).split("-n16:32:64");
  if (!passes.widens_to_i64)
    ir.setDataLayout((before + "-n16:32" + after).str());
  manager.run(ir, modules);
  ir.setDataLayout(machine.createDataLayout());
}

void checkDiagnostics(const Module &module) {
  if (!module.firstError.empty())
    throw std::runtime_error(module.firstError);
}

std::string generate(const Module &module, const Passes &passes, bool asObject) {
  SmallString<0> code;
  raw_svector_ostream stream(code);
  SkippingPassManager manager(view(passes.skipped));
  auto kind = asObject ? CodeGenFileType::ObjectFile : CodeGenFileType::AssemblyFile;
  if (module.machine->addPassesToEmitFile(manager, stream, nullptr, kind))
    throw std::runtime_error("LLVM has no such output");
  manager.run(*module.ir);
  checkDiagnostics(module);
  return std::string(code);
}

rust::Vec<uint8_t> toRust(StringRef code) {
  rust::Vec<uint8_t> bytes;
  bytes.reserve(code.size());
  copy(code, std::back_inserter(bytes));
  return bytes;
}

} // namespace

std::unique_ptr<Module> optimise(std::unique_ptr<Module> module, const Passes &passes) {
  guarded(module, [&] { runOptimiser(*module->ir, *module->machine, passes); });
  checkDiagnostics(*module);
  return module;
}

rust::Vec<uint8_t> emit(std::unique_ptr<Module> module, const Passes &passes, bool as_object) {
  std::string code;
  guarded(module, [&] { code = generate(*module, passes, as_object); });
  return toRust(code);
}

rust::Vec<uint8_t> emit_in_child(const Module &module, const Passes &passes, bool as_object) {
  return toRust(inChild([&] { return generate(module, passes, as_object); }));
}

} // namespace oven
