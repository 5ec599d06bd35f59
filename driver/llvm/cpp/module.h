// What Rust calls. src/lib.rs describes each function. An error is an exception.
#pragma once

#include "rust/cxx.h"

#include <memory>

namespace llvm {
class LLVMContext;
class Module;
class TargetMachine;
} // namespace llvm

namespace oven {

struct Construct;
struct Machine;
struct Passes;

struct Module {
  ~Module();
  void set_machine(const Machine &description);
  uint8_t *raw_context() const { return reinterpret_cast<uint8_t *>(context.get()); }
  uint8_t *raw() const { return reinterpret_cast<uint8_t *>(ir.get()); }
  void adopt(uint8_t *contents);
  void parse(rust::Str text);
  rust::String print() const;
  void add_flag(rust::Str key, uint32_t value);
  void list_strings(rust::Str prefix, rust::Str metadata);
  rust::Vec<Construct> constructs() const;

  std::string firstError;
  std::unique_ptr<llvm::LLVMContext> context;
  std::unique_ptr<llvm::Module> ir;
  std::unique_ptr<llvm::TargetMachine> machine;
};

std::unique_ptr<Module> new_module(const Machine &machine);
std::unique_ptr<Module> optimise(std::unique_ptr<Module> module, const Passes &passes);
rust::Vec<uint8_t> emit(std::unique_ptr<Module> module, const Passes &passes, bool as_object);
rust::Vec<uint8_t> emit_in_child(const Module &module, const Passes &passes, bool as_object);
void link_elf(rust::Slice<const rust::Str> arguments);
void exit_on_crash(rust::Str message);

} // namespace oven
