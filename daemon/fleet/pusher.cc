#include "daemon/fleet/pusher.h"

#include <fmt/core.h>

#include <charconv>
#include <nlohmann/json.hpp>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <set>

#include "daemon/fleet/push_parts.h"
#include "daemon/formats/gzip.h"
#include "daemon/formats/pyroscope.h"
#include "daemon/formats/writers.h"
#include "daemon/os/log.h"
#include "daemon/store/codec/segment.h"
#include "daemon/text/escape.h"
#include "proto/cut_text.h"

namespace hotframe {
namespace {

// A PushRequest with one series, which has labels and one profile. Several of these in a row are
// one request too.
std::string pyroscopeBody(const Excerpt& profile, const std::string& pprof) {
  const auto& service =
      profile.profile.dictionary.contexts[profile.profile.records.samples.front().context].service;
  const bool isMemory = memoryMeasure(profile.unit.measure) != nullptr;
  std::string body;
  {
    protozero::pbf_writer request(body);
    protozero::pbf_writer series(request, 1);
    for (const auto& [name, value] :
         {Label("__name__", isMemory ? "memory" : profile.measure()),
          // Or else it takes allocations for a running total.
          Label("__delta__", "false"),
          Label("service_name", service.empty() ? "unknown_service" : printable(service))}) {
      protozero::pbf_writer label(series, 1);
      label.add_string(1, name);
      label.add_string(2, value);
    }
    protozero::pbf_writer(series, 2).add_bytes(1, pprof);
  }
  return body;
}

struct PartialSuccess {
  std::size_t rejected = 0;
  std::string message;
};

PartialSuccess partialSuccessIn(const std::string& body) {
  constexpr auto kDelimited = protozero::pbf_wire_type::length_delimited;
  PartialSuccess found;
  try {
    for (protozero::pbf_reader response(body); response.next(1, kDelimited);) {
      for (auto field = response.get_message(); field.next();) {
        if (field.tag() == 1 && field.wire_type() == protozero::pbf_wire_type::varint) {
          found.rejected = static_cast<std::size_t>(std::max<std::int64_t>(field.get_int64(), 0));
        } else if (field.tag() == 2 && field.wire_type() == kDelimited) {
          found.message = field.get_string();
        } else {
          field.skip();
        }
      }
    }
  } catch (const protozero::exception&) {
    throw std::runtime_error("its answer is not that of an OTLP receiver");
  }
  return found;
}

std::string beginningOf(std::string_view text) { return printable(cutText(text, 300)); }

// Pyroscope tries each profile of a request, keeps the good ones, and names the others in its
// error. It does so for OTLP too, in plain text.
std::set<std::size_t> failedProfilesIn(std::string_view body, std::size_t sent) {
  constexpr std::string_view kBefore = "push series with index ";
  std::set<std::size_t> failed;
  for (auto at = body.find(kBefore); at != std::string_view::npos; at = body.find(kBefore)) {
    body.remove_prefix(at + kBefore.size());
    std::size_t index = sent;
    std::from_chars(body.data(), body.data() + body.size(), index);
    if (index < sent) {
      failed.insert(index);
    }
  }
  return failed;
}

// A proxy, or a TLS port that gets plain HTTP, answers 400 too, but not like this.
bool isProtocolsError(PushKind kind, const HttpResponse& response) {
  if (response.contentType.starts_with("application/json")) {
    return nlohmann::json::parse(response.body, nullptr, /*allow_exceptions=*/false)
        .contains("code");
  }
  return kind == PushKind::kOtlp && response.contentType.starts_with("application/x-protobuf");
}

// An answer about credentials may repeat them.
std::string describeAnswer(const HttpResponse& response) {
  const bool isAboutLogin =
      response.status == 401 || response.status == 403 || response.status == 407;
  return fmt::format("HTTP status {}{}", response.status,
                     isAboutLogin ? "" : ": " + beginningOf(response.body));
}

}  // namespace

bool Pusher::sendBatch() {
  constexpr std::size_t kOfferedBytes = 256 << 10;
  if (!outbox_.stillOffers()) {
    unsent_ = {};
    profiles_.clear();
  }
  if (opened_ < unsent_.segments.size() && profiles_.size() < kMaxProfiles) {
    try {
      auto segment = decodeSegment(unsent_.segments[opened_]).profile;
      for (auto& profile : pushedProfilesOf(std::move(segment), kind_ == PushKind::kPyroscope)) {
        addProfile(std::move(profile));
      }
    } catch (const DamagedError& error) {
      count(&Counters::unsentDropped);
      warn(std::string("a damaged segment is not pushed: ") + error.what());
    }
    ++opened_;
  } else if (!profiles_.empty()) {
    sendProfiles();
  } else {
    if (!unsent_.segments.empty()) {
      outbox_.acknowledge(unsent_.through);
    }
    // The offer can fail, and nothing may then be acknowledged a second time.
    unsent_ = {};
    opened_ = 0;
    unsent_ = outbox_.offer(kOfferedBytes);
    return !unsent_.segments.empty();
  }
  return true;
}

void Pusher::addProfile(Excerpt profile) {
  // Pyroscope takes two profiles with the same labels and millisecond for copies of one.
  profile.start = secondOf(profile.start) + std::chrono::milliseconds(made_++ % 1000);
  // An OTLP receiver may be Pyroscope too. One sample cannot be split, and gets its chance.
  if (const auto samples = profile.profile.records.samples.size();
      samples <= pyroscope::kMaxSamples) {
    auto pprof = pyroscope::toPprof(profile);
    if (pprof.unzippedBytes <= pyroscope::kMaxBytes || samples == 1) {
      profiles_.push_front({std::move(profile), std::move(pprof)});
      return;
    }
  }
  addHalves(profile);
}

void Pusher::addHalves(const Excerpt& profile) {
  for (auto& half : halvesOf(profile)) {
    addProfile(std::move(half));
  }
}

HttpRequest Pusher::requestFor(std::size_t profiles) const {
  if (kind_ == PushKind::kPyroscope) {
    std::string body;
    for (std::size_t i = 0; i < profiles; ++i) {
      body += pyroscopeBody(profiles_[i].excerpt, profiles_[i].pprof.zipped);
    }
    return {"POST",
            "/push.v1.PusherService/Push",
            {{"Content-Type", "application/proto"}},
            std::move(body)};
  }
  std::vector<const Excerpt*> excerpts(profiles);
  for (std::size_t i = 0; i < profiles; ++i) {
    excerpts[i] = &profiles_[i].excerpt;
  }
  return {"POST",
          "/v1development/profiles",
          {{"Content-Type", "application/x-protobuf"}, {"Content-Encoding", "gzip"}},
          gzip(allToOtlp(excerpts))};
}

void Pusher::sendProfiles() {
  std::size_t sent = 1;
  for (auto bytes = profiles_.front().pprof.unzippedBytes;
       sent < std::min(profiles_.size(), mostProfiles_); ++sent) {
    bytes += profiles_[sent].pprof.unzippedBytes;
    if (bytes > pyroscope::kMaxBytes) {
      break;
    }
  }
  const auto response = send(requestFor(sent));
  const bool isTaken = response.status / 100 == 2 && !response.contentType.starts_with("text/html");
  auto failed = isTaken ? std::set<std::size_t>() : failedProfilesIn(response.body, sent);
  // Only these say that the data is at fault. A wrong address or password can be mended.
  const bool isRefused =
      response.status == 413 || ((response.status == 400 || response.status == 422) &&
                                 (!failed.empty() || isProtocolsError(kind_, response)));
  if (!isTaken && failed.empty()) {
    if (!isRefused) {
      throw std::runtime_error(describeAnswer(response));
    }
    // Nothing was taken. Smaller requests fit, or single out the profile that is at fault.
    if (sent > 1) {
      mostProfiles_ = sent / 2;
      return;
    }
    if (response.status == 413 && profiles_.front().excerpt.profile.records.samples.size() > 1) {
      const auto whole = std::move(profiles_.front().excerpt);
      profiles_.pop_front();
      addHalves(whole);
      return;
    }
    failed = {0};
  }

  auto answer = !isTaken                   ? PartialSuccess{failed.size(), describeAnswer(response)}
                : kind_ == PushKind::kOtlp ? partialSuccessIn(response.body)
                                           : PartialSuccess();
  answer.rejected = std::min(answer.rejected, sent);
  count(&Counters::pushedProfiles, sent - answer.rejected);
  for (auto i = sent; i-- > 0;) {
    // A partial success does not say which it rejects, unless that is all.
    const bool hasFailed = failed.contains(i) || answer.rejected == sent;
    if (!hasFailed || isTaken || isRefused) {
      count(&Counters::pushRefusedSamples, hasFailed ? profiles_[i].excerpt.profile.ticks() : 0);
      profiles_.erase(profiles_.begin() + static_cast<std::ptrdiff_t>(i));
    }
  }
  if (!isTaken && !isRefused) {
    throw std::runtime_error(answer.message);
  }
  note("");
  mostProfiles_ = std::min(2 * mostProfiles_, kMaxProfiles);
  count(&Counters::pushRefusedProfiles, answer.rejected);
  if (answer.rejected > 0) {
    warn(fmt::format("{} has refused {} of {} profiles: {}", state().url, answer.rejected, sent,
                     beginningOf(answer.message)));
  } else if (!answer.message.empty()) {
    warn(fmt::format("{} warns: {}", state().url, beginningOf(answer.message)));
  }
}

void Pusher::warn(const std::string& text) {
  if (Clock::now() >= nextWarning_) {
    logWarning(text);
    nextWarning_ = Clock::now() + std::chrono::minutes(1);
  }
}

}  // namespace hotframe
