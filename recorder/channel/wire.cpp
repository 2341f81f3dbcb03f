#include "recorder/channel/wire.h"

#include <ranges>

namespace gpurr::inline recorder::wire {
namespace {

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

message::Any decode(ByteView bytes) {
  const Decoder decoder(bytes);
  size_t index = 0;
  decoder(index);
  message::Any any = emptyMessage(index);
  std::visit([&](auto& message) { forEachField(message, decoder); }, any);
  return any;
}

}  // namespace gpurr::inline recorder::wire
