#include "python/native/call.h"

#include <dlfcn.h>

#include "support/json_writer.h"
#include "support/options.h"
#include "support/text.h"

namespace gpurr {

// For installedFile(): the package's folder has bin/ and lib/ beside this library.
const char* packageFolder() {
  static const std::string folder = [] {
    Dl_info library{};
    dladdr(reinterpret_cast<void*>(packageFolder), &library);
    return std::filesystem::absolute(library.dli_fname).parent_path().string();
  }();
  return folder.c_str();
}

namespace python {
namespace {

const char* exceptionFor(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::finding: return "FindingError";
    case ErrorKind::badInput: return "BadInputError";
    case ErrorKind::unavailable: return "UnavailableError";
    case ErrorKind::bug: break;
  }
  return "BugError";
}

void raiseInPython(const Error& error) {
  const nb::object type = nb::module_::import_("gpurr.errors").attr(exceptionFor(error.kind()));
  const nb::object exception =
      type(printable(error.message().text(asArgument)), printable(error.remedy().text(asArgument)));
  PyErr_SetObject(type.ptr(), exception.ptr());
}

}  // namespace

api::Context Watcher::context() const {
  return {.onNote =
              [this](const Diagnostic& note) {
                const nb::gil_scoped_acquire locked;
                onNote(printable(note.text(asArgument)));
              },
          .onProgress =
              [this](size_t done, size_t planned) {
                const nb::gil_scoped_acquire locked;
                onProgress(done, planned);
              }};
}

void checkSignals() {
  const nb::gil_scoped_acquire locked;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

std::string asArgument(Option option, std::string_view value) {
  if (option == Option::all) return "the returned object";  // there is no such argument
  return value.empty() ? std::string(nameOf(option)) : format("{}='{}'", nameOf(option), value);
}

std::string asJson(const api::Outcome& outcome) {
  return written([&](Sink& out) {
    writeJsonObject(out, [&](JsonWriter& json) {
      json.field("computed_other_results", outcome.computedOtherResults);
      json.field("missed_goal", outcome.missedGoal);
      json.field("doubts", outcome.doubts);
    });
  });
}

void bindCalls(nb::module_& module) {
  nb::class_<Watcher>(module, "Watcher")
      .def(nb::init<nb::callable, nb::callable>(), nb::arg("on_note"), nb::arg("on_progress"));
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      raiseInPython(error);
    } catch (const std::system_error& error) {
      raiseInPython(unavailable("{}", error.what()));
    }
  });
}

}  // namespace python
}  // namespace gpurr

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro's own parameter
NB_MODULE(_native, module) {
  module.attr("version") = GPURR_VERSION;
  gpurr::python::bindCalls(module);
  gpurr::python::bindReading(module);
  gpurr::python::bindComparing(module);
  gpurr::python::bindReplaying(module);
  gpurr::python::bindInspecting(module);
  gpurr::python::bindGroups(module);
}
