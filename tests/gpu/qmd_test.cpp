#include "gpu/qmd.h"

#include "gpu/qmd_layouts.h"
#include "support/file.h"
#include "support/text.h"
#include "tests/support/catch.h"
#include "tests/support/h100.h"

namespace gpurr::test {
namespace {

// What was asked for in each line of qmds.tsv.
constexpr std::array<LaunchShape, 4> kAsked = {{
    {.grid = {7, 5, 3}, .block = {32, 2, 2}, .registers = 16, .sharedBytes = 4096},
    {.grid = {100000}, .block = {1024}, .registers = 16},
    {.grid = {64}, .block = {128}, .cluster = {4}, .registers = 16},
    {.grid = {132}, .block = {256}, .registers = 16, .cooperative = true},
}};
constexpr size_t kPlain = 0;
constexpr size_t kClustered = 2;

Bytes measuredQmd(size_t line) {
  const Bytes file = File::openToRead(sourcePath("tests/data/h100/qmds.tsv")).readAll();
  const std::string_view hex = split(split(textOf(file), '\n').at(line), '\t').at(1);
  Bytes qmd;
  for (size_t at = 0; at < hex.size(); at += 2)
    qmd.push_back(static_cast<std::byte>(parseUnsigned(hex.substr(at, 2), 16).value()));
  return qmd;
}

uint32_t wordOf(const Bytes& qmd, size_t index) { return loadUnaligned<uint32_t>(&qmd[4 * index]); }

using Bits = std::vector<size_t>;

Bits bitsThatDiffer(const Bytes& one, const Bytes& other) {
  Bits bits;
  for (size_t bit = 0; bit < 8 * one.size(); ++bit) {
    if (((wordOf(one, bit / 32) ^ wordOf(other, bit / 32)) >> bit % 32 & 1) != 0) bits.push_back(bit);
  }
  return bits;
}

}  // namespace

TEST_CASE("the QMDs of an H100 decode to what was launched") {
  const size_t line = GENERATE(0, 1, 2, 3);
  const Bytes qmd = measuredQmd(line);
  REQUIRE(QmdLayout::of(qmd) == &QmdLayout::hopper());
  const QmdFields fields = QmdLayout::hopper().decode(qmd);
  CHECK(fields.shape == kAsked[line]);
  CHECK(fields.programAddress == 0x7fc9c37acc00);
  CHECK(fields.mask.has_value() == (line == kClustered));
  CHECK(!fields.timestampAddress);
}

TEST_CASE("an encoded QMD sets no bit that the card's does not, and decodes alike") {
  const size_t line = GENERATE(0, 1, 2, 3);
  const Bytes measured = measuredQmd(line);
  const Bytes encoded = QmdLayout::hopper().encode(kAsked[line], 0x7fc9c37acc00);
  REQUIRE(encoded.size() == measured.size());
  for (size_t word = 0; word < measured.size() / 4; ++word)
    CHECK((wordOf(encoded, word) & ~wordOf(measured, word)) == 0);
  CHECK(QmdLayout::hopper().decode(encoded).shape == kAsked[line]);
}

TEST_CASE("a mask is added to the driver's own") {
  Bytes qmd = measuredQmd(kClustered);
  const auto smsLeft = [&] {
    return formatSms(Partition::leftBy(QmdLayout::hopper().decode(qmd).mask.value(), h100().topology).sms());
  };
  CHECK(smsLeft() == "0-123");
  QmdLayout::hopper().disableTpcs(qmd, onH100("sm:100-131").mask());
  CHECK(smsLeft() == "100-123");
}

TEST_CASE("masks and timestamps change exactly the words that were seen to work on the card") {
  const Bytes before = measuredQmd(kPlain);
  Bytes qmd = before;
  QmdLayout::hopper().disableTpcs(qmd, TpcMask().set(1).set(83));
  REQUIRE(QmdLayout::hopper().requestTimestamp(qmd, DeviceAddress{0x7f12'3456'7890}));

  std::map<size_t, uint32_t> changed;
  for (size_t word = 0; word < qmd.size() / 4; ++word) {
    if (wordOf(qmd, word) != wordOf(before, word)) changed[word] = wordOf(qmd, word);
  }
  const std::map<size_t, uint32_t> expected = {{0, wordOf(before, 0) | 1U << 31},
                                               {11, (wordOf(before, 11) & ~0xffffU) | 1},
                                               {28, 0x3456'7890},
                                               {29, 0x7f12},
                                               {30, 1},
                                               {76, 2},
                                               {78, 1U << 19}};
  CHECK(changed == expected);
  CHECK(!QmdLayout::hopper().requestTimestamp(qmd, DeviceAddress{16}));
}

TEST_CASE("a QMD of another version, or a short one, has no layout") {
  Bytes qmd = measuredQmd(kPlain);
  CHECK(QmdLayout::of(std::span(qmd).first(300)) == nullptr);
  qmd[72] = std::byte{0x60};
  CHECK(QmdLayout::of(qmd) == nullptr);
}

TEST_CASE("every layout keeps a launch and its mask apart, and is told from the others") {
  const LaunchShape shape{.grid = {70'000, 300, 5}, .block = {8, 16, 4}, .registers = 168, .sharedBytes = 48 * kKiB};
  const TpcMask mask = TpcMask().set(0).set(33).set(63);
  for (const QmdLayout& layout : qmd_layouts::kAll) {
    CAPTURE(layout.name());
    Bytes qmd = layout.encode(shape, 0x1234'5600);
    CHECK(!layout.decode(qmd).mask);
    layout.disableTpcs(qmd, mask);
    REQUIRE(QmdLayout::of(qmd) == &layout);
    CHECK(layout.decode(qmd).shape == shape);
    CHECK(layout.decode(qmd).programAddress == 0x1234'5600);
    CHECK(layout.decode(qmd).mask == mask);
  }
}

// The bits are those of NVIDIA's headers, counted out again.
TEST_CASE("a timestamp sets the enable, address and payload of each layout's last release, and nothing else") {
  const std::map<std::string_view, Bits> expected = {
      {"V01_06/07", {203, 836, 871, 896}},    {"V02_00", {203, 836, 871, 896}},     {"V02_01", {139, 836, 871, 896}},
      {"V02_02/03/04", {139, 836, 871, 896}}, {"V03_00", {1668, 1703, 1719, 1728}}, {"V04_00", {352, 900, 935, 960}},
      {"V04_01", {352, 900, 935, 960}},       {"V05_00", {320, 900, 935, 960}}};
  constexpr DeviceAddress kLow{0x80'0000'0010};
  for (const QmdLayout& layout : qmd_layouts::kAll) {
    CAPTURE(layout.name());
    const Bytes before = layout.encode({}, 0);
    Bytes qmd = before;
    Bytes beyondFortyBits = before;
    CHECK(layout.requestTimestamp(beyondFortyBits, DeviceAddress{0x100'0000'0000}) == (layout.name() >= "V04"));
    REQUIRE(layout.requestTimestamp(qmd, kLow));
    CHECK(bitsThatDiffer(before, qmd) == expected.at(layout.name()));
    CHECK(layout.decode(qmd).timestampAddress == kLow);
    CHECK(!layout.canTimestamp(qmd));
  }
}

TEST_CASE("Ada's mask goes on for eight bits in two fields of its own") {
  const QmdLayout& layout = *std::ranges::find(qmd_layouts::kAll, "V03_00", &QmdLayout::name);
  const Bytes before = layout.encode({}, 0);
  Bytes qmd = before;
  const TpcMask mask = TpcMask().set(63).set(64).set(69).set(70).set(71);
  layout.disableTpcs(qmd, mask);
  CHECK(bitsThatDiffer(before, qmd) == Bits{372, 377, 379, 380, 735});
  CHECK(layout.decode(qmd).mask == mask);
}

}  // namespace gpurr::test
