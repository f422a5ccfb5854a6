#include "daemon/clickhouse/blocks/block_roll_up.h"

#include "daemon/clickhouse/blocks/block_writer.h"
#include "daemon/os/log.h"
#include "daemon/store/scan/jobs.h"

namespace hotframe::clickhouse {
namespace {

class BlockRollUp {
 public:
  BlockRollUp(Server& server, const Commit& commit, const std::vector<Commit>& sources)
      : server_(server), commit_(commit), reading_{.commits = sources} {}

  void run() {
    const auto fleet = listOf({kWholeFleet});
    if (!fleet) {
      return;
    }
    std::atomic<int> spare = Jobs::threadsForAQuestion();
    const auto hosts = fleet->coverage.hasHosts ? listOf(kEachHost) : std::nullopt;
    Jobs jobs(spare);
    for (auto left = hosts ? hosts->heads : std::span<const BlockHead>(); !left.empty();) {
      const auto own = firstHostsOf(left);
      left = left.subspan(own.size());
      jobs.run([this, own] {
        BlockWriter writer(server_, commit_);
        add(own, writer);
        writer.finishHosts();
      });
    }
    BlockWriter writer(server_, commit_);
    add(fleet->heads, writer);
    jobs.wait();
    writer.finish(fleet->coverage);
  }

 private:
  // What adds up comes together.
  std::optional<BlockList> listOf(HostKeys hosts) const {
    auto lists = readLists(select_, {reading_}, hosts);
    BlockList all;
    for (const auto& source : reading_.commits) {
      if (const auto own = lists.extract(source.id)) {
        std::ranges::move(own.mapped().heads, std::back_inserter(all.heads));
        all.coverage.hasHosts &= own.mapped().coverage.hasHosts;
        all.coverage.isPartial |= own.mapped().coverage.isPartial;
      } else if (!source.period.empty()) {
        return std::nullopt;
      }
    }
    std::ranges::stable_sort(all.heads, {}, [](const BlockHead& head) {
      return std::tuple_cat(std::tuple(head.host(), roundedDown(head.start, Level::kHours)),
                            std::tie(head.service, head.measure));
    });
    return all;
  }

  // As many as are worth a job.
  static std::span<const BlockHead> firstHostsOf(std::span<const BlockHead> heads) {
    constexpr std::uint64_t kJobBytes = 32'000'000;
    std::size_t count = 1;
    for (std::uint64_t bytes = 0;
         count < heads.size() &&
         (bytes < kJobBytes || heads[count].host() == heads[count - 1].host());) {
      bytes += heads[count++].bytes;
    }
    return heads.first(count);
  }

  void add(std::span<const BlockHead> heads, BlockWriter& writer) const {
    constexpr std::uint64_t kBatchBytes = 16'000'000;
    for (const auto batch : inBatches(heads, kBatchBytes)) {
      for (auto& block : readBlocks(select_, reading_, batch, StoredBlock::kParts)) {
        writer.add(std::move(block));
      }
    }
  }

  Server& server_;
  const Commit& commit_;
  const Reading reading_;
  const Select select_ = [this](const std::string& sql) { return server_.select(sql, 3 * kBrief); };
};

}  // namespace

void rollUpBlocks(Server& server, const Commit& commit, const std::vector<Commit>& sources) {
  try {
    BlockRollUp(server, commit, sources).run();
  } catch (const DamagedError& error) {
    logWarning(std::string("a roll-up's blocks have to be made from its rows: ") + error.what());
  }
}

}  // namespace hotframe::clickhouse
