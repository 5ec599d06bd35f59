// Lets Rust act before and after any pass, through MLIR's handler for actions.
#include "pass.h"

#include "oven-bridge/src/ffi/pass.rs.h"
#include "rust_text.h"

#include "mlir/CAPI/IR.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/Pass/Pass.h"

using namespace mlir;

namespace bridge {
namespace {

void handle(function_ref<void()> perform, const tracing::Action &action) {
  if (action.getTag() != PassExecutionAction::tag)
    return perform();
  const auto &execution = static_cast<const PassExecutionAction &>(action);
  rust::String name = toRust(execution.getPass().getArgument());
  wrap_pass_hook(name, wrap(execution.getOp()), false);
  perform();
  wrap_pass_hook(name, wrap(execution.getOp()), true);
}

} // namespace

void enable_pass_wrappers(MlirDialectRegistry registry) {
  unwrap(registry)->addExtension(+[](MLIRContext *context, BuiltinDialect *) {
    if (!context->hasActionHandler())
      context->registerActionHandler(handle);
  });
}

} // namespace bridge
