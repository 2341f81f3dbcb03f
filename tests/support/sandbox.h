// A temporary folder in which tests run gpurr as a user would.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "support/basics.h"

namespace gpurr::test {

using Arguments = std::vector<std::string>;

// Set by GPURR_TEST_ON_GPU. Otherwise every command gets the stand-in driver, even on a machine with a GPU.
bool onRealGpu();

// Within the build folder, or the bundle that was made from it.
std::string builtPath(const std::string& relative);

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;

  // Throws, with what was said, unless the status is the expected one.
  const Outcome& expect(int expectedStatus = 0) const;
  nlohmann::json json() const;
};

class Sandbox : Immovable {
 public:
  Sandbox();
  ~Sandbox();

  std::string path(const std::string& name) const { return folder_ / name; }
  bool exists(const std::string& name) const { return std::filesystem::exists(folder_ / name); }
  std::string read(const std::string& name) const;
  void write(const std::string& name, std::string_view contents) const;

  // For the commands that follow.
  void set(const std::string& variable, const std::string& value) { environment_[variable] = value; }

  Outcome run(const Arguments& command) const;
  Outcome gpurr(Arguments arguments) const;
  Outcome scenario(const std::string& name) const { return run({builtPath("test-programs/scenarios"), name}); }
  // These write and read t.gpurr.
  Outcome record(const std::string& scenario, Arguments flags = {}) const;
  Outcome replayOnHardware(Arguments flags = {}) const;
  nlohmann::json info(const std::string& trace = "t.gpurr") const;

 private:
  std::filesystem::path folder_;
  std::map<std::string, std::string> environment_;
};

}  // namespace gpurr::test
