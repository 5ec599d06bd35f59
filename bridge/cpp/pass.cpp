#include "pass.h"

#include "oven-bridge/src/ffi/pass.rs.h"
#include "rust_text.h"

#include "mlir/CAPI/IR.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

#include <deque>

using namespace mlir;

namespace bridge {
namespace {

// One string option for each that the definition declares. Rust interprets the values.
template <typename Option> class StringOptions {
public:
  template <typename Owner> StringOptions(Owner &owner, const PassDefinition &definition) {
    for (size_t i = 0; i < definition.option_count(); ++i)
      options.emplace_back(owner, ref(definition.option_name(i)),
                           llvm::cl::desc(ref(definition.option_help(i))));
  }

  rust::Vec<rust::String> values() const {
    rust::Vec<rust::String> values;
    for (const Option &option : options)
      values.push_back(toRust(option.getValue()));
    return values;
  }

private:
  std::deque<Option> options;
};

struct PipelineOptions : detail::PassOptions {
  explicit PipelineOptions(const PassDefinition &definition) : strings(*this, definition) {}
  StringOptions<Option<std::string>> strings;
};

void registerPipeline(const PassDefinition &definition) {
  auto build = [&definition](OpPassManager &manager, StringRef text,
                             function_ref<LogicalResult(const Twine &)> error) {
    PipelineOptions options(definition);
    std::string fault;
    llvm::raw_string_ostream faultStream(fault);
    if (failed(options.parseFromString(text, faultStream)))
      return error(fault);
    rust::String expansion;
    if (!definition.expand_hook(options.strings.values(), expansion))
      return error(std::string(expansion));
    if (failed(parsePassPipeline(std::string(expansion), manager, faultStream)))
      return error(fault);
    return success();
  };
  auto describe = [&definition](function_ref<void(const detail::PassOptions &)> visit) {
    visit(PipelineOptions(definition));
  };
  registerPassPipeline(ref(definition.name()), ref(definition.summary()), build, describe);
}

} // namespace

struct RawPass final : OperationPass<ModuleOp> {
  explicit RawPass(const PassDefinition &definition)
      : OperationPass(TypeID::getFromOpaquePointer(&definition)), definition(definition),
        options(*this, definition) {}

  StringRef getName() const override { return getArgument(); }
  StringRef getArgument() const override { return ref(definition.name()); }
  StringRef getDescription() const override { return ref(definition.summary()); }

  // MLIR copies the option values afterwards.
  std::unique_ptr<Pass> clonePass() const override { return std::make_unique<RawPass>(definition); }

  void getDependentDialects(DialectRegistry &registry) const override {
    definition.register_dialect_hook(wrap(&registry));
  }

  void runOnOperation() override {
    if (!definition.run_hook(*this, wrap(getOperation().getOperation()), options.values()))
      signalPassFailure();
  }

  using OperationPass::runPipeline;

  const PassDefinition &definition;
  StringOptions<Option<std::string>> options;
};

void register_pass(const PassDefinition &definition) {
  if (definition.is_pipeline())
    registerPipeline(definition);
  else
    registerPass([&definition] { return std::make_unique<RawPass>(definition); });
}

bool run_nested_pipeline(RawPass &pass, rust::Str pipeline, MlirOperation op) {
  OpPassManager manager(unwrap(op)->getName());
  std::string fault;
  llvm::raw_string_ostream faultStream(fault);
  if (failed(parsePassPipeline(ref(pipeline), manager, faultStream))) {
    emitError(unwrap(op)->getLoc(), fault);
    return false;
  }
  // Only the outermost pass manager loads the dialects that its passes make ops of. A pass from Rust
  // runs on the whole module, so no other thread uses the context now.
  DialectRegistry needed;
  manager.getDependentDialects(needed);
  unwrap(op)->getContext()->appendDialectRegistry(needed);
  for (StringRef name : needed.getDialectNames())
    unwrap(op)->getContext()->getOrLoadDialect(name);
  return succeeded(pass.runPipeline(manager, unwrap(op)));
}

} // namespace bridge
