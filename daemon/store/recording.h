// A recording is a file of segments, as "hotframe record" writes it.
//
// It begins with the 8 bytes "HOTFRAME" and a version. Then come the segments, each with its length
// in front, and a length of zero marks the end. Numbers have 4 bytes and are little-endian.
#pragma once

#include "daemon/os/output_file.h"
#include "daemon/store/sink.h"
#include "daemon/store/source.h"

namespace hotframe {

class Recording final : public Source {
 public:
  // A file that is cut short opens, and its answers are partial.
  explicit Recording(const std::string& path);

  Selection aggregate(const Selector& selector, Grouping grouping) const override;
  Selection findRequests(const RequestSearch& search) const override;
  Period period() const override;

 private:
  Selection run(auto& scan) const;

  std::vector<std::string> segments_;
  bool damaged_ = false;
};

// A whole file.
std::string encodeRecording(const Profile& profile);

class RecordingWriter final : public Sink {
 public:
  explicit RecordingWriter(OutputFile& file);

  std::string id() const override { return id_; }
  std::map<AgentKey, Account> accounts() const override { return {}; }
  void append(const Profile& profile, const AccountChanges& changes) override;
  // Marks the end of the recording.
  void finish();

  bool isEmpty() const { return sequence_ == 0; }
  Duration sampledTime() const { return sampled_; }
  Duration lostTime() const { return lost_; }
  std::uint64_t ticks() const { return ticks_; }

 private:
  OutputFile& file_;
  std::string id_;
  std::uint64_t sequence_ = 0;
  Duration sampled_{};
  Duration lost_{};
  std::uint64_t ticks_ = 0;
};

}  // namespace hotframe
