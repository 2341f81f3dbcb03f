// The GPU as a replay has it: one context, with the recorded addresses and a way to enforce partitions.
#pragma once

#include "driver/builtin_kernels.h"
#include "driver/discovery.h"
#include "driver/monitor.h"
#include "driver/qmd_subscription.h"
#include "replayer/hardware/hardware.h"
#include "replayer/hardware/load/address_space.h"
#include "replayer/hardware/load/displacement.h"
#include "replayer/hardware/load/green_partitions.h"
#include "replayer/hardware/worker/progress.h"
#include "support/notes.h"

namespace gpurr::inline replayer {

class Machine : Immovable {
 public:
  // Only the tenants' traces matter here. The watchdog sees every probe of the GPU through `progress`.
  Machine(std::span<const Tenant> tenants, std::span<const Displacement> displacements, const HardwareOptions& options,
          Progress& progress);

  // The plans of one setting. With green contexts, all must be made before finishPlanning(), which takes the QMD
  // callback: the driver makes no green context after that.
  std::vector<Plan> plan(std::span<const Tenant> tenants);
  void finishPlanning();

  const Driver& driver() const { return driver_; }
  const Device& device() const { return found_.device; }
  const AddressSpace& addresses() const { return addresses_; }
  const BuiltinKernels& kernels() const { return kernels_; }
  const Discovery& discovery() const { return found_; }
  bool hasTimestamps() const { return found_.hasTimestamps; }
  bool seesQmds() const { return !found_.qmdLayout.empty(); }

  // To stay in a partition, work is issued to its green context or masked with it. Either may be null.
  CUgreenCtx greenContextOf(const Partition& partition) const;
  const Partition* maskOf(const Partition& partition) const { return greens_ ? nullptr : &partition; }
  Owned<CUstream> createStream(CUgreenCtx green, int priority) const;
  // Whether the traces were given different priorities. Only their streams can carry those.
  bool ranksTraces() const { return ranksTraces_; }

  // The plan's description of its run, with all that this machine can add.
  RunInfo describe(const Plan& plan) const;
  void sampleClocks(Conditions& conditions) const;

 private:
  void subscribe();
  Plan makePlanFor(const Tenant& tenant);
  uint32_t priorityLevels() const;
  std::vector<SmId> probe(CUgreenCtx green, const Partition* mask) const;

  Progress& progress_;
  const bool withQmds_;
  const Driver driver_;
  const Context context_{driver_, firstDevice(driver_)};
  Notes notes_;
  const AddressSpace addresses_;
  const BuiltinKernels kernels_{driver_};
  const Monitor monitor_{uuidOf(driver_, context_.device())};
  Discovery found_;
  std::optional<GreenPartitions> greens_;
  std::optional<QmdSubscription> subscription_;
  bool hasSubscribed_ = false;
  bool ranksTraces_ = false;
};

}  // namespace gpurr::inline replayer
