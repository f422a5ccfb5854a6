// Where the settings come from. The more specific source wins: an FPM pool's environment, an ini
// value set for a pool or virtual host, the process's environment, php.ini.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "agent/core/context/settings.h"
#include "agent/php/engine.h"

namespace hotframe::php {

// One per PHP thread, as ini values are.
class Configuration {
 public:
  static constexpr std::size_t kSettingCount = 11;

  // Both in MINIT. FPM clears the environment before a worker's first request.
  static void captureEnvironment();
  static void registerIniEntries(int moduleNumber);
  // For a PHP whose ini functions cannot be called.
  static agent::SettingTexts fromEnvironmentAlone();

  void iniChanged(std::size_t setting, const zend_string* value, int stage);
  // Whether the whole server has native samples, before any pool has had its say.
  bool nativeFromStart() const;

  // Before each request. True if settings() has changed. A bad value is logged, and means off.
  bool update() { return stale_ && reread(); }
  const agent::Settings& settings() const { return settings_; }
  const std::string& problem() const { return problem_; }

 private:
  bool reread();

  struct IniValue {
    std::string text;
    bool specific = false;
  };
  std::array<IniValue, kSettingCount> ini_;
  bool stale_ = true;
  agent::SettingTexts texts_;
  agent::Settings settings_;
  std::string problem_;
};

}  // namespace hotframe::php
