#include "fatbin/skipped_files.h"

#include <initializer_list>

#include "support/typed_text.h"

namespace gpurr::fatbin {
namespace {

bool hasAnyEnding(std::string_view name, std::initializer_list<std::string_view> endings) {
  const std::string plain = asKeyword(name);
  return std::ranges::any_of(endings, [&](std::string_view ending) { return plain.ends_with(ending); });
}

}  // namespace

bool isPackedOtherwise(std::string_view name) {
  return hasAnyEnding(name, {".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".txz", ".tar.zst", ".7z", ".rar",
                             ".deb", ".rpm", ".msi"});
}

bool isWheel(std::string_view name) { return hasEnding(name, ".whl"); }

std::optional<std::string> reasonToSkip(std::string_view name) {
  if (isPackedOtherwise(name)) return "only zip archives are opened, so unpack it first";
  if (hasEnding(name, ".gpurr")) return "a trace is read only if it is named";
  const std::string_view withoutVersion = name.substr(0, name.find_last_not_of(".0123456789") + 1);
  if (hasEnding(withoutVersion, ".so") ||
      hasAnyEnding(name, {".a", ".dll", ".pyd", ".exe", ".fatbin", ".cubin", ".ptx", ".zip", ".dylib"}))
    return "it is of no format that holds device code, despite its name";
  return std::nullopt;
}

}  // namespace gpurr::fatbin
