// Notes, phrases and selectors in Cap'n Proto, for traces and for the hardware backend's worker.
#pragma once

#include "gpu/work_selector.h"
#include "support/notes.h"
#include "trace.capnp.h"

namespace gpurr::inline traces {

// `out` has one element for each piece.
void encodePhrase(capnp::List<schema::PhrasePiece>::Builder out, const Phrase& phrase);
void encodeDiagnostic(schema::Diagnostic::Builder out, const Diagnostic& note);
void encodeSelector(schema::Selector::Builder out, const WorkSelector& selector);

// These give nothing for what only a later gpurr knows.
std::optional<Phrase> decodePhrase(capnp::List<schema::PhrasePiece>::Reader in);
std::optional<Diagnostic> decodeDiagnostic(schema::Diagnostic::Reader in);
std::optional<WorkSelector> decodeSelector(schema::Selector::Reader in);

}  // namespace gpurr::inline traces
