#include "boundary.h"

#include "lld/Common/Driver.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/MemoryBuffer.h"

#include <atomic>
#include <csetjmp>
#include <csignal>
#include <fstream>
#include <mutex>
#include <poll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

LLD_HAS_DRIVER(elf)

using namespace llvm;

namespace oven {
namespace {

// Does not return. llvm::CrashRecoveryContext would need signal handlers for the whole process.
thread_local function_ref<void(const char *)> escape;

void onFatalError(void *, const char *reason, bool) {
  if (escape)
    escape(reason);
  errs() << "LLVM ERROR: " << reason << "\n";
}

void handleFatalErrors() {
  static std::once_flag installed;
  std::call_once(installed, [] { install_fatal_error_handler(onFatalError); });
}

void handleCrashes(void (*handler)(int)) {
  struct sigaction action = {};
  action.sa_handler = handler;
  action.sa_flags = SA_ONSTACK;
  for (int signal : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP})
    sigaction(signal, &action, nullptr);
}

// The text is a Rust static. Only the thread that starts the work changes this, between steps.
StringRef crashMessage;

void onCrash(int) {
  static std::atomic_flag reported = ATOMIC_FLAG_INIT;
  while (reported.test_and_set())
    pause();
  (void)!write(STDERR_FILENO, crashMessage.data(), crashMessage.size());
  _exit(1);
}

// The last byte that a child writes, unless it crashes.
constexpr char succeeded = '+', failed = '-';

[[noreturn]] void answer(int file, StringRef text, char outcome) {
  raw_fd_ostream stream(file, false, true);
  stream << text;
  if (!stream.has_error())
    stream << outcome;
  _exit(0);
}

// The child has one thread, and waits for nothing but a lock that a thread of its parent held.
bool isDeadlocked(pid_t child) {
  std::string status;
  std::getline(std::ifstream("/proc/" + std::to_string(child) + "/stat"), status);
  return StringRef(status).rsplit(") ").second.starts_with("S");
}

// Returns whether the child ended by itself. `fork` would run the host's handlers, and OpenBLAS's
// stops its workers under a running product. Without glibc's, the child may find a lock of malloc's
// held, though never a heap that is half changed.
bool runChild(function_ref<void()> work) {
  std::unique_lock lock(globalState);
  // With no signal at its end, the host's own `wait` never sees it.
  pid_t child = syscall(SYS_clone, 0, 0, 0, 0, 0);
  if (child < 0)
    throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (child == 0)
    work();
  lock.unlock();
  for (int waited = 1; waitpid(child, nullptr, WNOHANG | __WALL) == 0; ++waited) {
    poll(nullptr, 0, 1);
    if (waited % 100 == 0 && isDeadlocked(child)) {
      kill(child, SIGKILL);
      sys::RetryAfterSignal(-1, waitpid, child, nullptr, __WALL);
      return false;
    }
  }
  return true;
}

} // namespace

void guarded(std::unique_ptr<Module> &module, function_ref<void()> work) {
  handleFatalErrors();
  std::shared_lock lock(globalState);
  std::jmp_buf resume;
  auto jump = [&](const char *reason) {
    module->firstError = std::string("internal compiler error: ") + reason;
    std::longjmp(resume, 1);
  };
  scope_exit reset([] { escape = nullptr; });
  escape = jump;
  if (setjmp(resume))
    throw std::runtime_error(module.release()->firstError);
  work();
}

std::string inChild(function_ref<std::string()> work) {
  handleFatalErrors();
  int file = memfd_create("oven", MFD_CLOEXEC);
  if (file < 0)
    throw std::system_error(errno, std::generic_category(), "cannot use a file in memory");
  scope_exit closing([&] { close(file); });
  auto inChild = [&] {
    auto fail = [&](const char *reason) { answer(file, reason, failed); };
    escape = fail;
    handleCrashes(_exit);
    try {
      answer(file, work(), succeeded);
    } catch (const std::exception &error) {
      fail(error.what());
    }
  };
  for (int tries = 1; !runChild(inChild); ++tries)
    if (tries == 50 || ftruncate(file, 0) != 0 || lseek(file, 0, SEEK_SET) != 0)
      throw std::runtime_error("other threads keep a child process from starting");
  auto buffer = MemoryBuffer::getOpenFile(file, "", -1, false);
  StringRef text = buffer ? (*buffer)->getBuffer() : "";
  if (text.ends_with(succeeded))
    return text.drop_back().str();
  throw std::runtime_error(text.ends_with(failed) ? text.drop_back().str() : "LLVM crashed");
}

void link_elf(rust::Slice<const rust::Str> arguments) {
  std::vector<std::string> owned(arguments.begin(), arguments.end());
  std::vector<const char *> argv{"ld.lld", "--threads=1"};
  for (const std::string &argument : owned)
    argv.push_back(argument.c_str());

  std::string messages;
  raw_string_ostream stream(messages);
  std::unique_lock lock(globalState);
  // After a crash that it has caught, lld's global context is still there, and may be corrupt.
  static bool canRunAgain = true;
  if (!canRunAgain)
    throw std::runtime_error("the linker has crashed, and cannot run again in this process");
  lld::Result result = lld::lldMain(argv, stream, stream, {{lld::Gnu, &lld::elf::link}});
  canRunAgain = result.canRunAgain;
  if (result.retCode != 0)
    throw std::runtime_error(messages);
}

void exit_on_crash(rust::Str message) {
  crashMessage = view(message);
  handleCrashes(onCrash);
  // A write past the limit on a file's size then fails as on a full disk, and can be tidied up.
  ::signal(SIGXFSZ, SIG_IGN);
}

} // namespace oven
