// Finds what one of LLVM's code generators may answer with a fatal error or a crash. Odd types and
// recursion are refused long before.
#include "boundary.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>

using namespace llvm;

namespace oven {
namespace {

bool isUnusual(const Instruction &it) {
  auto isWide = [](const Value *value) { return value->getType()->getScalarSizeInBits() > 64; };
  if (auto *local = dyn_cast<AllocaInst>(&it))
    return !local->isStaticAlloca() || *local->getAllocationSizeInBits(it.getDataLayout()) >> 33;
  if (auto *call = dyn_cast<CallInst>(&it))
    return call->isMustTailCall() || (call->hasOperandBundles() && !call->getIntrinsicID());
  if (it.isAtomic() || it.isIntDivRem() || isa<SIToFPInst, UIToFPInst, FPToSIInst, FPToUIInst>(it))
    return isWide(&it) || any_of(it.operand_values(), isWide);
  return isa<InvokeInst, CallBrInst, IndirectBrInst, ResumeInst, VAArgInst>(it);
}

bool isUnusual(const GlobalValue &global) {
  if (auto *function = dyn_cast<Function>(&global))
    return function->hasFnAttribute("target-cpu") || function->hasFnAttribute("target-features") ||
           function->hasGC() || function->hasPersonalityFn() ||
           !(function->hasKernelCallingConv() || function->getCallingConv() <= CallingConv::Fast);
  auto *variable = dyn_cast<GlobalVariable>(&global);
  return !variable || global.isThreadLocal() || global.hasAppendingLinkage() || global.hasSection();
}

struct Survey {
  void add(const std::string &name) { families[name] = name; }

  void visit(const Value *value) {
    auto *pointer = dyn_cast<PointerType>(value->getType()->getScalarType());
    if (pointer && seen.insert(pointer).second)
      add(formatv("addrspace({0})", pointer->getAddressSpace()));
    auto *conversion = dyn_cast<AddrSpaceCastOperator>(value);
    if (conversion && conversion->getSrcAddressSpace() && conversion->getDestAddressSpace())
      add("addrspacecast");
    if (auto *assembly = dyn_cast<InlineAsm>(value))
      add(formatv("asm({0}){1}", assembly->getConstraintString(), assembly->getAsmString()));
    if (isa<ConstantExpr, ConstantAggregate>(value) && seen.insert(value).second)
      for_each(cast<User>(value)->operand_values(), [&](const Value *part) { visit(part); });
  }

  void visitInstruction(const Instruction &it) {
    visit(&it);
    for_each(it.operand_values(), [&](const Value *operand) { visit(operand); });
    if (isUnusual(it))
      add(it.getOpcodeName());
    // The one intrinsic whose flags decide: a GPU has only an approximation of it.
    if (auto *call = dyn_cast<CallInst>(&it))
      if (call->getIntrinsicID() == Intrinsic::tanh && !call->hasApproxFunc())
        add("llvm.tanh");
    if (std::optional<SyncScope::ID> scope = getAtomicSyncScopeID(&it))
      add(formatv("syncscope({0})", it.getContext().getSyncScopeName(*scope).value_or("")));
  }

  SmallPtrSet<const void *, 32> seen;
  std::map<std::string, std::string> families;
};

} // namespace

rust::Vec<Construct> Module::constructs() const {
  Survey survey;
  if (!ir->getModuleInlineAsm().empty())
    survey.add("module asm");
  for (const GlobalValue &global : ir->global_values())
    if (isUnusual(global))
      survey.add("@" + global.getName().str());
  for (const GlobalVariable &variable : ir->globals())
    if (variable.hasInitializer() && !isa<UndefValue>(variable.getInitializer()))
      survey.add(formatv("{0}({1})", variable.getInitializer()->needsRelocation() ? "relocation" : "data",
                         variable.getAddressSpace()));
  for (const Function &function : *ir) {
    if (function.getIntrinsicID() && !function.use_empty())
      survey.families[function.getName().str()] = Intrinsic::getBaseName(function.getIntrinsicID());
    for (const Instruction &instruction : instructions(function))
      survey.visitInstruction(instruction);
  }
  rust::Vec<Construct> found;
  for (const auto &[name, family] : survey.families)
    found.push_back({rust::String::lossy(name), rust::String::lossy(family)});
  return found;
}

} // namespace oven
