// Prints the route of each path on its input.
#include <iostream>

#include "proto/framing.h"
#include "proto/route_shape.h"

int main() {
  for (std::string path; std::getline(std::cin, path);) {
    std::string route;
    hotframe::route::appendPath(path, hotframe::wire::kMaxValueBytes, route);
    std::cout << route << '\n';
  }
}
