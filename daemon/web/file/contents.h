// Which questions an exported page has the answers to. They are those of the views in ../src/views,
// and of the links in them. A browser check follows every link to hold the two together.
#pragma once

#include "daemon/web/file/kept_answers.h"

namespace hotframe {

// Returns why there are no samples, if there are none.
std::string keepViews(KeptAnswers& answers, bool isOfDaemon);

void keepOneRequest(KeptAnswers& answers, const std::string& key);

}  // namespace hotframe
