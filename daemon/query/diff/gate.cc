#include "daemon/query/diff/gate.h"

#include <fmt/core.h>

#include <algorithm>

#include "daemon/text/quantity.h"

namespace hotframe {
namespace {

// Two runs of the same code can differ by this much, so less than that raises no suspicion.
constexpr double kLeastSuspicious = 0.05;

// Where nobody measured the speeds, the machines may be the cause of all the change in CPU time.
std::vector<ComparedPart> blamingTheMachines(std::vector<ComparedPart> parts, double mostDrift) {
  for (auto& part : parts) {
    const auto& [base, next] = part.total;
    if (!part.isMeasured && base.scalable > 0 && next.scalable > 0) {
      part.drift.factor =
          std::clamp(next.scalable / base.scalable, 1 / (1 + mostDrift), 1 + mostDrift);
    }
  }
  return parts;
}

class GateCheck {
 public:
  GateCheck(const GateEvidence& evidence, const Parameters& parameters, double limit,
            DiffAnswer& answer)
      : evidence_(evidence), parameters_(parameters), limit_(limit), answer_(answer) {
    constexpr double kUnmeasuredDrift = 0.5;
    const double drift = parameters.parse("max-drift", parseShare).value_or(kUnmeasuredDrift);
    other_ = changesOf(blamingTheMachines(evidence.parts, dependsOnSpeed(answer.unit) ? drift : 0),
                       evidence.per);
  }

  // Each of these two is empty if there is no such reason.
  std::string whyFailed() {
    const DiffRow* worst = nullptr;
    for (std::size_t i = 0; i < answer_.rows.size(); ++i) {
      auto& row = answer_.rows[i];
      row.over = std::min(evidence_.changes.leastShares[i], other_.leastShares[i]) > limit_;
      worst = row.over && (worst == nullptr || row.share > worst->share) ? &row : worst;
    }
    if (answer_.total) {
      answer_.total->over =
          std::min(evidence_.changes.leastTotalShare, other_.leastTotalShare) > limit_;
    }
    if (!answer_.failures.empty()) {
      return "more requests fail than did in the base";
    }
    if (answer_.total && answer_.total->over) {
      return fmt::format("the total is {:.0f}% slower, which is more than {}",
                         100 * answer_.total->share, limitText());
    }
    return worst == nullptr
               ? ""
               : fmt::format("{} added more than {} of the base's total", worst->name, limitText());
  }

  std::string whyUndecided() const {
    if (evidence_.parts.empty() || answer_.partial) {
      return "--fail-over cannot pass what it could not compare in full";
    }
    if (evidence_.per == Per::kShare) {
      return parameters_.has("per")
                 ? ""
                 : "shares cannot show a slowdown of everything alike: give --per total if both "
                   "sides did the same work, or --per share to accept that";
    }
    if (!answer_.total) {
      return "the sides have no service in common: choose one for each, or give --per total";
    }
    const auto& total = *answer_.total;
    if (hangsOnUnknownSpeed()) {
      return "a slowdown cannot be told from a difference between the machines, whose speed was "
             "not measured: record both sides with this release, or give --max-drift 0 if the "
             "machines were equally fast";
    }
    // A longer recording does not help where the machines are the main doubt.
    const double hidden = evidence_.changes.hiddenShare;
    if (isSuspicious(total.share) && hidden < kLeastSuspicious / 2) {
      return fmt::format(
          "the total seems {:.0f}% slower, but it may be within {}: record for longer",
          100 * total.share, limitText());
    }
    if (isSuspicious(total.share + hidden)) {
      return "the machines differ too much in speed or load to tell that from a slowdown: record "
             "both sides on one machine, one straight after the other";
    }
    return whyIncomplete(total);
  }

 private:
  std::string limitText() const { return parameters_.get("fail-over").value_or(""); }
  bool isSuspicious(double share) const { return share > std::max(limit_, kLeastSuspicious); }

  // Something is slower as it stands, and is over the limit at one of the speeds that may be.
  bool hangsOnUnknownSpeed() const {
    for (std::size_t i = 0; i < answer_.rows.size(); ++i) {
      if (answer_.rows[i].verdict == "slower" &&
          std::max(evidence_.changes.leastShares[i], other_.leastShares[i]) > limit_) {
        return true;
      }
    }
    return evidence_.changes.leastTotalShare > limit_;
  }

  // A slowdown must not pass because its time was lost, or was in no request.
  std::string whyIncomplete(const DiffRow& total) const {
    const auto& base = answer_.base;
    const auto& next = answer_.next;
    if (evidence_.per == Per::kTotal) {
      const auto lost = [](const SideTotals& side) {
        return side.lostSeconds / static_cast<double>(side.runs);
      };
      return isSuspicious(total.share + (lost(next) - lost(base)) / total.baseSeconds)
                 ? "the new side lost enough time to hide a slowdown"
                 : "";
    }
    // Such time may follow the requests or the clock. It has grown only if it has by both.
    const double traffic =
        std::max(1.0, static_cast<double>(next.requests) / static_cast<double>(base.requests));
    const double growth =
        evidence_.cpuLeftOut[1] / (traffic * answer_.speed) - evidence_.cpuLeftOut[0];
    const double whole = base.totalSeconds - base.leftOutSeconds + evidence_.cpuLeftOut[0];
    return isSuspicious(growth / whole)
               ? "the CPU time outside the compared requests has grown: choose one --service, or "
                 "give --per total"
               : "";
  }

  const GateEvidence& evidence_;
  const Parameters& parameters_;
  double limit_;
  DiffAnswer& answer_;
  Changes other_;  // if the machines are to blame
};

}  // namespace

void applyGate(const GateEvidence& evidence, const Parameters& parameters, DiffAnswer& answer) {
  const auto limit = parameters.parse("fail-over", parseShare);
  if (!limit) {
    return;
  }
  GateCheck check(evidence, parameters, *limit, answer);
  answer.gateReason = check.whyFailed();
  answer.failed = !answer.gateReason.empty();
  if (!answer.failed) {
    answer.gateReason = check.whyUndecided();
  }
  answer.gate = answer.failed ? "failed" : answer.gateReason.empty() ? "passed" : "undecided";
}

}  // namespace hotframe
