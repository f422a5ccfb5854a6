// The samples of one agent's unfinished requests, of every measure, for as long as a watch is on.
#pragma once

#include "daemon/ingest/spans/unfinished.h"
#include "daemon/profile/interner.h"

namespace hotframe {

class SpanSamples : public Unfinished<std::vector<Sample>> {
 public:
  using Unfinished::take;
  using Unfinished::Unfinished;

  void add(std::uint64_t request, const Sample& sample) {
    if (hasRoom()) {
      change(request, [&](std::vector<Sample>& samples) { samples.push_back(sample); });
    }
  }

  void rewrite(Importer& importer) {
    forEach([&](std::vector<Sample>& samples) {
      for (Sample& sample : samples) {
        sample.context = importer(sample.context);
        sample.stack = importer(sample.stack);
        sample.opcode = importer(sample.opcode);
      }
    });
  }
};

}  // namespace hotframe
