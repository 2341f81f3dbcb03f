#include "traces/import/file_kind.h"

#include <array>

#include "support/typed_text.h"
#include "traces/format/chunks.h"

namespace gpurr::inline traces {
namespace {

using namespace std::string_view_literals;
using Reader = FileKind::Reader;

constexpr std::string_view kExportSqlite = "the .nsys-rep itself, or nsys export -t sqlite";
constexpr std::string_view kUnpack = "unpacking it first; gzipped JSON is read as it is";

struct Signature {
  std::string_view start;
  FileKind kind;
};

constexpr FileKind unread(std::string_view name, std::string_view advice) { return {Reader::none, name, advice}; }

constexpr auto kSignatures = std::to_array<Signature>({
    {"SQLite format 3\0"sv, {Reader::sqlite}},
    {"NVIDIA Tegra Profiler Report", {Reader::nsightReport}},
    {"\x1F\x8B", {Reader::json}},  // gzip
    {"\xEF\xBB\xBF", {Reader::json}},
    {"\xFF\xFE", {Reader::json}},  // UTF-16, which the reader names
    {"\xFE\xFF", {Reader::json}},
    {"NVR\0"sv, unread("an Nsight Compute report", "a capture of Nsight Systems, which has the kernels' timeline")},
    {"\x89HDF", unread("an HDF5 file", kExportSqlite)},
    {"PAR1", unread("a Parquet file", kExportSqlite)},
    {"ARROW1", unread("an Arrow file", kExportSqlite)},
    {"Start (ns),", unread("a CSV report of nsys stats", kExportSqlite)},
    {"Time (%),", unread("a CSV summary of nsys stats", kExportSqlite)},
    {"PK\3\4", unread("a zip archive", kUnpack)},
    {"\x28\xB5\x2F\xFD", unread("compressed with Zstandard", kUnpack)},
    {"\xFD"
     "7zXZ",
     unread("compressed with xz", kUnpack)},
    {"BZh", unread("compressed with bzip2", kUnpack)},
    {"\x80\x04\x95", unread("a Python pickle", "the JSON that export_chrome_trace() of torch.profiler writes")},
    {"\x80\x05\x95", unread("a Python pickle", "the JSON that export_chrome_trace() of torch.profiler writes")},
    {"version https://git-lfs", unread("a Git LFS pointer", "git lfs pull, to get the file that it stands for")},
});

// Protocol buffers have no signature. Both of these begin with their field 1, and XLA's first plane has a name.
std::optional<FileKind> protocolBufferIn(std::string_view start, std::string_view name) {
  if (!start.starts_with('\n')) return std::nullopt;
  const std::string_view plane = start.substr(0, 24);
  if (plane.find("/host:") != std::string_view::npos || plane.find("/device:") != std::string_view::npos ||
      name.ends_with(".xplane.pb")) {
    return unread("an XPlane profile of JAX or TensorFlow",
                  "the trace.json.gz beside it, or the JSON of XProf's trace_viewer tool");
  }
  if (name.ends_with(".pftrace") || name.ends_with("perfetto-trace") || name.ends_with("perfetto_trace")) {
    return unread("a binary Perfetto trace", "the JSON that the profiler wrote");
  }
  return std::nullopt;
}

}  // namespace

FileKind kindOfFile(const File& file) {
  std::array<std::byte, 4096> bytes{};
  const std::string_view start = textOf(std::span(bytes).first(file.readAt(0, bytes)));
  if (start.starts_with(textOf(bytesOf(FileHeader().magic)))) return {Reader::trace};
  for (const Signature& signature : kSignatures) {
    if (start.starts_with(signature.start)) return signature.kind;
  }
  const std::string name = asKeyword(file.name());
  if (const std::optional<FileKind> kind = protocolBufferIn(start, name)) return *kind;
  const size_t first = start.find_first_not_of(" \t\r\n");
  if (first != std::string_view::npos && (start[first] == '{' || start[first] == '[')) return {Reader::json};
  if (name.ends_with(".json")) return {Reader::json};
  if (name.ends_with(".qdstrm")) return unread("a raw capture of Nsight Systems", "nsys import, to make a .nsys-rep");
  return {};
}

}  // namespace gpurr::inline traces
