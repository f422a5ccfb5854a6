// Reads the agent socket, merges what arrives into segments, and writes those to a store or a
// recording. One thread reads all agents and another writes, so a slow disk does not hold up any
// agent. Any thread may call this class.
#pragma once

#include <memory>

#include "daemon/ingest/reports.h"
#include "daemon/ingest/watch/watch_order.h"
#include "daemon/os/unix_socket.h"
#include "daemon/profile/traffic.h"
#include "daemon/store/pause_store.h"
#include "daemon/store/sink.h"

namespace hotframe {

class JitSymbols;
class SpeedMeter;

struct IngestOptions {
  std::string socket;
  // Stamped on every sample, over any that an agent sends.
  std::vector<Label> labels;
  std::vector<Pause> pauses;
  // What one user may add to the store in an hour, or 0 for no limit.
  std::uint64_t userQuota = 0;
  // For a recording: keeps the timeline of every request, and of the time outside requests.
  bool keepsTimelines = false;
  // How often the machine's speed is measured.
  Duration speedInterval = std::chrono::milliseconds(250);
  // If there is one, it is used in place of `socket`.
  std::unique_ptr<UnixListener> listener;
  // If there is one, it hears of each segment once that is stored.
  TrafficSink onStored;
};

// This machine's name, for the "host" label.
std::string hostName();

class Ingest {
 public:
  static constexpr std::size_t kMaxConnections = 16'384;

  // It is listening when this returns.
  Ingest(IngestOptions options, Sink& sink);
  ~Ingest();

  // Reads all that agents have sent until now and stores it. Throws if it cannot be stored.
  // Afterwards the other functions still answer, with no agents.
  void stop();

  // Waits, for a second at most, until all that has arrived is in the sink.
  void flush();
  // Takes samples that came by another way than the socket, and stamps the labels on them.
  void submit(const Profile& profile);
  // Agents that are connected stay so, and their samples get the new labels.
  void reconfigure(std::vector<Label> labels, std::uint64_t userQuota);
  IngestStatus status();
  // While the sink fails: what it lacks, as losses. Otherwise null. It does not wait.
  std::shared_ptr<const Profile> unstored() const;
  // Those that ended in the last ten seconds are included.
  std::vector<SampledProcess> sampledProcesses();
  // Asks one process or all of them, and waits briefly.
  std::vector<ProcessReport> inspect(std::optional<std::uint32_t> pid, Inspected what);
  // How old a sample may be that still waits for its request's end. Zero if none waits.
  std::chrono::seconds longestWait();
  // Tells the agents which services are paused now.
  void announce(std::vector<Pause> pauses);
  // There is one watch at a time, so this ends any other.
  WatchProgress beginWatch(WatchOrder order);
  // These throw NotFoundError unless the watch with that number is the last one.
  WatchProgress watchProgress(std::uint64_t number);
  WatchProgress endWatch(std::uint64_t number);
  Profile watchedProfile(std::uint64_t number);
  JitSymbols& symbols();
  // It follows the agents' processes by itself.
  SpeedMeter& speedMeter();

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace hotframe
