// The options, the output and the exit status of every command that compares.
#pragma once

#include "cli/command.h"
#include "reports/comparison.h"

namespace gpurr::cli {

class Gate {
 public:
  // The options write into this object. --json is left to the command, which may have one already.
  std::vector<Syntax::Option> criteriaOptions(
      std::string_view usualMinChange = "500ns");  // --threshold, --min-change, --limits, --by
  std::vector<Syntax::Option> outputOptions();     // --format, --markdown, --junit
  std::vector<Syntax::Flag> criteriaFlags();       // --structure-only, --allow-mixed
  void chooseJson();
  bool printsTable() const { return format_.value_or(Format::table) == Format::table; }

  // Throws now if a file could not be written later, or is one of the inputs or another output.
  void requireWritable(std::vector<std::string> inputs, const std::string& otherOutput = {}) const;
  // Prints the comparison, writes the files that were asked for, and returns the exit status.
  int conclude(const Comparison& result, const reports::MoreFields& moreJson = {}) const;

  Criteria criteria;
  bool listsAll = false;

 private:
  enum class Format : uint8_t { table, json, markdown, junit };

  std::optional<Format> format_;
  std::string markdownFile_;
  std::string junitFile_;
};

}  // namespace gpurr::cli
