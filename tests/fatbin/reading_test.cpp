#include <elf.h>

#include <map>

#include "fatbin/contents.h"
#include "fatbin/host_file.h"
#include "fatbin/listing.h"
#include "fatbin/variables.h"
#include "tests/fatbin/forge.h"
#include "tests/support/catch.h"

namespace gpurr::test {
namespace {

using namespace fatbin;
using Lines = std::vector<std::string>;

Lines listing(const std::string& bytes, bool withPrelinked = false) {
  const CodeFile file = findCode(bytesOfText(bytes), "file");
  Lines lines;
  for (const Listed& listed : listImages(file, withPrelinked)) {
    const Image& image = *listed.image;
    std::string line = format("{} {} {}", nameOf(image.kind), image.architecture.name(), nameOf(image.compression));
    if (image.isOpaque()) line += " opaque";
    if (image.relocatable) line += " relocatable";
    if (listed.unit->role == Unit::Role::hidden) line += format(" hidden in {}", listed.unit->section);
    if (!listed.unit->member.empty()) line += format(" in {}", listed.unit->member);
    lines.push_back(line);
  }
  return lines;
}

Kernel onlyKernelOf(const std::string& module) {
  const CodeFile file = findCode(bytesOfText(module), "file");
  Unpacker unpacker;
  const Declarations declarations = declarationsOf(file.units.at(0).container.images.at(0), unpacker);
  REQUIRE(declarations.kernels.size() == 1);
  return declarations.kernels[0];
}

}  // namespace

TEST_CASE("every kind of file and entry is listed") {
  std::map<std::string, Lines> listed;
  for (const auto& [name, bytes] : forge::assortment()) listed[name] = listing(bytes);
  Lines mixed = {"cubin sm_80 none",
                 "cubin sm_86 lz4",
                 "cubin sm_90a zstd",
                 "ptx sm_100f lz4",
                 "lto-ir sm_90 none opaque relocatable",
                 "unknown sm_90 none opaque"};
  CHECK(listed["mixed.fatbin"] == mixed);
  mixed.emplace_back("cubin sm_90 lz4 hidden in .rodata");
  CHECK(listed["library.so"] == mixed);
  CHECK(listed["text.ptx"] == Lines{"ptx sm_80 none"});
  CHECK(listed["archive.a"] == Lines{"cubin sm_90 zstd relocatable in one.o", "cubin sm_90 lz4 in two.fatbin"});
}

TEST_CASE("a bare cubin of either ABI names its target") {
  const auto abi = static_cast<uint8_t>(GENERATE(7, 8));
  CHECK(listing(forge::Cubin{.sm = 75, .abi = abi}.bytes()) == Lines{"cubin sm_75 none"});
  CHECK(listing(forge::Cubin{.abi = abi, .exact = true}.bytes()) == Lines{"cubin sm_90a none"});
  CHECK(listing(forge::Cubin{.abi = abi, .relocatable = true}.bytes()) == Lines{"cubin sm_90 none relocatable"});
}

TEST_CASE("relocatable code beside linked code is listed only on request") {
  const std::string one = forge::container({forge::cubinEntry({})});
  const std::string linked =
      forge::program({{"__nv_relfatbin", one}, {".nv_fatbin", one + std::string(8, '\0') + one}});
  CHECK(listing(linked).size() == 2);
  CHECK(listing(linked, true).size() == 3);
}

TEST_CASE("a container's signature among other data is no container") {
  const std::string real = forge::container({forge::cubinEntry({})});
  const std::string data = std::string(kContainerSignature) + real + std::string(kContainerSignature);
  CHECK(listing(forge::program({{".data", data}})) == Lines{"cubin sm_90 none hidden in .data"});
}

TEST_CASE("a cubin gives its kernels however it is compressed") {
  const auto compression = GENERATE(Compression::none, Compression::lz4, Compression::zstd);
  const Kernel kernel = onlyKernelOf(forge::container({forge::cubinEntry({}, compression)}));
  CHECK(kernel.name == "work");
  CHECK(kernel.resources.value_or(Resources{}).registers == 32);
  CHECK(kernel.resources.value_or(Resources{}).shared == 2224);
  REQUIRE(kernel.parameters.size() == 2);
  CHECK((kernel.parameters[0].offset == 0U && kernel.parameters[0].size == 1));
  CHECK((kernel.parameters[1].offset == 8U && kernel.parameters[1].size == 8));
  CHECK(kernel.bounds.maxThreads == Extent{128, 1, 1});
}

TEST_CASE("without a record of its registers, a kernel has those of its section") {
  std::string cubin = forge::Cubin().bytes();
  cubin.replace(cubin.find("\x04\x2f"), 2, "\x04\x7f");
  const uint64_t textHeader = loadUnaligned<Elf64_Ehdr>(cubin.data()).e_shoff + 4 * sizeof(Elf64_Shdr);
  cubin = forge::patched(cubin, textHeader + offsetof(Elf64_Shdr, sh_info), 98 << 24);
  CHECK(onlyKernelOf(cubin).resources.value_or(Resources{}).registers == 98);
}

TEST_CASE("PTX gives launch bounds, and neither resources nor offsets") {
  const Kernel kernel = onlyKernelOf(forge::ptx("sm_90"));
  CHECK(!kernel.resources);
  CHECK(!kernel.parameters.at(1).offset);
  CHECK(kernel.bounds.maxThreads == Extent{128, 1, 1});
  CHECK(kernel.bounds.cluster == Extent{2, 1, 1});
}

TEST_CASE("variables come from the image that the GPU would get") {
  using enum Variable::Space;
  const std::string module = forge::container({forge::cubinEntry({}, Compression::zstd), forge::ptxEntry(90)});
  CHECK(variablesOf(bytesOfText(module), {9, 0}) ==
        std::vector<Variable>{{"table", 40, device}, {"both", 6, managed}, {"weights", 256, constant}});
  const std::vector<Variable> ofPtx = {{"pairs", 24, device}, {"both", 2, managed}, {"weights", 256, constant}};
  CHECK(variablesOf(bytesOfText(module), {12, 0}) == ofPtx);
  CHECK(variablesOf(bytesOfText(forge::ptx("sm_80") + '\0'), {9, 0}) == ofPtx);
  CHECK(errorFrom([&] { variablesOf(bytesOfText(module), {8, 0}); }).kind() == ErrorKind::finding);
}

}  // namespace gpurr::test
