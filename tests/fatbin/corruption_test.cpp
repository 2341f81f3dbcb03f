#include <elf.h>

#include <random>

#include "tests/fatbin/forge.h"
#include "tests/fatbin/read_everything.h"
#include "tests/support/catch.h"

namespace gpurr::test {
namespace {

using fatbin::Compression;
using forge::patched;

// Empty if the bytes were accepted. They are copied, so that a sanitizer sees a read past their end.
std::string complaintAbout(std::string_view text) {
  const ByteView view = bytesOfText(text);
  try {
    readEverything(Bytes(view.begin(), view.end()));
    return {};
  } catch (const Error& error) {
    const std::string_view message = error.what();
    const bool saysWhere = message.starts_with("input: ") && message.find("offset 0x") != std::string_view::npos;
    if (error.kind() != ErrorKind::badInput || !saysWhere) throw;
    return error.what();
  }
}

std::string mutated(std::string bytes, std::mt19937_64& random) {
  constexpr std::array<uint64_t, 8> kExtremes = {0, 1, 64, 0xffff, INT32_MAX, UINT32_MAX, UINT64_MAX - 7, UINT64_MAX};
  for (uint64_t changes = 1 + random() % 3; changes > 0; --changes) {
    const size_t width = size_t{1} << random() % 4;
    const size_t at = roundDown(random() % (bytes.size() - width), width);
    const uint64_t value = random() % 2 == 0 ? kExtremes.at(random() % kExtremes.size()) : random();
    std::memcpy(&bytes[at], &value, width);
  }
  return bytes;
}

}  // namespace

TEST_CASE("a size field that lies is refused, with its offset") {
  const auto one = [](Compression compression) { return forge::container({forge::cubinEntry({}, compression)}); };
  constexpr size_t kEntry = 16;
  const std::string plain = one(Compression::none);
  CHECK_THAT(complaintAbout(patched(plain, 8, UINT64_MAX)), has("offset 0x10: a fat binary needs"));
  CHECK_THAT(complaintAbout(patched(plain, kEntry + 4, 0)), has("offset 0x10: an entry's header cannot be 0"));
  CHECK_THAT(complaintAbout(patched(plain, kEntry + 8, UINT64_MAX - 63)), has("offset 0x50: an entry's code needs"));
  CHECK_THAT(complaintAbout(patched(plain, kEntry + 36, 9999)), has("source name"));
  for (const std::string& packed : {one(Compression::lz4), one(Compression::zstd)}) {
    const auto honest = loadUnaligned<uint64_t>(&packed[kEntry + 56]);
    for (const uint64_t lie : {uint64_t{0}, honest - 1, honest + 1, 400 * kMiB, uint64_t{UINT64_MAX}}) {
      CHECK_THAT(complaintAbout(patched(packed, kEntry + 56, lie)), has("offset 0x50: "));
    }
    CHECK_THAT(complaintAbout(patched(packed, kEntry + 16, UINT32_MAX)), has("compressed code needs"));
  }
  CHECK_THAT(complaintAbout(patched(forge::Cubin().bytes(), offsetof(Elf64_Ehdr, e_shnum), uint16_t{60000})),
             has("the section table needs"));
}

TEST_CASE("a small file cannot ask for much work") {
  const forge::Entry bomb{.code = std::string(64 * kMiB, '\0'), .compression = Compression::zstd};
  const std::string one = forge::container({bomb});
  std::string bombs;
  while (bombs.size() < 10 * one.size()) bombs += one;
  CHECK_THAT(complaintAbout(bombs), has("more than 64 times the file's size"));

  std::string empties;
  const std::string empty = forge::container({});
  for (uint64_t count = 0; count <= fatbin::kMaxRecords; ++count) empties += empty;
  CHECK_THAT(complaintAbout(empties), has("more than 1000000 containers and images"));

  // Every section takes the one long name.
  std::vector<std::string> kernels(50, "short");
  kernels.emplace_back(5000, 'k');
  std::string cubin = forge::Cubin{.kernels = kernels}.bytes();
  const auto header = loadUnaligned<Elf64_Ehdr>(cubin.data());
  const auto longName = loadUnaligned<uint32_t>(&cubin[header.e_shoff + (header.e_shnum - 2) * sizeof(Elf64_Shdr)]);
  for (size_t at = header.e_shoff; at < cubin.size(); at += sizeof(Elf64_Shdr)) cubin = patched(cubin, at, longName);
  CHECK_THAT(complaintAbout(cubin), has("overlap"));
}

TEST_CASE("a binary file that is cut anywhere is refused") {
  for (const auto& [name, bytes] : forge::assortment()) {
    CHECK(complaintAbout(bytes).empty());
    size_t accepted = 0;
    for (size_t size = 0; size < bytes.size(); ++size) {
      if (complaintAbout(bytes.substr(0, size)).empty()) ++accepted;
    }
    INFO(name);
    // Cut between two members, an archive is an archive. So is PTX between two declarations.
    if (!name.ends_with(".ptx")) CHECK(accepted == (name.ends_with(".a") ? 2 : 0));
  }
  const std::string ptx = forge::ptx("sm_80");
  CHECK_THAT(complaintAbout(ptx.substr(0, ptx.size() - 3)), has("ends inside brackets"));
}

TEST_CASE("mutated files are read, or refused with their name and an offset") {
  constexpr int kMutants = 5000;
  std::mt19937_64 random(3);
  for (const auto& [name, bytes] : forge::assortment()) {
    int refused = 0;
    for (int mutant = 0; mutant < kMutants; ++mutant) {
      INFO(name << ", mutant " << mutant);
      if (!complaintAbout(mutated(bytes, random)).empty()) ++refused;
    }
    INFO(name);
    CHECK(refused > kMutants / 20);
    CHECK(refused < kMutants);
  }
}

}  // namespace gpurr::test
