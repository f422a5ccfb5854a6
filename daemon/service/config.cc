#include "daemon/service/config.h"

#include <absl/strings/match.h>
#include <fmt/core.h>
#include <sys/un.h>

#include "daemon/fleet/batch.h"
#include "daemon/fleet/pusher.h"
#include "daemon/ingest/ingest.h"
#include "daemon/net/address.h"
#include "daemon/net/client.h"
#include "daemon/net/target.h"
#include "daemon/service/config_file.h"
#include "daemon/text/escape.h"
#include "daemon/text/quantity.h"
#include "proto/framing.h"

namespace hotframe {
namespace {

using namespace std::chrono_literals;
using Kind = Setting::Kind;
using Text = const std::string&;

constexpr const char* kDefaultStore = "/var/lib/hotframe";

void require(bool holds, const std::string& rule) {
  if (!holds) {
    throw UsageError(rule);
  }
}

template <auto kMember>
void setText(Config& config, Text value) {
  config.*kMember = value;
}

template <auto kMember>
void setSwitch(Config& config, Text value) {
  config.*kMember = value == "true";
}

template <auto kMember>
void setSocket(Config& config, Text value) {
  require(!value.empty() && value.size() < sizeof sockaddr_un::sun_path,
          quote(value) + " cannot be a socket: its path must have 1 to 107 bytes");
  config.*kMember = value;
}

void setStore(Config& config, Text value) {
  require(!value.empty(), "it takes the path of a folder, or clickhouse://HOST:PORT/DATABASE");
  if (isUrl(value)) {
    clickhouse::parseLocation(value);
  }
  config.store = value;
}

void setRetention(Config& config, Text value) {
  config.retention.age = parseDuration(value);
  require(config.retention.age >= 1s, "it must be at least 1s");
}

void setMaxSize(Config& config, Text value) {
  config.retention.bytes = parseSize(value);
  require(config.retention.bytes >= 1'000'000, "it must be at least 1MB");
}

void setUserQuota(Config& config, Text value) {
  config.userQuota = absl::EqualsIgnoreCase(value, "off") ? 0 : parseSize(value);
}

void setHost(Config& config, Text value) {
  require(!value.empty() && value.size() <= kMaxReportText, "a host's name has 1 to 255 bytes");
  config.host = value;
}

void addLabel(Config& config, Text pair) {
  const auto equals = pair.find('=');
  require(equals != 0 && equals != std::string::npos, quote(pair) + " is not KEY=VALUE");
  const auto key = pair.substr(0, equals);
  require(!isDaemonsLabel(key), "the daemon sets host and uid itself; rename the host with --host");
  config.labels[key] = pair.substr(equals + 1);
}

void addNative(Config& config, Text name) {
  require(!name.empty(), "name a program, such as node");
  config.native.push_back(name);
}

void setNativeInterval(Config& config, Text value) {
  config.nativeInterval = parseDuration(value);
  require(config.nativeInterval >= 100us && config.nativeInterval <= 10s,
          "it must be from 100us to 10s");
}

void setListen(Config& config, Text value) {
  require(value.empty() || parseHostPort(value).port,
          quote(value) + " has no port: write HOST:PORT, such as 127.0.0.1:7071");
  config.listen = value;
}

void addServerName(Config& config, Text name) {
  config.serverNames.push_back(parseHostPort(name).host);
}

void setForward(Config& config, Text value) {
  if (!value.empty()) {
    parseUrl(value);
  }
  config.forward = value;
}

void setPush(Config& config, Text pair) {
  const auto equals = pair.find('=');
  const auto* name = std::ranges::find(kPushNames, pair.substr(0, equals));
  require(name != kPushNames.end() && equals != std::string::npos,
          "it takes pyroscope=URL or otlp=URL");
  const auto url = pair.substr(equals + 1);
  if (!url.empty()) {
    parseUrl(url);
  }
  config.push.at(name - kPushNames.begin()) = url;
}

template <PushKind kKind>
void setPushHeaders(Config& config, Text path) {
  config.pushHeadersFile.at(indexOf(kKind)) = path;
}

void addShard(Config& config, Text address) {
  require(!parseHostPort(address).host.empty(), "name a server, such as ch1.example.com:8123");
  config.clickhouseShards.push_back(address);
}

}  // namespace

std::optional<clickhouse::Options> Config::clickhouseOptions() const {
  if (!isUrl(store)) {
    return std::nullopt;
  }
  return clickhouse::Options{store,
                             clickhouseCluster,
                             clickhouseShards,
                             clickhouseCredentialsFile,
                             clickhouseCaFile,
                             allowPlainHttp};
}

const std::vector<Setting>& settings() {
  // clang-format off
  static const std::vector<Setting> kSettings{
      {"socket", Kind::kPath,
       {"--socket", "PATH",
        fmt::format("The socket that agents send to (default: {})", wire::kDefaultAgentSocket)},
       setSocket<&Config::socket>},
      {"query_socket", Kind::kPath,
       {"--query-socket", "PATH",
        fmt::format("The socket that answers queries (default: {})", kDefaultQuerySocket)},
       setSocket<&Config::querySocket>},
      {"store", Kind::kPath,
       {"--store", "DIR|URL",
        fmt::format("Where to keep samples: a folder, or clickhouse://HOST:PORT/DB (default: {})",
                    kDefaultStore)},
       setStore},
      {"retention", Kind::kText,
       {"--retention", "DURATION", "Delete data that is older than this (default: 14d)"},
       setRetention},
      {"max_size", Kind::kText,
       {"--max-size", "SIZE",
        "Delete the oldest data to stay within this size, of at least 1MB (default: 5GB)"},
       setMaxSize},
      {"user_quota", Kind::kText,
       {"--user-quota", "SIZE",
        "How much one local user may store in an hour, or off (default: half of --max-size)"},
       setUserQuota},
      {"host", Kind::kText,
       {"--host", "NAME", "The value of the host label (default: this machine's name)"}, setHost},
      {"labels", Kind::kPairs,
       {"--label", "KEY=VALUE", "A label for every sample; may be repeated"}, addLabel},
      {"native", Kind::kList,
       {"--native", "NAME", "Sample programs of this name with perf_event; may be repeated"},
       addNative},
      {"native_interval", Kind::kText,
       {"--native-interval", "DURATION", "The CPU time between native samples (default: 10ms)"},
       setNativeInterval},
      {"listen", Kind::kText,
       {"--listen", "HOST:PORT",
        "Open a TCP port for other hosts' data, queries, metrics and the web page"},
       setListen},
      {"server_names", Kind::kList,
       {"--server-name", "NAME", "A host name that clients may use in its URL; may be repeated"},
       addServerName},
      {"certificate_file", Kind::kPath,
       {"--certificate-file", "FILE", "The TLS certificate and its chain, for --listen"},
       setText<&Config::certificateFile>},
      {"key_file", Kind::kPath,
       {"--key-file", "FILE", "The certificate's key"}, setText<&Config::keyFile>},
      {"send_tokens_file", Kind::kPath,
       {"--send-tokens-file", "FILE", "The tokens that allow hosts to send data"},
       setText<&Config::sendTokensFile>},
      {"read_tokens_file", Kind::kPath,
       {"--read-tokens-file", "FILE", "The tokens that allow clients to query"},
       setText<&Config::readTokensFile>},
      {"forward", Kind::kText,
       {"--forward", "URL", "Send this host's data to a central daemon"}, setForward},
      {"forward_token_file", Kind::kPath,
       {"--forward-token-file", "FILE", "This host's sending token"},
       setText<&Config::forwardTokenFile>},
      {"forward_ca_file", Kind::kPath,
       {"--forward-ca-file", "FILE",
        "The CA certificates to trust for --forward (default: the system's)"},
       setText<&Config::forwardCaFile>},
      {"push", Kind::kPairs,
       {"--push", "KIND=URL", "Send profiles to pyroscope=URL or otlp=URL; may be repeated"},
       setPush},
      {"pyroscope_headers_file", Kind::kPath,
       {"--pyroscope-headers-file", "FILE", "HTTP headers for Pyroscope, such as Authorization"},
       setPushHeaders<PushKind::kPyroscope>},
      {"otlp_headers_file", Kind::kPath,
       {"--otlp-headers-file", "FILE", "HTTP headers for the OTLP receiver"},
       setPushHeaders<PushKind::kOtlp>},
      {"push_ca_file", Kind::kPath,
       {"--push-ca-file", "FILE", "The CA certificates to trust for --push"},
       setText<&Config::pushCaFile>},
      {"clickhouse_cluster", Kind::kText,
       {"--clickhouse-cluster", "NAME", "Spread the store over this ClickHouse cluster's shards"},
       setText<&Config::clickhouseCluster>},
      {"clickhouse_shards", Kind::kList,
       {"--clickhouse-shards", "HOST:PORT",
        "Spread the store over these servers; repeat it for each"},
       addShard},
      {"clickhouse_credentials_file", Kind::kPath,
       {"--clickhouse-credentials-file", "FILE", "A file with ClickHouse's USER:PASSWORD"},
       setText<&Config::clickhouseCredentialsFile>},
      {"clickhouse_ca_file", Kind::kPath,
       {"--clickhouse-ca-file", "FILE", "The CA certificates to trust for ClickHouse"},
       setText<&Config::clickhouseCaFile>},
      {"allow_plain_http", Kind::kSwitch,
       {"--allow-plain-http", "", "Allow connections to and from other machines without TLS"},
       setSwitch<&Config::allowPlainHttp>},
      {"allow_no_token", Kind::kSwitch,
       {"--allow-no-token", "",
        "Allow forwarding without a token, and let anyone use the TCP port without one"},
       setSwitch<&Config::allowNoToken>},
  };
  // clang-format on
  return kSettings;
}

Config loadConfig(const Parameters& options) {
  Config config{.socket = wire::kDefaultAgentSocket,
                .querySocket = kDefaultQuerySocket,
                .store = kDefaultStore,
                .host = hostName()};
  // A default file that is there but closed to us is an error too.
  if (options.has("config") || ::access(kDefaultConfig, F_OK) == 0 || errno != ENOENT) {
    config.file = options.get("config").value_or(kDefaultConfig);
    applyConfigFile(config.file, config);
  }
  for (const auto& setting : settings()) {
    for (const auto& value : options.all(setting.option.names.substr(2))) {
      try {
        setting.apply(config, value);
      } catch (const UsageError& error) {
        throw UsageError(setting.option.names + ": " + error.what());
      }
    }
  }
  return config;
}

std::vector<std::string_view> keepFixedSettings(Config& next, const Config& running) {
  std::vector<std::string_view> changed;
  const auto keep = [&](std::string_view key, auto member) {
    if (std::exchange(next.*member, running.*member) != running.*member) {
      changed.push_back(key);
    }
  };
  keep("socket", &Config::socket);
  keep("query_socket", &Config::querySocket);
  keep("store", &Config::store);
  keep("clickhouse_cluster", &Config::clickhouseCluster);
  keep("clickhouse_shards", &Config::clickhouseShards);
  keep("host", &Config::host);
  keep("listen", &Config::listen);
  // A port can change its certificate, but not whether it speaks TLS.
  if (next.certificateFile.empty() != running.certificateFile.empty()) {
    keep("certificate_file", &Config::certificateFile);
    keep("key_file", &Config::keyFile);
  }
  return changed;
}

}  // namespace hotframe
