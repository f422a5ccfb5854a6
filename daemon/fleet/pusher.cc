#include "daemon/fleet/pusher.h"

#include <fmt/core.h>

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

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

// A PushRequest with one series, which has labels and one profile.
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
  bool hasRejected = false;
  std::string message;
};

PartialSuccess partialSuccessIn(const std::string& body) {
  constexpr auto kDelimited = protozero::pbf_wire_type::length_delimited;
  PartialSuccess found;
  try {
    for (protozero::pbf_reader response(body); response.next(1, kDelimited);) {
      for (auto field = response.get_message(); field.next();) {
        if (field.tag() == 1 && field.wire_type() == protozero::pbf_wire_type::varint) {
          found.hasRejected = field.get_int64() > 0;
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

}  // namespace

bool Pusher::sendBatch() {
  constexpr std::size_t kOfferedBytes = 64 << 10;
  if (!profiles_.empty()) {
    sendFirstProfile();
  } else if (opened_ < unsent_.segments.size()) {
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
  } else {
    if (!unsent_.segments.empty()) {
      outbox_.acknowledge(unsent_.through);
    }
    unsent_ = outbox_.offer(kOfferedBytes);
    opened_ = 0;
    return !unsent_.segments.empty();
  }
  return true;
}

// Pyroscope takes two profiles with the same labels and millisecond for copies of one.
void Pusher::addProfile(Excerpt profile) {
  profile.start = secondOf(profile.start) + std::chrono::milliseconds(made_++ % 1000);
  profiles_.push_front(std::move(profile));
}

std::optional<HttpRequest> Pusher::requestFor(const Excerpt& profile) const {
  // An OTLP receiver may be Pyroscope too. One sample cannot be split, and gets its chance.
  const auto samples = profile.profile.records.samples.size();
  const auto mostBytes = samples > 1 ? pyroscope::kMaxBytes : SIZE_MAX;
  if (samples > pyroscope::kMaxSamples) {
    return std::nullopt;
  }
  const auto pprof = pyroscope::toPprof(profile);
  if (pprof.unzippedBytes > mostBytes) {
    return std::nullopt;
  }
  if (kind_ == PushKind::kPyroscope) {
    return HttpRequest{"POST",
                       "/push.v1.PusherService/Push",
                       {{"Content-Type", "application/proto"}},
                       pyroscopeBody(profile, pprof.zipped)};
  }
  return HttpRequest{"POST",
                     "/v1development/profiles",
                     {{"Content-Type", "application/x-protobuf"}, {"Content-Encoding", "gzip"}},
                     gzip(toOtlp(profile))};
}

void Pusher::sendFirstProfile() {
  const auto& profile = profiles_.front();
  const auto request = requestFor(profile);
  const auto response = request ? send(*request) : HttpResponse{413};
  if (response.status == 413 && profile.profile.records.samples.size() > 1) {
    auto halves = halvesOf(profile);
    profiles_.pop_front();
    for (auto& half : halves) {
      addProfile(std::move(half));
    }
    return;
  }
  // Only these say that the data is at fault. A wrong address or password can be mended.
  const bool isRefused = response.status == 400 || response.status == 413 || response.status == 422;
  auto answer = PartialSuccess{
      isRefused, fmt::format("HTTP status {}: {}", response.status, beginningOf(response.body))};
  // No proxy's page may make it drop data, such as nginx's 400 for plain HTTP on a port with TLS.
  const bool isPage = response.contentType.starts_with("text/html") && response.status != 413;
  if ((!isRefused && response.status / 100 != 2) || isPage) {
    throw std::runtime_error(answer.message);
  }
  if (!isRefused) {
    answer = kind_ == PushKind::kOtlp ? partialSuccessIn(response.body) : PartialSuccess();
    note("");
  }
  count(answer.hasRejected ? &Counters::pushRefusedProfiles : &Counters::pushedProfiles);
  count(&Counters::pushRefusedSamples, answer.hasRejected ? profile.profile.ticks() : 0);
  profiles_.pop_front();
  if (answer.hasRejected || !answer.message.empty()) {
    warn(fmt::format("{} {} a profile: {}", state().url,
                     answer.hasRejected ? "has refused" : "warns about",
                     beginningOf(answer.message)));
  }
}

void Pusher::warn(const std::string& text) {
  if (Clock::now() >= nextWarning_) {
    logWarning(text);
    nextWarning_ = Clock::now() + std::chrono::minutes(1);
  }
}

}  // namespace hotframe
