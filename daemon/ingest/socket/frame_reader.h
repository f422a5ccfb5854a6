// Cuts a connection's bytes into messages. Between messages it holds no memory.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace hotframe {

class FrameReader {
 public:
  // Calls `handle` with each message that these bytes complete. Throws ProtocolError as soon as a
  // header announces too long a message.
  void feed(std::string_view bytes, const std::function<void(std::string_view)>& handle);

  // The bytes of a message that is not yet complete.
  std::size_t held() const { return held_.size(); }

 private:
  std::string held_;
};

}  // namespace hotframe
