// The pieces of GPU memory that one process has sent through its transits, until it drops them.
#pragma once

#include <map>
#include <thread>
#include <unordered_map>

#include "recorder/channel/transit.h"
#include "recorder/collector/session.h"

namespace gpurr::inline recorder {

class PieceStore : Immovable {
 public:
  explicit PieceStore(Session& session) : session_(session) {}

  // Returns the transit's file, for the process.
  File openTransit(message::Serial transit);
  void closeTransit(message::Serial transit) { intakes_.erase(transit); }

  SharedPiece at(message::Serial piece) const;
  void drop(std::span<const message::Serial> pieces);

 private:
  struct Intake : Immovable {
    explicit Intake(const File& file) : transit(file) {}
    ~Intake() { transit.close(); }

    Transit transit;
    std::vector<std::jthread> workers;
  };

  void takeIn(Transit& transit);
  Transit::Receipt keep(const Transit::Label& label, ByteView bytes);

  Session& session_;
  mutable std::mutex mutex_;
  std::unordered_map<message::Serial, SharedPiece> pieces_;
  std::map<message::Serial, Intake> intakes_;
};

}  // namespace gpurr::inline recorder
