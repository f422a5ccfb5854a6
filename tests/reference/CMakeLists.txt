foreach(extension reference neighbour every_allocation)
  add_library(${extension}_extension MODULE ${extension}.cc)
  target_link_libraries(${extension}_extension PRIVATE php_headers rt)
  # In thread-safe PHP they ask for their globals each time.
  target_compile_options(${extension}_extension PRIVATE -UZEND_ENABLE_STATIC_TSRMLS_CACHE)
  set_target_properties(${extension}_extension PROPERTIES PREFIX "" OUTPUT_NAME ${extension})
endforeach()
