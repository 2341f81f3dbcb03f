// Where text goes: a terminal, a file or a string.
#pragma once

#include <string>
#include <string_view>

#include "support/basics.h"
#include "support/phrase.h"

namespace gpurr {

class Sink : Immovable {
 public:
  explicit Sink(Spelling optionSpelling = plainSpelling) : spelling_(optionSpelling) {}
  virtual ~Sink() = default;

  // Passes the text on unchanged.
  virtual void write(std::string_view text) = 0;

  // Writes one line, with everything but visible characters escaped, so that a trace cannot steer a terminal.
  void line(std::string_view text = {});

  template <class... Args>
  void print(fmt::format_string<const Args&...> pattern, const Args&... arguments) {
    line(gpurr::format(pattern, arguments...));
  }

  // How the reader of this text spells the options that it names.
  Spelling spelling() const { return spelling_; }

 private:
  Spelling spelling_;
};

class StringSink : public Sink {
 public:
  using Sink::Sink;

  void write(std::string_view text) override { text_ += text; }
  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

}  // namespace gpurr
