#include "replayer/hardware/verify/samples.h"

#include <set>

namespace gpurr::inline replayer {

const Content& expectedOf(const Trace& trace, OperationId operation) {
  if (trace[operation].isLaunch()) return trace.standIns.at(operation).input;
  const auto* check = trace[operation].as<Check>();
  return check != nullptr ? check->expected : trace.hostBytes.at(operation);
}

Bytes readPiece(const Trace& trace, const Content& content, size_t piece) {
  Bytes bytes(std::min(kPieceBytes, content.size - piece * kPieceBytes));
  trace.blobs->read(content, bytes, piece * kPieceBytes);
  return bytes;
}

bool SamplePieces::keep(Hash hash, const std::function<Bytes()>& read) {
  if (pieces_.contains(hash)) return true;
  if (bytes_ >= kMostBytes) return false;
  Bytes& piece = pieces_[hash] = read();
  if (hash.isOfZeros()) piece.resize(kPieceBytes);  // pieces of any length have this hash
  bytes_ += piece.size();
  return true;
}

void Samples::add(const CheckedResult& result, SamplePieces& pieces) {
  vary_ = vary_ || (latest_.size > 0 && latest_ != result.digest);
  latest_ = result.digest;

  std::map<size_t, Hash> differing;
  for (size_t piece = 0; piece < expected_.pieces.size(); ++piece) {
    const Hash hash = result.digest.pieces[piece];
    if (hash == expected_.pieces[piece]) continue;
    hasRecordedBytes_ = hasRecordedBytes_ && trace_.blobs->holds(expected_.pieces[piece]);
    if (!hasRecordedBytes_ || !pieces.keep(hash, [&] { return result.read(piece); })) return;
    differing[piece] = hash;
  }
  kept_.push_back(std::move(differing));
}

Spread::Verdict Samples::judgeSpread(const SamplePieces& pieces) const {
  std::set<size_t> differing;
  for (const auto& pass : kept_) {
    for (const auto& [piece, hash] : pass) differing.insert(piece);
  }
  Spread spread(kept_.size());
  for (const size_t piece : differing) {
    const Bytes recorded = readPiece(trace_, expected_, piece);
    std::vector<ByteView> replays;
    for (const auto& pass : kept_)
      replays.push_back(pass.contains(piece) ? pieces[pass.at(piece)].first(recorded.size()) : recorded);
    spread.add(recorded, replays);
  }
  return spread.judge();
}

}  // namespace gpurr::inline replayer
