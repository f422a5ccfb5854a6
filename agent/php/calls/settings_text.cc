#include "agent/php/calls/settings_text.h"

#include <unistd.h>

#include "agent/php/calls/call.h"
#include "agent/php/calls/drivers.h"
#include "agent/php/calls/place_names.h"
#include "agent/php/error_log.h"
#include "agent/php/frameworks/signs.h"
#include "proto/route_shape.h"

namespace hotframe::php {
namespace {

// A web server sets these from the request, and the last few tell who has started a command.
bool isOfTheRequest(std::string_view variable) {
  return route::isListed(variable.substr(0, variable.find('_')),
                         "auth content context document geoip geoip2 http mm orig path php query "
                         "redirect remote request script server ssl logname mail ssh sudo user");
}

void readVariables(std::string_view arrayName, std::uint32_t request,
                   agent::Vocabulary& vocabulary) {
  auto* variables = const_cast<zend_array*>(Value::global(arrayName).array());
  if (variables == nullptr ||
      !vocabulary.isNew(digestOfWords({addressOf(variables), variables->nNumUsed, request}))) {
    return;
  }
  const zend_string* name = nullptr;
  const zval* value = nullptr;
  ZEND_HASH_FOREACH_STR_KEY_VAL(variables, name, value) {
    if (!isOfTheRequest(view(name))) {
      vocabulary.learn(Value(value).text());
    }
  }
  ZEND_HASH_FOREACH_END();
}

void readEnvironment(agent::Vocabulary& vocabulary) {
#ifdef ZTS
  struct Lock {
    Lock() { tsrm_env_lock(); }
    ~Lock() { tsrm_env_unlock(); }
  } const lock;
#endif
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    if (std::string_view value = *entry; !isOfTheRequest(route::takeUntil(value, '='))) {
      vocabulary.learn(value);
    }
  }
}

// XML and JSON are as often data.
bool isFileOfSettings(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  const std::string_view type = name.substr(name.rfind('.') + 1);
  const bool mayBeData = route::isListed(type, "json xml");
  return (name.starts_with(".env") || path.starts_with("/run/secrets/") ||
          route::isListed(type, "conf env ini neon sql toml yaml yml") ||
          (mayBeData && (path.find("config") != path.npos || path.find("/etc/") != path.npos))) &&
         path.find("://") == path.npos;
}

void learnContent(const zval& content, agent::Vocabulary& vocabulary, int depth) {
  constexpr std::size_t kMostBytes = 1 << 20;
  if (Z_TYPE(content) == IS_STRING && Z_STRLEN(content) <= kMostBytes) {
    vocabulary.learn(view(Z_STR(content)));
  } else if (depth > 0) {
    forEachElement(content, [&](const zval& part) { learnContent(part, vocabulary, depth - 1); });
  }
}

void onFileRead(LiveFrame call, const zval* content) noexcept {
  constexpr int kDeepest = 8;
  const std::string_view path = call.argument(0).text();
  CallState* state = isFileOfSettings(path) ? callState() : nullptr;
  try {
    if (state != nullptr &&
        (Z_TYPE_P(content) == IS_ARRAY ||
         state->names.vocabulary().isNew(agent::digestOfText(Value(content).text())))) {
      learnContent(*content, state->names.vocabulary(), kDeepest);
    }
  } catch (const std::bad_alloc& error) {
    logOnce(error.what());
  }
}

}  // namespace

void readSettings(std::uint32_t request, agent::Vocabulary& vocabulary) {
  readVariables("_ENV", request, vocabulary);
  readVariables("_SERVER", request, vocabulary);
  if (vocabulary.isNew(digestOfWords({addressOf(EG(ini_directives)), request}))) {
    readEnvironment(vocabulary);
    forEachPointer<zend_ini_entry>(*EG(ini_directives), [&](const zend_ini_entry& setting) {
      vocabulary.learn(view(setting.modified != 0 ? setting.orig_value : setting.value));
    });
  }
}

void watchFilesOfSettings() noexcept {
  lookAfter<onFileRead, 1>("file_get_contents");
  lookAfter<onFileRead, 2>("file");
  lookAfter<onFileRead, 3>("parse_ini_file");
  lookAfter<onFileRead, 4>("yaml_parse_file");
}

}  // namespace hotframe::php
