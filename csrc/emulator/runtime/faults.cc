#include "emulator/runtime/faults.h"

#include <mutex>
#include <string_view>

#include "emulator/runtime/failure.h"
#include "emulator/runtime/settings.h"

namespace emu {
namespace {

std::mutex mutex;
std::string& chosen_function = *new std::string;
Moment chosen_moment = Moment::Call;
int to_skip = 0;

std::atomic<int64_t> live[int(Object::Count)];

}  // namespace

std::atomic<bool> fault_armed{false};

void fail_if_chosen(const char* function, Moment moment) {
  std::lock_guard lock(mutex);
  if (!fault_armed || moment != chosen_moment || chosen_function != function || to_skip-- > 0)
    return;
  fault_armed = false;
  refuse(ACLNN_ERR_RUNTIME_ERROR, "injected fault");
}

void count_live(Object kind, int64_t change) {
  if (strict()) live[int(kind)] += change;
}

}  // namespace emu

void aclemuInjectFault(const char* function, const char* moment, int skip) {
  using namespace emu;
  std::lock_guard lock(mutex);
  fault_armed = function;
  if (!function) return;
  std::string_view when = moment;
  chosen_function = function;
  chosen_moment = when == "plan"     ? Moment::PhaseOne
                  : when == "stream" ? Moment::Stream
                                     : Moment::Call;
  to_skip = skip;
}

int64_t aclemuCount(int kind) {
  return kind >= 0 && kind < int(emu::Object::Count) ? emu::live[kind].load()
                                                     : emu::fault_armed.load();
}
