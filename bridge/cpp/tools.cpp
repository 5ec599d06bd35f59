// `mlir-opt` and `mlir-lsp-server` with more dialects. These are outside the cxx bridges, so that a
// program that calls neither does not link every dialect of MLIR.
#include "mlir/CAPI/IR.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Support/ToolUtilities.h"
#include "mlir/Target/LLVMIR/Dialect/All.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/ToolOutputFile.h"

#include <csignal>
#include <unistd.h>

namespace {

namespace fs = llvm::sys::fs;

// As in `tool.rs`. Each says why, if it refuses.
struct Limits {
  bool (*acceptsText)(const char *name, const char *text, size_t length);
  bool (*acceptsModule)(const char *name, MlirOperation root);
};

int refuse(const llvm::Twine &message) {
  llvm::errs() << message << "\n";
  return 1;
}

// `MlirOptMain` has no hook between its parser and its verifier, so this reads the input beforehand.
// What does not parse is left for `MlirOptMain` to report.
bool areModulesWithin(Limits limits, llvm::MemoryBufferRef input,
                      const mlir::DialectRegistry &registry, llvm::StringRef splitMarker) {
  mlir::MLIRContext context(registry, mlir::MLIRContext::Threading::DISABLED);
  context.allowUnregisteredDialects();
  auto check = [&](std::unique_ptr<llvm::MemoryBuffer> part, llvm::raw_ostream &) {
    std::string name = part->getBufferIdentifier().str();
    llvm::SourceMgr sources;
    sources.AddNewSourceBuffer(std::move(part), llvm::SMLoc());
    mlir::ScopedDiagnosticHandler silence(&context, [](mlir::Diagnostic &) {});
    mlir::ParserConfig unverified(&context, /*verifyAfterParse=*/false);
    auto module = mlir::parseSourceFile<mlir::ModuleOp>(sources, unverified);
    mlir::SourceMgrDiagnosticHandler report(sources, &context);
    return mlir::success(!module || limits.acceptsModule(name.c_str(), wrap(module->getOperation())));
  };
  auto whole = llvm::MemoryBuffer::getMemBuffer(input);
  return mlir::splitAndProcessBuffer(std::move(whole), check, llvm::nulls(), splitMarker).succeeded();
}

// As MLIR's own, but it drops a byte order mark, has limits, and loses nothing by failing.
int optimise(llvm::StringRef from, llvm::StringRef to, mlir::DialectRegistry &registry,
             const mlir::MlirOptMainConfig &config, Limits limits) {
  std::string fault;
  auto input = mlir::openInputFile(from, &fault);
  if (!input)
    return refuse(fault);
  llvm::StringRef text = input->getBuffer();
  std::string name = input->getBufferIdentifier().str();
  text.consume_front("\xEF\xBB\xBF");
  if (!limits.acceptsText(name.c_str(), text.data(), text.size()))
    return 1;
  input = llvm::MemoryBuffer::getMemBufferCopy(text, name);
  if (!areModulesWithin(limits, *input, registry, config.inputSplitMarker()))
    return 1;

  // A file that exists is replaced only by a whole output.
  llvm::SmallString<128> old;
  bool replaces = to != "-" && fs::is_regular_file(to) && !fs::real_path(to, old);
  std::string draft = replaces ? (old + "." + llvm::Twine(getpid())).str() : to.str();
  auto output = mlir::openOutputFile(draft, &fault);
  if (!output)
    return refuse(fault);
  bool succeeded = mlir::MlirOptMain(output->os(), std::move(input), registry, config).succeeded();
  output->os().flush();
  std::error_code error = output->os().error();
  output->os().clear_error();
  if (succeeded && replaces && !error) {
    if (auto permissions = fs::getPermissions(old))
      fs::setPermissions(draft, *permissions);
    error = fs::rename(draft, old);
  }
  // A reader such as `head` has all that it wants.
  if (error && error != std::errc::broken_pipe)
    return refuse("error: cannot write " + (to == "-" ? "standard output" : to) + ": " + error.message());
  if (succeeded)
    output->keep();
  return succeeded ? 0 : 1;
}

mlir::DialectRegistry &withAllDialects(MlirDialectRegistry raw) {
  mlir::DialectRegistry &registry = *unwrap(raw);
  mlir::registerAllDialects(registry);
  mlir::registerAllExtensions(registry);
  mlir::registerAllGPUToLLVMIRTranslations(registry);
  return registry;
}

} // namespace

extern "C" int bridge_opt_main(int argc, char **argv, const char *overview,
                               MlirDialectRegistry raw, Limits limits) {
  mlir::registerAllPasses();
  mlir::DialectRegistry &registry = withAllDialects(raw);
  auto [from, to] = mlir::registerAndParseCLIOptions(argc, argv, overview, registry);
  auto config = mlir::MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return mlir::asMainReturnCode(mlir::MlirOptMain(argc, argv, from, to, registry));
  llvm::InitLLVM handlers(argc, argv, /*InstallPipeSignalExitHandler=*/false);
  std::signal(SIGXFSZ, SIG_IGN); // LLVM would report a crash, where the write has only failed.
  return optimise(from, to, registry, config, limits);
}

extern "C" int bridge_lsp_main(int argc, char **argv, MlirDialectRegistry raw) {
  return mlir::asMainReturnCode(mlir::MlirLspServerMain(argc, argv, withAllDialects(raw)));
}
