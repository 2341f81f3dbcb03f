#include "reports/group.h"

#include "reports/json/run.h"

namespace gpurr::reports {
namespace {

using MoreOfRank = std::function<void(size_t member)>;

void writeFields(JsonWriter& json, const GroupSummary& summary, const MoreOfRank& more = {}) {
  json.field("job", summary.job);
  json.field("size", summary.size);
  json.field("complete", summary.isComplete());
  json.field("total_ns", summary.total());
  json.field("slowest_rank", summary.slowest);
  json.objects("ranks", summary.ranks, [&](const GroupSummary::Rank& rank) {
    json.field("rank", rank.rank);
    json.field("trace", rank.trace);
    json.field("missing", rank.gaps.describe());
    json.field("exchanges", rank.exchanges);
    json.field("total_ns", rank.total);
    json.field("own_work_ns", rank.ownWork);
    json.field("in_exchanges_ns", rank.inExchanges);
    json.field("waiting_ns", rank.waiting);
    json.field("awaited_ns", rank.awaited);
    if (more) more(&rank - summary.ranks.data());
  });
  json.objects("collectives", summary.collectives, [&](const GroupSummary::Collective& one) {
    json.field("kind", nameOf(one.kind));
    json.field("communicator", format("{:016x}", one.communicator));
    json.field("ranks", one.ranks);
    json.field("count", one.count);
    json.field("bytes", one.bytes);
    json.field("transfer_ns", one.transfer);
    json.field("waiting_ns", one.waiting);
  });
}

}  // namespace

void writeJson(Sink& out, const GroupSummary& summary) {
  writeJsonObject(out, [&](JsonWriter& json) { writeFields(json, summary); });
}

void writeJson(Sink& out, const api::ReplayedGroup& replayed) {
  writeJsonObject(out, [&](JsonWriter& json) {
    writeFields(json, replayed.summary, [&](size_t member) {
      json.object("run", [&] { reports::writeFields(json, replayed.runs[member].info); });
    });
  });
}

void writeRanks(JsonWriter& json, const GroupComparison& compared) {
  json.field("rank", compared.after.ranks[compared.shown].rank);
  json.object("base_group", [&] { writeFields(json, compared.before); });
  json.object("new_group", [&] {
    writeFields(json, compared.after, [&](size_t member) { json.field("verdict", nameOf(compared.verdicts[member])); });
  });
}

}  // namespace gpurr::reports
