#include "traces/import/profile_events.h"

#include <array>

#include "support/error.h"
#include "support/text.h"
#include "traces/import/import.h"

namespace gpurr::inline traces {
namespace {

enum class Category : uint8_t { other, kernel, copy, fill, call, wait };

// Older releases of PyTorch have the capitalised names.
Category categoryOf(const JsonValue& event) {
  constexpr auto kCategories = std::to_array<std::pair<std::string_view, Category>>({
      {"kernel", Category::kernel},
      {"Kernel", Category::kernel},
      {"gpu_memcpy", Category::copy},
      {"Memcpy", Category::copy},
      {"gpu_memset", Category::fill},
      {"Memset", Category::fill},
      {"cuda_runtime", Category::call},
      {"Runtime", Category::call},
      {"cuda_driver", Category::call},
      {"cuda_sync", Category::wait},
  });
  const std::string_view name = event.stringAt("cat");
  const auto* found = std::ranges::find_if(kCategories, [&](const auto& row) { return row.first == name; });
  const std::string_view phase = event.stringAt("ph");
  return found == kCategories.end() || !(phase == "X" || phase.empty()) ? Category::other : found->second;
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

// Bounded so that a start and a duration add up; as microseconds since 1970 that lasts until 2100.
Nanoseconds timeIn(const JsonValue& event, std::string_view key, int64_t most) {
  const int64_t time = event.at(key).asScaled(1000);
  if (time < 0 || time > most) throw badInput("'{}' should be from 0 to {} microseconds", key, most / 1000);
  return Nanoseconds(time);
}

Interval intervalOf(const JsonValue& event) {
  const Nanoseconds start = timeIn(event, "ts", 4'100'000'000'000'000'000);
  return {start, start + timeIn(event, "dur", 100'000'000'000'000)};
}

int64_t argumentOr(const JsonValue& event, std::string_view name, int64_t otherwise) {
  const JsonValue* arguments = event.find("args");
  return arguments == nullptr ? otherwise : arguments->integerOr(name, otherwise, INT64_MIN);
}

// The GPU and the stream are also the event's process and thread, which may be spelt "stream 7".
int64_t placeOf(const JsonValue& event, std::string_view argument, std::string_view otherwise) {
  const JsonValue* lane = event.find(otherwise);
  const std::string_view text = lane != nullptr ? std::string_view(lane->text) : "";
  return argumentOr(event, argument, static_cast<int64_t>(parseUnsigned(text.substr(text.rfind(' ') + 1)).value_or(0)));
}

Dim3 dimensionsIn(const JsonValue& list, int64_t mostInX, int64_t mostOtherwise) {
  std::vector<int64_t> sizes = list.asIntegers(1, mostInX);
  if (sizes.empty() || sizes.size() > 3) throw badInput("'{}' should have three numbers", list.key);
  sizes.resize(3, 1);
  if (std::max(sizes[1], sizes[2]) > mostOtherwise) throw badInput("'{}' is larger than CUDA allows", list.key);
  return {static_cast<uint32_t>(sizes[0]), static_cast<uint32_t>(sizes[1]), static_cast<uint32_t>(sizes[2])};
}

Extent extentOf(const JsonValue& event) {
  const JsonValue* arguments = event.find("args");
  return {std::max<uint64_t>(1, arguments == nullptr ? 0 : arguments->integerOr("bytes", 0, 0, int64_t{1} << 50))};
}

// From a name such as "Memcpy HtoD (Pinned -> Device)".
Copy copyIn(const JsonValue& event) {
  const std::string_view name = event.stringAt("name");
  const Space host = contains(name, "Pinned") ? Space::pinned : Space::pageable;
  return {.to = {contains(name, "toH") ? host : Space::device},
          .from = {contains(name, "Hto") ? host : Space::device},
          .extent = extentOf(event)};
}

}  // namespace

void ProfileEvents::add(const JsonValue& event) {
  try {
    addByCategory(event);
  } catch (const Error& error) {
    throw error.within(format("event {} ({})", eventsSeen_, event.stringAt("name").substr(0, 60)));
  }
  ++eventsSeen_;
  if (std::max({work.size(), streamWaits.size(), streamWaitCalls.size(), hostWaitReturns.size(),
                callTimes.size() / 2}) > kMostImportedOperations) {
    throw badInput("a profile is limited to {} kernels, copies and waits", kMostImportedOperations)
        .advising("a profile of fewer steps");
  }
}

void ProfileEvents::addByCategory(const JsonValue& event) {
  switch (categoryOf(event)) {
    case Category::kernel: return addWork(event, launchIn(event));
    case Category::fill: return addWork(event, Fill{.extent = extentOf(event)});
    case Category::copy:
      if (!contains(event.stringAt("name"), "HtoH")) addWork(event, copyIn(event));
      return;
    case Category::call: return addCall(event);
    case Category::wait: return addWait(event);
    case Category::other: return;
  }
}

// A kernel without a grid is kept for now. It is refused later, once it is known whether the GPU is NVIDIA's.
Launch ProfileEvents::launchIn(const JsonValue& event) {
  const JsonValue* arguments = event.find("args");
  Function function{.name = event.at("name").asString()};
  if (arguments == nullptr || arguments->find("grid") == nullptr || arguments->find("block") == nullptr) {
    return {.function = functions.idOf(std::move(function)), .grid = {0}};
  }
  function.attributes[FunctionAttribute::registers] =
      static_cast<int32_t>(arguments->integerOr("registers per thread", 0, 0, INT32_MAX));
  return {.function = functions.idOf(std::move(function)),
          .grid = dimensionsIn(arguments->at("grid"), INT32_MAX, UINT16_MAX),
          .block = dimensionsIn(arguments->at("block"), 1024, 1024),
          .dynamicSharedBytes = static_cast<uint32_t>(arguments->integerOr("shared memory", 0, 0, INT32_MAX))};
}

void ProfileEvents::addWork(const JsonValue& event, Operation::Action action) {
  work.push_back({.action = std::move(action),
                  .gpu = placeOf(event, "device", "pid"),
                  .stream = placeOf(event, "stream", "tid"),
                  .correlation = argumentOr(event, "correlation", kUnknown),
                  .time = intervalOf(event),
                  .priority = static_cast<int32_t>(std::clamp<int64_t>(argumentOr(event, "priority", 0), -100, 100)),
                  .isGraphNode = argumentOr(event, "graph id", 0) != 0});
}

void ProfileEvents::addCall(const JsonValue& event) {
  const std::string_view name = event.stringAt("name");
  if (name.starts_with("hip")) hasHipCalls = true;
  if (contains(name, "Synchronize")) hostWaitReturns.push_back(intervalOf(event).end);
  if (contains(name, "StreamWaitEvent")) streamWaitCalls.push_back(intervalOf(event).start);
  constexpr std::array kOrdered = {"Launch", "Memcpy", "Memset", "EventRecord", "StreamWaitEvent"};
  if (std::ranges::none_of(kOrdered, [&](const char* part) { return contains(name, part); })) return;
  const int64_t correlation = argumentOr(event, "correlation", kUnknown);
  if (correlation != kUnknown) callTimes[correlation] = intervalOf(event).start;
}

void ProfileEvents::addWait(const JsonValue& event) {
  if (event.stringAt("name") != "Stream Wait Event") return hostWaitReturns.push_back(intervalOf(event).end);
  const StreamWait wait{.gpu = placeOf(event, "device", "pid"),
                        .stream = placeOf(event, "stream", "tid"),
                        .correlation = argumentOr(event, "correlation", kUnknown),
                        .time = intervalOf(event).start,
                        .awaitedStream = argumentOr(event, "wait_on_stream", kUnknown),
                        .recordCorrelation = argumentOr(event, "wait_on_cuda_event_record_corr_id", kUnknown)};
  if (wait.awaitedStream != kUnknown) streamWaits.push_back(wait);
}

}  // namespace gpurr::inline traces
