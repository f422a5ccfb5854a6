#include "daemon/store/scan/scan.h"

#include <algorithm>

#include "daemon/profile/hash_tables.h"
#include "daemon/store/codec/stack_block_reader.h"

namespace hotframe {
namespace {

// Scales amounts so that their roundings cancel out, which a count of one or two needs.
class ScaledSum {
 public:
  Amount add(Amount more, double factor) {
    addTo(stored, more);
    if (factor == 1) {
      return more;
    }
    const auto before = std::exchange(given_, scaled(stored, factor));
    return given_ - before;
  }

  Amount stored;

 private:
  Amount given_;
};

void scale(std::span<CodeRow> rows, double factor) {
  for (auto& row : factor == 1 ? std::span<CodeRow>() : rows) {
    for (auto* amount : {&row.self, &row.total, &row.direct}) {
      *amount = scaled(*amount, factor);
    }
  }
}

}  // namespace

Summary Scan::summary() const {
  if (grouping_.projection == nullptr || copiesStacks() || selector_.own) {
    return Summary::kNone;
  }
  // Only the functions are kept by state.
  const auto wanted = grouping_.projection->summary();
  return selector_.state && wanted != Summary::kFunctions ? Summary::kNone : wanted;
}

Needs Scan::needs() const {
  return grouping_.projection != nullptr ? grouping_.projection->needs() : Needs{};
}

bool Scan::mayReadSubset() const {
  return grouping_.asker != nullptr && grouping_.asker->wantsEstimate && selector_.measure &&
         needsStacks() && needs().ifTooMuch != IfTooMuch::kReadAll;
}

// A filter may leave the projection next to nothing.
Work Scan::workOfStacks(std::uint64_t bytes) const {
  const bool isFiltered = selector_.choosesWithinServices() || selector_.choosesAmongSamples();
  return workOfBytes(bytes, 1e-7) * (isFiltered ? 1 : needs().effort);
}

void Scan::markSubset(Subset subset) {
  const std::lock_guard lock(mutex_);
  subset_ = {std::min(subset_.share, subset.share), std::max(subset_.step, subset.step)};
}

void Scan::add(const Profile& profile) {
  ScanPart(*this, profile.dictionary, selector_.since, selector_.until).addRecords(profile.records);
}

Selection Scan::finish() { return {{names_.take(), tally_.take()}, partial_, subset_}; }

// Goes through one piece depth first, and hands on the samples that the selector matches.
class ScanPart::Walker {
 public:
  // The projection needs only the `reached` sites, if there are any.
  Walker(ScanPart& part, std::span<const Frame> sites, std::size_t frames, double factor,
         const std::vector<bool>& reached = {})
      : part_(part), sites_(sites), factor_(factor), copies_(part.scan_.copiesStacks()) {
    if (part.selector_.choosesStacks()) {
      for (const auto& site : sites) {
        siteMarks_.push_back(part.matcher_.marksOf(site.function));
      }
    }
    for (const auto& site : part.selector_.own ? sites : std::span<const Frame>()) {
      ownRoles_.push_back(part.matcher_.roleOf(site.function));
    }
    if (auto* const projection = part.projection_) {
      std::vector<Site> own(sites.size());
      const std::lock_guard lock(projection->mutex());
      for (std::size_t i = 1; i < own.size(); ++i) {
        if (!reached.empty() && !reached[i]) {
          continue;
        }
        own[i] = projection->siteOf(part.projected(sites[i].function));
        own[i].line = sites[i].line;
        own[i].tier = sites[i].tier;
      }
      walk_ = projection->begin(std::move(own), frames);
    }
  }

  // The roots have depth 0.
  void enter(std::uint32_t depth, std::uint32_t site) {
    if (ownRoles_.empty()) {
      tracker_.enter(depth, site);
    } else {
      enterIfOwn(depth, site);
    }
    if (!siteMarks_.empty()) {
      marks_.resize(std::max<std::size_t>(marks_.size(), depth + 2));
      mark_ = marks_[depth + 1] = marks_[depth] | siteMarks_[site];
    }
  }

  // Of the frame that was entered last.
  void add(Sample sample) {
    const auto& matcher = part_.matcher_;
    if (!matcher.weighs(sample.time, sample.context) || !matcher.matches(mark_, sample.state)) {
      return;
    }
    sample.weight = weight_.add(sample.weight, factor_);
    if (factor_ != 1) {
      const auto ticks =
          static_cast<std::int64_t>(std::min<std::uint64_t>(sample.ticks, INT64_MAX));
      sample.ticks = ticks_.add(Amount(ticks), factor_).count();
    }
    sample.opcode = isFolded_ ? OpcodeId{} : sample.opcode;
    const auto path = tracker_.path();
    const auto kept = tracker_.takeKept();
    if (copies_) {
      copy(path, kept, sample);
    }
    if (walk_) {
      sample.context = part_.contexts_[indexOf(sample.context)];
      sample.opcode = part_.opcodes_[indexOf(sample.opcode)];
      walk_->add(path, kept, sample);
    }
    // One block can be enough to go past the limit several times.
    constexpr std::size_t kFramesBetweenLooks = 200'000;
    if (framesSinceLook_ += 1 + path.size() - kept; framesSinceLook_ > kFramesBetweenLooks) {
      framesSinceLook_ = 0;
      const std::lock_guard lock(part_.scan_.mutex_);
      part_.limitMemory(frames_.size() * sizeof(Frame) + samples_.bytes());
    }
  }

  Amount storedWeight() const { return weight_.stored; }

  void finish() {
    if (walk_) {
      walk_->end();
      const std::lock_guard lock(part_.projection_->mutex());
      walk_->merge();
    }
    auto samples = samples_.take().samples;
    const std::lock_guard lock(part_.scan_.mutex_);
    StackCopies stacks(frames_);
    for (auto& sample : samples) {
      sample.stack = stacks.copy(sample.stack, [&](Frame frame) {
        frame.function = part_.imported(frame.function);
        return part_.scan_.names_.intern(frame);
      });
      sample.opcode = part_.imported_(sample.opcode);
      part_.addGrouped(sample);
    }
    part_.limitMemory();
  }

 private:
  // Keeps of the sample what the grouping keeps apart, by the piece's own ids.
  void copy(Path path, std::size_t kept, Sample sample) {
    const auto& grouping = part_.scan_.grouping_;
    if (grouping.stacks) {
      open_.resize(kept + 1);
      for (const auto site : path.subspan(kept)) {
        auto frame = sites_[site];
        frame.caller = open_.back();
        open_.push_back(frames_.add(frame));
      }
    }
    sample.time = roundedDown(sample.time, grouping.step);
    sample.context = grouping.contexts ? sample.context : ContextId{};
    sample.stack = open_.back();
    sample.opcode = grouping.stacks ? sample.opcode : OpcodeId{};
    samples_.add(sample);
  }

  void enterIfOwn(std::uint32_t depth, std::uint32_t site) {
    ownAbove_.resize(std::max<std::size_t>(ownAbove_.size(), depth + 2));
    const auto above = ownAbove_[depth];
    const auto here = ownAbove_[depth + 1] = above.beneath(depth, ownRoles_[site]);
    if (here.frames > above.frames) {
      tracker_.enter(above.frames, site);
    }
    tracker_.leaveTo(here.shown);
    isFolded_ = here.shown <= above.frames;
  }

  ScanPart& part_;
  const std::span<const Frame> sites_;  // Only for copying. Their callers mean nothing.
  const double factor_;
  const bool copies_;
  ScaledSum weight_;
  ScaledSum ticks_;
  std::size_t framesSinceLook_ = 0;
  Stacks frames_;
  std::vector<StackId> open_{StackId{}};  // by depth
  Tally samples_;
  std::unique_ptr<Walk> walk_;
  PathTracker tracker_;
  std::vector<Matcher::Marks> siteMarks_;
  std::vector<Matcher::Marks> marks_;  // by depth, of the frames down to there
  Matcher::Marks mark_ = 0;
  std::vector<OwnRole> ownRoles_;   // by site, if the selector asks
  std::vector<OwnDepth> ownAbove_;  // by depth: how many frames above it stay
  bool isFolded_ = false;
};

ScanPart::ScanPart(Scan& scan, const Dictionary& names, Second since, Second until,
                   const PackedFunctions* packed)
    : ScanPart(scan, names, scan.selector_, packed) {
  selector_.since = since;
  selector_.until = until;
}

ScanPart::ScanPart(Scan& scan, const Dictionary& names, Selector selector,
                   const PackedFunctions* packed)
    : scan_(scan),
      projection_(scan.grouping_.projection),
      names_(names),
      packed_(packed),
      selector_(std::move(selector)),
      matcher_(selector_, names),
      imported_(names, scan.names_) {
  if (projection_ == nullptr) {
    return;
  }
  functions_.resize(counts().functions.size);
  opcodes_.resize(names.opcodes.size());
  contexts_.resize(names.contexts.size());
  const std::lock_guard lock(projection_->mutex());
  for (std::uint32_t i = 1; i < opcodes_.size(); ++i) {
    opcodes_[i] = projection_->names().intern(names.opcodes[OpcodeId{i}]);
  }
  for (std::uint32_t i = 1; projection_->wantsContexts() && i < contexts_.size(); ++i) {
    if (matcher_.weighs(ContextId{i})) {
      contexts_[i] = projection_->names().intern(names.contexts[ContextId{i}]);
    }
  }
  const auto needs = projection_->needs();
  depth_ = selector_.own ? SIZE_MAX : needs.depth;
  choice_.calls = needs.calls;
  if (needs.only != FunctionId{} && packed_ != nullptr) {
    const auto only = identityOf(projection_->dictionary().functions[needs.only]);
    for (std::uint32_t i = 0; i < packed_->size(); ++i) {
      choice_.functions.push_back(packed_->identityOf(FunctionId{i}) == only);
    }
  }
}

NameCounts ScanPart::counts() const {
  NameCounts all(names_);
  all.functions.size = packed_ != nullptr ? packed_->size() : all.functions.size;
  return all;
}

ContextId ScanPart::grouped(ContextId id) {
  const auto& grouping = scan_.grouping_;
  if (grouping.hosts && !grouping.onlyHosts) {
    return imported_(id);
  }
  grouped_.resize(names_.contexts.size());
  auto& known = grouped_[indexOf(id)];
  if (known == ContextId{} && id != ContextId{}) {
    auto context = names_.contexts[id];
    std::erase_if(context.labels, [&](const Label& label) {
      return (label.first == kHostLabel) != grouping.onlyHosts;
    });
    if (grouping.onlyHosts && !context.route.empty()) {
      context.route = "*";
    }
    known = scan_.names_.intern(context);
  }
  return known;
}

template <typename Record>
void ScanPart::addGrouped(Record record) {
  record.time = roundedDown(record.time, scan_.grouping_.step);
  record.context = scan_.grouping_.contexts ? grouped(record.context) : ContextId{};
  scan_.tally_.add(record);
}

void ScanPart::addTotals(const Records& records) {
  const std::lock_guard lock(scan_.mutex_);
  const auto addMatching = [&](const auto& list) {
    for (const auto& record : list) {
      if (matcher_.matches(record.time, record.context)) {
        addGrouped(record);
      }
    }
  };
  for (auto sample : scan_.copiesStacks() ? std::span<const Sample>() : records.samples) {
    if (matcher_.weighs(sample.time, sample.context) &&
        matcher_.matches(Matcher::Marks{}, sample.state)) {
      sample.stack = {};
      sample.opcode = {};
      addGrouped(sample);
    }
  }
  for (const auto& loss : records.losses) {
    if (matcher_.weighs(loss.time, loss.context)) {
      addGrouped(loss);
    }
  }
  addMatching(records.requestTotals);
  if (scan_.grouping_.speeds) {
    addMatching(records.speeds);
  }
  limitMemory();
}

// A projection keeps much for each site, so frames that differ only in their callers share one.
void ScanPart::addStacks(const std::vector<Sample>& samples) {
  if (!scan_.needsStacks() || samples.empty()) {
    return;
  }
  std::vector<Frame> sites(1);
  std::vector<std::uint32_t> siteOfFrame(1);
  siteOfFrame.reserve(names_.stacks.size());
  HashMap<std::tuple<FunctionId, std::uint32_t, decltype(Frame::tier)>, std::uint32_t> known;
  for (const Frame& frame : std::span(names_.stacks.all()).subspan(1)) {
    const auto [at, isNew] = known.try_emplace({frame.function, frame.line, frame.tier},
                                               static_cast<std::uint32_t>(sites.size()));
    if (isNew) {
      sites.push_back(frame);
    }
    siteOfFrame.push_back(at->second);
  }
  Walker walker(*this, sites, names_.stacks.size(), 1);
  struct {
    Walker& next;
    std::span<const std::uint32_t> siteOf;
    void enter(std::uint32_t depth, std::uint32_t frame) const { next.enter(depth, siteOf[frame]); }
    void add(const Sample& sample) const { next.add(sample); }
  } bySite{walker, siteOfFrame};
  walkSamples(names_.stacks, samples, bySite);
  walker.finish();
}

void ScanPart::addStackBlock(std::string_view blob, Second start, Piece& piece) {
  StackBlockReader block(blob, start, counts());
  if (countMatching(block.contexts()) > 0) {
    block.readSites();
    Walker walker(*this, block.sites(), block.frames(), piece.factor,
                  depth_ < SIZE_MAX ? block.sitesDownTo(depth_) : std::vector<bool>());
    if (!scan_.copiesStacks()) {
      block.dropSites();
    }
    block.walk(walker);
    piece.weight = walker.storedWeight();
    walker.finish();
  }
}

bool ScanPart::addDigest(const Digest& digest, Piece& piece) {
  const auto summary = scan_.summary();
  bool hasAdded = false;
  try {
    if (summary == Summary::kCrown) {
      auto crown = decodeCrown(digest.crown, counts());
      crown.functions = decodeCodeRows(digest.functions, counts());
      if (piece.factor != 1) {
        crown.tree.scale(piece.factor);
        crown.cut = scaled(crown.cut, piece.factor);
        scale(crown.functions, piece.factor);
      }
      return addCrown(std::move(crown));
    }
    piece.weight = {};
    decodeCodeRows(summary == Summary::kLines ? digest.lines : digest.functions, counts(), choice_,
                   [&](std::span<CodeRow> rows) {
                     hasAdded = true;
                     for (const auto& row : rows) {
                       addTo(piece.weight, row.self);
                     }
                     scale(rows, piece.factor);
                     addToProjection(rows);
                   });
  } catch (const DamagedError&) {
    if (!hasAdded) {
      return false;
    }
    scan_.markPartial();
  }
  const std::lock_guard lock(scan_.mutex_);
  limitMemory();
  return true;
}

void ScanPart::addRows(std::vector<CodeRow> rows) {
  addToProjection(rows);
  const std::lock_guard lock(scan_.mutex_);
  limitMemory();
}

void ScanPart::addToProjection(std::span<CodeRow> rows) {
  const std::lock_guard lock(projection_->mutex());
  project(rows);
  projection_->addRows(rows);
}

bool ScanPart::addCrown(Crown crown) {
  const std::lock_guard lock(projection_->mutex());
  project(crown.functions);
  for (auto& node : crown.tree.nodes) {
    node.function = indexOf(projected(FunctionId{node.function}));
  }
  return projection_->addCrown(crown);
}

std::size_t ScanPart::countMatching(const std::vector<ContextId>& contexts) const {
  return std::ranges::count_if(contexts, [&](ContextId id) { return matcher_.weighs(id); });
}

bool ScanPart::areTheMatching(std::string_view contexts, std::size_t matching) const {
  const auto own = decodeDigestContexts(contexts, names_);
  return own.size() == matching && countMatching(own) == matching;
}

FunctionId ScanPart::imported(FunctionId function) {
  if (packed_ == nullptr) {
    return imported_(function);
  }
  importedPacked_.resize(packed_->size());
  auto& known = importedPacked_[indexOf(function)];
  if (known == FunctionId{}) {
    Function unpacked;
    packed_->read(function, unpacked);
    known = scan_.names_.intern(unpacked);
  }
  return known;
}

FunctionId ScanPart::projected(FunctionId function) {
  auto& known = functions_[indexOf(function)];
  if (known == FunctionId{} && function != FunctionId{}) {
    if (packed_ != nullptr) {
      packed_->read(function, unpacked_);
    }
    known =
        projection_->siteOf(packed_ != nullptr ? unpacked_ : names_.functions[function]).function;
  }
  return known;
}

void ScanPart::project(std::span<CodeRow> rows) {
  for (auto& row : rows) {
    row.function = projected(row.function);
    row.callee = projected(row.callee);
    row.opcode = opcodes_[indexOf(row.opcode)];
  }
}

// The scan's mutex is held. Tables double as they grow, and the answer is made from them.
void ScanPart::limitMemory(std::size_t more) {
  auto bytes = (scan_.names_.bytes() + scan_.tally_.bytes() + more) * 5 / 4;
  if (projection_ != nullptr) {
    const std::lock_guard lock(projection_->mutex());
    bytes += projection_->bytes();
  }
  requireMemory(2 * bytes, scan_.maxBytes_);
}

}  // namespace hotframe
