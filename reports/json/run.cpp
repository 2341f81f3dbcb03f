#include "reports/json/run.h"

#include <cmath>

#include "reports/verification.h"

namespace gpurr::reports {
namespace {

void writeConditions(JsonWriter& json, const Conditions& conditions) {
  json.field("pace", conditions.isPaced ? "recorded" : "none");
  if (!conditions.mechanism.empty()) json.field("mechanism", conditions.mechanism);
  if (!conditions.sharing.empty()) json.field("sharing", conditions.sharing);
  if (!conditions.driverRelease.empty()) json.field("driver_release", conditions.driverRelease);
  if (conditions.issueTime > Nanoseconds(0)) json.field("issue_ns_per_step", conditions.issueTime);
  if (conditions.emptyLaunch > Nanoseconds(0)) json.field("empty_launch_ns", conditions.emptyLaunch);
  if (conditions.smClockMhz == 0) return;
  json.field("sm_clock_mhz", conditions.smClockMhz);
  json.field("memory_clock_mhz", conditions.memoryClockMhz);
  json.field("throttled_by", conditions.throttling());
}

void writeGrants(JsonWriter& json, const std::vector<Grant>& grants) {
  json.objects("grants", grants, [&](const Grant& grant) {
    json.field("rule", grant.rule);
    json.field("asked", grant.asked);
    json.field("granted", grant.granted);
    if (!grant.seen.empty()) json.field("seen", grant.seen);
  });
}

}  // namespace

void writeFields(JsonWriter& json, const Device& device) {
  const Profile& profile = device.profile;
  json.field("name", profile.name);
  json.field("arch", profile.architecture());
  json.field("sm_count", profile.smCount());
  json.field("memory_bytes", profile.memoryBytes);
  if (device.topology.measured()) {
    json.array("mask_bit_of_sm", [&] {
      for (uint16_t sm = 0; sm < profile.smCount(); ++sm) json.value(device.topology.maskBitOf(SmId{sm}));
    });
    json.field("gpcs", device.topology.gpcs());
  }
  json.object("driver_attributes", [&] {
    for (const auto& [id, value] : profile.attributes) json.field(std::to_string(number(id)), value);
  });
}

void writeFields(JsonWriter& json, const RunInfo& run) {
  json.field("backend", nameOf(run.origin));
  json.field("partition", run.partition);
  if (!run.sms.empty()) json.field("sms", run.sms);
  if (run.driverVersion != 0) json.field("driver", formatDriverVersion(run.driverVersion));
  if (run.origin == RunOrigin::simulator) {
    json.field("calibrated", run.isCalibrated);
    json.field("expected_error", nullUnless(run.expectedError > 0, std::round(run.expectedError * 1e3) / 1e3));
  }
  if (run.memory) writeFields(json, *run.memory, run.notes);
  if (!run.grants.empty()) writeGrants(json, run.grants);
  writeConditions(json, run.conditions);
  if (run.placementPass > Nanoseconds(0)) json.field("placement_pass_ns", run.placementPass);
  json.field("notes", run.notes);
}

}  // namespace gpurr::reports
