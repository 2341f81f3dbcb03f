// Messages as bytes. Encoding allocates nothing, and a decoded message points into the bytes that it came from.
#pragma once

#include <ranges>

#include "recorder/channel/messages.h"

namespace gpurr::inline recorder::wire {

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
template <class Message, class Visit>
void forEachRun(Message& message, const Visit& visit) {
  static constexpr size_t kIndex = message::Any(std::in_place_type<Message>).index();
  visit(bytesOf(kIndex));
  forEachField(message, [&]<class Field>(const Field& field) {
    if constexpr (std::ranges::view<Field>) {
      visit(bytesOf(field.size()));
      visit(std::as_bytes(std::span(field)));
    } else {
      visit(bytesOf(field));
    }
  });
}

template <class Message>
size_t sizeOf(Message& message) {
  size_t size = 0;
  forEachRun(message, [&](ByteView run) { size += roundUp(run.size(), kAlignment); });
  return size;
}

// `into` is aligned, and has the room that sizeOf() asked for.
template <class Message>
void encode(Message& message, std::byte* into) {
  forEachRun(message, [&](ByteView run) {
    if (!run.empty()) [[likely]]
      std::memcpy(into, run.data(), run.size());
    into += roundUp(run.size(), kAlignment);
  });
}

// Throws if the bytes are no message: the recorded program can scribble on them.
message::Any decode(ByteView bytes);

}  // namespace gpurr::inline recorder::wire
