#include "reports/html/template.h"

#include "support/error.h"

namespace gpurr::reports {
namespace {

// For JSON inside a script element, which only a '<' can end.
class ScriptSink : public Sink {
 public:
  explicit ScriptSink(Sink& page) : Sink(page.spelling()), page_(page) {}

  void write(std::string_view text) override {
    for (size_t at = 0; (at = text.find('<')) != std::string_view::npos; text.remove_prefix(at + 1)) {
      page_.write(text.substr(0, at));
      page_.write("\\u003c");
    }
    page_.write(text);
  }

 private:
  Sink& page_;
};

}  // namespace

void writeFilledIn(Sink& out, std::string_view page, const std::function<void(JsonWriter&)>& writeData) {
  constexpr std::string_view kPlace = R"({"data": "goes here"})";
  const size_t at = page.find(kPlace);
  if (at == std::string_view::npos) throw bug("the page has no place for its data");
  out.write(page.substr(0, at));
  ScriptSink script(out);
  writeJsonObject(script, writeData);
  out.write(page.substr(at + kPlace.size()));
}

}  // namespace gpurr::reports
