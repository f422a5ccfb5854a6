#include "daemon/net/tls.h"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include <cstring>

#include "daemon/text/escape.h"

namespace hotframe {
namespace {

void checkLoaded(int result, std::string_view what, const std::string& path) {
  if (result == 1) {
    return;
  }
  const auto code = ERR_get_error();
  ERR_clear_error();
  const char* reason = ERR_reason_error_string(code);
  throw std::runtime_error(fmt::format(
      "cannot use {} as {}: {}", quote(path), what,
      ERR_SYSTEM_ERROR(code) ? std::strerror(ERR_GET_REASON(code))
                             : fmt::format("it must be PEM, with no passphrase ({})",
                                           reason != nullptr ? reason : "unknown error")));
}

}  // namespace

Tls::Tls() : context_(SSL_CTX_new(TLS_method()), &SSL_CTX_free) {
  if (!context_) {
    throw std::runtime_error("cannot set up TLS: check OpenSSL's configuration");
  }
  SSL_CTX_set_min_proto_version(context_.get(), TLS1_2_VERSION);
  SSL_CTX_set_options(context_.get(), SSL_OP_NO_RENEGOTIATION);
  // Otherwise OpenSSL would ask for a passphrase on the terminal.
  SSL_CTX_set_default_passwd_cb(context_.get(), [](char*, int, int, void*) { return 0; });
}

Tls Tls::forServer(const std::string& certificateFile, const std::string& keyFile) {
  Tls tls;
  auto* context = tls.context_.get();
  checkLoaded(SSL_CTX_use_PrivateKey_file(context, keyFile.c_str(), SSL_FILETYPE_PEM), "a key",
              keyFile);
  checkLoaded(SSL_CTX_use_certificate_chain_file(context, certificateFile.c_str()), "a certificate",
              certificateFile);
  if (SSL_CTX_check_private_key(context) != 1) {
    ERR_clear_error();
    throw std::runtime_error(fmt::format("{} is not the key of the certificate {}", quote(keyFile),
                                         quote(certificateFile)));
  }
  return tls;
}

Tls Tls::forClient(const std::string& authoritiesFile) {
  Tls tls;
  auto* context = tls.context_.get();
  checkLoaded(authoritiesFile.empty() ? SSL_CTX_set_default_verify_paths(context)
                                      : SSL_CTX_load_verify_file(context, authoritiesFile.c_str()),
              "certificate authorities", authoritiesFile);
  return tls;
}

ssl_st* Tls::newSession() const {
  auto* session = SSL_new(context_.get());
  if (session == nullptr) {
    throw std::runtime_error("cannot start a TLS session");
  }
  return session;
}

bool Tls::lendAuthorities(ssl_ctx_st* other) const {
  return SSL_CTX_set1_verify_cert_store(other, SSL_CTX_get_cert_store(context_.get())) == 1;
}

// Where nothing was wrong with the chain, the name was.
std::string certificateProblem(long result) {
  return X509_verify_cert_error_string(
      result > X509_V_ERR_UNSPECIFIED ? result : X509_V_ERR_HOSTNAME_MISMATCH);
}

}  // namespace hotframe
