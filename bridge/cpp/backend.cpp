#include "backend.h"

#include "oven-bridge/src/ffi/backend.rs.h"
#include "rust_text.h"

#include "lld/Common/Driver.h"
#include "llvm/Support/ErrorHandling.h"

#include <atomic>
#include <csetjmp>
#include <csignal>
#include <mutex>
#include <shared_mutex>
#include <unistd.h>

LLD_HAS_DRIVER(elf)

namespace bridge {
namespace {

// lld resets LLVM's global options, which code generation reads.
std::shared_mutex globalOptions;

struct Recovery {
  std::jmp_buf resume;
  rust::String &reason;
};
thread_local Recovery *recovery = nullptr;

// llvm::CrashRecoveryContext would do this only with signal handlers for the whole process.
void onFatalError(void *, const char *reason, bool) {
  if (!recovery) {
    llvm::errs() << "LLVM ERROR: " << reason << "\n";
    return;
  }
  recovery->reason = toRust(reason);
  std::longjmp(recovery->resume, 1);
}

// The text is a Rust static. Only the thread that starts the work changes this, between steps.
llvm::StringRef crashMessage;

void onCrash(int) {
  static std::atomic_flag reported = ATOMIC_FLAG_INIT;
  while (reported.test_and_set())
    pause();
  (void)!write(STDERR_FILENO, crashMessage.data(), crashMessage.size());
  _exit(1);
}

} // namespace

bool run_until_fatal_error(Job &job, rust::String &reason) {
  static std::once_flag installed;
  std::call_once(installed, [] { llvm::install_fatal_error_handler(onFatalError); });

  std::shared_lock lock(globalOptions);
  Recovery here{{}, reason};
  recovery = &here;
  if (setjmp(here.resume)) {
    recovery = nullptr;
    return false;
  }
  job.run();
  recovery = nullptr;
  return true;
}

bool link_elf(rust::Slice<const rust::Slice<const uint8_t>> arguments, rust::String &messages) {
  std::vector<std::string> owned;
  for (rust::Slice<const uint8_t> argument : arguments)
    owned.emplace_back(argument.begin(), argument.end());
  std::vector<const char *> argv{"ld.lld", "--threads=1"};
  for (const std::string &argument : owned)
    argv.push_back(argument.c_str());

  std::string text;
  llvm::raw_string_ostream stream(text);
  std::unique_lock lock(globalOptions);
  lld::Result result = lld::lldMain(argv, stream, stream, {{lld::Gnu, &lld::elf::link}});
  messages = toRust(text);
  return result.retCode == 0;
}

void exit_on_crash(rust::Str message) {
  crashMessage = ref(message);
  struct sigaction action = {};
  action.sa_handler = onCrash;
  action.sa_flags = SA_ONSTACK;
  for (int signal : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP})
    sigaction(signal, &action, nullptr);
  // A write past the limit on a file's size then fails as on a full disk, and can be tidied up.
  ::signal(SIGXFSZ, SIG_IGN);
}

} // namespace bridge
