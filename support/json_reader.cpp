#include "support/json_reader.h"

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <memory>

namespace gpurr {
namespace {

using Kind = JsonValue::Kind;

constexpr size_t kDeepest = 64;
constexpr uint64_t kMostValues = 1'000'000;
constexpr uint64_t kMostBytes = 64 * kMiB;

// An input stream as RapidJSON wants it, hence the capitals. zlib passes plain files through.
class Source : Immovable {
 public:
  using Ch = char;

  Source(const File& file, std::span<const JsonErasure> erasures) : erasers_(erasures.begin(), erasures.end()) {
    lseek(file.descriptor(), 0, SEEK_SET);
    file_.reset(gzdopen(dup(file.descriptor()), "rb"));
    if (!file_) throw systemError("cannot read " + file.name());
    refill();
    const std::string_view start(next_, end_);
    if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
      throw badInput("it is UTF-16, and JSON is UTF-8").advising("iconv -f UTF-16 -t UTF-8");
    }
    if (start.starts_with("\xEF\xBB\xBF")) next_ += 3;
  }

  char Peek() const { return *next_; }
  char Take() {
    const char taken = *next_;
    if (next_ != end_ && ++next_ == end_) refill();
    return taken;
  }
  size_t Tell() const { return passed_ + (next_ - buffer_.data()); }
  // Only for parsing in place, which is not done.
  static char* PutBegin() { throw bug("JSON input was written to"); }
  static void Put(char /*character*/) { PutBegin(); }
  static size_t PutEnd(char* /*begin*/) { return *PutBegin(); }

  bool atEnd() const { return next_ == end_; }
  uint64_t line() const { return 1 + linesPassed_ + std::count(buffer_.c_str(), next_, '\n'); }
  // The parser holds a whole string before it shows it, so the limit on bytes is kept here.
  void allowBytes(uint64_t bytes) { limit_ = Tell() + bytes; }

 private:
  void refill() {
    linesPassed_ = line() - 1;
    passed_ = Tell();
    next_ = end_ = buffer_.data();
    if (passed_ > limit_) throw badInput("it holds an entry of more than {} MiB", kMostBytes / kMiB);
    for (bool isLast = false; !isLast && next_ == end_;) {
      readPiece();
      isLast = buffer_.empty();
      for (JsonEraser& eraser : erasers_) buffer_ = eraser.pass(buffer_, isLast);
      next_ = buffer_.data();
      end_ = next_ + buffer_.size();
    }
  }

  void readPiece() {
    buffer_.resize(256 * kKiB);
    const int got = gzread(file_.get(), buffer_.data(), static_cast<unsigned>(buffer_.size()));
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) throw systemError("it cannot be read", ErrorKind::badInput);
    if (status != Z_OK) throw badInput("its gzip data is {}", status == Z_BUF_ERROR ? "cut short" : "corrupt");
    buffer_.resize(got);
  }

  std::unique_ptr<gzFile_s, decltype(&gzclose)> file_{nullptr, gzclose};
  std::vector<JsonEraser> erasers_;
  std::string buffer_;
  const char* next_ = buffer_.data();
  const char* end_ = next_;
  uint64_t passed_ = 0;
  uint64_t linesPassed_ = 0;
  uint64_t limit_ = kMostBytes;
};

class Builder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Builder> {
 public:
  Builder(Source& source, const JsonItemHandlers& handlers) : source_(source), handlers_(handlers) {}

  bool Null() { return scalar(Kind::null, {}); }
  bool Bool(bool value) { return scalar(Kind::boolean, value ? "true" : "false"); }
  bool RawNumber(const char* text, unsigned size, bool /*copy*/) { return scalar(Kind::number, {text, size}); }
  bool String(const char* text, unsigned size, bool /*copy*/) { return scalar(Kind::string, {text, size}); }
  bool Key(const char* text, unsigned size, bool /*copy*/) {
    key_.assign(text, size);
    return true;
  }
  bool StartObject() { return open(Kind::object); }
  bool StartArray() { return open(Kind::array); }
  bool EndObject(unsigned /*size*/) { return close(); }
  bool EndArray(unsigned /*size*/) { return close(); }

  JsonValue take() { return std::move(root_); }

 private:
  JsonValue& add(Kind kind, std::string_view text) {
    if (++values_ > kMostValues) throw badInput("it holds an entry of more than {} values", kMostValues);
    JsonValue& value = open_.empty() ? root_ : open_.back()->children.emplace_back();
    value.kind = kind;
    value.key.swap(key_);
    value.text = text;
    return value;
  }

  bool scalar(Kind kind, std::string_view text) {
    add(kind, text);
    return finishValue();
  }

  bool open(Kind kind) {
    if (open_.size() == kDeepest) throw badInput("it is nested more than {} deep", kDeepest);
    JsonValue& value = *open_.emplace_back(&add(kind, {}));
    if (kind == Kind::object) value.children.reserve(16);
    const bool mayBeHandled = kind == Kind::array && handled_ == nullptr && open_.size() == (value.key.empty() ? 1 : 2);
    if (const auto found = mayBeHandled ? handlers_.find(value.key) : handlers_.end(); found != handlers_.end()) {
      handled_ = &value;
      handler_ = &found->second;
      valuesOutside_ = values_;
      bytesOutside_ += source_.Tell() - lastItemEnd_;
      lastItemEnd_ = source_.Tell();
    }
    return true;
  }

  bool close() {
    if (open_.back() == handled_) handled_ = nullptr;
    open_.pop_back();
    return finishValue();
  }

  bool finishValue() {
    if (handled_ == nullptr || open_.back() != handled_) return true;
    (*handler_)(handled_->children.back());
    handled_->children.clear();
    values_ = valuesOutside_;
    lastItemEnd_ = source_.Tell();
    source_.allowBytes(kMostBytes - std::min(kMostBytes, bytesOutside_));
    return true;
  }

  Source& source_;
  const JsonItemHandlers& handlers_;
  JsonValue root_;
  std::vector<JsonValue*> open_;  // only the innermost grows, so none of them moves
  std::string key_;
  JsonValue* handled_ = nullptr;
  const JsonItemHandlers::mapped_type* handler_ = nullptr;
  uint64_t values_ = 0;
  uint64_t valuesOutside_ = 0;
  uint64_t bytesOutside_ = 0;
  uint64_t lastItemEnd_ = 0;
};

}  // namespace

JsonValue readJson(const File& file, const JsonItemHandlers& handlers, std::span<const JsonErasure> erasures) {
  Source source(file, erasures);
  Builder builder(source, handlers);
  rapidjson::Reader reader;
  const rapidjson::ParseResult result = reader.Parse<rapidjson::kParseNumbersAsStringsFlag>(source, builder);
  if (!result.IsError() && source.atEnd()) return builder.take();
  if (source.atEnd()) {
    throw badInput("it is {}",
                   result.Code() == rapidjson::kParseErrorDocumentEmpty ? "empty" : "JSON that is cut short");
  }
  throw JsonSyntaxError(
      ErrorKind::badInput,
      format("it is not JSON, at line {}: {}", source.line(),
             source.Peek() == '\0' ? "There is a zero byte." : rapidjson::GetParseError_En(result.Code())));
}

}  // namespace gpurr
