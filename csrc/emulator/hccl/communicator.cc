#include "emulator/hccl/communicator.h"

#include <cstring>
#include <random>

namespace emu::hccl {
namespace {

constexpr std::string_view kPrefix = "paddle-npu-hccl-";

std::mutex live_mutex;
auto& live = *new std::unordered_map<HcclComm, std::shared_ptr<Communicator>>;

}  // namespace

Communicator::Communicator(const std::string& unique_name, int size, int own_rank)
    : name(unique_name),
      ranks(size),
      rank(own_rank),
      device(Device::current()),
      transport(name, ranks, rank, device.physical_id()) {}

std::shared_ptr<Communicator> Communicator::of(HcclComm handle) {
  expect(handle, HCCL_E_PTR, "the communicator is null");
  std::lock_guard lock(live_mutex);
  auto found = live.find(handle);
  expect(found != live.end(), HCCL_E_PARA, "the communicator does not exist");
  expect(&found->second->device == &Device::current(), HCCL_E_PARA,
         "the communicator belongs to another device");
  return found->second;
}

void Communicator::enqueue(const char* operation, aclrtStream stream,
                           std::function<void(Communicator&)> work) {
  expect(stream, HCCL_E_PTR, "the stream is null");
  std::shared_ptr<Stream> target = device.stream(stream);
  std::lock_guard lock(mutex_);
  target->enqueue_in_background(operation, [self = shared_from_this(), before = last_, work] {
    before.wait();
    work(*self);
  });
  last_ = {target, target->position()};
}

}  // namespace emu::hccl

using namespace emu;
using namespace emu::hccl;

HcclResult HcclGetRootInfo(HcclRootInfo* rootInfo) {
  return guarded_hccl(__func__, [&] {
    expect(rootInfo, HCCL_E_PTR, "rootInfo is null");
    Device::current();
    std::random_device random;
    *rootInfo = {};
    text(kPrefix.data(), random(), "-", random(), "-", random())
        .copy(rootInfo->internal, COMM_NAME_MAX_LENGTH - 1);
  });
}

HcclResult HcclCommInitRootInfo(uint32_t nRanks, const HcclRootInfo* rootInfo, uint32_t rank,
                                HcclComm* comm) {
  return guarded_hccl(__func__, [&] {
    expect(rootInfo && comm, HCCL_E_PTR, "a pointer is null");
    std::string name(rootInfo->internal, strnlen(rootInfo->internal, COMM_NAME_MAX_LENGTH - 1));
    expect(name.rfind(kPrefix, 0) == 0, HCCL_E_PARA, "rootInfo is not from HcclGetRootInfo");
    expect(rank < nRanks, HCCL_E_PARA, "rank ", rank, " is not below ", nRanks);
    auto made = std::make_shared<Communicator>(name, nRanks, rank);
    std::lock_guard lock(live_mutex);
    live[*comm = made.get()] = made;
  });
}

HcclResult HcclCommDestroy(HcclComm comm) {
  return guarded_hccl(__func__, [&] {
    Communicator::of(comm);
    std::lock_guard lock(live_mutex);
    live.erase(comm);
  });
}

HcclResult HcclGetCommName(HcclComm comm, char* commName) {
  return guarded_hccl(__func__, [&] {
    expect(commName, HCCL_E_PTR, "commName is null");
    std::strcpy(commName, Communicator::of(comm)->name.c_str());
  });
}
