# What the hardware backend and gpurr-worker say to each other. Both come from one build, so nothing here is kept stable.
#
# The worker inherits a stream socket as descriptor 3, and shared memory for its progress as 4. For each member of a job
# it inherits two more: a trace without code or memory, and the file that holds those. It answers each request with one
# reply, and ends when the socket is shut down.
@0xd3a1c5e27b9f4681;

using Trace = import "/trace.capnp";
$import "/capnp/c++.capnp".namespace("gpurr::worker_schema");

struct Request {
  union {
    discover @0 :Void;          # Gives `found`.
    load @1 :Load;              # Gives `found`. It comes once, before the two below.
    prepare @2 :List(Setting);  # Plans these settings in place of earlier ones, and gives `prepared`.
    run @3 :Run;                # Gives `ran`.
    step @4 :Step;              # Gives `stepped`.
  }
}

struct Run {
  setting @0 :UInt32;     # The position of a prepared one.
  stepsThrough @1 :Bool;  # Measures nothing, and runs one step at a time to find the cause of a fault.
}

struct Step {
  # This and the next two are as in stepped_job.h.
  kind @0 :UInt8;
  operation @1 :UInt64;
  member @2 :UInt32;
  setting @3 :UInt32;
  withBytes @4 :Bool;
  pieces @5 :List(Piece);
}

struct Stepped {
  pieces @0 :List(Piece);
  unlikeRecording @1 :UInt64;
}

struct Piece {
  allocation @0 :UInt32;
  index @1 :UInt32;
  checksum @2 :UInt64;
  bytes @3 :Data;
}

struct Load {
  members @0 :List(Member);
  protocol @1 :UInt8;  # This and the other enumerations are numbered as in C++.
  keepsPlacement @2 :Bool;
  tolerances @3 :List(Tolerance);
  repetitions @4 :UInt32;  # Zero for the default.
  mechanism @5 :UInt8;
  withQmds @6 :Bool;
  searchesForNondeterminism @7 :Bool;
  widens @8 :Bool;

  struct Member {
    name @0 :Text;
    firstTimed @1 :UInt64;  # Launches, by index.
    lastTimed @2 :UInt64;
    skipped @3 :List(Int64);
    blobOffsets @4 :List(UInt64);  # Of the chunks of code and memory in its file, in bytes.
    blobsInMemory @5 :List(Data);
    isMovable @6 :Bool;
  }

  struct Tolerance {
    type @0 :UInt8;
    bound @1 :Float64;
  }
}

struct Setting {
  rules @0 :List(List(Rule));  # By member, the strongest first.
  priorities @1 :List(UInt8);
  pace @2 :UInt8;
  standInScale @3 :Float64;

  struct Rule {
    selector @0 :Trace.Selector;
    partition @1 :Text;
  }
}

struct Reply {
  union {
    failure @0 :Failure;
    found @1 :Discovery;
    prepared @2 :Void;
    ran @3 :List(List(UInt64));  # For each member, its run alone and then beside the others, each as trace records.
    stepped @4 :Stepped;
  }
}

struct Failure {
  kind @0 :UInt8;
  cause @1 :Cause;
  message @2 :List(Trace.PhrasePiece);
  remedy @3 :List(Trace.PhrasePiece);
  fault @4 :Fault;  # Only for a kernel's fault.

  enum Cause {
    other @0;
    addressTaken @1;
    masksUnavailable @2;
  }
}

struct Fault {
  trace @0 :Text;
  error @1 :Text;
  suspects @2 :List(Suspect);

  struct Suspect {
    launch @0 :UInt64;
    kernel @1 :Text;
  }
}

struct Discovery {
  device @0 :List(UInt64);  # A trace record.
  driverVersion @1 :UInt32;
  uuid @2 :Data;
  sharing @3 :Text;
  hasTimestamps @4 :Bool;
  qmdLayout @5 :Text;
  whyNoPartitions @6 :Text;
}
