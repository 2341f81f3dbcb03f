#include "analysis/code/device_code.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "fatbin/contents.h"
#include "fatbin/host_file.h"
#include "fatbin/skipped_files.h"
#include "fatbin/zip_reader.h"
#include "support/options.h"
#include "traces/model/trace.h"

namespace gpurr::inline analysis {
namespace {

namespace fs = std::filesystem;

bool startsAsTrace(ByteView bytes) { return textOf(bytes).starts_with(textOf(bytesOf(FileHeader().magic))); }

DeviceCode codeOfTrace(File file) {
  fatbin::Budget budget(file.size());
  const Trace trace = loadTrace(std::move(file));
  if (!trace.origin.hasData)
    throw badInput("{} holds no code", trace.name).advising(phrase("record it without {}", Option::noData));
  DeviceCode code{{.name = trace.name, .kind = fatbin::FileKind::trace}, trace.gaps.describe()};
  for (const Module& module : trace.modules) {
    const std::string place = format("{}: module {}", trace.name, &module - trace.modules.data());
    if (!budget.takeUnpacked(module.image.size)) throw badInput("{} cannot be {} bytes long", place, module.image.size);
    const fatbin::Region image(code.file.copies.emplace_back(trace.blobs->read(module.image)));
    const ByteView origin = bytesOfText(module.file);
    try {
      fatbin::Unit unit{.container = fatbin::readModule(image, budget),
                        .member = textOf(code.file.copies.emplace_back(origin.begin(), origin.end()))};
      code.file.units.push_back(std::move(unit));
    } catch (const Error& error) {
      throw error.within(place);
    }
  }
  return code;
}

void collectFiles(const fs::path& folder, std::vector<fs::path>& files, std::vector<Error>& failures) {
  std::error_code failure;
  for (fs::directory_iterator entry(folder, failure); !failure && entry != end(entry); entry.increment(failure)) {
    std::error_code danglingLink;
    if (entry->is_regular_file(danglingLink)) files.push_back(entry->path());
    if (entry->is_directory(danglingLink) && !entry->is_symlink(danglingLink)) collectFiles(*entry, files, failures);
  }
  if (failure) failures.push_back(badInput("cannot list {}: {}", folder.string(), failure.message()));
}

}  // namespace

DeviceCode openDeviceCode(const std::string& path) {
  File file = File::openToRead(path);
  Mapping mapping = Mapping::readOnly(file);
  if (startsAsTrace(mapping.bytes())) return codeOfTrace(std::move(file));
  DeviceCode code{fatbin::findCode(mapping.bytes(), path)};
  code.file.mapping = std::move(mapping);
  return code;
}

bool isZipFile(const std::string& path) {
  return fatbin::startsAsZip(Mapping::readOnly(File::openToRead(path)).bytes());
}

FolderContents findCodeFiles(const std::string& folder) {
  FolderContents contents;
  std::vector<fs::path> files;
  collectFiles(folder, files, contents.failures);
  // Links come last, so that a file is listed under its own name.
  const auto links = std::ranges::partition(files, [](const fs::path& file) { return !fs::is_symlink(file); });
  std::ranges::sort(links);
  std::set<fs::path> seen;
  for (const fs::path& file : files) {
    try {
      const Mapping mapping = Mapping::readOnly(File::openToRead(file));
      if (!seen.insert(fs::canonical(file)).second) continue;
      const std::string& name = file.native();
      if (fatbin::isWheel(name) || (!fatbin::isPackedOtherwise(name) && fatbin::mayHoldCode(mapping.bytes()))) {
        contents.files.push_back(name);
      } else if (const auto reason = fatbin::reasonToSkip(name)) {
        contents.skipped.push_back({name, *reason});
      } else {
        contents.others.push_back(name);
      }
    } catch (const Error& error) {
      contents.failures.push_back(error);
    }
  }
  std::ranges::sort(contents.files);
  std::ranges::sort(contents.skipped, {}, &fatbin::Skipped::file);
  std::ranges::sort(contents.others);
  return contents;
}

}  // namespace gpurr::inline analysis
