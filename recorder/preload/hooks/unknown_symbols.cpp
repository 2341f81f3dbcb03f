// Makes linking and dlsym() find what they would without this library, but through it. Both steps are taken when it is
// loaded, in this process's copy of the symbol tables.
//
// It cannot export a name that it does not know. So it points such symbols of the real driver at their wrappers, also
// where they have been bound already. And it hides its own entry points that the driver lacks, since programs test for
// those.

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <set>

#include "gpu/ids.h"
#include "recorder/channel/settings.h"
#include "recorder/preload/hooks/unknown_calls.h"

namespace gpurr::inline recorder {
namespace {

// A program or library in memory.
class LoadedObject {
 public:
  explicit LoadedObject(const dl_phdr_info& info) : base_(info.dlpi_addr), segments_(info.dlpi_phdr, info.dlpi_phnum) {}

  uintptr_t base() const { return base_; }
  const char* nameOf(const Elf64_Sym& symbol) const { return table<char>(DT_STRTAB) + symbol.st_name; }

  // The GNU hash table lists them; its last chain ends with the last.
  std::span<Elf64_Sym> exports() const {
    const uint32_t* hash = table<uint32_t>(DT_GNU_HASH);
    if (hash == nullptr || hash[0] == 0) return {};
    const uint32_t first = hash[1];
    const std::span buckets(hash + 4 + size_t{2} * hash[2], hash[0]);
    uint32_t last = std::ranges::max(buckets);
    if (last < first) return {};
    for (const uint32_t* chains = buckets.data() + buckets.size(); (chains[last - first] & 1) == 0;) ++last;
    return {table<Elf64_Sym>(DT_SYMTAB) + first, last - first + size_t{1}};
  }

  // Calls `visit` for each word that the dynamic linker fills with the address of a symbol.
  template <class Visit>
  void forEachBinding(const Visit& visit) const {
    for (const auto& [start, size] : {std::pair(DT_RELA, DT_RELASZ), std::pair(DT_JMPREL, DT_PLTRELSZ)}) {
      for (const Elf64_Rela& entry : std::span(table<Elf64_Rela>(start), valueOf(size) / sizeof(Elf64_Rela))) {
        const uint32_t type = ELF64_R_TYPE(entry.r_info);
        if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_64) && entry.r_offset % 8 == 0)
          visit(*at<uint64_t>(base_ + entry.r_offset));
      }
    }
  }

  // Where the system forbids this, the word stays as it is, and the program runs as ever.
  void overwrite(uint64_t& word, uint64_t value) const {
    const auto pageBytes = static_cast<uintptr_t>(getpagesize());
    const uintptr_t page = roundDown(number(addressOf(&word)), pageBytes);
    const int protection = protectionOf(page, pageBytes);
    if (mprotect(at<void>(page), pageBytes, protection | PROT_WRITE) != 0) return;
    word = value;
    mprotect(at<void>(page), pageBytes, protection);
  }

 private:
  template <class T>
  static T* at(uintptr_t address) {
    return static_cast<T*>(static_cast<void*>(hostPointer(DeviceAddress{address})));
  }

  uint64_t valueOf(int64_t tag) const {
    const auto dynamic = std::ranges::find(segments_, uint32_t{PT_DYNAMIC}, &Elf64_Phdr::p_type);
    if (dynamic == segments_.end()) return 0;
    const Elf64_Dyn* entry = at<Elf64_Dyn>(base_ + dynamic->p_vaddr);
    while (entry->d_tag != DT_NULL && entry->d_tag != tag) ++entry;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
  }

  // The dynamic linker has added the base to these already, unless they are read-only.
  template <class T>
  T* table(int64_t tag) const {
    const uint64_t address = valueOf(tag);
    return at<T>(address == 0 || address >= base_ ? address : base_ + address);
  }

  int protectionOf(uintptr_t page, uintptr_t pageBytes) const {
    int protection = PROT_READ;
    for (const Elf64_Phdr& segment : segments_) {
      const uintptr_t start = roundDown(base_ + segment.p_vaddr, pageBytes);
      const uintptr_t end = base_ + segment.p_vaddr + segment.p_memsz;
      if (segment.p_type == PT_GNU_RELRO && page >= start && page + pageBytes <= end) return PROT_READ;
      if (segment.p_type != PT_LOAD || page < start || page >= end) continue;
      if ((segment.p_flags & PF_W) != 0) protection |= PROT_WRITE;
      if ((segment.p_flags & PF_X) != 0) protection |= PROT_EXEC;
    }
    return protection;
  }

  uintptr_t base_;
  std::span<const Elf64_Phdr> segments_;
};

std::vector<LoadedObject> loadedObjects() {
  std::vector<LoadedObject> objects;
  const auto add = [](dl_phdr_info* info, size_t /*size*/, void* list) {
    static_cast<std::vector<LoadedObject>*>(list)->emplace_back(*info);
    return 0;
  };
  dl_iterate_phdr(add, &objects);
  return objects;
}

bool isEntryPoint(const Elf64_Sym& symbol, std::string_view name) {
  return ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF && name.size() > 2 &&
         name.starts_with("cu") && name[2] >= 'A' && name[2] <= 'Z';
}

// The dynamic linker passes over a symbol whose value is zero.
void hideWhatDriverLacks(const LoadedObject& own, const LoadedObject& driver) {
  std::set<std::string_view> present;
  for (const Elf64_Sym& symbol : driver.exports()) present.insert(driver.nameOf(symbol));
  if (present.empty()) return;
  for (Elf64_Sym& symbol : own.exports()) {
    if (isEntryPoint(symbol, own.nameOf(symbol)) && !present.contains(own.nameOf(symbol)))
      own.overwrite(symbol.st_value, 0);
  }
}

void wrapUnknownSymbols(const LoadedObject& driver, std::span<const LoadedObject> objects) {
  std::map<uint64_t, uint64_t> wrappers;
  for (Elf64_Sym& symbol : driver.exports()) {
    if (!isEntryPoint(symbol, driver.nameOf(symbol)) || isInCallTable(driver.nameOf(symbol))) continue;
    const DeviceAddress real{driver.base() + symbol.st_value};
    const uint64_t wrapper = number(addressOf(watchUnknownCall(hostPointer(real), driver.nameOf(symbol))));
    wrappers[number(real)] = wrapper;
    driver.overwrite(symbol.st_value, wrapper - driver.base());
  }
  if (wrappers.empty()) return;
  for (const LoadedObject& object : objects) {
    if (&object == &driver) continue;
    object.forEachBinding([&](uint64_t& word) {
      if (const auto wrapper = wrappers.find(word); wrapper != wrappers.end()) object.overwrite(word, wrapper->second);
    });
  }
}

[[gnu::constructor]] void onLoad() noexcept {
  try {
    void* const handle = dlopen(kRealDriver, RTLD_NOW | RTLD_NOLOAD);
    const link_map* map = nullptr;
    Dl_info self{};
    if (handle == nullptr || dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map)) != 0 ||
        dladdr(reinterpret_cast<void*>(onLoad), &self) == 0) {
      return;
    }
    const std::vector<LoadedObject> objects = loadedObjects();
    const auto driver = std::ranges::find(objects, map->l_addr, &LoadedObject::base);
    const auto own = std::ranges::find(objects, number(addressOf(self.dli_fbase)), &LoadedObject::base);
    if (driver == objects.end() || own == objects.end()) return;
    wrapUnknownSymbols(*driver, objects);
    hideWhatDriverLacks(*own, *driver);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "gpurr: calls of unknown entry points may go unnoticed: %s\n", error.what());
  }
}

}  // namespace
}  // namespace gpurr::inline recorder
