#include "llvm_pipeline.h"

#include "llvm_passes.h"
#include "rust_text.h"

#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/PassInfo.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Scalar/LoopUnrollPass.h"

using namespace llvm;

namespace bridge {
namespace {

// A target adds most of its passes as objects, which TargetPassConfig::disablePass cannot reach.
struct SkippingPassManager final : legacy::PassManager {
  explicit SkippingPassManager(rust::Slice<const rust::Str> skipped) : skipped(skipped) {}

  void add(Pass *pass) override {
    const PassInfo *info = Pass::lookupPassInfo(pass->getPassID());
    if (info && any_of(skipped, [&](rust::Str name) { return ref(name) == info->getPassArgument(); }))
      delete pass;
    else
      PassManager::add(pass);
  }

  rust::Slice<const rust::Str> skipped;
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

} // namespace

bool optimise_module(Module &module, TargetMachine &machine, rust::Str passes, uint32_t max_loops) {
  DenseMap<std::pair<const Function *, StringRef>, uint32_t> visits;
  PassInstrumentationCallbacks callbacks;
  callbacks.registerShouldRunOptionalPassCallback([&](StringRef pass, Any unit) {
    const Loop *const *loop = any_cast<const Loop *>(&unit);
    return !loop || visits[{(*loop)->getHeader()->getParent(), pass}]++ < max_loops;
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
  if (errorToBool(builder.parsePassPipeline(manager, ref(passes))))
    return false;
  manager.run(module, modules);
  return true;
}

bool emit_module(Module &module, TargetMachine &machine, bool as_object,
                 rust::Slice<const rust::Str> skipped, rust::Vec<uint8_t> &code) {
  SmallString<0> buffer;
  raw_svector_ostream stream(buffer);
  SkippingPassManager manager(skipped);
  auto kind = as_object ? CodeGenFileType::ObjectFile : CodeGenFileType::AssemblyFile;
  if (machine.addPassesToEmitFile(manager, stream, nullptr, kind))
    return false;
  manager.run(module);
  code.reserve(buffer.size());
  copy(buffer, std::back_inserter(code));
  return true;
}

} // namespace bridge
