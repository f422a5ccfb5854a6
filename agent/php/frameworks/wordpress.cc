// WordPress's routes, and WP-CLI's commands. A page's kind is named as in the template hierarchy.

#include <array>
#include <string>

#include "agent/php/frameworks/frameworks.h"
#include "agent/php/frameworks/signs.h"
#include "agent/php/request_life.h"
#include "proto/route_shape.h"

namespace hotframe::php::wordpress {
namespace {

using When = RouteWatch::When;

// Only the flags that WordPress has set count, and names that it has found among its own.
void offerPage(When now) {
  const Value query = Value::global("wp_the_query");
  const zend_array* asked = query.property("query").array();
  if (asked == nullptr || !Value::global("wp_did_header").isTrue() ||
      (now == When::kAtTheEnd && offerNotFoundIf404())) {
    return;
  }
  const auto is = [&](std::string_view flag) { return query.property(flag).isTrue(); };
  const auto offerKind = [](std::string_view kind, std::string_view type = "") {
    offerRoute({kind, type.empty() ? "" : "-", type});
  };
  if (is("is_404")) {
    return offerKind(route::kNotFound);
  }
  if (zend_hash_num_elements(asked) == 0) {
    return offerKind("front-page");
  }
  if (query.property("query")["sitemap"].exists()) {
    return offerKind("sitemap");
  }
  constexpr std::array<std::string_view, 13> kFlags{
      "is_feed",       "is_embed", "is_search", "is_home",   "is_page",    "is_category", "is_tag",
      "is_attachment", "is_date",  "is_author", "is_robots", "is_favicon", "is_trackback"};
  if (const auto* flag = std::ranges::find_if(kFlags, is); flag != kFlags.end()) {
    return offerKind(flag->substr(3));
  }
  if (is("is_single")) {
    const std::string_view type = query.property("post").property("post_type").text();
    offerKind("single", type == "post" ? "" : type);
  } else if (is("is_tax")) {
    offerKind("taxonomy", query.property("queried_object").property("taxonomy").text());
  } else if (is("is_archive")) {
    const std::string_view type = query.property("query_vars")["post_type"].text();
    offerKind("archive", Value::global("wp_post_types")[type].exists() ? type : "");
  }
}

// The request's action, if some code has registered for it.
std::string registeredAction(const std::string& hook) {
  constexpr std::size_t kLongest = 128;
  const std::string_view action = Value::global("_REQUEST")["action"].text();
  const Value hooks = Value::global("wp_filter");
  std::string shaped;
  if (!action.empty() && action.size() <= kLongest &&
      (hooks[hook + std::string(action)].exists() ||
       hooks[hook + "nopriv_" + std::string(action)].exists())) {
    route::Segment(action).appendShape(shaped);
  }
  return shaped;
}

// True if there is no more to learn.
bool offerAdminPage(std::string_view script) {
  const auto offerWith = [&](std::string_view key, std::string_view value) {
    offerRoute({script, value.empty() ? "" : key, value});
    return !value.empty();
  };
  if (script.ends_with("/admin-ajax.php")) {
    return offerWith("?action=", registeredAction("wp_ajax_"));
  }
  if (script.ends_with("/admin-post.php")) {
    return offerWith("?action=", registeredAction("admin_post_"));
  }
  // Such as "settings_page_akismet". It is set only for a page that a plugin has added.
  constexpr std::string_view kPage = "_page_";
  const std::string_view hook = Value::global("page_hook").text();
  if (const std::size_t at = hook.find(kPage); at != hook.npos) {
    return offerWith("?page=", hook.substr(at + kPage.size()));
  }
  const std::string_view type = Value::global("typenow").text();
  offerWith("?post_type=", Value::global("wp_post_types")[type].exists() ? type : "");
  return false;
}

void look(When now) noexcept {
  currentThread().withSampler([&](agent::Sampler& sampler) {
    const std::string_view script = sampler.work().script;
    if (const std::size_t admin = script.rfind("/wp-admin/"); admin != script.npos) {
      if (offerAdminPage(script.substr(admin))) {
        currentThread().routeWatch().lookAgain(When::kNever);
      }
    } else if (script.ends_with("/wp-cron.php")) {
      offerRoute({"/wp-cron.php"});
    } else {
      offerPage(now);
    }
  });
}

// The main query has been parsed, and its SQL is yet to run.
void onParsedQuery(LiveFrame call) noexcept {
  if (call.caller().is("WP_Query", "parse_query") && awaitsRoute() &&
      call.caller().self().object() == Value::global("wp_the_query").object()) {
    currentThread().routeWatch().lookIfDue(When::kAtTicks);
  }
}

// Pages make REST requests of their own, which do not come from serve_request.
void onRestHandler(LiveFrame call) noexcept {
  const LiveFrame dispatch = call.caller();
  if (dispatch.is("WP_REST_Server", "dispatch") && dispatch.caller().method() == "serve_request") {
    if (const std::string_view pattern = dispatch.variable("route").text(); !pattern.empty()) {
      offerPattern("/wp-json", pattern);
      currentThread().routeWatch().lookAgain(When::kNever);
    }
  }
}

// It takes the first word, "wp", off the path of the command's parents.
void onCommand(LiveFrame call) noexcept {
  const LiveFrame invoke = call.caller();
  if (!invoke.is(R"(WP_CLI\Dispatcher\Subcommand)", "invoke")) {
    return;
  }
  currentThread().withSampler([&](agent::Sampler&) {
    const Value path = invoke.variable("path");
    std::string name;
    for (zend_ulong index = 1; path.at(index).exists(); ++index) {
      name.append(path.at(index).text()).append(" ");
    }
    if (path.exists()) {
      currentThread().jobs().nameCommand(name.append(invoke.self().property("name").text()));
    }
  });
}

}  // namespace

void watchRoutes() noexcept {
  lookBefore<onParsedQuery>("serialize");
  lookBefore<onRestHandler>("is_callable");
}

void watchCommands() noexcept { lookBefore<onCommand>("array_slice"); }

void started() noexcept {
  if (awaitsRoute()) {
    currentThread().routeWatch().lookAgain(When::kAtTicks, look);
    look(When::kAtFiles);
  }
}

void reachedAdmin() noexcept { currentThread().routeWatch().lookIfDue(When::kAtTicks); }

void reachedTemplate() noexcept {
  RouteWatch& watch = currentThread().routeWatch();
  watch.lookIfDue(When::kAtTicks);
  watch.lookOnlyAtTheEnd();
}

}  // namespace hotframe::php::wordpress
