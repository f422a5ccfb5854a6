// One client of an HttpServer, and what all of them share. Only this folder includes it.
#pragma once

#include <array>
#include <atomic>
#include <boost/asio/thread_pool.hpp>
#include <list>

#include "daemon/net/query_turn.h"
#include "daemon/net/server.h"
#include "daemon/net/stream.h"

namespace hotframe {

// All but the pools, the places and the atomics belongs to the network's thread.
struct ServerState {
  struct Pool : boost::asio::thread_pool {
    using thread_pool::shutdown;
    using thread_pool::thread_pool;
  };

  struct Workers {
    Workers(std::size_t threads, std::size_t most) : maxRequests(most), pool(threads) {}

    std::size_t maxRequests;  // being read, waiting or running
    std::size_t requests = 0;
    Pool pool;
  };

  HttpServer::Router router;
  std::optional<Tls> tls;
  bool uploadsWait = false;
  std::size_t connections = 0;
  std::size_t bodyBytes = 0;
  std::atomic<int> chunkedResponses = 0;
  std::atomic<bool> hasStopped = false;  // the network's thread
  // Connections that have no request yet, the oldest first.
  std::list<Stream*> idle;
  QueryPlaces queryPlaces;
  // For each lane but the first. Long queries can take four threads, and large downloads two.
  std::array<Workers, 3> workers{{{2, 64}, {8, 128}, {uploadsWait ? 1024U : 2U, 1024}}};
};

// Serves requests until the connection ends. The state must outlive the socket's context.
void serveConnection(Stream::Socket socket, ServerState& state);

}  // namespace hotframe
