// A catalog of functions outside any ring, for whatever drives the encoder by itself.
#pragma once

#include "agent/core/delivery/batch_encoder.h"

namespace hotframe::agent {

class OwnCatalog {
 public:
  FunctionId idOf(const FunctionText& function) { return catalog_.idOf(function); }
  FunctionCatalog& operator*() { return catalog_; }
  FunctionCatalog* operator->() { return &catalog_; }

  BatchEncoder::Source source(std::uint32_t thread, const std::string& context,
                              std::string_view root = {}) {
    if (root != root_) {
      root_ = root;
      numbers_.forget();
    }
    return {thread, context, root_, catalog_, numbers_};
  }

 private:
  Pages<ring::Functions, 1> storage_;
  FunctionCatalog catalog_{storage_[0]};
  BatchEncoder::FunctionNumbers numbers_;
  std::string root_;
};

}  // namespace hotframe::agent
