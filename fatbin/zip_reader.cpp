#include "fatbin/zip_reader.h"

#include <archive.h>
#include <archive_entry.h>

#include <clocale>

#include "support/text.h"

namespace gpurr::fatbin {
namespace {

// libarchive converts names to the encoding of the thread's locale, and gives no name where that fails.
class Utf8Locale : Immovable {
 public:
  Utf8Locale() : utf8_(newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr)), former_(uselocale(utf8_)) {}
  ~Utf8Locale() {
    uselocale(former_);
    if (utf8_ != nullptr) freelocale(utf8_);
  }

 private:
  locale_t utf8_;
  locale_t former_;
};

}  // namespace

struct ZipReader::State {
  Utf8Locale locale;
  std::unique_ptr<archive, decltype(&archive_read_free)> reader{archive_read_new(), archive_read_free};
};

bool startsAsZip(ByteView bytes) { return textOf(bytes).starts_with("PK\3\4") || textOf(bytes).starts_with("PK\5\6"); }

ZipReader::ZipReader(const Region& file) : file_(file), state_(std::make_unique<State>()) {
  archive* reader = state_->reader.get();
  if (reader == nullptr || archive_read_support_format_zip_seekable(reader) != ARCHIVE_OK) throw std::bad_alloc();
  if (archive_read_open_memory(reader, file.bytes().data(), file.size()) != ARCHIVE_OK)
    throw file.corrupt("the zip archive does not end in a directory, so it is cut or damaged", file.size());
}

ZipReader::~ZipReader() = default;

std::optional<std::string> ZipReader::nextFile() {
  for (;;) {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(state_->reader.get(), &entry);
    if (status == ARCHIVE_EOF) return std::nullopt;
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) throw failure();
    if (archive_entry_filetype(entry) != AE_IFREG) continue;
    requireBoundedMethod();
    const char* path = archive_entry_pathname(entry);
    return path != nullptr ? path : "(a name that is not UTF-8)";
  }
}

ByteView ZipReader::nextBlock() {
  const void* block = nullptr;
  size_t size = 0;
  // A decompressor may take input and give nothing yet, but it cannot do that more often than the input has bytes.
  for (uint64_t tries = 0; size == 0; ++tries) {
    la_int64_t offset = 0;
    const int status = archive_read_data_block(state_->reader.get(), &block, &size, &offset);
    if (status == ARCHIVE_EOF) return {};
    if (status != ARCHIVE_OK || tries > file_.size()) throw failure();
  }
  return {static_cast<const std::byte*>(block), size};
}

// With these, a file of a few bytes can ask for a dictionary of gigabytes, and libarchive sets no limit.
void ZipReader::requireBoundedMethod() const {
  const std::string_view described = archive_format_name(state_->reader.get());  // as in "ZIP 6.3 (lzma)"
  for (const std::string_view method : {"lzma", "xz", "ppmd"}) {
    if (described.find(method) != std::string_view::npos) {
      throw file_.corrupt(format("a file is compressed with {}, which is not read", method))
          .advising("unpack it, and name the folder");
    }
  }
}

Error ZipReader::failure() const {
  const char* why = archive_error_string(state_->reader.get());
  return file_.corrupt(why != nullptr ? printable(trimmed(why)) : "the zip archive is damaged",
                       archive_filter_bytes(state_->reader.get(), -1));
}

}  // namespace gpurr::fatbin
