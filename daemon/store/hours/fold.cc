// How segments become an hour's blocks of seconds, and its kept requests.
#include <algorithm>
#include <map>

#include "daemon/profile/projections/totals.h"
#include "daemon/profile/tally.h"
#include "daemon/store/codec/function_block.h"
#include "daemon/store/codec/segment.h"
#include "daemon/store/hours/hour_writer.h"
#include "daemon/store/hours/kept_requests.h"
#include "daemon/store/hours/translator.h"

namespace hotframe {

class HourFold {
 public:
  // Unless `owned`, the records are nobody's.
  HourFold(HourWriter& hour, Second now, bool owned)
      : hour_(hour), now_(now), owned_(owned), requests_(hour.database_) {}

  // Without an `owner`, each record is that of the user whom its context names. Returns roughly the
  // room that they take, with names counted more, since roll-ups do not shrink those.
  std::size_t add(const Dictionary& dictionary, Records records,
                  std::optional<std::string> owner = {}) {
    constexpr std::size_t kNameCost = 4;
    constexpr std::size_t kTotalBytes = 16;
    owner_ = std::move(owner);
    blockBytes_ = 0;
    const auto namesBefore = hour_.names_.bytes();
    Translator translated(dictionary, hour_.names_);
    // Finding a context's place by its text is slow, and a segment has few contexts and minutes.
    std::map<std::pair<Second, ContextId>, std::pair<Slice*, std::vector<Sample>*>> places;
    std::map<std::pair<Key, std::string>, std::vector<Sample>> byHost;
    const auto placeOf = [&](auto& record) {
      const auto minute = minuteOf(record.time);
      auto& place = places[{minute, record.context}];
      if (place.first == nullptr) {
        const auto& context = dictionary.contexts[record.context];
        const Key key{minute, context.service, userOf(context), context.measure};
        place = {&slices_[key], &byHost[{key, std::string(context.host())}]};
        blockBytes_ += place.first->user == nullptr ? 3 * kRowBytes : kTotalBytes;
        place.first->user = &account(std::get<2>(key));
      }
      const Charge charge(hour_.names_, *place.first->user);
      record.context = translated(record.context);
      return place;
    };

    for (auto& sample : records.samples) {
      const auto [slice, samples] = placeOf(sample);
      samples->push_back(sample);
      slice->totals.add(
          Sample{sample.time, sample.context, {}, {}, sample.state, sample.weight, sample.ticks});
    }
    for (auto& loss : records.losses) {
      auto* const slice = placeOf(loss).first;
      slice->totals.add(loss);
      slice->user->flooded |= owned_ && !owner_ && loss.cause == LossCause::kOverQuota;
      // The other losses of an evicted user are in the table already.
      if ((owned_ || loss.cause == LossCause::kEvicted) &&
          hour_.names_.dictionary().contexts[loss.context].measure.isTime()) {
        losses_.add(Loss{minuteOf(loss.time), {}, loss.cause, loss.weight, loss.requests});
      }
    }
    for (auto& total : records.requestTotals) {
      placeOf(total).first->totals.add(total);
    }
    for (auto& speed : records.speeds) {
      placeOf(speed).first->totals.add(speed);
    }
    for (auto& [place, samples] : byHost) {
      if (!samples.empty()) {
        addStacks(place.first, place.second, std::move(samples), translated);
      }
    }
    for (auto& request : records.requests) {
      addRequest(std::move(request), dictionary, translated);
    }
    return kNameCost * (hour_.names_.bytes() - namesBefore) + blockBytes_ +
           kTotalBytes * (records.losses.size() + records.requestTotals.size());
  }

  void finish() {
    const auto namesakes = namesakesOf(hour_.names_.dictionary().functions);
    FunctionSums sums(namesakes.size());
    for (auto& [key, slice] : slices_) {
      const auto totals = slice.totals.take();
      const auto& [minute, service, user, measure] = key;
      Block block{0,    BlockKind::kTotals, kSecond, minute, periodOf(totals), service, "",
                  user, measure.name};
      insertRecords(block, totals);
      block.kind = BlockKind::kSums;
      insertRecords(block,
                    inOneContext(totals, hour_.names_.intern(Context{service, "", {}, measure})));
      if (!slice.parts.empty()) {
        block.kind = BlockKind::kFunctions;
        hour_.insert(block, encodeFunctionBlock(sumFunctions(slice.parts, namesakes, sums), minute),
                     now_);
      }
    }
    for (const auto& loss : losses_.take().losses) {
      hour_.write("INSERT INTO losses VALUES (?, ?, ?, ?)", loss.time, indexOf(loss.cause),
                  loss.weight.time(), std::min<std::uint64_t>(loss.requests, INT64_MAX));
    }
    for (const auto& [name, user] : users_) {
      hour_.write("REPLACE INTO users VALUES (?, ?, ?)", name, user.nameBytes, user.flooded);
    }
  }

 private:
  static constexpr std::size_t kRowBytes = 100;

  // A minute, a service, a user and a measure.
  using Key = std::tuple<Second, std::string, std::string, Measure>;

  struct UserAccount {
    std::size_t nameBytes = 0;
    bool flooded = false;
  };

  // The names that are new in its lifetime are the user's.
  class Charge {
   public:
    Charge(const Interner& names, UserAccount& user)
        : names_(names), user_(user), before_(names.bytes()) {}
    ~Charge() { user_.nameBytes += names_.bytes() - before_; }

    // Once the hour is full there is still room for those who have not filled it.
    std::size_t maxNameBytes() const {
      constexpr std::size_t kFull = std::size_t{128} << 20;
      constexpr std::size_t kReserve = std::size_t{16} << 20;
      const auto own = kReserve - std::min(user_.nameBytes, kReserve);
      return std::clamp(before_ + own, kFull, 2 * kFull);
    }

   private:
    const Interner& names_;
    UserAccount& user_;
    std::size_t before_;
  };

  struct Slice {
    UserAccount* user = nullptr;
    Tally totals;
    std::vector<StackedSamples> parts;
  };

  std::string userOf(const Context& context) const {
    return owner_ ? *owner_ : std::string(owned_ ? context.uid() : "");
  }

  UserAccount& account(const std::string& user) {
    const auto [at, isNew] = users_.try_emplace(user);
    if (isNew) {
      Sql row(hour_.database_, "SELECT name_bytes, flooded FROM users WHERE user = ?", user);
      if (row.executeStep()) {
        at->second = {static_cast<std::size_t>(row.number(0)), row.number(1) != 0};
      }
    }
    return at->second;
  }

  static Records inOneContext(const Records& records, ContextId context) {
    Tally sums;
    const auto add = [&](const auto& list) {
      for (auto record : list) {
        record.context = context;
        sums.add(record);
      }
    };
    add(records.samples);
    add(records.losses);
    add(records.requestTotals);
    add(records.speeds);
    return sums.take();
  }

  void insertRecords(const Block& block, const Records& records) {
    hour_.insert(block, encodeRecords(hour_.names_.dictionary(), {}, records), now_);
  }

  void addStacks(const Key& key, const std::string& host, std::vector<Sample> samples,
                 Translator& translated) {
    const auto& [minute, service, user, measure] = key;
    auto& slice = slices_[key];
    const Charge charge(hour_.names_, *slice.user);
    Block block{0, BlockKind::kStacks, kSecond, minute, {}, service, host, user, measure.name};
    for (auto& sample : samples) {
      sample.opcode = translated(sample.opcode);
      block.period.include(sample.time);
    }
    auto stacks = translated.extractStacks(samples, charge.maxNameBytes());
    const auto content = encodeStackBlock(stacks, samples, minute);
    blockBytes_ += kRowBytes + content.size();
    hour_.insert(block, content, now_);
    slice.parts.push_back({std::move(stacks), std::move(samples)});
  }

  // Only requests of the same host and user displace one another.
  void addRequest(Request request, const Dictionary& dictionary, Translator& translated) {
    const auto& context = dictionary.contexts[request.context];
    const auto user = userOf(context);
    const Charge charge(hour_.names_, account(user));
    auto route = context.brief({kHostLabel, kUidLabel}).withRoute(context.route);
    if (request.failed()) {
      route.setLabel("failed", std::string(nameOf(request.outcome())));
    }
    const bool hasRivals = request.keeping != Keeping::kAlways;
    const auto rivals = hasRivals ? hour_.names_.intern(route) : ContextId{};
    if (!hasRivals || requests_.makeRoomFor(request, rivals)) {
      request.context = translated(request.context);
      const auto stacks = translated.extractStacks(request.steps, charge.maxNameBytes());
      const auto blob = encodeRecords(hour_.names_.dictionary(), stacks, {.requests = {request}});
      blockBytes_ += kRowBytes + blob.size();
      requests_.insert(request, rivals, user, blob);
    }
  }

  HourWriter& hour_;
  Second now_;
  bool owned_;
  // Of the records that are being added.
  std::optional<std::string> owner_;
  std::size_t blockBytes_ = 0;
  KeptRequests requests_;
  std::map<Key, Slice> slices_;
  std::map<std::string, UserAccount> users_;
  Tally losses_;
};

void HourWriter::foldAsNobodys(const Profile& profile, Second now) {
  HourFold fold(*this, now, false);
  fold.add(profile.dictionary, profile.records);
  fold.finish();
  saveNames(false);
}

void HourWriter::fold(std::vector<HourShare> shares, const Sharing& sharing, Second now) {
  constexpr int kMaxPiecesOfNames = 64;
  WriteTransaction transaction(database_);
  const auto position = reader_.state().position;
  HourFold fold(*this, now, true);
  HostShares hosts(database_, sharing);
  for (auto& share : shares) {
    if (share.position > position && share.dictionary == nullptr) {
      write("UPDATE state SET partial = 1");
    } else if (share.position > position) {
      // A segment is one host's, and a token that is tied to a host lets it name no other.
      const std::string host(share.dictionary->contexts[ContextId{1}].host());
      const auto owner = hosts.ownerFor(host, share.bytes);
      const auto bytes = fold.add(*share.dictionary, std::move(share.records), owner);
      if (owner) {
        hosts.charge(host, bytes);
      }
    }
  }
  fold.finish();
  saveNames(scalar(database_, "SELECT count(*) FROM names") > kMaxPiecesOfNames);
  write("UPDATE state SET position = max(position, ?)", shares.back().position);
  transaction.commit();
}

}  // namespace hotframe
