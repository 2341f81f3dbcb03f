// The GPU as a replay has it: one context, with the recorded addresses and a way to enforce partitions.
#pragma once

#include "driver/builtin_kernels.h"
#include "driver/discovery.h"
#include "driver/green_contexts.h"
#include "driver/monitor.h"
#include "driver/qmd_subscription.h"
#include "replayer/hardware/hardware.h"
#include "replayer/hardware/load/address_space.h"
#include "support/notes.h"

namespace gpurr {

class Machine : Immovable {
 public:
  // Makes a plan for each tenant at once, since no green context can be made later. Tenants may share a trace.
  Machine(std::span<const Tenant> tenants, Mechanism mechanism, bool withQmds);

  const Driver& driver() const { return driver_; }
  const Device& device() const { return found_.device; }
  const AddressSpace& addresses() const { return addresses_; }
  const BuiltinKernels& kernels() const { return kernels_; }
  const std::vector<Plan>& plans() const { return plans_; }
  bool hasStamps() const { return found_.hasStamps; }
  bool seesQmds() const { return !found_.qmdLayout.empty(); }

  // Work stays in its partition if it is issued to the one, and its QMDs are masked with the other. Either may be null.
  CUgreenCtx greenContextOf(const Partition& partition) const;
  const Partition* maskOf(const Partition& partition) const { return greens_ ? nullptr : &partition; }
  Owned<CUstream> createStream(CUgreenCtx green, int priority) const;

  // The plan's description of its run, with all that this machine can add.
  RunInfo describe(const Plan& plan) const;
  void sampleClocks(Conditions& conditions) const;

 private:
  void subscribe();
  Plan makePlanFor(const Tenant& tenant);
  Partition grantGreen(const Partition& asked);
  std::vector<SmId> probe(CUgreenCtx green, const Partition* mask) const;

  const Driver driver_;
  const Context context_{driver_, firstDevice(driver_)};
  Notes notes_;
  const AddressSpace addresses_;
  const BuiltinKernels kernels_{driver_};
  const Monitor monitor_{uuidOf(driver_, context_.device())};
  Discovery found_;
  std::optional<GreenContexts> greens_;
  std::map<std::vector<SmId>, std::vector<SmId>> grantedFor_;
  std::map<std::vector<SmId>, CUgreenCtx> greenContextOf_;
  std::optional<QmdSubscription> subscription_;
  std::vector<Plan> plans_;
};

}  // namespace gpurr
