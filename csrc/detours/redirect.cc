#include "detours/redirect.h"

#include <dlfcn.h>
#include <link.h>

#include <optional>
#include <string_view>

namespace npu {
namespace {

std::optional<dl_phdr_info> find_library(std::string_view name) {
  struct Search {
    std::string_view name;
    std::optional<dl_phdr_info> found;
  } search{name, {}};
  auto visit = [](dl_phdr_info* library, size_t, void* data) {
    Search& state = *static_cast<Search*>(data);
    std::string_view path = library->dlpi_name;
    if (path.substr(path.rfind('/') + 1) == state.name) state.found = *library;
    return int(state.found.has_value());
  };
  dl_iterate_phdr(visit, &search);
  return search.found;
}

template <class Each>
void for_each_writable_slot(const dl_phdr_info& library, Each each) {
  ElfW(Addr) table = 0, bytes = 0, frozen = 0, frozen_end = 0;
  for (auto* part = library.dlpi_phdr; part != library.dlpi_phdr + library.dlpi_phnum; ++part) {
    if (part->p_type == PT_GNU_RELRO) frozen = part->p_vaddr, frozen_end = frozen + part->p_memsz;
    if (part->p_type != PT_DYNAMIC) continue;
    auto* entry = reinterpret_cast<const ElfW(Dyn)*>(library.dlpi_addr + part->p_vaddr);
    for (; entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == DT_JMPREL) table = entry->d_un.d_ptr;
      if (entry->d_tag == DT_PLTRELSZ) bytes = entry->d_un.d_val;
    }
  }
  // Some loaders leave this address relative.
  if (table < library.dlpi_addr) table += library.dlpi_addr;
  auto* relocations = reinterpret_cast<const ElfW(Rela)*>(table);
  for (size_t i = 0; i < bytes / sizeof *relocations; ++i) {
    ElfW(Addr) offset = relocations[i].r_offset;
    if (offset >= frozen && offset < frozen_end) continue;
    each(*reinterpret_cast<const void**>(library.dlpi_addr + offset));
  }
}

}  // namespace

void Redirections::apply() const {
  for (const char* name : {"libpaddle.so", "libphi_core.so"}) {
    auto library = find_library(name);
    if (!library) continue;
    for_each_writable_slot(*library, [&](const void*& slot) {
      auto found = replacements_.find(slot);
      if (found != replacements_.end()) slot = found->second;
    });
  }
}

void* find_in_libpaddle(const char* symbol) {
  auto library = find_library("libpaddle.so");
  void* handle = library ? dlopen(library->dlpi_name, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  return handle ? dlsym(handle, symbol) : nullptr;
}

}  // namespace npu
