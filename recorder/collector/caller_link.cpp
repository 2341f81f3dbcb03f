#include "recorder/collector/caller_link.h"

#include "recorder/channel/socket.h"
#include "support/process.h"

namespace gpurr::inline recorder {
namespace {

void moveTrace(auto&& move, auto& trace) {
  move(trace.path);
  move(trace.bytes);
  move(trace.launches);
  move(trace.missing);
  move(trace.savings);
}

// These two move a list of fields in either direction, so that each message lists its fields once.
struct Sender {
  void operator()(const std::string& text) const { sendText(socket, text); }
  void operator()(const std::vector<std::string>& texts) const { sendText(socket, joinZeroTerminated(texts)); }
  void operator()(const Phrase& words) const {
    (*this)(words.pieces().size());
    for (const Phrase::Piece& piece : words.pieces()) {
      (*this)(piece.text);
      (*this)(piece.option);
    }
  }
  void operator()(const WrittenTrace& trace) const { moveTrace(*this, trace); }
  template <class T>
  void operator()(const std::vector<T>& values) const {
    (*this)(values.size());
    for (const T& value : values) (*this)(value);
  }
  template <class T>
  void operator()(const T& value) const {
    sendText(socket, textOf(bytesOf(value)));
  }

  const File& socket;
};

struct Receiver {
  void operator()(std::string& text) {
    const std::optional<std::string> received = receiveText(socket);
    isWhole = isWhole && received;
    text = received.value_or("");
  }
  void operator()(std::vector<std::string>& texts) {
    std::string text;
    (*this)(text);
    texts = splitZeroTerminated(text);
  }
  void operator()(Phrase& words) {
    size_t pieces = 0;
    for ((*this)(pieces); pieces > 0 && isWhole; --pieces) {
      Phrase::Piece piece;
      (*this)(piece.text);
      (*this)(piece.option);
      words += piece.option ? Phrase(*piece.option, piece.text) : Phrase(piece.text);
    }
  }
  void operator()(WrittenTrace& trace) { moveTrace(*this, trace); }
  template <class T>
  void operator()(std::vector<T>& values) {
    size_t count = 0;
    for ((*this)(count); count > 0 && isWhole; --count) (*this)(values.emplace_back());
  }
  template <class T>
  void operator()(T& value) {
    std::string bytes;
    (*this)(bytes);
    if (isWhole && bytes.size() != sizeof value)
      throw unavailable("gpurr and gpurr-collector are from different builds");
    if (isWhole) value = loadUnaligned<T>(bytes.data());
  }

  const File& socket;
  bool isWhole = true;
};

void moveOrder(auto&& move, auto& order) {
  move(order.request.command);
  move(order.request.output);
  move(order.request.settings);
  move(order.request.virtualDevice);
  move(order.request.maxBytes);
  move(order.request.minLaunches);
  move(order.request.stagingBytes);
  move(order.request.reservesStaging);
  move(order.programMask);
  move(order.callerRelaysSignals);
}

void moveResult(auto&& move, auto& recorded) {
  move(recorded.status);
  move(recorded.traces);
  move(recorded.plainNames);
  move(recorded.isComplete);
}

enum class EventKind : uint8_t { line, result, error };

CollectorEvent eventFrom(Receiver& receive) {
  EventKind kind{};
  receive(kind);
  if (kind == EventKind::result) {
    Recorded recorded;
    moveResult(receive, recorded);
    return recorded;
  }
  Phrase text;
  receive(text);
  if (kind == EventKind::line) return text;
  ErrorKind errorKind{};
  Phrase advice;
  receive(errorKind);
  receive(advice);
  return Error(errorKind, text, advice);
}

}  // namespace

void sendOrder(const File& socket, const Order& order) { moveOrder(Sender{socket}, order); }

std::optional<Order> receiveOrder(const File& socket) {
  Receiver receive{socket};
  Order order;
  moveOrder(receive, order);
  return receive.isWhole ? std::optional(order) : std::nullopt;
}

void sendSignal(const File& socket, int signal) { Sender{socket}(signal); }

std::optional<int> receiveSignal(const File& socket) {
  Receiver receive{socket};
  int signal = 0;
  receive(signal);
  return receive.isWhole ? std::optional(signal) : std::nullopt;
}

void sendEvent(const File& socket, const CollectorEvent& event) {
  const Sender send{socket};
  std::visit(Overloaded{
                 [&](const Phrase& line) {
                   send(EventKind::line);
                   send(line);
                 },
                 [&](const Recorded& recorded) {
                   send(EventKind::result);
                   moveResult(send, recorded);
                 },
                 [&](const Error& error) {
                   send(EventKind::error);
                   send(error.message());
                   send(error.kind());
                   send(error.remedy());
                 },
             },
             event);
}

std::optional<CollectorEvent> receiveEvent(const File& socket) {
  Receiver receive{socket};
  CollectorEvent event = eventFrom(receive);
  return receive.isWhole ? std::optional(std::move(event)) : std::nullopt;
}

void sendOutcome(const File& socket, const TriggerOutcome& outcome) {
  const Sender send{socket};
  send(outcome.traces);
  send(outcome.problems);
}

std::optional<TriggerOutcome> receiveOutcome(const File& socket) {
  Receiver receive{socket};
  TriggerOutcome outcome;
  receive(outcome.traces);
  receive(outcome.problems);
  return receive.isWhole ? std::optional(outcome) : std::nullopt;
}

}  // namespace gpurr::inline recorder
