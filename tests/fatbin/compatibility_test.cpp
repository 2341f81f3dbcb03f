#include "fatbin/file_verdict.h"
#include "fatbin/host_file.h"
#include "tests/fatbin/forge.h"
#include "tests/support/catch.h"

namespace gpurr::test {
namespace {

using namespace fatbin;
using forge::cubinEntry;
using forge::Entry;
using forge::ptxEntry;

// "native sm_86".
std::string outcome(const std::vector<Entry>& entries, uint32_t sm, uint32_t driver = 0) {
  const std::string module = forge::container(entries);
  const Verdict verdict = judge(bytesOfText(module), {sm / 10, sm % 10, driver});
  return format("{} {}", nameOf(verdict.fitness), verdict.picked ? verdict.picked->target() : verdict.advice());
}

std::string unitOf(const std::string& kernel, const std::vector<uint32_t>& sms) {
  std::vector<Entry> entries;
  entries.reserve(sms.size());
  for (const uint32_t sm : sms) entries.push_back(cubinEntry({.sm = sm, .kernels = {kernel}}));
  return forge::container(entries);
}

std::string outcomeOfFile(const std::string& bytes, uint32_t sm, bool strict = false) {
  const CodeFile file = findCode(bytesOfText(bytes), "file");
  const FileVerdict verdict(file, {sm / 10, sm % 10}, strict);
  return format("{}, {} for others", nameOf(verdict.worst->fitness), verdict.countForOtherGpus());
}

std::string library(const std::string& containers) { return forge::sharedLibrary({{".nv_fatbin", containers}}); }

}  // namespace

TEST_CASE("a cubin runs on its own generation, from its own minor version on") {
  const std::vector cubins = {cubinEntry({.sm = 86}), cubinEntry({.sm = 80})};
  CHECK(outcome(cubins, 80) == "native sm_80");
  CHECK(outcome(cubins, 89) == "native sm_86");
  CHECK(outcome(cubins, 75) == "cannot-run build with nvcc -gencode arch=compute_75,code=sm_75");
  CHECK(outcome(cubins, 90) == "cannot-run build with nvcc -gencode arch=compute_90,code=sm_90");
}

TEST_CASE("the newest PTX that suits is compiled, unless a cubin does") {
  const std::vector entries = {ptxEntry(75), ptxEntry(86), cubinEntry({.sm = 80})};
  CHECK(outcome(entries, 75) == "jit compute_75");
  CHECK(outcome(entries, 86) == "native sm_80");
  CHECK(outcome(entries, 120) == "jit compute_86");
  CHECK(judge(bytesOfText(forge::ptx("sm_80")), {8, 9}).warning.empty());
  CHECK_THAT(judge(bytesOfText(forge::ptx("sm_80")), {9, 0}).warning, has("__CUDA_ARCH__ = 800"));
}

TEST_CASE("an `a` target is one GPU, and an `f` target one family") {
  CHECK(outcome({cubinEntry({.sm = 100}), cubinEntry({.sm = 100, .exact = true})}, 100) == "native sm_100a");
  CHECK_THAT(outcome({cubinEntry({.sm = 100, .exact = true})}, 103), has("cannot-run"));
  CHECK_THAT(outcome({ptxEntry(90, {8, 4}, Entry::kExact)}, 100), has("cannot-run"));
  CHECK(outcome({ptxEntry(100, {8, 8}, Entry::kFamily)}, 103) == "jit compute_100f");
  CHECK_THAT(outcome({ptxEntry(100, {8, 8}, Entry::kFamily)}, 120), has("cannot-run"));
}

TEST_CASE("an old driver refuses new PTX, zstd, a later major version's cubins and a GPU that it does not know") {
  CHECK(outcome({ptxEntry(80, {8, 7})}, 90, 12080) == "jit compute_80");
  CHECK(outcome({ptxEntry(80, {8, 7})}, 90, 12060) ==
        "cannot-run install a driver for CUDA 12.8 or newer, or build with nvcc -gencode arch=compute_90,code=sm_90");
  CHECK_THAT(outcome({ptxEntry(80, {9, 0})}, 90, 12090), has("CUDA 13.0 or newer"));
  CHECK_THAT(outcome({cubinEntry({}, Compression::zstd)}, 90, 12020), has("12.4") && has("--compress-mode=speed"));
  CHECK(outcome({cubinEntry({})}, 90, 12000) == "native sm_90");
  CHECK_THAT(outcome({cubinEntry({})}, 90, 11080), has("CUDA 12.0 or newer"));
  CHECK_THAT(outcome({ptxEntry(80)}, 120, 12040), has("CUDA 12.8 or newer"));
}

TEST_CASE("a cubin of another GPU gets a warning where either of them is a Tegra") {
  const auto warningFor = [](const std::vector<Entry>& entries, uint32_t sm) {
    return judge(bytesOfText(forge::container(entries)), {sm / 10, sm % 10}).warning;
  };
  CHECK_THAT(warningFor({cubinEntry({.sm = 80})}, 87), has("Tegra") && has("code=sm_87"));
  CHECK_THAT(warningFor({cubinEntry({.sm = 87})}, 89), has("Tegra"));
  CHECK(warningFor({cubinEntry({.sm = 80}), cubinEntry({.sm = 87})}, 87).empty());
  CHECK(warningFor({cubinEntry({.sm = 80})}, 89).empty());
  CHECK(outcome({cubinEntry({.sm = 86}), cubinEntry({.sm = 87})}, 89) == "native sm_86");
}

TEST_CASE("sm_101 is sm_110 by its older name, and sm_107 needs CUDA 13.4") {
  for (const uint64_t reach : {Entry::kFamily, Entry::kExact}) {
    CHECK_THAT(outcome({ptxEntry(101, {8, 8}, reach)}, 110), has("jit compute_101"));
    CHECK_THAT(outcome({ptxEntry(101, {8, 8}, reach)}, 103), has("cannot-run"));
  }
  CHECK_THAT(outcome({ptxEntry(100, {8, 8}, Entry::kFamily)}, 110), has("cannot-run"));
  CHECK(outcome({ptxEntry(100, {8, 8}, Entry::kFamily)}, 107, 13040) == "jit compute_100f");
  CHECK_THAT(outcome({ptxEntry(100, {8, 8}, Entry::kFamily)}, 107, 13030), has("CUDA 13.4 or newer"));
}

TEST_CASE("a driver that has dropped a GPU runs nothing on it") {
  const std::string bytes = unitOf("one", {35, 70, 75});
  const CodeFile file = findCode(bytesOfText(bytes), "file");
  const auto adviceFor = [&](uint32_t sm, uint32_t driver) {
    const FileVerdict verdict(file, {sm / 10, sm % 10, driver}, false);
    return format("{} {}", nameOf(verdict.worst->fitness), verdict.worst->advice());
  };
  CHECK(adviceFor(70, 13000) == "native ");
  CHECK(adviceFor(70, 13010) == "cannot-run install a driver for CUDA 13.0 or older");
  CHECK(adviceFor(35, 12000) == "cannot-run install a driver for CUDA 11.4 or older");
  CHECK(adviceFor(75, 13010) == "native ");
}

TEST_CASE("relocatable code and LTO-IR need linking, if they are for the GPU at all") {
  const Entry relocatable = cubinEntry({.relocatable = true}, Compression::lz4);
  CHECK(outcome({relocatable}, 90) == "needs-linking sm_90");
  CHECK_THAT(outcome({relocatable}, 80), has("cannot-run"));
  CHECK(outcome({{.kind = 8, .sm = 80, .code = "opaque"}}, 90) == "needs-linking lto_80");
  CHECK_THAT(outcome({{.kind = 77, .code = "opaque"}}, 90), has("cannot-run"));
}

TEST_CASE("a container without a match is no fault if it has no kernels, or they are elsewhere") {
  const std::string empty = forge::container({cubinEntry({.sm = 75, .kernels = {}})});
  CHECK(outcomeOfFile(library(empty + unitOf("one", {90})), 90, true) == "native, 0 for others");
  CHECK(outcomeOfFile(library(empty + unitOf("one", {90})), 75) == "cannot-run, 0 for others");
  CHECK(outcomeOfFile(library(unitOf("one", {80}) + unitOf("one", {90})), 90, true) == "native, 0 for others");
}

TEST_CASE("a library may keep kernels for other GPUs, but not forget a GPU in one of its files") {
  const std::string perGpu = unitOf("ampere", {80}) + unitOf("hopper", {90});
  CHECK(outcomeOfFile(library(perGpu), 90) == "native, 1 for others");
  CHECK(outcomeOfFile(library(perGpu), 90, true) == "cannot-run, 0 for others");
  CHECK(outcomeOfFile(library(perGpu), 120) == "cannot-run, 0 for others");

  const std::string general = unitOf("one", {80, 90});
  CHECK(outcomeOfFile(library(general + unitOf("forgotten", {80, 86})), 90) == "cannot-run, 0 for others");
  CHECK(outcomeOfFile(library(general + unitOf("tuned", {80})), 90) == "native, 1 for others");
  CHECK(outcomeOfFile(library(unitOf("one", {80, 90}) + unitOf("newer", {90, 100})), 80) == "native, 1 for others");
  const std::string special = forge::container({cubinEntry({.kernels = {"fast"}, .exact = true})});
  CHECK(outcomeOfFile(library(general + special), 80) == "native, 1 for others");
}

TEST_CASE("a program needs all its kernels, unless it has a library's habits") {
  const std::string two = unitOf("one", {80}) + unitOf("other", {90});
  CHECK(outcomeOfFile(forge::program({{".nv_fatbin", two}}), 90) == "cannot-run, 0 for others");
  CHECK(outcomeOfFile(forge::program({{".nv_fatbin", two + unitOf("third", {100})}}), 90) == "native, 2 for others");
}

TEST_CASE("relocatable code that a library hides is its own to link") {
  const std::string pieces = forge::container({cubinEntry({.relocatable = true})});
  const std::string file = forge::sharedLibrary({{".nv_fatbin", unitOf("one", {90})}, {".data", pieces}});
  CHECK(outcomeOfFile(file, 90) == "native, 0 for others");
}

}  // namespace gpurr::test
