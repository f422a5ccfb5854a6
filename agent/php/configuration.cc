#include "agent/php/configuration.h"

#include <php_ini.h>

#include <cerrno>
#include <cstdlib>

#include "agent/php/error_log.h"
#include "agent/php/request_life.h"
#include "proto/agent_settings.h"
#include "proto/cut_text.h"

namespace hotframe::php {
namespace {

using Values = std::array<std::string, Configuration::kSettingCount>;

static_assert(wire::kAgentSettings.size() == Configuration::kSettingCount);

agent::SettingTexts textsOf(const Values& v) {
  return {v[0], v[1], v[2], v[3], {v[4], v[5], v[6], v[7], v[8]}, v[10], v[9]};
}

// An empty variable counts as unset.
Values readEnvironment() {
  Values values;
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = view(std::getenv(wire::kAgentSettings[i].variable));
  }
  if (values[0].empty()) {
    values[0] = view(std::getenv("PHP_PERF_INTERVAL"));
  }
  return values;
}

Values& processEnvironment() {
  static Values values;
  return values;
}

struct Pool {
  std::string name;
  Values environment;
};

// First called before a worker's first script, which could change the environment.
const Pool& fpmPool() {
  static const Pool pool = [] {
    constexpr std::string_view kTitle = "php-fpm: pool ";
    const std::string_view title = view(program_invocation_name);
    if (view(sapi_module.name) != "fpm-fcgi") {
      return Pool{};
    }
    return Pool{title.starts_with(kTitle) ? std::string(title.substr(kTitle.size())) : "",
                readEnvironment()};
  }();
  return pool;
}

ZEND_INI_MH(onIniChange) {
  std::ignore = std::tuple(entry, mh_arg2, mh_arg3);
  try {
    currentThread().configuration().iniChanged(addressOf(mh_arg1), new_value, stage);
    return SUCCESS;
  } catch (const std::exception&) {
    return FAILURE;
  }
}

}  // namespace

void Configuration::captureEnvironment() { processEnvironment() = readEnvironment(); }

agent::SettingTexts Configuration::fromEnvironmentAlone() { return textsOf(readEnvironment()); }

bool Configuration::nativeFromStart() const {
  const std::string& variable = processEnvironment().back();
  try {
    return agent::parseNative(variable.empty() ? ini_.back().text : variable);
  } catch (const std::exception&) {
    return false;  // and the first request says what is wrong
  }
}

void Configuration::registerIniEntries(int moduleNumber) {
  // Static, because later releases of PHP keep pointing to the definitions.
  static std::array<zend_ini_entry_def, kSettingCount + 1> entries{};
  for (std::size_t i = 0; i < kSettingCount; ++i) {
    const wire::AgentSetting& setting = wire::kAgentSettings[i];
    entries[i].name = setting.ini.data();
    entries[i].name_length = static_cast<std::uint16_t>(setting.ini.size());
    entries[i].on_modify = onIniChange;
    entries[i].mh_arg1 = reinterpret_cast<void*>(i);
    entries[i].value = setting.unset;
    entries[i].value_length = static_cast<std::uint32_t>(view(setting.unset).size());
    entries[i].modifiable = ZEND_INI_SYSTEM;
  }
  zend_register_ini_entries(entries.data(), moduleNumber);
}

void Configuration::iniChanged(std::size_t setting, const zend_string* value, int stage) {
  ini_[setting].text = view(value);
  ini_[setting].specific = stage != ZEND_INI_STAGE_STARTUP && stage != ZEND_INI_STAGE_DEACTIVATE;
  stale_ = true;
}

bool Configuration::reread() {
  const Pool& pool = fpmPool();
  Values values;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::string& process = processEnvironment()[i];
    // With clear_env off, a worker inherits the process's variables as well.
    if (!pool.environment[i].empty() && pool.environment[i] != process) {
      values[i] = pool.environment[i];
    } else {
      values[i] = ini_[i].specific || process.empty() ? ini_[i].text : process;
    }
  }
  agent::SettingTexts texts = textsOf(values);
  if (texts.grouping.service.empty()) {
    texts.grouping.service = cutText(pool.name, wire::kMaxValueBytes);
  }
  stale_ = false;
  if (texts == texts_) {
    return false;
  }

  texts_ = std::move(texts);
  problem_.clear();
  try {
    settings_ = agent::parseSettings(texts_);
    if (!settings_.warning.empty()) {
      logOnce(settings_.warning);
    }
  } catch (const agent::BadSetting& bad) {
    settings_ = {};
    problem_ = bad.what();
    logOnce(problem_ + "; running unprofiled");
  }
  return true;
}

}  // namespace hotframe::php
