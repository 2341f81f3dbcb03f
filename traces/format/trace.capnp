# The records of a gpurr trace, format version 1. chunks.h describes the file that holds them.
#
# Compatibility. Fields and union members may be added; nothing is renumbered, retyped or given another meaning.
# A reader that meets a union member it does not know must count the trace as incomplete and must not replay it
# on hardware. A change that older readers would misread needs a new format version.
#
# What a reader must check. The first record is an Origin. Ids are not stored where they are defined: the first Module
# of a file is module 0, and likewise for every kind marked "numbered". A record may only refer to ids that earlier
# records have defined. Text is untrusted and need not be UTF-8. Times are in nanoseconds and sizes in bytes.
# limits.h bounds sizes and counts.

@0xd1c6a7f25b3e9a41;

$import "/capnp/c++.capnp".namespace("gpurr::schema");

struct Record {
  union {
    origin @0 :Origin;
    device @1 :Device;            # A trace is of one context on one GPU. A later Device replaces an earlier one.
    module @2 :Module;            # Numbered.
    function @3 :Function;        # Numbered.
    stream @4 :Stream;            # Numbered.
    allocation @5 :Allocation;    # Numbered.
    limit @6 :Limit;
    operation @7 :Operation;      # Numbered, in the order in which the host issued them.
    hostBytes @8 :HostBytes;
    loss @9 :Loss;
    run @10 :Run;                 # Numbered. The recording is the first.
    times @11 :Times;
    completions @12 :Completions;
    clockSample @13 :ClockSample;
    placement @14 :Placement;
    texture @15 :Texture;
    range @16 :Range;
    replayedQmd @17 :ReplayedQmd;
    standIn @18 :StandIn;
  }
}

# ---------------------------------------------------------------------------------------------------------- Common

struct Dim3 {
  x @0 :UInt32 = 1;
  y @1 :UInt32 = 1;
  z @2 :UInt32 = 1;
}

struct Content {
  # Bytes that are kept outside the records, cut into pieces of 1 MiB; the last may be shorter.

  size @0 :UInt64;
  pieces @1 :Data;
  # 16 bytes for each piece: its XXH3-128 hash, low half first, both halves little-endian. A piece of zeros has the
  # hash zero and is never stored. Where a field calls the content "stored", the file holds a blob chunk for every
  # other piece, unless Origin.hasData is false. Where it says "result", the hashes are for comparing, and the file may
  # hold blobs for them too: those let a replay judge a result that differs from run to run.
}

struct Origin {
  enum Kind {
    recording @0;
    imported @1;  # From a profiler's file or a scenario: no code, memory or arguments.
    dryRun @2;    # Recorded on a virtual device: no kernel was executed.
  }
  kind @0 :Kind;
  toolVersion @1 :Text;
  command @2 :List(Text);      # The arguments of the recorded process.
  environment @3 :List(Text);  # NAME=value, only for variables that configure CUDA and its libraries.
  window @4 :Text;             # The rule for the window, as the user gave it.
  hasData @5 :Bool;            # Whether code and memory are stored.
  createdUnixSeconds @6 :Int64;
  job @7 :Text;                # What the launcher of a job of several processes calls it.
  rank @8 :UInt32;
  jobSize @9 :UInt32;          # Zero where the process is no rank.
}

struct Device {
  name @0 :Text;
  memoryBytes @1 :UInt64;
  attributes @2 :List(Attribute);
  struct Attribute {
    id @0 :UInt16;  # A CUdevice_attribute.
    value @1 :Int32;
  }
  maskBitOfSm @3 :List(UInt16);  # By SM id: the bit of a QMD's mask that disables it. Empty if never measured.
  gpcs @4 :List(List(UInt16));   # SM ids. Every SM is in exactly one, with the rest of its TPC.
}

struct Loss {
  # Something that the program did and the trace does not hold. Any loss makes a trace incomplete.

  what @0 :Text;
  count @1 :UInt64;
  breaksReplay @2 :Bool;  # False where only a measurement is missing, and the work itself is all there.
}

# -------------------------------------------------------------------------------------------------------- Workload

struct Module {
  # One load of an image: a fat binary, a cubin or PTX with its closing zero. Two loads of one image are two modules.

  image @0 :Content;  # Stored.
  file @1 :Text;      # The name, without folders, of the file that held the image; empty if it was made at run time.
  registeredKernels @2 :UInt32;    # What the program registered for it with a shared runtime; zero with a static one.
  registeredVariables @3 :UInt32;
}

struct Function {
  # A kernel with the settings that it had when launched. Changing a setting defines another Function.

  module @0 :UInt32 = 0xffffffff;  # The default means that its code is unknown.
  name @1 :Text;                   # The symbol, still mangled.
  parameters @2 :List(Parameter);
  struct Parameter {
    offset @0 :UInt32;  # Within Launch.arguments.
    size @1 :UInt32;
  }
  attributes @3 :List(Attribute);
  struct Attribute {
    id @0 :UInt16;
    # A CUfunction_attribute: registers, static shared memory, carveout and so on. Two more are for the simulator:
    # 0x8000, the barriers that a block uses (one if absent), and 0x8001, set if its blocks all wait for each other.
    # 0x8002 is set if it waits for other GPUs. It then has no module, and its launches need a StandIn to be replayed.

    value @1 :Int32;
  }
  cacheConfig @4 :UInt8;  # A CUfunc_cache.
}

struct Stream {
  enum Kind {
    legacy @0;       # The default stream: it waits for every blocking stream, and they for it.
    blocking @1;     # Per-thread default streams are of this kind.
    nonBlocking @2;
  }
  kind @0 :Kind;
  priority @1 :Int32;  # As in CUDA: lower is more urgent.
  tenant @2 :UInt32;   # Where several traces were replayed side by side, the position of this stream's.
  smCount @3 :UInt32;  # How many SMs its green context has; zero for a stream of an ordinary context.
}

struct Allocation {
  # Addresses recur, so memory is named by its id. It lives from the window's start, or from the operation that
  # allocates it, until the one that frees it. Live allocations do not overlap.

  enum Kind {
    device @0;
    pinned @1;   # Host memory that the GPU can reach at the same address.
    global @2;   # A module's variable. The driver chooses its address, so a replay has it elsewhere.
    managed @3;
    pooled @4;   # From a stream-ordered pool.
    mapped @5;   # Through virtual memory management.
  }
  kind @0 :Kind;
  address @1 :UInt64;
  size @2 :UInt64;
  atWindowStart @3 :Bool;
  initial @4 :Content;  # Stored: the bytes at the start of its life, `size` of them. Absent means zeros.
  module @5 :UInt32;    # For a global.
  symbol @6 :Text;      # For a global.
  isShared @7 :Bool;    # Device memory that another process, or the host, can write to without a call.
}

struct Limit {
  # A setting of the context that kernels depend on. The last value of each holds for the whole workload.

  id @0 :UInt32;  # A CUlimit.
  value @1 :UInt64;
}

struct Texture {
  # A texture or surface object, or an array, that was alive at some time in the window.
  #
  # An array has addresses, from 2^56 on, as if its levels were packed one after another in plain memory. Copies to and
  # from it use those. Untimed copies give it its first bytes, and download its last ones so that they are checked.

  handle @0 :UInt64;   # Zero for an array.
  resource @1 :Data;   # CUDA_RESOURCE_DESC, with a null array. Empty for an array.
  sampling @2 :Data;   # CUDA_TEXTURE_DESC, for a texture.
  view @3 :Data;       # CUDA_RESOURCE_VIEW_DESC, or empty.
  array @4 :Data;      # CUDA_ARRAY3D_DESCRIPTOR, for an array; or for a texture that has `texels` and no `address`.
  texels @5 :Content;  # Stored: the bytes of such a texture's own array, which nothing else uses or changes.

  enum Kind {
    texture @0;
    surface @1;
    array @2;
  }
  kind @6 :Kind;
  address @7 :UInt64;  # Of the array; for an object, of the array or level that it shows. Zero if there is none.
  levels @8 :UInt32;   # Of a mipmapped array; zero for any other.
}

struct Operation {
  stream @0 :UInt32;  # Unused by a wait for an event or the device, and by allocate, free and check.
  thread @1 :UInt32;  # Host threads are numbered as they appear.
  issueNs @2 :Int64;
  # On the host's clock, from the window's start: when the call returned, or for a copy when it was made.

  qmds @3 :List(Data);
  # Every QMD that the driver uploaded during the call, as it was before gpurr touched it. A launch's own is the last.

  union {
    launch @4 :Launch;
    copy @5 :Copy;
    fill @6 :Fill;
    recordEvent @7 :UInt32;       # Events need no definition. One that was never recorded is complete.
    waitForEvent @8 :UInt32;      # The stream waits.
    hostWaitForStream @9 :Void;   # The host waited, or asked and was told that the work is done.
    hostWaitForEvent @10 :UInt32;
    hostWaitForDevice @11 :Void;
    allocate @12 :UInt32;         # An allocation's life begins.
    free @13 :UInt32;             # It ends, once the device is idle.
    check @14 :Check;
    graphLaunch @15 :UInt32;
    # Of the executable graph with this number. It does nothing itself, but has the graph's time in a recording.
    # Its nodes follow as operations of the same thread: chains of them as streams, and edges between those as events.
    # In place of a conditional node come the nodes of its bodies, as often as they ran.
  }

  isUntimed @16 :Bool;
  # Kept only for its effect on memory: set-up in a trimmed trace, or a copy that no call made. Such a copy has the same
  # address on both sides, in memory that the host or another process writes to directly. An upload stands for their
  # stores before a launch, and a download shows what the memory held after one.

  isGraphNode @17 :Bool;  # It has no QMD or time until a replay gives it them.
  recordersPauseNs @18 :Int64;  # How long the recorder held the program up to save memory, since the operation before.
}

struct Launch {
  function @0 :UInt32;
  grid @1 :Dim3;     # In blocks, also for clusters. No dimension is zero.
  block @2 :Dim3;
  cluster @3 :Dim3;  # In effect, wherever it was set. It divides the grid.
  dynamicSharedBytes @4 :UInt32;
  cooperative @5 :Bool;
  arguments @6 :Data;  # Laid out as the kernel sees them.
  attributes @7 :List(Attribute);
  struct Attribute {
    id @0 :UInt32;
    # A CUlaunchAttributeID, which may come from the stream or the graph's node. A programmatic edge from the launch
    # before is programmatic stream serialization. Three more ids are the trace's own:
    # 0x8000: the program reset the persisting lines of the L2 cache before this launch. It has no value.
    # 0x8001: the launch is in a graph with conditional nodes, whose handles go up to this UInt32.
    # 0x8002: from this launch on, a handle that several Texture records have means the last of them among the first N,
    # where N is this UInt32. Before any such launch it means the first.

    value @1 :Data;  # The leading bytes of its CUlaunchAttributeValue; the rest are zeros.
  }
  blockNs @8 :Int64;  # From a scenario: each block takes this long, whatever runs beside it. Zero otherwise.
  allowedSms @9 :List(UInt16);  # From a scenario, in place of a QMD's mask. Empty means all.
}

struct Region {
  # One side of a copy, or the target of a fill.

  enum Space {
    device @0;
    pinned @1;
    pageable @2;
  }
  space @0 :Space;
  address @1 :UInt64;
  rowPitch @2 :UInt64;
  slicePitch @3 :UInt64;
}

struct Extent {
  rowBytes @0 :UInt64;
  rows @1 :UInt64 = 1;
  slices @2 :UInt64 = 1;
}

struct Copy {
  # If one side is on the host, a HostBytes record follows at some point.

  to @0 :Region;
  from @1 :Region;
  extent @2 :Extent;
}

struct Fill {
  # A stream's write of a value is a fill too, and a wait for that write is a wait for an event.

  to @0 :Region;
  extent @1 :Extent;
  value @2 :UInt32;
  elementBytes @3 :UInt8;  # 1, 2 or 4.
}

struct Check {
  # With the device idle at this point, the allocation held these bytes.

  allocation @0 :UInt32;
  expected @1 :Content;  # A result.
}

struct HostBytes {
  # The host's side of a copy as it was in stream order, with rows and slices packed tightly.
  # It comes apart from the copy because it is known only once the stream gets there.

  operation @0 :UInt64;
  bytes @1 :Content;  # Stored for a copy to the device; a result for a copy from it.
}

struct StandIn {
  # What takes the place of a launch that talks to other GPUs. It follows the launch at some point.
  enum Kind {
    other @0;  # Not NCCL's, or a group of calls of several kinds.
    allReduce @1;
    allGather @2;
    reduceScatter @3;
    broadcast @4;
    reduce @5;
    sendReceive @6;
  }
  struct Buffer {
    address @0 :UInt64;
    size @1 :UInt64;
    peer @2 :UInt32 = 0xffffffff;  # For a send or a receive, the other's rank in the communicator.
  }
  operation @0 :UInt64;
  kind @1 :Kind;
  communicator @2 :UInt64;  # The same in all its ranks; zero if unknown.
  rank @3 :UInt32;          # In the communicator.
  size @4 :UInt32;          # Of the communicator; zero for a kernel that is not NCCL's.
  sequence @5 :UInt64;      # The same in all ranks of a collective. Where several share it, they come in one order.
  timeNs @6 :Int64;         # As recorded, with the wait for slower peers; zero if unknown.
  inputs @7 :List(Buffer);
  outputs @8 :List(Buffer);
  input @9 :Content;        # A result: the inputs before the launch, one after another. Absent without data.
  output @10 :Content;      # Stored: the outputs after it, likewise.
}

struct Range {
  # An NVTX range: the operations that a thread issued while it was open. One with none is not kept.

  name @0 :Text;
  domain @1 :Text;
  thread @2 :UInt32;  # 0xffffffff for a range that was started and not pushed: it covers every thread.
  firstOperation @3 :UInt64;
  endOperation @4 :UInt64;  # One past the last.
  startNs @5 :Int64;        # On the clock of Operation.issueNs.
  endNs @6 :Int64;
}

# ------------------------------------------------------------------------------------------------------------ Runs

struct Run {
  # One measurement of the workload.

  enum Backend {
    recording @0;
    hardware @1;
    simulator @2;
    profiler @3;  # Imported.
    borrowed @4;  # For a dry run: the times of like launches in another trace, laid end to end. Never a measurement.
  }
  backend @0 :Backend;
  device @1 :Device;         # Absent where it is the trace's own.
  driverVersion @2 :UInt32;  # As cuDriverGetVersion gives it; zero for the simulator.
  partition @3 :Text;        # What was asked for, spelt as flags.
  sms @4 :List(UInt16);      # What that granted to work that no narrower rule selects. Empty means all.
  memory @5 :Verification;   # Absent where nothing was checked.
  notes @6 :List(Text);      # Their sentences, for a reader that does not know `diagnostics`.
  calibrated @7 :Bool;       # For the simulator: whether it had runs under other partitions to fit to.
  expectedError @8 :Float32; # For the simulator, as a fraction; zero if unknown.
  conditions @9 :Conditions;
  grants @10 :List(Grant);   # One for each partition that was asked for, the strongest rule first.
  placementPassNs @11 :Int64;  # The total of the hardware pass that gave the placement; zero if there was none.
  diagnostics @12 :List(Diagnostic);  # One for each of `notes`, or absent.
  traits @13 :Traits;                 # Absent where they are the usual ones of `backend`.

  struct Traits {
    isMeasured @0 :Bool;      # Else its times are predicted or borrowed.
    repeatsExactly @1 :Bool;  # Making the run again gives the same times.
    ranCode @2 :Bool;         # The kernels were executed.
  }
}

struct Diagnostic {
  # A note. A reader that does not know the code or an option, or that expects other arguments, shows the note's text.

  code @0 :Text;  # From support/diagnostics.def.
  arguments @1 :List(Argument);
  subject @2 :Text;  # The trace that it is about, where there are several.

  struct Argument {
    union {
      number @0 :Int64;
      phrase @1 :List(PhrasePiece);
    }
  }
}

struct PhrasePiece {
  text @0 :Text;    # With an option, its value.
  option @1 :Text;  # From support/options.def; empty for plain text.
}

struct Verification {
  allocations @0 :Counts;
  downloads @1 :Counts;  # Copies to the host.
  globals @2 :Counts;    # Not counted among the allocations: a library has thousands.
  struct Counts {
    identical @0 :UInt64;
    different @1 :UInt64;
    nondeterministic @2 :UInt64;  # Two replays differ from each other.
    close @3 :UInt64;             # From substituted code: not identical, but within the tolerance.
    withinSpread @4 :UInt64;      # Of the nondeterministic: the recording lies within the spread of the replays.
  }
  uncheckedParts @3 :UInt64;  # How many of the run's notes name something that could not be checked.
}

struct Conditions {
  smClockMhz @0 :UInt32;       # The lowest that NVML gave between repetitions; zero if unknown.
  memoryClockMhz @1 :UInt32;
  throttleReasons @2 :UInt64;  # NVML's bits, of all samples together.
  mechanism @3 :Text;          # How partitions were enforced: "qmd" or "green".
  isPaced @4 :Bool;            # Whether the host's recorded gaps were kept.
  sharing @5 :Text;            # "MPS" or "MIG" if the GPU was divided in that way.
  driverRelease @6 :Text;      # As in "580.65.06"; empty if unknown.
  issueNs @7 :Int64;           # What the replayer took to issue one step, on average; zero if unknown.
  emptyLaunchNs @8 :Int64;     # From one empty kernel's end to the next one's in this process; zero if unknown.
}

struct Grant {
  rule @0 :Text;             # Spelt as a flag.
  asked @1 :List(UInt16);    # The SMs that its spelling means on this GPU.
  granted @2 :List(UInt16);  # What the mechanism made of that: whole TPCs, or a green context's own choice.
  seen @3 :List(UInt16);     # Where the blocks of a probe ran under it. Empty for the simulator.
  selector @4 :Selector;     # Where this is absent, a reader finds it and the next two in `rule`.
  partition @5 :Text;        # As it was asked for, such as "48/spread".
  member @6 :UInt32;         # Where traces ran side by side, the Stream.tenant whose work it is for.
}

struct Selector {
  # The work that a partition rule is for.

  enum Level {
    launch @0;
    kernel @1;
    stream @2;
    everything @3;
  }
  level @0 :Level;
  id @1 :UInt64;  # A launch's index or a stream's id, in the member's own trace.
  glob @2 :Text;  # For kernels.
}

struct Times {
  # When consecutive operations ran in one repetition, with held time cut out. Repetitions appear in order, from 0,
  # and the records of each follow on without a gap from operation 0.
  # An operation starts when the last thing that it waited for ended, so its time includes the gap before a kernel.

  run @0 :UInt32;
  repetition @1 :UInt32;
  firstOperation @2 :UInt64;
  startNs @3 :List(Int64);     # From the end of the previous timed entry in this record; the first from zero.
  durationNs @4 :List(Int64);  # As many; -1 for an operation that has no time.
}

struct Completions {
  # The recording's times. Only ends can be measured without slowing the program; readers estimate the starts.

  enum Clock {
    gpu @0;   # From a stamp.
    host @1;  # That of Operation.issueNs, for copies that have no QMD.
  }
  clock @0 :Clock;
  operations @1 :List(Int64);  # Each as the difference from the one before; the first from zero.
  endNs @2 :List(Int64);       # As many, coded in the same way.
  saving @3 :Saving;           # In place of all the above. It is here so that readers which lack it pass over it.
}

struct Saving {
  # A stretch of time in which the recorder read the program's memory.

  enum When {
    background @0;  # While the program ran. In all the others, its calls to the driver were held up.
    start @1;       # As the window opened.
    end @2;         # For the results.
    snapshot @3;    # For a flight recorder's later snapshot.
    within @4;      # For memory that was allocated, freed or first used in the window. Only stalls from 10 ms on.
  }
  when @0 :When;
  lengthNs @1 :Int64;
  bytes @2 :UInt64;  # That were copied.
}

struct ClockSample {
  # Ties the recording's clocks together: an empty kernel, issued to the idle GPU at hostNs, ended at gpuNs.

  hostNs @0 :Int64;
  gpuNs @1 :Int64;
}

struct ReplayedQmd {
  # The QMD that a replay saw for a launch that was recorded without one.

  run @0 :UInt32;
  operation @1 :UInt64;
  qmd @2 :Data;
}

struct Placement {
  # Where and when consecutive blocks of a launch started. Blocks are numbered with x running fastest.
  # The records of one launch appear in order and leave no gap.

  run @0 :UInt32;
  operation @1 :UInt64;
  firstBlock @2 :UInt64;
  sms @3 :List(UInt16);
  startNs @4 :List(Int64);  # As many. Each as the difference from the one before; the first from the launch's start.
}
