// The certificates of one end of TLS connections. Any thread may use them.
#pragma once

#include <memory>
#include <string>

struct ssl_ctx_st;
struct ssl_st;

namespace hotframe {

// These throw errors that name the file. Both take TLS 1.2 and later.
class Tls {
 public:
  // PEM files: the certificate followed by its chain, and a key without a passphrase.
  static Tls forServer(const std::string& certificateFile, const std::string& keyFile);
  // Trusts the authorities in the PEM file or, without one, the system's.
  static Tls forClient(const std::string& authoritiesFile);

  // For a server. The caller owns the session.
  ssl_st* newSession() const;
  // Makes another context trust the same authorities, and no others. False if memory runs out.
  bool lendAuthorities(ssl_ctx_st* other) const;

 private:
  Tls();

  std::shared_ptr<ssl_ctx_st> context_;
};

// Why a certificate was refused, given the result of OpenSSL's check of its chain.
std::string certificateProblem(long result);

}  // namespace hotframe
