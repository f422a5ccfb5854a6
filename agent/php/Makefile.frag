# The rules for phpize. They do without libtool, which would link the C++ runtime dynamically.
# As in CMake, the sources are all that are in agent/core and agent/php.
# The CMakeLists.txt files explain the flags.

hotframe_root := $(top_srcdir)/../..
hotframe_sources := $(sort $(shell cd "$(hotframe_root)" && find agent/core agent/php -name "*.cc"))
hotframe_objects := $(hotframe_sources:%.cc=objects/%.o)
hotframe_version := $(shell sed -n "s/^project.hotframe VERSION \([0-9.]*\).*/\1/p" "$(hotframe_root)/CMakeLists.txt")
hotframe_flags := -std=gnu++20 -O2 -DNDEBUG -fPIC -flto -pthread -fvisibility=hidden \
	-fvisibility-inlines-hidden -ffunction-sections -fdata-sections

objects/%.o: $(hotframe_root)/%.cc
	@mkdir -p $(@D)
	$(CXX) $(hotframe_flags) $(CPPFLAGS) $(CXXFLAGS) -MMD -I$(hotframe_root) $(INCLUDES) \
		-DZEND_ENABLE_STATIC_TSRMLS_CACHE=1 -DHOTFRAME_VERSION=\"$(hotframe_version)\" -c $< -o $@

$(phplibdir)/hotframe.so: $(hotframe_objects)
	$(CXX) $(hotframe_flags) $(CXXFLAGS) $(LDFLAGS) -shared -static-libstdc++ -static-libgcc \
		-Wl,--version-script=$(top_srcdir)/exports.map,--gc-sections,-z,nodelete,-z,lazy \
		$^ -lrt -ldl -o $@

-include $(hotframe_objects:.o=.d)
