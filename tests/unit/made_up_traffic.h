// A host's share of steady traffic, whose true shares a test knows.
#pragma once

#include <random>

#include "daemon/profile/interner.h"

namespace hotframe {

struct HostTraffic {
  Second time;
  std::string host;
  std::string service = "shop";
  std::string route = "/cart";
  unsigned requests = 20;
  // Ticks of 10 ms that each request spends in "render" and in "query", both called by "main".
  unsigned render = 3;
  unsigned query = 1;
};

// Each amount varies by up to a fifth.
inline Profile madeUpTraffic(const HostTraffic& traffic, std::mt19937& random) {
  using namespace std::chrono_literals;
  Interner names;
  Records records;
  const auto context =
      names.intern(Context{traffic.service, traffic.route, {{"host", traffic.host}}});
  const auto root = names.intern(Frame{{}, names.intern(Function{"main", "a.php"}), 1});
  Duration wall{};
  for (const auto& [name, each] : {std::pair("render", traffic.render), {"query", traffic.query}}) {
    const unsigned ticks =
        traffic.requests * each * static_cast<unsigned>(80 + random() % 41) / 100;
    const auto stack = names.intern(Frame{root, names.intern(Function{name, "a.php"}), 7});
    records.samples.push_back({traffic.time, context, stack, {}, {}, ticks * 10ms, ticks});
    wall += ticks * 10ms;
  }
  const auto mean = wall / traffic.requests;
  records.requestTotals.push_back({traffic.time,
                                   context,
                                   {traffic.requests,
                                    0,
                                    wall,
                                    wall,
                                    mean,
                                    0,
                                    {{RequestStats::bucketOf(mean), traffic.requests}}}});
  return {names.take(), std::move(records)};
}

}  // namespace hotframe
