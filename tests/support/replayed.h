// Checks on what a sandbox records and replays.
#pragma once

#include <nlohmann/json.hpp>

#include "tests/support/catch.h"
#include "tests/support/recorded.h"

namespace gpurr::test {

// The scenario must print what it does without gpurr.
inline Trace recordWhole(const Sandbox& box, const std::string& scenario, const Arguments& flags = {}) {
  const Outcome recording = box.record(scenario, flags).expect();
  CHECK(recording.out == box.scenario(scenario).expect().out);
  INFO(recording.err);
  CHECK(box.info()["complete"] == true);
  return traceIn(box);
}

inline void checkReplaysExactly(const Sandbox& box) {
  for (const Arguments& flags :
       {Arguments{"--json", "--strict"}, Arguments{"--json", "--strict", "--partition", "50%", "--placement"}}) {
    const Outcome outcome = box.replayOnHardware(flags).expect();
    const nlohmann::json run = outcome.json();
    INFO(outcome.err);
    CHECK(run["memory"]["identical"] > 0);
    CHECK(run["copies_to_host"]["identical"] > 0);
    for (const char* kind : {"memory", "copies_to_host"}) {
      CHECK(run[kind]["different"] == 0);
      CHECK(run[kind]["nondeterministic"] == 0);
    }
  }
}

inline void checkIsMarked(const Sandbox& box, const std::string& scenario, const std::string& reason,
                          const Arguments& flags = {}) {
  const Outcome recording = box.record(scenario, flags).expect();
  CHECK(recording.out == box.scenario(scenario).expect().out);
  CHECK_THAT(recording.err, has("incomplete") && has(reason));
  CHECK(box.info()["complete"] == false);
  CHECK_THAT(box.replayOnHardware().expect(2).err, has("incomplete"));
}

// The first four bytes of its value, or nothing if the launch lacks it.
inline std::optional<int32_t> attributeOf(const Operation& launch, uint32_t id) {
  for (Launch::Attribute attribute : launch.as<Launch>()->attributes) {
    attribute.value.resize(sizeof(int32_t));
    if (attribute.id == id) return loadUnaligned<int32_t>(attribute.value.data());
  }
  return std::nullopt;
}

}  // namespace gpurr::test
