#include "recorder/channel/wire.h"

#include <ranges>

namespace gpurr::wire {
namespace {

constexpr size_t kAlignment = 8;

template <class Message, class Visit>
void forEachField(Message& message, const Visit& visit) {
  if constexpr (requires { message.fields(); }) {
    std::apply([&](auto&... field) { (visit(field), ...); }, message.fields());
  } else {
    visit(message);
  }
}

// The message's index, then its fields; one that is a view is its length and then its elements.
template <class Visit>
void forEachRun(message::Any any, const Visit& visit) {
  visit(bytesOf(any.index()));
  const auto visitField = [&]<class Field>(const Field& field) {
    if constexpr (std::ranges::view<Field>) {
      visit(bytesOf(field.size()));
      visit(std::as_bytes(std::span(field)));
    } else {
      visit(bytesOf(field));
    }
  };
  std::visit([&](auto& message) { forEachField(message, visitField); }, any);
}

class Decoder {
 public:
  explicit Decoder(ByteView bytes) : rest_(bytes) {}

  template <class Field>
  void operator()(Field& field) const {
    if constexpr (std::ranges::view<Field>) {
      using Element = typename Field::value_type;
      const auto count = loadUnaligned<size_t>(take(1, sizeof(size_t)));
      field = Field(reinterpret_cast<const Element*>(take(count, sizeof(Element))), count);
    } else {
      field = loadUnaligned<Field>(take(1, sizeof field));
    }
  }

 private:
  const std::byte* take(size_t count, size_t size) const {
    if (count > rest_.size() / size) throw badInput("a message from the program is cut short");
    const std::byte* start = rest_.data();
    rest_ = rest_.subspan(std::min(rest_.size(), roundUp(count * size, kAlignment)));
    return start;
  }

  mutable ByteView rest_;
};

template <size_t Index = 0>
message::Any emptyMessage(size_t index) {
  if constexpr (Index < std::variant_size_v<message::Any>) {
    return index == Index ? message::Any(std::in_place_index<Index>) : emptyMessage<Index + 1>(index);
  } else {
    throw badInput("a message from the program is of no known kind");
  }
}

}  // namespace

size_t sizeOf(const message::Any& message) {
  size_t size = 0;
  forEachRun(message, [&](ByteView run) { size += roundUp(run.size(), kAlignment); });
  return size;
}

void encode(const message::Any& message, MutableBytes into) {
  forEachRun(message, [&](ByteView run) {
    if (!run.empty()) std::memcpy(into.data(), run.data(), run.size());
    into = into.subspan(roundUp(run.size(), kAlignment));
  });
}

message::Any decode(ByteView bytes) {
  const Decoder decoder(bytes);
  size_t index = 0;
  decoder(index);
  message::Any any = emptyMessage(index);
  std::visit([&](auto& message) { forEachField(message, decoder); }, any);
  return any;
}

}  // namespace gpurr::wire
