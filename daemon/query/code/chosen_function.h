// Finds the function that a user means by a name or a part of one.
#pragma once

#include "daemon/query/code/answers.h"
#include "daemon/store/source.h"
#include "daemon/text/parameters.h"

namespace hotframe {

struct ChosenFunction {
  Selector selector;
  Unit unit;
  // One of those with its identity.
  Function function;
  Amount total;
  // How many first lines it is known with: more than one if it moved in a deploy.
  std::size_t versions = 0;
};

// Reads the selector, `function` and `file`, and fills in the answer. Gives nothing if there are no
// samples or several candidates. Throws NotFoundError if no function fits.
std::optional<ChosenFunction> chooseFunction(const Source& source, const Parameters& parameters,
                                             FunctionAnswer& answer);

void sortLargestFirst(std::vector<FunctionRow>& rows);

}  // namespace hotframe
