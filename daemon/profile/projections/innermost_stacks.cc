#include "daemon/profile/projections/innermost_stacks.h"

#include "daemon/profile/shifting_names.h"

namespace hotframe {

class InnermostStacks::InnermostWalk final : public Walk {
 public:
  InnermostWalk(InnermostStacks& all, std::vector<Site> sites)
      : all_(all), detail_(all.detail_), sites_(std::move(sites)), contexts_(all.contexts_) {}

  void add(Path path, std::size_t kept, const Sample& sample) override {
    if (kept != std::exchange(depth_, path.size()) || kept != path.size()) {
      last_ = innermostOf(path);
    }
    samples_.add(Sample{roundedDown(sample.time, detail_.step),
                        contexts_.empty() ? sample.context : contexts_[indexOf(sample.context)],
                        last_, detail_.opcodes ? sample.opcode : OpcodeId{}, sample.state,
                        sample.weight, sample.ticks});
  }

  void end() override {}

  void merge() override {
    Importer imported(frames_.dictionary().stacks, all_.names());
    for (auto sample : samples_.take().samples) {
      sample.stack = imported(sample.stack);
      all_.add(sample);
    }
  }

 private:
  StackId innermostOf(Path path) {
    auto first = path.size();
    for (int left = 2; first > 0 && left > 0;) {
      left -= isProgram(sites_[path[--first]].kind) ? 1 : 0;
    }
    StackId stack{};
    for (const auto at : path.subspan(first)) {
      const auto& site = sites_[at];
      stack = frames_.intern(
          Frame{stack, site.function, site.line, detail_.opcodes ? site.tier : JitTier::kUnknown});
    }
    return stack;
  }

  InnermostStacks& all_;
  const InnermostDetail& detail_;
  const std::vector<Site> sites_;
  const std::vector<ContextId> contexts_;
  Interner frames_;
  Tally samples_;
  std::size_t depth_ = 0;
  StackId last_{};
};

std::unique_ptr<Walk> InnermostStacks::begin(std::vector<Site> sites, std::size_t /*frames*/) {
  const auto& known = dictionary().contexts.all();
  while (detail_.contextOf && contexts_.size() < known.size()) {
    contexts_.push_back(contexts_.empty()
                            ? ContextId{}
                            : names().intern(detail_.contextOf(known[contexts_.size()])));
  }
  for (const auto& functions = dictionary().functions.all(); hasLines_.size() < functions.size();) {
    hasLines_.push_back(!detail_.opcodes && isShiftingName(functions[hasLines_.size()].name));
  }
  for (auto& site : sites) {
    site.line = hasLines_[indexOf(site.function)] ? site.line : 0;
  }
  return std::make_unique<InnermostWalk>(*this, std::move(sites));
}

}  // namespace hotframe
