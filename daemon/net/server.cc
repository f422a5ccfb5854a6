#include "daemon/net/server.h"

#include <boost/asio/basic_socket_acceptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <thread>

#include "daemon/net/server_connection.h"
#include "daemon/os/counters.h"
#include "daemon/os/descriptor_limit.h"
#include "daemon/os/log.h"
#include "daemon/os/memory_shortage.h"

namespace hotframe {

class HttpServer::Loop {
 public:
  Loop(int socket, Router router, std::optional<Tls> tls, bool uploadsWait)
      : state_{std::move(router), std::move(tls), uploadsWait},
        // The protocol only labels the descriptor.
        acceptor_(context_, Protocol(AF_UNSPEC, 0), ::fcntl(socket, F_DUPFD_CLOEXEC, 0)) {
    accept();
    thread_ = std::thread([this] { retryWhileOutOfMemory([this] { run(); }); });
  }

  // Connections end in the context's destructor, or before it with the work that was not started.
  ~Loop() {
    context_.stop();
    thread_.join();
    state_.hasStopped = true;
    for (auto& workers : state_.workers) {
      workers.pool.stop();
    }
    for (auto& workers : state_.workers) {
      workers.pool.join();
    }
    for (auto& workers : state_.workers) {
      workers.pool.shutdown();
    }
  }

  void replaceTls(Tls tls) {
    boost::asio::post(context_, [this, tls = std::move(tls)] { state_.tls = tls; });
  }

 private:
  using Protocol = boost::asio::generic::stream_protocol;
  static constexpr std::size_t kMaxConnections = 8192;

  void run() {
    for (LimitedLog log; !context_.stopped();) {
      try {
        context_.run();
      } catch (const std::exception& error) {
        log.warn(std::string("dropped an HTTP connection: ") + error.what());
      }
    }
  }

  void accept() {
    acceptor_.async_accept(
        context_.get_executor(), [this](Stream::ErrorCode error, Stream::Socket socket) {
          // The lanes hold far fewer requests than this, so there is always an idle connection to
          // give up, and clients that say nothing cannot keep out those that do.
          if ((error || state_.connections >= kMaxConnections ||
               socket.native_handle() >= clientDescriptorLimit()) &&
              !state_.idle.empty()) {
            count(&Counters::httpBusy);
            state_.idle.front()->close();
            state_.idle.splice(state_.idle.end(), state_.idle, state_.idle.begin());
          }
          if (error) {
            retry_.expires_after(std::chrono::milliseconds(10));
            retry_.async_wait([this](Stream::ErrorCode) { accept(); });
            return;
          }
          accept();
          ::fcntl(socket.native_handle(), F_SETFD, FD_CLOEXEC);
          serveConnection(std::move(socket), state_);
        });
  }

  ServerState state_;
  boost::asio::io_context context_{1};
  boost::asio::basic_socket_acceptor<Protocol> acceptor_;
  boost::asio::steady_timer retry_{context_};
  std::thread thread_;
};

HttpServer::HttpServer(int socket, Router router, std::optional<Tls> tls, bool uploadsWait)
    : loop_(std::make_unique<Loop>(socket, std::move(router), std::move(tls), uploadsWait)) {}

HttpServer::~HttpServer() = default;

void HttpServer::replaceTls(Tls tls) { loop_->replaceTls(std::move(tls)); }

}  // namespace hotframe
