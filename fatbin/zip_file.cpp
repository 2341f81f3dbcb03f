#include "fatbin/zip_file.h"

#include "fatbin/host_file.h"
#include "fatbin/skipped_files.h"
#include "fatbin/zip_reader.h"
#include "support/scratch_file.h"

namespace gpurr::fatbin {
namespace {

// A CI's artifact is a zip archive of wheels, and a wheel may hold another.
constexpr int kMostNested = 3;

class ZipWalk {
 public:
  ZipWalk(Budget& budget, CodeFile& code) : budget_(budget), code_(code) {}

  // `folder` is the path of this archive within the outermost one, and a slash.
  void read(const Region& zip, const std::string& folder, int depth) {
    if (depth > kMostNested) throw zip.corrupt(format("zip archives are nested more than {} deep", kMostNested));
    ZipReader reader(zip);
    while (const std::optional<std::string> name = reader.nextFile()) {
      if (!budget_.takeRecord()) throw zip.corrupt(format("more than {} files, containers and images", kMaxRecords));
      const std::string shown = name->substr(0, kMostOfPath);
      try {
        readFile(reader, folder + shown, depth);
      } catch (const Error& error) {
        throw error.within(printable(shown));
      }
    }
  }

 private:
  static constexpr size_t kMostOfPath = 1024;

  ByteView nextBlock(ZipReader& reader) {
    const ByteView block = reader.nextBlock();
    if (!budget_.takeUnpacked(block.size())) {
      throw Region()
          .corrupt(format("the archive unpacks to over {} MiB and {} times its size", kMaxUnpackedImageBytes / kMiB,
                          kMaxExpansion))
          .advising("unpack it, and name the folder");
    }
    return block;
  }

  void readFile(ZipReader& reader, const std::string& path, int depth) {
    ByteView block = nextBlock(reader);
    if (!isWheel(path) && (isPackedOtherwise(path) || !mayHoldCode(block))) {
      if (const auto reason = reasonToSkip(path)) skip(path, *reason);
      return;
    }
    ScratchFile copy(printable(path));
    for (; !block.empty(); block = nextBlock(reader)) copy.append(block);
    Mapping mapping = Mapping::readOnly(std::move(copy).finish());
    const Region unpacked(mapping.bytes());
    if (isWheel(path) || startsAsZip(unpacked.bytes())) return readInnerZip(unpacked, path, depth + 1);

    CodeFile library{.name = within(path), .mapping = std::move(mapping)};
    findCodeInBinary(unpacked, budget_, library);
    ++code_.binariesInZip;
    if (!library.units.empty()) keep(std::move(library), path);
  }

  void readInnerZip(const Region& zip, const std::string& path, int depth) {
    try {
      read(zip, path + '/', depth);
    } catch (const Error& error) {
      if (isWheel(path) || budget_.overdrawn() || error.kind() != ErrorKind::badInput) throw;
      skip(path, error.what());
    }
  }

  void keep(CodeFile library, const std::string& path) {
    const std::string_view place = stored(path);
    std::string_view object;
    std::string_view member = place;
    for (Unit unit : library.units) {
      if (std::exchange(object, unit.member) != unit.member) member = stored(format("{}({})", path, unit.member));
      unit.member = member;
      unit.library = place;
      code_.units.push_back(std::move(unit));
    }
    code_.libraries.push_back(std::make_shared<CodeFile>(std::move(library)));
  }

  std::string_view stored(std::string_view text) {
    const ByteView bytes = bytesOfText(text);
    return textOf(code_.copies.emplace_back(bytes.begin(), bytes.end()));
  }
  std::string within(const std::string& path) const { return format("{}/{}", code_.name, path); }
  void skip(const std::string& path, const std::string& reason) { code_.skipped.push_back({within(path), reason}); }

  Budget& budget_;
  CodeFile& code_;
};

}  // namespace

void findCodeInZip(const Region& zip, Budget& budget, CodeFile& code) {
  code.kind = FileKind::zip;
  ZipWalk(budget, code).read(zip, "", 1);
}

}  // namespace gpurr::fatbin
