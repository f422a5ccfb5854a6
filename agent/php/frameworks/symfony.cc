// The routes of Symfony's HTTP kernel, and so Drupal's, and the commands of its Console, and so
// Artisan's and Drush's.

#include "agent/php/frameworks/frameworks.h"
#include "agent/php/frameworks/signs.h"
#include "agent/php/request_life.h"

namespace hotframe::php::symfony {
namespace {

// The router's listener adds what it has matched to the request's attributes.
void onAttributes(LiveFrame call) noexcept {
  constexpr int kKernelDepth = 24;
  constexpr zend_long kMainRequest = 1;
  const LiveFrame add = call.caller();
  if (!add.is(R"(Symfony\Component\HttpFoundation\ParameterBag)", "add")) {
    return;
  }
  const Value matched = call.argument(1);
  const std::string_view name = matched["_route"].text();
  if (name.empty() || !awaitsRoute()) {
    return;
  }
  // An error page is a sub-request, and may have a route where the request has none.
  const LiveFrame kernel = add.nearest(R"(Symfony\Component\HttpKernel\HttpKernel)", kKernelDepth);
  if (!kernel.variable("type").equals(kMainRequest) ||
      kernel.variable("request").property("attributes").object() != add.self().object()) {
    return;
  }
  // Drupal's router has the pattern. Symfony's own has compiled it away.
  const std::string_view pattern =
      matched["_route_object"].property(R"(Symfony\Component\Routing\Route)", "path").text();
  offerRoute({pattern.empty() ? name : pattern});
}

void onValidation(LiveFrame call) noexcept {
  constexpr std::string_view kCommand = R"(Symfony\Component\Console\Command\Command)";
  const LiveFrame command = call.caller().caller();
  if (command.is(kCommand, "run") && call.caller().method() == "validate") {
    currentThread().jobs().nameCommand(command.self().property(kCommand, "name").text());
  }
}

}  // namespace

void watchRoutes() noexcept { lookBefore<onAttributes>("array_replace"); }

void watchConsole() noexcept { lookBefore<onValidation>("array_filter"); }

}  // namespace hotframe::php::symfony
