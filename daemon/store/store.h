// A whole store, as the service that owns it sees it. Every other user takes one of its interfaces.
#pragma once

#include "daemon/store/forwarding.h"
#include "daemon/store/outbox.h"
#include "daemon/store/pause_store.h"
#include "daemon/store/sink.h"
#include "daemon/store/source.h"
#include "daemon/store/store_report.h"

namespace hotframe {

// Beyond those of the Sink, any thread may call its functions.
class Store : public Source,
              public Sink,

              public Inbox,
              public PauseStore,
              public StoreReport {
 public:
  std::string id() const override = 0;

  // The queue of the cursor with that name. It lives as long as the store.
  virtual Outbox& outbox(const std::string& cursor) = 0;

  // Compacts and enforces the retention from now on, on a thread of the store's own.
  virtual void startMaintenance() = 0;
  // Does all of that which is due at this time, which it takes to be right, on the caller's thread.
  virtual void maintain(Second now) = 0;
  virtual void setRetention(Retention retention) = 0;
  // Makes running and later queries fail, so that the daemon can stop.
  virtual void cancelQueries() = 0;
};

}  // namespace hotframe
