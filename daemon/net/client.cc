#include "daemon/net/client.h"

#include <curl/curl.h>
#include <fmt/core.h>
#include <sys/un.h>

#include <algorithm>
#include <utility>

#include "daemon/text/errors.h"
#include "daemon/text/escape.h"

namespace hotframe {
namespace {

constexpr std::chrono::milliseconds kConnectTime{10'000};

class CurlErrors final : public std::error_category {
  const char* name() const noexcept override { return "curl"; }
  std::string message(int code) const override {
    return curl_easy_strerror(static_cast<CURLcode>(code));
  }
};

CURLM* newPool() {
  static const auto kStarted = curl_global_init(CURL_GLOBAL_DEFAULT);
  auto* pool = kStarted == CURLE_OK ? curl_multi_init() : nullptr;
  if (pool == nullptr) {
    throw std::runtime_error("cannot set up an HTTP client: out of memory or descriptors");
  }
  curl_multi_setopt(pool, CURLMOPT_MAXCONNECTS, 1L);
  return pool;
}

// Only its name goes into messages, since its value may hold a password.
const char* proxyVariable(bool tls) {
  for (const char* name : {tls ? "https_proxy" : "http_proxy", tls ? "HTTPS_PROXY" : "http_proxy",
                           "all_proxy", "ALL_PROXY"}) {
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0') {
      return name;
    }
  }
  return nullptr;
}

}  // namespace

// One request and its response. The connection belongs to the client's pool, and outlives it.
class HttpClient::Transfer {
 public:
  Transfer(HttpClient& client, const HttpRequest& request, std::chrono::milliseconds timeout,
           const BodyReceiver& receiver)
      : client_(client), receiver_(receiver) {
    const auto& url = client.url_;
    const auto base = url ? (url->tls ? "https://" : "http://") + url->server.text() + url->path
                          : "http://localhost";
    set(CURLOPT_URL, (base + request.target).c_str());
    set(CURLOPT_PATH_AS_IS, 1L);
    set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
    if (timeout == kNoTimeout) {
      set(CURLOPT_TIMEOUT_MS, 0L);
    } else if (receiver) {
      set(CURLOPT_LOW_SPEED_LIMIT, 1L);
      set(CURLOPT_LOW_SPEED_TIME, std::max<long>(timeout.count() / 1000, 1));
    } else {
      set(CURLOPT_TIMEOUT_MS, std::max<long>(timeout.count(), 1));
    }
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_WRITEFUNCTION, &Transfer::receive);
    set(CURLOPT_WRITEDATA, this);
    describe(request);
    route();
  }
  ~Transfer() { curl_multi_remove_handle(client_.pool_.get(), easy_.get()); }

  HttpResponse run(const std::function<bool()>& isAwaited) {
    auto* pool = client_.pool_.get();
    auto state = curl_multi_add_handle(pool, easy_.get());
    for (int running = 1;
         state == CURLM_OK && running > 0 && !client_.cancelled_ && (!isAwaited || isAwaited());) {
      state = curl_multi_perform(pool, &running);
      if (state == CURLM_OK && running > 0) {
        state = curl_multi_poll(pool, nullptr, 0, isAwaited ? 1000 : 60'000, nullptr);
      }
    }
    int more = 0;
    const auto* done = curl_multi_info_read(pool, &more);
    if (done == nullptr) {
      throw std::system_error(state == CURLM_OK ? ECANCELED : ENOMEM, std::generic_category(),
                              "no answer from " + client_.options_.server);
    }
    if (done->data.result != CURLE_OK) {
      fail(done->data.result);
    }
    readHead();
    response_.trailers = fields(CURLH_TRAILER);
    client_.retryAfter_ =
        std::chrono::seconds(std::max<curl_off_t>(number<curl_off_t>(CURLINFO_RETRY_AFTER), 0));
    return std::move(response_);
  }

 private:
  void set(CURLoption option, auto value) {
    if (const auto error = curl_easy_setopt(easy_.get(), option, value)) {
      throw std::runtime_error(fmt::format("libcurl refuses its option {}: {}",
                                           static_cast<int>(option), curl_easy_strerror(error)));
    }
  }

  template <typename Number = long>
  Number number(CURLINFO what) const {
    Number value = 0;
    curl_easy_getinfo(easy_.get(), what, &value);
    return value;
  }

  HttpHeaders fields(unsigned origin) const {
    HttpHeaders all;
    for (curl_header* header = nullptr;
         (header = curl_easy_nextheader(easy_.get(), origin, -1, header)) != nullptr;) {
      // libcurl 7.88 gives the line's end as the value of an empty header.
      const std::string_view value = header->value;
      all.emplace_back(header->name, value.substr(0, value.find_first_of("\r\n")));
    }
    return all;
  }

  void readHead() {
    if (!std::exchange(hasHead_, true)) {
      response_.status = static_cast<unsigned>(number(CURLINFO_RESPONSE_CODE));
      response_.headers = fields(CURLH_HEADER);
      response_.contentType = headerOf(response_.headers, "Content-Type");
    }
  }

  void addHeader(const std::string& line) {
    auto* list = curl_slist_append(headers_.get(), line.c_str());
    if (list == nullptr) {
      throw std::bad_alloc();
    }
    if (!headers_) {
      headers_.reset(list);
    }
  }

  void describe(const HttpRequest& request) {
    if (request.method != "GET") {
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
      set(CURLOPT_POSTFIELDS, request.body.data());
      set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
    }
    set(CURLOPT_USERAGENT, "hotframe/" HOTFRAME_VERSION);
    for (const auto* headers : {&std::as_const(client_.options_.headers), &request.headers}) {
      for (const auto& [name, value] : *headers) {
        addHeader(fmt::format("{}: {}", name, value));
      }
    }
    // Without a value, these keep libcurl from adding its own.
    addHeader("Expect:");
    addHeader("Content-Type:");
    set(CURLOPT_HTTPHEADER, headers_.get());
  }

  void route() {
    set(CURLOPT_FRESH_CONNECT, long{std::exchange(client_.reconnect_, false)});
    set(CURLOPT_CONNECTTIMEOUT_MS, long{kConnectTime.count()});
    // Each connection looks the name up, and a look-up that hangs is left behind.
    set(CURLOPT_DNS_CACHE_TIMEOUT, 0L);
    set(CURLOPT_QUICK_EXIT, 1L);
    set(CURLOPT_OPENSOCKETFUNCTION, &Transfer::openSocket);
    if (isLocal()) {
      set(CURLOPT_PROXY, "");
    }
    if (!client_.url_) {
      set(CURLOPT_UNIX_SOCKET_PATH, client_.options_.server.c_str());
    }
    if (client_.tls_) {
      // The authorities were read once. libcurl would read them again for every connection.
      set(CURLOPT_CAINFO, nullptr);
      set(CURLOPT_CAPATH, nullptr);
      set(CURLOPT_SSLVERSION, long{CURL_SSLVERSION_TLSv1_2});
      set(CURLOPT_SSL_CTX_DATA, &*client_.tls_);
      set(
          CURLOPT_SSL_CTX_FUNCTION, +[](CURL*, void* context, void* tls) {
            return static_cast<Tls*>(tls)->lendAuthorities(static_cast<ssl_ctx_st*>(context))
                       ? CURLE_OK
                       : CURLE_OUT_OF_MEMORY;
          });
    }
  }

  bool isLocal() const { return !client_.url_ || isLoopback(client_.url_->server.host); }

  static curl_socket_t openSocket(void* /*data*/, curlsocktype /*purpose*/,
                                  curl_sockaddr* address) {
    const int fd = ::socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
    if (fd >= 0 && address->family != AF_UNIX) {
      keepAlive(fd);
    }
    return fd;
  }

  static std::size_t receive(char* bytes, std::size_t /*one*/, std::size_t size, void* self) {
    auto& transfer = *static_cast<Transfer*>(self);
    const auto& options = transfer.client_.options_;
    try {
      transfer.readHead();
      if (transfer.receiver_ && transfer.response_.status == 200) {
        transfer.receiver_(transfer.response_, {bytes, size});
        return size;
      }
      if (transfer.response_.body.size() + size > options.maxResponseBytes) {
        throw std::system_error(EMSGSIZE, std::generic_category(),
                                fmt::format("the answer of {} has over {} bytes", options.server,
                                            options.maxResponseBytes));
      }
      transfer.response_.body.append(bytes, size);
      return size;
    } catch (const std::exception&) {
      transfer.failure_ = std::current_exception();
      return CURL_WRITEFUNC_ERROR;
    }
  }

  // libcurl's detailed message is not used: it can hold a proxy's password, and its timings would
  // make each failure of an outage a new line in the log.
  [[noreturn]] void fail(CURLcode code) const {
    if (failure_) {
      std::rethrow_exception(failure_);
    }
    auto server = client_.options_.server;
    if (const auto* variable = isLocal() ? nullptr : proxyVariable(client_.url_->tls)) {
      server += fmt::format(" (through the proxy in {}, unless no_proxy names it)", variable);
    }
    if (receiver_ && hasHead_) {
      throw std::runtime_error(fmt::format(
          "the answer of {} broke off and is not whole ({}): the daemon's log may say why", server,
          curl_easy_strerror(code)));
    }
    if (const auto status = number(CURLINFO_HTTP_CONNECTCODE); status >= 300) {
      throw std::runtime_error(
          fmt::format("no answer from {}: the proxy refuses with HTTP status {}", server, status));
    }
    if (code == CURLE_PEER_FAILED_VERIFICATION) {
      throw std::runtime_error(
          fmt::format("the certificate of {} is not trusted: {}", server,
                      certificateProblem(std::max(number(CURLINFO_SSL_VERIFYRESULT),
                                                  number(CURLINFO_PROXY_SSL_VERIFYRESULT)))));
    }
    static const CurlErrors kErrors;
    const auto cause = code == CURLE_COULDNT_CONNECT ? number(CURLINFO_OS_ERRNO) : 0;
    throw std::system_error(
        cause != 0 ? std::error_code(static_cast<int>(cause), std::generic_category())
                   : std::error_code(code, kErrors),
        (code == CURLE_SSL_CONNECT_ERROR ? "no TLS connection with " : "no answer from ") + server);
  }

  HttpClient& client_;
  const BodyReceiver& receiver_;
  HttpResponse response_;
  bool hasHead_ = false;
  std::exception_ptr failure_;
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr,
                                                                       &curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy_{curl_easy_init(), &curl_easy_cleanup};
};

HttpClient::HttpClient(ClientOptions options)
    : options_(std::move(options)),
      url_(isUrl(options_.server) ? std::optional(parseUrl(options_.server)) : std::nullopt),
      tls_(url_ && url_->tls ? std::optional(Tls::forClient(options_.caFile)) : std::nullopt),
      pool_(newPool(), [](void* pool) { curl_multi_cleanup(pool); }) {
  if (constexpr auto kMost = sizeof sockaddr_un::sun_path - 1;
      !url_ && (options_.server.empty() || options_.server.size() > kMost)) {
    throw UsageError(fmt::format("{} cannot be a socket: its path must have 1 to {} bytes",
                                 quote(options_.server), kMost));
  }
}

HttpResponse HttpClient::send(const HttpRequest& request, std::chrono::milliseconds timeout,
                              const BodyReceiver& receiver) {
  retryAfter_ = {};
  return Transfer(*this, request, timeout, receiver).run(request.isAwaited);
}

void HttpClient::cancel() {
  cancelled_ = true;
  curl_multi_wakeup(pool_.get());
}

}  // namespace hotframe
