// What launch.cpp describes, and how its results are checked. Addresses are those that the program had.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <functional>
#include <string>
#include <vector>

namespace reproducer {

using Bytes = std::vector<char>;
using Words = std::vector<uint64_t>;

struct Argument {
  const char* name;
  size_t offset;
  size_t size;
  Words value;
};

// An allocation. It holds zeros wherever no input lies.
struct Buffer {
  enum Kind : uint8_t { memory, global, otherModulesGlobal } kind;
  uint64_t address;
  uint64_t size;
  const char* symbol;
};

struct Input {
  uint64_t address;
  const char* file;
  uint64_t checksum;
};

enum Type : uint8_t { f16, bf16, f32, f64 };

// A number is close if it is within either bound.
struct Tolerance {
  Type type;
  double absolute;
  double relative;
};

// A part of an input, as the launch leaves it. Each eight bytes must be equal, or close by one of the tolerances.
struct Result {
  uint64_t address;
  const char* file;
  std::vector<Tolerance> tolerances;
  bool canBeChecked;
};

// An attribute or a limit, by the driver's number for it.
struct Setting {
  int id;
  Words value;
};

struct Texture {
  uint64_t handle;
  Words resource, sampling, view;
};

struct Launch {
  const char* code = nullptr;
  const char* kernel = nullptr;
  std::array<unsigned, 3> grid{}, block{};
  unsigned dynamicSharedBytes = 0;
  std::vector<Argument> arguments;
  std::vector<Setting> launchAttributes, functionAttributes, limits;
  std::vector<Texture> textures;
  std::vector<Buffer> buffers;
  std::vector<Input> inputs;
  std::vector<Result> results;
  const char* fault = nullptr;  // set if the launch faulted when it was extracted
};

Launch describeLaunch();

enum ExitStatus : uint8_t { passed = 0, failed = 1, broken = 2, notChecked = 3 };

[[noreturn]] inline void giveUp(const std::string& why) {
  std::fprintf(stderr, "error: %s\n", why.c_str());
  std::exit(broken);
}

inline std::filesystem::path ownFolder() { return std::filesystem::read_symlink("/proc/self/exe").parent_path(); }

// A relative name is taken from the program's folder.
inline Bytes readFile(const std::string& name) {
  std::error_code error;
  const uint64_t size = std::filesystem::file_size(ownFolder() / name, error);
  if (error) giveUp("cannot read " + name + ": " + error.message());
  Bytes bytes(size);
  if (!std::ifstream(ownFolder() / name).read(bytes.data(), static_cast<std::streamsize>(size)))
    giveUp("cannot read " + name);
  return bytes;
}

inline uint64_t wordOf(const char* bytes, size_t left) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, std::min(left, sizeof word));
  return word;
}

inline uint64_t checksumOf(const char* bytes, size_t size) {
  uint64_t sum = size;
  for (size_t at = 0; at < size; at += 8) sum = (sum ^ sum >> 32 ^ wordOf(bytes + at, size - at)) * 0x9e3779b97f4a7c15;
  return sum;
}

inline bool isClose(uint64_t actual, uint64_t expected, const Tolerance& tolerance) {
  const int exponentBits = std::array{5, 8, 8, 11}[tolerance.type];
  const int fractionBits = std::array{10, 7, 23, 52}[tolerance.type];
  const auto decode = [&](uint64_t bits) {
    const int most = (1 << exponentBits) - 1;
    const int exponent = static_cast<int>(bits >> fractionBits) & most;
    const double fraction = std::ldexp(static_cast<double>(bits % (uint64_t{1} << fractionBits)), -fractionBits);
    double size = std::ldexp(exponent > 0 ? 1 + fraction : fraction, std::max(exponent, 1) - most / 2);
    if (exponent == most) size = fraction == 0 ? HUGE_VAL : std::nan("");
    return (bits >> (exponentBits + fractionBits) & 1) != 0 ? -size : size;
  };
  // Small integers read as subnormal numbers, which would all be close. Only f16 has real ones that are common.
  const double least = tolerance.type == f16 ? 0 : decode(uint64_t{1} << fractionBits);
  for (int shift = 0; shift < 64; shift += 1 + exponentBits + fractionBits) {
    const double ours = decode(actual >> shift);
    const double theirs = decode(expected >> shift);
    if (ours == theirs || (std::isnan(ours) && std::isnan(theirs))) continue;
    const double bound = std::max(tolerance.absolute, tolerance.relative * std::abs(theirs));
    if (!std::isfinite(ours - theirs) || std::abs(ours - theirs) > bound) return false;
    if (std::max(std::abs(ours), std::abs(theirs)) < least) return false;
  }
  return true;
}

// Memory that cannot be where the program had it.
class Moves {
 public:
  void add(uint64_t from, uint64_t size, uint64_t to) { moves_.push_back({from, size, to}); }

  uint64_t operator()(uint64_t address) const {
    for (const auto& [from, size, to] : moves_) {
      if (address - from < size) return to + (address - from);
    }
    return address;
  }
  // Any aligned word may be a pointer.
  Bytes patched(Bytes bytes) const {
    for (size_t at = 0; at + 8 <= bytes.size() && !moves_.empty(); at += 8) {
      const uint64_t word = (*this)(wordOf(&bytes[at], 8));
      std::memcpy(&bytes[at], &word, 8);
    }
    return bytes;
  }

 private:
  std::vector<std::array<uint64_t, 3>> moves_;
};

inline Bytes packArguments(const Launch& launch, const Moves& moves) {
  Bytes packed;
  for (const Argument& argument : launch.arguments) {
    packed.resize(std::max(packed.size(), argument.offset + argument.size));
    std::memcpy(&packed[argument.offset], argument.value.data(), std::min(argument.size, 8 * argument.value.size()));
  }
  return moves.patched(packed);
}

inline ExitStatus checkResult(const Result& result, const Bytes& expected, const char* actual) {
  if (!result.canBeChecked) {
    std::printf("%s varies too much from run to run to be checked\n", result.file);
    return notChecked;
  }
  size_t wrong = 0;
  for (size_t at = 0; at < expected.size(); at += 8) {
    const uint64_t ours = wordOf(actual + at, expected.size() - at);
    const uint64_t theirs = wordOf(&expected[at], expected.size() - at);
    const auto accepts = [&](const Tolerance& tolerance) { return isClose(ours, theirs, tolerance); };
    if (ours == theirs || std::any_of(result.tolerances.begin(), result.tolerances.end(), accepts)) continue;
    if (wrong++ == 0)
      std::printf("%s has %016lx at byte %zu, and the launch gave %016lx\n", result.file, theirs, at, ours);
  }
  if (wrong > 0) std::printf("%s: %zu of %zu words differ\n", result.file, wrong, (expected.size() + 7) / 8);
  return wrong > 0 ? failed : passed;
}

// `download` fills its bytes from where an input lies. What is no result must be as it was before the launch.
inline ExitStatus check(const Launch& launch, const Moves& moves,
                        const std::function<void(const Input&, Bytes&)>& download) {
  if (launch.fault != nullptr) {
    std::printf("NOT CHECKED: it ran to its end, but when it was extracted, %s\n", launch.fault);
    return notChecked;
  }
  std::array<int, 4> seen{};  // by status
  bool isExact = true;
  for (const Input& input : launch.inputs) {
    Bytes before = readFile(input.file);
    if (checksumOf(before.data(), before.size()) != input.checksum) {
      std::printf("%s is not as it was extracted\n", input.file);
      ++seen[failed];
    }
    before = moves.patched(std::move(before));
    Bytes after(before.size());
    download(input, after);
    for (const Result& result : launch.results) {
      const uint64_t offset = result.address - input.address;
      if (offset >= after.size()) continue;
      const Bytes expected = moves.patched(readFile(result.file));
      if (expected.empty() || expected.size() > after.size() - offset)
        giveUp(std::string(result.file) + " has the wrong size");
      ++seen[checkResult(result, expected, &after[offset])];
      isExact = isExact && std::memcmp(expected.data(), &after[offset], expected.size()) == 0;
      std::memcpy(&after[offset], &before[offset], expected.size());
    }
    if (after == before) continue;
    std::printf("the launch wrote to %s outside its results\n", input.file);
    ++seen[failed];
  }
  if (seen[failed] + seen[notChecked] > 0) {
    std::puts(seen[failed] > 0 ? "FAILED" : "NOT CHECKED");
    return seen[failed] > 0 ? failed : notChecked;
  }
  if (launch.results.empty()) {
    std::puts("PASSED: memory stayed as it was, which is all that was expected");
    return passed;
  }
  std::printf("PASSED: the results are %s\n", isExact ? "identical to the expected ones" : "within their tolerances");
  return passed;
}

}  // namespace reproducer
