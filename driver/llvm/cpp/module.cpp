#include "boundary.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

#include <mutex>

using namespace llvm;

namespace oven {
namespace {

// cmake/Linking.cmake chooses the back ends that a static program has.
void registerTargets() {
  InitializeAllTargets();
  InitializeAllTargetMCs();
  InitializeAllAsmPrinters();
  InitializeAllAsmParsers();
}

void keepFirstError(const DiagnosticInfo *diagnostic, void *text) {
  raw_string_ostream stream(*static_cast<std::string *>(text));
  DiagnosticPrinterRawOStream printer(stream);
  if (diagnostic->getSeverity() == DS_Error && stream.tell() == 0)
    diagnostic->print(printer);
}

} // namespace

std::unique_ptr<Module> new_module(const Machine &machine) {
  auto module = std::make_unique<Module>();
  module->context = std::make_unique<LLVMContext>();
  module->context->setDiagnosticHandlerCallBack(keepFirstError, &module->firstError);
  module->set_machine(machine);
  module->parse("");
  return module;
}

Module::~Module() = default;

void Module::set_machine(const Machine &description) {
  std::shared_lock lock(globalState);
  static std::once_flag registered;
  std::call_once(registered, registerTargets);
  Triple triple(std::string(description.triple));
  std::string error;
  const Target *target = TargetRegistry::lookupTarget(triple, error);
  if (!target)
    throw std::runtime_error(error);
  auto level = CodeGenOpt::getLevel(description.level).value();
  machine.reset(target->createTargetMachine(triple, view(description.cpu), view(description.features),
                                            {}, Reloc::PIC_, std::nullopt, level));
}

void Module::adopt(uint8_t *contents) {
  std::unique_ptr<llvm::Module> adopted(reinterpret_cast<llvm::Module *>(contents));
  adopted->setDataLayout(machine->createDataLayout());
  adopted->setTargetTriple(machine->getTargetTriple());
  std::string faults;
  raw_string_ostream stream(faults);
  if (verifyModule(*adopted, &stream))
    throw std::runtime_error(faults);
  ir = std::move(adopted);
}

void Module::parse(rust::Str text) {
  SMDiagnostic error;
  std::unique_ptr<llvm::Module> parsed = parseAssemblyString(std::string(text), error, *context);
  if (!parsed)
    throw std::runtime_error(error.getMessage().str());
  adopt(reinterpret_cast<uint8_t *>(parsed.release()));
}

rust::String Module::print() const {
  std::string text;
  raw_string_ostream(text) << *ir;
  return rust::String::lossy(text);
}

void Module::add_flag(rust::Str key, uint32_t value) {
  if (!ir->getModuleFlag(view(key)))
    ir->addModuleFlag(llvm::Module::Error, view(key), value);
}

void Module::list_strings(rust::Str prefix, rust::Str metadata) {
  for (GlobalVariable &global : ir->globals()) {
    auto *text = global.isDeclaration() ? nullptr : dyn_cast<ConstantDataArray>(global.getInitializer());
    if (text && text->isString() && global.getName().starts_with(view(prefix)))
      ir->getOrInsertNamedMetadata(view(metadata))
          ->addOperand(MDNode::get(*context, MDString::get(*context, text->getAsString())));
  }
}

} // namespace oven
