// The frameworks whose routes and jobs the agent finds. Each framework calls some built-in
// function, or loads some file, just after it has chosen a route. The agent looks at PHP's frames
// at that moment.
//
// Each framework has a file in this folder. That code only reads. If it finds something unexpected
// it gives up quietly, and the request keeps its path as its route.
#pragma once

#include <string_view>

struct _zend_object;
struct _zend_op_array;

namespace hotframe::php {

// In MINIT.
void watchFrameworks() noexcept;

// The request has loaded this file, and is about to run it. The path that it asked for is more
// often in the caches than the script's own, and its end is enough to rule out nearly all files.
void frameworkFileLoaded(const _zend_op_array& script, std::string_view asked) noexcept;

namespace laravel {
void watchRoutes() noexcept;
void watchQueue() noexcept;
}  // namespace laravel

namespace symfony {
void watchRoutes() noexcept;
void watchConsole() noexcept;
void watchMessenger() noexcept;
void exceptionThrown(const _zend_object& exception) noexcept;
}  // namespace symfony

namespace slim {
void watchRoutes() noexcept;
}  // namespace slim

namespace magento {
void watchRoutes() noexcept;
}  // namespace magento

namespace wordpress {
void watchRoutes() noexcept;
void watchCommands() noexcept;
void started() noexcept;
void loadedHooks() noexcept;
void reachedAdmin() noexcept;
void reachedTemplate() noexcept;
}  // namespace wordpress

namespace mediawiki {
void started() noexcept;
void reachedEntryPoint() noexcept;
}  // namespace mediawiki

}  // namespace hotframe::php
