// Adds up records that differ only in their amounts. All must refer to the same dictionary.
#pragma once

#include <memory>

#include "daemon/profile/profile.h"

namespace hotframe {

class Tally {
 public:
  Tally();
  ~Tally();

  void add(const Sample& sample);
  void add(const Loss& loss);
  void add(const RequestTotal& total);
  void add(const Speed& speed);

  // How many distinct records it holds.
  std::size_t size() const;
  // Roughly the memory that they take.
  std::size_t bytes() const;
  // The records in the order of their first appearance. Leaves the tally empty.
  Records take();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace hotframe
