// The daemon's settings. One table declares each, as a key of the config file and as an option.
#pragma once

#include <array>
#include <map>

#include "daemon/clickhouse/options.h"
#include "daemon/options/command.h"
#include "daemon/store/retention.h"

namespace hotframe {

inline constexpr const char* kDefaultConfig = "/etc/hotframe/hotframed.toml";

// Text that is empty is not set.
struct Config {
  std::string file;  // that it was read from

  std::string socket;
  std::string querySocket;
  std::string store;
  Retention retention;
  std::optional<std::uint64_t> userQuota;
  std::string host;
  std::map<std::string, std::string> labels;
  std::vector<std::string> native;
  Duration nativeInterval = std::chrono::milliseconds(10);

  std::string listen;
  std::vector<std::string> serverNames;
  std::string certificateFile;
  std::string keyFile;
  std::string sendTokensFile;
  std::string readTokensFile;

  std::string forward;
  std::string forwardTokenFile;
  std::string forwardCaFile;

  // By PushKind.
  std::array<std::string, 2> push;
  std::array<std::string, 2> pushHeadersFile;
  std::string pushCaFile;

  std::string clickhouseCluster;
  std::vector<std::string> clickhouseShards;
  std::string clickhouseCredentialsFile;
  std::string clickhouseCaFile;

  bool allowPlainHttp = false;
  bool allowNoToken = false;

  // None if the store is a folder.
  std::optional<clickhouse::Options> clickhouseOptions() const;
};

struct Setting {
  enum class Kind : std::uint8_t { kText, kPath, kSwitch, kList, kPairs };

  std::string_view key;
  Kind kind;
  Option option;
  // Takes one value, a pair as "key=value", or a switch as "true" or "false". Throws UsageError.
  void (*apply)(Config& config, const std::string& value);
};

const std::vector<Setting>& settings();

// The defaults, then the config file, then the options. A mistake in the options is a UsageError.
Config loadConfig(const Parameters& options);

// Puts the running values back where a change needs a restart, and returns those keys.
std::vector<std::string_view> keepFixedSettings(Config& next, const Config& running);

}  // namespace hotframe
