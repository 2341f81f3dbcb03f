#include "replayer/extract/capture.h"

#include "gpu/own_attributes.h"
#include "replayer/extract/needed_memory.h"
#include "replayer/extract/noise.h"
#include "replayer/float_encoding.h"
#include "support/diagnostics.h"
#include "support/error.h"

namespace gpurr::inline replayer {
namespace {

constexpr int kRunsToShowVariation = 8;
constexpr size_t kMostSamples = 24;
constexpr size_t kFewestSamples = 6;
constexpr size_t kMostPiecesOfSamples = 4096;
// Less than this is not worth a note that it was not trimmed.
constexpr size_t kFewPieces = 32;

// From cuda.h.
constexpr uint32_t kFirstLinearResource = 2;
constexpr size_t kOffsetOfResourceAddress = 8;

// By handle, what each means at an operation.
std::map<uint64_t, const Texture*> objectsAt(const Trace& trace, OperationId operation) {
  size_t inForce = 0;
  for (const Operation& earlier : std::span(trace.operations).first(number(operation) + 1)) {
    if (!earlier.isLaunch()) continue;
    for (const Launch::Attribute& attribute : earlier.as<Launch>()->attributes) {
      if (attribute.id == kTexturesInForce && !attribute.value.empty()) inForce = wordAt(attribute.value, 0);
    }
  }
  std::map<uint64_t, const Texture*> objects;
  for (size_t index = 0; index < trace.textures.size(); ++index) {
    const Texture& texture = trace.textures[index];
    if (texture.kind != Texture::Kind::array && (index < inForce || !objects.contains(texture.handle)))
      objects[texture.handle] = &texture;
  }
  return objects;
}

class Capturer {
 public:
  Capturer(SteppedJob& job, OperationId launch) : job_(job), capture_{*job.job().members.front().trace, launch} {}

  Capture run() && {
    startReplay();
    std::set<Place> roots = takeTextures();
    const std::vector<PieceBytes> samples = takeSamples();
    std::set<PieceId> written;
    for (const PieceBytes& sample : samples) {
      for (const auto& [piece, bytes] : sample) roots.insert(startOf(*written.insert(piece).first));
    }
    const NeededMemory needed = findMemory(roots);
    takeInputs(needed, written);
    takeResults(needed, written, samples);
    addNotes(needed, samples.size());
    return std::move(capture_);
  }

 private:
  // Also after a fault, which ends the worker.
  void startReplay() {
    const Setting asRecorded;
    replay_ = std::make_unique<PausedReplay>(job_, std::span(&asRecorded, 1));
    replay_->advanceTo(capture_.operation);
  }

  // Returns the memory that they show.
  std::set<Place> takeTextures() {
    const Bytes& arguments = capture_.launch().arguments;
    std::set<Place> shown;
    for (const auto& [handle, texture] : objectsAt(capture_.trace, capture_.operation)) {
      if (texture->resource.size() < 2 * kOffsetOfResourceAddress) continue;
      if (loadUnaligned<uint32_t>(texture->resource.data()) >= kFirstLinearResource) {
        const auto place = replay_->locate(loadUnaligned<DeviceAddress>(&texture->resource[kOffsetOfResourceAddress]));
        if (!place) continue;
        shown.insert(*place);
        capture_.textures.push_back(*texture);
        continue;
      }
      for (size_t at = 0; at + sizeof handle <= arguments.size(); at += sizeof handle) {
        if (wordAt(arguments, at) != handle) continue;
        throw badInput(
            "{} seems to take texture or surface object {}, which shows a CUDA array, and a folder cannot hold those",
            describeWork(capture_.trace, capture_.operation), handle);
      }
    }
    return shown;
  }

  // One if the launch repeats itself, and none if it faults.
  std::vector<PieceBytes> takeSamples() {
    std::vector<PieceBytes> samples;
    try {
      outputs_ = replay_->outputChecksums();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::finding) throw;
      capture_.fault = error.what();
      whyWhole_ = "it does not run to its end";
      startReplay();
      return samples;
    }
    for (int run = 1; run < kRunsToShowVariation && outputs_; ++run) {
      if (replay_->outputChecksums() != outputs_) outputs_.reset();
    }
    samples.push_back(replay_->outputs());
    if (outputs_) return samples;
    whyWhole_ = "its results vary";
    const size_t wanted = std::clamp(kMostPiecesOfSamples / (samples.front().size() + 1), kFewestSamples, kMostSamples);
    while (samples.size() < wanted) samples.push_back(replay_->outputs());
    return samples;
  }

  NeededMemory findMemory(const std::set<Place>& roots) {
    try {
      return findNeededMemory(*replay_, roots, outputs_);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::finding || !outputs_) throw;
    }
    whyWhole_ = "it faulted when a part was left out";
    startReplay();
    return findNeededMemory(*replay_, roots, std::nullopt);
  }

  void takeInputs(const NeededMemory& needed, const std::set<PieceId>& written) {
    for (const auto& [address, id] : replay_->alive()) {
      if (needed.allocations.contains(id)) capture_.buffers.push_back(id);
    }
    for (const PieceId piece : needed.pieces) {
      const ByteView bytes = replay_->before(piece);
      const bool startsAsZeros = capture_.trace[piece.allocation].kind != Allocation::Kind::global;
      if (startsAsZeros && !written.contains(piece) && hashOfPiece(bytes).isOfZeros()) continue;
      std::vector<Capture::Stretch>& inputs = capture_.inputs;
      if (inputs.empty() ||
          Place{inputs.back().allocation, inputs.back().offset + inputs.back().bytes.size()} != startOf(piece))
        inputs.push_back({piece.allocation, startOf(piece).offset});
      inputs.back().bytes.insert(inputs.back().bytes.end(), bytes.begin(), bytes.end());
    }
  }

  // Each runs from a pointer to the next, or as far as pieces were written, and so is roughly a tensor.
  void takeResults(const NeededMemory& needed, const std::set<PieceId>& written,
                   const std::vector<PieceBytes>& samples) {
    for (auto piece = written.begin(); piece != written.end();) {
      Place start = startOf(*piece);
      Place end = start;
      for (; piece != written.end() && startOf(*piece) == end; ++piece) end.offset += replay_->before(*piece).size();
      for (auto pointer = needed.pointers.upper_bound(start); pointer != needed.pointers.end() && *pointer < end;
           ++pointer) {
        const uint64_t offset = roundDown(pointer->offset, sizeof(uint64_t));
        takeResult(start, offset - start.offset, samples);
        start.offset = offset;
      }
      takeResult(start, end.offset - start.offset, samples);
    }
  }

  void takeResult(Place start, uint64_t size, const std::vector<PieceBytes>& samples) {
    std::vector<Bytes> values;
    for (const PieceBytes& sample : samples) values.push_back(replay_->read(start, size, sample));
    const bool varies = std::ranges::adjacent_find(values, std::not_equal_to{}) != values.end();
    if (!varies && values.front() == replay_->read(start, size)) return;
    const std::optional<Capture::Noise> noise = varies ? noiseAmong(values) : std::nullopt;
    capture_.results.push_back({{start.allocation, start.offset, std::move(values.front())}, noise, !varies || noise});
  }

  void addNotes(const NeededMemory& needed, size_t samples) {
    Notes& notes = capture_.notes;
    const std::vector<Capture::Result>& results = capture_.results;
    if (!capture_.fault.empty()) notes.push_back(diagnostics::extractedFaults(capture_.fault));
    if (capture_.fault.empty() && results.empty()) notes.push_back(diagnostics::extractedChangesNothing());
    if (std::ranges::any_of(results, [](const Capture::Result& result) { return result.noise.has_value(); }))
      notes.push_back(diagnostics::extractedVaries(kNoiseMargin, samples));
    if (const auto unchecked = std::ranges::count(results, false, &Capture::Result::canBeChecked); unchecked > 0)
      notes.push_back(diagnostics::extractedUnchecked(unchecked));
    if (!whyWhole_.empty() && needed.pieces.size() > needed.allocations.size() + kFewPieces)
      notes.push_back(diagnostics::memoryNotTrimmed(whyWhole_));
  }

  SteppedJob& job_;
  Capture capture_;
  std::unique_ptr<PausedReplay> replay_;
  std::optional<PieceChecksums> outputs_;  // if the launch repeats them
  std::string whyWhole_;
};

}  // namespace

Capture captureLaunch(SteppedJob& job, OperationId launch) { return Capturer(job, launch).run(); }

}  // namespace gpurr::inline replayer
