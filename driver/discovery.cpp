#include "driver/discovery.h"

#include <algorithm>
#include <map>

#include "driver/builtin_kernels.h"
#include "driver/context.h"
#include "driver/qmd_subscription.h"
#include "gpu/qmd_layouts.h"

namespace gpurr::inline driver {
namespace {

constexpr uint32_t kBlocksPerSm = 4;
constexpr uint32_t kClustersPerLaunch = 512;
constexpr uint32_t kLargestPortableCluster = 8;

class Prober {
 public:
  Prober(const Driver& driver, const Profile& profile)
      : driver_(driver),
        profile_(profile),
        kernels_(driver),
        stream_(createStream(driver)),
        smOfBlock_(allocatePinned<uint32_t>(
            driver, std::max(kMaxSms * kBlocksPerSm, kClustersPerLaunch * kLargestPortableCluster))) {}

  const QmdLayout& layout() {
    locate({});
    if (layout_ == nullptr) throw unavailable("the QMD layout of {} is not known", profile_.architecture());
    return *layout_;
  }

  bool canTimestamp() const { return canTimestamp_; }

  // Disables one bit at a time, which can never leave a launch without SMs, and sees which SMs get no block.
  std::vector<MaskBit> maskBitOfSm() {
    if (Topology::assumed(profile_).tpcs().size() < 2) throw unavailable("a single TPC cannot be partitioned");
    std::vector<std::vector<MaskBit>> bitsOfSm(profile_.smCount());
    const size_t bits =
        layout().maskBits() + (profile_.architecture() == qmd_layouts::kAda ? qmd_layouts::kAdaMaskBits : 0);
    for (uint16_t bit = 0; bit < bits; ++bit) {
      mask_.set(bit);
      std::vector<bool> seen(profile_.smCount());
      // Twice, so that an SM that was merely slow to start is not taken for disabled.
      for (int round = 0; round < 2; ++round) {
        for (const uint32_t sm : locate({profile_.smCount() * kBlocksPerSm, 1024})) seen[sm] = true;
      }
      mask_.reset();
      for (size_t sm = 0; sm < seen.size(); ++sm) {
        if (!seen[sm]) bitsOfSm[sm].push_back(MaskBit{bit});
      }
    }
    std::vector<MaskBit> bitOfSm;
    for (const std::vector<MaskBit>& found : bitsOfSm) {
      if (found.size() != 1) {
        throw unavailable("SM {} answers to {} mask bits instead of one", bitOfSm.size(), found.size());
      }
      bitOfSm.push_back(found.front());
    }
    return bitOfSm;
  }

  // The blocks of a cluster run in one GPC, and so do the SMs of a TPC.
  std::vector<Topology::Gpc> gpcs(const std::vector<MaskBit>& bitOfSm) {
    if (profile_[Attribute::clusterLaunch] == 0) return Topology::assumed(profile_).gpcs();
    std::vector<MaskBit> groupOfSm = bitOfSm;
    for (uint32_t size = 2; size <= kLargestPortableCluster; ++size) {
      const std::span<const uint32_t> sms = locate({size * kClustersPerLaunch, 256, size});
      for (size_t block = 0; block < sms.size(); ++block) {
        const MaskBit own = groupOfSm[sms[block]];
        const MaskBit leaders = groupOfSm[sms[roundDown(block, size)]];
        if (own != leaders) std::ranges::replace(groupOfSm, own, leaders);
      }
    }
    std::map<MaskBit, Topology::Gpc> groups;
    for (size_t sm = 0; sm < groupOfSm.size(); ++sm) groups[groupOfSm[sm]].push_back(static_cast<SmId>(sm));
    std::vector<Topology::Gpc> gpcs;
    gpcs.reserve(groups.size());
    for (auto& [bit, sms] : groups) gpcs.push_back(std::move(sms));
    return gpcs;
  }

 private:
  void onQmd(std::byte* qmd) {
    layout_ = QmdLayout::ofLive(qmd);
    // A replay has events to fall back on, so it uses timestamps only where they have been seen to work.
    canTimestamp_ = layout_ == &QmdLayout::hopper() && layout_->canTimestamp({qmd, layout_->bytes()});
    if (layout_ != nullptr && mask_.any()) layout_->disableTpcs({qmd, layout_->bytes()}, mask_);
  }

  std::span<const uint32_t> locate(BuiltinKernels::Spread spread) {
    kernels_.launchLocate(stream_.get(), spread, smOfBlock_.get().data());
    driver_.streamSynchronize(stream_.get());
    const std::span<const uint32_t> sms = smOfBlock_.get().first(spread.blocks);
    if (std::ranges::max(sms) >= profile_.smCount()) throw unavailable("this GPU's SM ids have gaps");
    return sms;
  }

  const Driver& driver_;
  const Profile& profile_;
  BuiltinKernels kernels_;
  Owned<CUstream> stream_;
  Owned<std::span<uint32_t>> smOfBlock_;
  const QmdLayout* layout_ = nullptr;
  bool canTimestamp_ = false;
  TpcMask mask_;
  QmdInterception interception_{[this](std::byte* qmd) { onQmd(qmd); }};
};

}  // namespace

Discovery discoverWithoutQmds(const Context& context, std::string whyNot) {
  const Driver& driver = context.driver();
  const Profile profile = queryProfile(driver, context.device());
  Discovery discovery{{profile, Topology::assumed(profile)}, driver.version(), uuidOf(driver, context.device())};
  if (profile[Attribute::mpsEnabled] != 0) discovery.sharing = "MPS";
  if (profile.name.find(" MIG ") != std::string::npos) discovery.sharing = "MIG";
  discovery.whyNoPartitions = std::move(whyNot);
  return discovery;
}

Discovery discover(const Context& context, const QmdSubscription& /*subscription*/) {
  Discovery discovery = discoverWithoutQmds(context, {});
  try {
    Prober prober(context.driver(), discovery.device.profile);
    discovery.qmdLayout = prober.layout().name();
    discovery.hasTimestamps = prober.canTimestamp();
    // There, SMs are taken away by other means, and no mask can be known to leave one.
    if (discovery.sharing == "MIG") throw unavailable("it is a MIG instance");
    if (std::getenv("CUDA_MPS_ACTIVE_THREAD_PERCENTAGE") != nullptr && discovery.sharing == "MPS")
      throw unavailable("MPS limits this process's SMs");
    const std::vector<MaskBit> bitOfSm = prober.maskBitOfSm();
    discovery.device.topology = Topology(bitOfSm, prober.gpcs(bitOfSm));
  } catch (const Error& error) {
    discovery.whyNoPartitions = error.what();
  }
  return discovery;
}

Discovery discover(const Context& context) {
  try {
    return discover(context, QmdSubscription(context.driver()));
  } catch (const Error& error) {
    return discoverWithoutQmds(context, error.what());
  }
}

Discovery discoverFirstGpu() {
  const Driver driver;
  return discover(Context(driver, firstDevice(driver)));
}

}  // namespace gpurr::inline driver
