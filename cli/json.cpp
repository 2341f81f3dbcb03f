#include "cli/json.h"

#include "cli/spelling.h"
#include "cli/terminal.h"

namespace gpurr::cli {
namespace {

Json jsonOf(const Verification::Counts& counts) {
  Json json = {
      {"identical", counts.identical}, {"different", counts.different}, {"nondeterministic", counts.nondeterministic}};
  if (counts.close > 0) json["within_tolerance"] = counts.close;
  return json;
}

Json jsonOf(const Conditions& conditions) {
  Json json = {{"pace", conditions.isPaced ? "recorded" : "none"}};
  if (!conditions.mechanism.empty()) json["mechanism"] = conditions.mechanism;
  if (!conditions.sharing.empty()) json["sharing"] = conditions.sharing;
  if (!conditions.driverRelease.empty()) json["driver_release"] = conditions.driverRelease;
  if (conditions.issueTime > Nanoseconds(0)) json["issue_ns_per_step"] = conditions.issueTime.count();
  if (conditions.emptyLaunch > Nanoseconds(0)) json["empty_launch_ns"] = conditions.emptyLaunch.count();
  if (conditions.smClockMhz == 0) return json;
  json["sm_clock_mhz"] = conditions.smClockMhz;
  json["memory_clock_mhz"] = conditions.memoryClockMhz;
  json["throttled_by"] = conditions.throttling();
  return json;
}

}  // namespace

std::string serialise(const Json& json) { return json.dump(-1, ' ', true, Json::error_handler_t::replace); }

void printJson(const Json& json) { printLine(serialise(json)); }

Json jsonOf(const Device& device) {
  const Profile& profile = device.profile;
  Json json = {{"name", profile.name},
               {"arch", profile.architecture()},
               {"sm_count", profile.smCount()},
               {"memory_bytes", profile.memoryBytes}};
  if (device.topology.measured()) {
    Json& bits = json["mask_bit_of_sm"];
    for (uint16_t sm = 0; sm < profile.smCount(); ++sm) bits.push_back(device.topology.maskBitOf(SmId{sm}));
    json["gpcs"] = device.topology.gpcs();
  }
  Json& attributes = json["driver_attributes"];
  for (const auto& [id, value] : profile.attributes) attributes[std::to_string(number(id))] = value;
  return json;
}

Json jsonOf(const RunInfo& run) {
  Json json = {{"backend", nameOf(run.origin)}, {"partition", run.partition}};
  if (!run.sms.empty()) json["sms"] = run.sms;
  if (run.driverVersion != 0) json["driver"] = formatDriverVersion(run.driverVersion);
  if (run.origin == RunOrigin::simulator) {
    json["calibrated"] = run.isCalibrated;
    json["expected_error"] = run.expectedError > 0 ? Json(std::round(run.expectedError * 1e3) / 1e3) : Json();
  }
  if (run.memory) {
    json["memory"] = jsonOf(run.memory->allocations);
    json["globals"] = jsonOf(run.memory->globals);
    json["copies_to_host"] = jsonOf(run.memory->downloads);
  }
  for (const Grant& grant : run.grants) {
    json["grants"].push_back({{"rule", grant.rule}, {"asked", grant.asked}, {"granted", grant.granted}});
    if (!grant.seen.empty()) json["grants"].back()["seen"] = grant.seen;
  }
  json.update(jsonOf(run.conditions));
  if (run.placementPass > Nanoseconds(0)) json["placement_pass_ns"] = run.placementPass.count();
  json["notes"] = textsOf(run.notes, asFlag);
  return json;
}

}  // namespace gpurr::cli
