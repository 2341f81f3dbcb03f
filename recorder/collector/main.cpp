// gpurr-collector, which runCollector() starts. Its first argument is the descriptor of a socket to its caller.

#include <fcntl.h>
#include <sys/prctl.h>

#include <cstdio>
#include <system_error>

#include "recorder/collector/server.h"
#include "support/text.h"

namespace gpurr::inline recorder {
namespace {

CollectorEvent outcomeOf(const File& caller) {
  try {
    const std::optional<Order> order = receiveOrder(caller);
    if (!order) return unavailable("the caller has gone");
    return serveRecording(*order, caller);
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return unavailable("the collector ran out of memory");
  } catch (const std::system_error& error) {
    return unavailable("{}", error.what());
  } catch (const std::exception& error) {
    return bug("{}", error.what());
  }
}

}  // namespace

}  // namespace gpurr::inline recorder

int main(int argc, char** argv) {
  const std::optional<uint64_t> descriptor = argc > 1 ? gpurr::parseUnsigned(argv[1]) : std::nullopt;
  if (!descriptor || *descriptor > INT32_MAX || fcntl(static_cast<int>(*descriptor), F_SETFD, FD_CLOEXEC) != 0) {
    std::fputs("gpurr-collector is a part of gpurr, and is started by 'gpurr record'\n", stderr);
    return 2;
  }
  prctl(PR_SET_NAME, argv[0]);  // so that `pkill gpurr` signals the caller alone, which passes the signal on
  const gpurr::File caller(static_cast<int>(*descriptor), "the link to the caller");
  gpurr::sendEvent(caller, gpurr::outcomeOf(caller));
  return 0;
}
