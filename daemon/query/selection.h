// What all queries share: reading the selector, limiting rows, and explaining an empty answer.
#pragma once

#include "daemon/query/answers.h"
#include "daemon/store/source.h"
#include "daemon/text/parameters.h"

namespace hotframe {

Selector parseSelector(const Parameters& parameters);

bool isSwitchedOn(const Parameters& parameters, std::string_view name);

// 20 unless told, and 0 means every row.
std::size_t parseLimit(const Parameters& parameters);

// Names the first part of the selector that matches no sample, and what would. It also tells of
// any gap, as in gaps.h.
std::string explainNoSamples(const Source& source, const Selector& selector);

// Empty unless compaction has blurred an end of the range by more than a tenth of its length.
std::string explainCoarseEdges(const Source& source, const Selector& selector);

// Why an answer that is not empty may hold more or less than the selector asks for, or nothing.
std::string caveatsOf(const Source& source, const Selector& selector);

// Either may be empty.
std::string joinNotes(const std::string& first, const std::string& second);

// For samples without any request.
const char* explainNoRequests();

// Wall and CPU time are exact. Only samples can tell how the rest divides.
StateSeconds splitWallTime(const RequestStats& stats, const StateSeconds& sampled);

void addState(StateSeconds& sum, ThreadState state, Amount weight, const Unit& unit = {});

// Kept requests, without the timelines of scripts and threads that are stored as if they were some.
Selection findRealRequests(const Source& source, RequestSearch search);

// Takes the runs of calls out of the requests' steps, which leaves their samples. `own` is as in a
// Selector.
void keepSampledSteps(Profile& profile, bool own);

}  // namespace hotframe
