// Results go to stdout and messages to stderr. Nothing that passes here can steer the terminal.
#pragma once

#include "api/context.h"
#include "cli/output/spelling.h"
#include "support/error.h"
#include "support/sink.h"

namespace gpurr::cli {

Sink& standardOutput();
// If this output is the standard one, results go to stderr from now on, so that they do not mix with it.
void giveWayTo(const std::string& output);
// Throws if stdout could not be written.
void finishOutput();

// Keeps one line up to date if stderr is a terminal. Any other output erases it. Zero are planned while planning.
void showProgress(size_t done, size_t planned);

void tell(std::string_view label, std::string_view message);
void tell(const Error& error);
inline void note(const Phrase& message) { tell("note:  ", message.text(asFlag)); }
inline void note(const std::same_as<Diagnostic> auto& diagnostic) { note(diagnostic.sentence()); }

// For a call of the library: prints its notes with the label, and shows its progress.
api::Context terminalContext(const char* label = "note:  ");
// The label for commands that run a program, which shares their stderr.
constexpr const char* kBesideProgram = "gpurr: ";

}  // namespace gpurr::cli
