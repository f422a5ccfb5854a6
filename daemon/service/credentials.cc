#include "daemon/service/credentials.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include "daemon/os/text_file.h"
#include "daemon/text/escape.h"

namespace hotframe {
namespace {

std::vector<Token> tokensIn(const std::string& path) {
  return path.empty() ? std::vector<Token>() : readTokens(path);
}

void refuseIf(bool unsafe, const std::string& what, const char* remedy, const char* consent) {
  if (unsafe) {
    throw UsageError(fmt::format("{} beyond loopback needs {}, or else {} = true in the config",
                                 what, remedy, consent));
  }
}

void loadListener(const Config& config, const HostPort& port, Credentials& credentials) {
  if (config.certificateFile.empty() != config.keyFile.empty()) {
    throw UsageError("certificate_file and key_file go together: set both");
  }
  const bool local = isLoopback(port.host);
  const bool noTokens = config.sendTokensFile.empty() && config.readTokensFile.empty();
  const auto what = "listening on " + port.text();
  refuseIf(!local && config.certificateFile.empty() && !config.allowPlainHttp, what,
           "TLS: set certificate_file and key_file", "allow_plain_http");
  refuseIf(!local && noTokens && !config.allowNoToken, what,
           "tokens: set send_tokens_file and read_tokens_file", "allow_no_token");

  if (!config.certificateFile.empty()) {
    credentials.tls = Tls::forServer(config.certificateFile, config.keyFile);
  }
  // Whoever sets tokens on loopback has a proxy in front, or other users to keep out.
  auto& access = credentials.access;
  access = {tokensIn(config.sendTokensFile), tokensIn(config.readTokensFile), config.allowNoToken,
            config.serverNames};
  for (const auto& token : access.readTokens) {
    if (findToken(access.sendTokens, token.secret) != nullptr) {
      throw std::runtime_error(
          fmt::format("a token is in both {} and {}: sending and reading take separate ones",
                      quote(config.sendTokensFile), quote(config.readTokensFile)));
    }
    if (!token.host.empty()) {
      throw std::runtime_error(quote(config.readTokensFile) +
                               " has a word after a token: only sending tokens are tied to a "
                               "host, and a comment starts with #");
    }
  }
  std::map<std::string_view, std::string_view> hosts;
  for (const auto& token : access.sendTokens) {
    if (hosts.try_emplace(token.secret, token.host).first->second != token.host) {
      throw std::runtime_error(quote(config.sendTokensFile) +
                               " has the same token for two hosts: give each its own");
    }
  }
}

std::unique_ptr<HttpClient> loadCentral(const Config& config) {
  const auto url = parseUrl(config.forward);
  const bool local = isLoopback(url.server.host);
  const auto what = "forwarding to " + url.server.text();
  refuseIf(!local && !url.tls && !config.allowPlainHttp, what, "TLS: use https://",
           "allow_plain_http");
  refuseIf(!local && config.forwardTokenFile.empty() && !config.allowNoToken, what,
           "a token: set forward_token_file", "allow_no_token");
  return std::make_unique<HttpClient>(ClientOptions{
      config.forward, config.forwardCaFile, authorizationFrom(config.forwardTokenFile), 1 << 20});
}

// An error never shows a line, which may hold a secret.
HttpHeaders headersIn(const std::string& path) {
  static const RE2 kHeader(R"(([A-Za-z0-9_-]+):[ \t]*([!-~][ -~]*))");
  HttpHeaders headers;
  const auto text = path.empty() ? "" : readTextFile(path);
  for (int number = 0; const auto piece : absl::StrSplit(text, '\n')) {
    ++number;
    const std::string line(absl::StripAsciiWhitespace(piece));
    if (line.empty() || line.starts_with('#')) {
      continue;
    }
    auto& [name, value] = headers.emplace_back();
    if (!RE2::FullMatch(line, kHeader, &name, &value)) {
      throw std::runtime_error(fmt::format("{}:{}: a header is written NAME: VALUE", path, number));
    }
  }
  return headers;
}

std::unique_ptr<HttpClient> loadReceiver(const Config& config, std::size_t kind) {
  const auto url = parseUrl(config.push.at(kind));
  refuseIf(!isLoopback(url.server.host) && !url.tls && !config.allowPlainHttp,
           "pushing to " + url.server.text(), "TLS: use https://", "allow_plain_http");
  return std::make_unique<HttpClient>(ClientOptions{config.push.at(kind), config.pushCaFile,
                                                    headersIn(config.pushHeadersFile.at(kind)),
                                                    1 << 20});
}

}  // namespace

Credentials loadCredentials(const Config& config, const std::optional<HostPort>& port) {
  Credentials credentials;
  if (port) {
    loadListener(config, *port, credentials);
  }
  if (!config.forward.empty()) {
    credentials.central = loadCentral(config);
  }
  for (std::size_t kind = 0; kind < config.push.size(); ++kind) {
    if (!config.push.at(kind).empty()) {
      credentials.receivers.at(kind) = loadReceiver(config, kind);
    }
  }
  if (const auto options = config.clickhouseOptions()) {
    if (credentials.central) {
      throw UsageError("a daemon whose store is ClickHouse cannot forward: unset forward");
    }
    credentials.database = clickhouse::loadLogin(*options);
  }
  return credentials;
}

}  // namespace hotframe
