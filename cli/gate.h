// A comparison as commands offer it: the options that steer it, its output, and its exit status.
#pragma once

#include "analysis/compare/comparison.h"
#include "cli/command.h"

namespace gpurr::cli {

class Gate {
 public:
  // All of these refer to this object. --json is left to the command, which may have one already.
  std::vector<Syntax::Option> criteriaOptions();  // --threshold, --min-change, --limits, --by
  std::vector<Syntax::Option> outputOptions();    // --format, --markdown, --junit
  std::vector<Syntax::Flag> criteriaFlags();      // --structure-only, --allow-mixed
  void chooseJson();

  // Throws now if a file could not be written later, or is one of the inputs or another output.
  void requireWritable(const std::vector<std::string>& inputs, const std::string& otherOutput = {}) const;
  // Compares, prints, writes the files that were asked for, and returns the exit status.
  int judge(const Measured& before, const Measured& after) const;
  // The same for a comparison that has been made.
  int conclude(const Comparison& result) const;

  Criteria criteria;
  bool listsAll = false;

 private:
  enum class Format : uint8_t { table, json, markdown, junit };

  std::optional<Format> format_;
  std::string markdownFile_;
  std::string junitFile_;
};

// --base-run and its like.
Syntax::Option runOption(const std::string& name, const std::string& help, std::optional<size_t>& index);

}  // namespace gpurr::cli
