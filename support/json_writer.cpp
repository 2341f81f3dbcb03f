#include "support/json_writer.h"

#include <rapidjson/memorystream.h>
#include <rapidjson/writer.h>

#include <algorithm>
#include <cmath>

namespace gpurr {
namespace {

// An output stream as RapidJSON wants it, hence the capitals. The writer flushes it when the outermost value ends.
struct Stream {
  using Ch = char;

  void Put(char character) {
    if (wantsBreak && character != ',') {
      pending += '\n';
      wantsBreak = false;
    }
    if (character == '\x7f') {
      pending += "\\u007f";  // the one control character that RapidJSON lets through
    } else {
      pending += character;
    }
    if (pending.size() >= 64 * kKiB) Flush();
  }
  void Flush() {
    sink.write(pending);
    pending.clear();
  }

  Sink& sink;
  std::string pending;
  bool wantsBreak = false;
};

// RapidJSON 1.1 finds this only by argument-dependent lookup.
void PutUnsafe(Stream& stream, char character) { stream.Put(character); }

std::string asValidUtf8(std::string_view text) {
  std::string valid;
  while (!text.empty()) {
    rapidjson::MemoryStream rest(text.data(), text.size());
    unsigned codePoint = 0;
    const bool isValid = rapidjson::UTF8<>::Decode(rest, &codePoint);
    valid += isValid ? text.substr(0, rest.Tell()) : "\xEF\xBF\xBD";
    text.remove_prefix(isValid ? rest.Tell() : 1);
  }
  return valid;
}

}  // namespace

struct JsonWriter::State {
  explicit State(Sink& sink) : stream{sink} {}

  Stream stream;
  rapidjson::Writer<Stream, rapidjson::UTF8<>, rapidjson::ASCII<>> writer{stream};
};

JsonWriter::JsonWriter(Sink& sink) : spelling_(sink.spelling()), state_(std::make_unique<State>(sink)) {}
JsonWriter::~JsonWriter() = default;

void JsonWriter::breakLine() { state_->stream.wantsBreak = true; }

void JsonWriter::beginObject() { state_->writer.StartObject(); }
void JsonWriter::endObject() { state_->writer.EndObject(); }
void JsonWriter::beginArray() { state_->writer.StartArray(); }
void JsonWriter::endArray() { state_->writer.EndArray(); }
void JsonWriter::key(std::string_view name) { writeString(name); }
void JsonWriter::writeNull() { state_->writer.Null(); }
void JsonWriter::writeBoolean(bool content) { state_->writer.Bool(content); }
void JsonWriter::writeSigned(int64_t content) { state_->writer.Int64(content); }
void JsonWriter::writeUnsigned(uint64_t content) { state_->writer.Uint64(content); }

void JsonWriter::writeDouble(double content) {
  if (!std::isfinite(content)) return writeNull();
  state_->writer.Double(content);
}

void JsonWriter::writeString(std::string_view content) {
  const auto write = [&](std::string_view text) {
    state_->writer.String(text.empty() ? "" : text.data(), static_cast<rapidjson::SizeType>(text.size()));
  };
  if (std::ranges::all_of(content, [](unsigned char byte) { return byte < 0x80; })) return write(content);
  write(asValidUtf8(content));
}

}  // namespace gpurr
