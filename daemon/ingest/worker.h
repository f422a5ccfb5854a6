// A thread that runs the work posted to it, in order.
#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <functional>
#include <thread>

#include "daemon/os/memory_shortage.h"

namespace hotframe {

class Worker {
 public:
  // After work has run out of memory, nothing else runs until `recover` has returned.
  explicit Worker(std::function<void()> recover = [] {}) : recover_(std::move(recover)) {}
  ~Worker() { stop(); }

  boost::asio::io_context& context() { return context_; }
  void post(std::function<void()> work) { boost::asio::post(context_, std::move(work)); }
  void stop() {
    context_.stop();
    if (thread_.joinable()) {
      thread_.join();
    }
  }

 private:
  void run() {
    while (!context_.stopped()) {
      try {
        context_.run();
      } catch (const std::bad_alloc&) {
        retryWhileOutOfMemory(recover_);
      }
    }
  }

  const std::function<void()> recover_;
  boost::asio::io_context context_{1};
  boost::asio::executor_work_guard<boost::asio::io_context::executor_type> busy_{
      context_.get_executor()};
  std::thread thread_{[this] { run(); }};
};

}  // namespace hotframe
