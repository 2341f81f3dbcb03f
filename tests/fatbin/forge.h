// Makes device code and the files that hold it, byte by byte, so that tests need no nvcc and can lie in any field.
#pragma once

#include <string>
#include <vector>

#include "fatbin/image.h"

namespace gpurr::test::forge {

// Its kernels take (char, void*), use 2224 bytes of shared memory, and allow 128 threads.
// It defines __device__ `table` of 40 bytes, __managed__ `both` of 6 and __constant__ `weights` of 256.
struct Cubin {
  uint32_t sm = 90;
  std::vector<std::string> kernels = {"work"};
  uint8_t abi = 7;
  bool exact = false;
  bool relocatable = false;
  uint32_t registers = 32;

  std::string bytes() const;
};

std::string ptx(const std::string& target, const std::string& version = "8.4");

struct Entry {
  static constexpr uint64_t kObfuscated = 0x10000;
  static constexpr uint64_t kExact = 0x100000;
  static constexpr uint64_t kFamily = 0x200000;

  uint16_t kind = 2;
  uint32_t sm = 90;
  std::string code;
  fatbin::Compression compression = fatbin::Compression::none;
  fatbin::Version version{1, 7};
  uint64_t flags = 0;
  std::string source;

  std::string bytes() const;
};

Entry cubinEntry(const Cubin& cubin, fatbin::Compression compression = fatbin::Compression::none);
Entry ptxEntry(uint32_t sm, fatbin::Version version = {8, 4}, uint64_t flags = 0);
std::string container(const std::vector<Entry>& entries);

struct Part {
  std::string name;
  std::string bytes;
};

std::string sharedLibrary(const std::vector<Part>& sections);
std::string program(const std::vector<Part>& sections);
std::string archive(const std::vector<Part>& members);
std::string dll(const std::vector<Part>& sections);
std::string zip(const std::vector<Part>& files, bool deflates = true);

// One file of each format, with every kind of entry and every compression among them.
std::vector<Part> assortment();

template <class T>
std::string patched(std::string bytes, size_t at, T value) {
  return bytes.replace(at, sizeof value, textOf(bytesOf(value)));
}

}  // namespace gpurr::test::forge
