# The tests of the build for WebAssembly: ctest --test-dir build-web
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
foreach(test compiler/kernel/test_kernel core/linalg/test_dense runtime/integrate/test_collocation)
  string(REGEX REPLACE ".*/([^/]+)/test_" "\\1_" name ${test})
  add_executable(${name} tests/${test}.c tests/support/check.c)
  target_include_directories(${name} PRIVATE src tests)
  target_compile_definitions(${name} PRIVATE _UINTPTR_T_DEFINED) # or cmocka guesses at it
  target_link_libraries(${name} PRIVATE qdot_core PkgConfig::CMOCKA)
  target_link_options(${name} PRIVATE -sENVIRONMENT=node -sEXIT_RUNTIME)
  set_target_properties(${name} PROPERTIES SUFFIX .cjs RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  add_test(NAME ${name} COMMAND node $<TARGET_FILE:${name}>)
endforeach()

file(GLOB scripts CONFIGURE_DEPENDS tests/web/*.test.js)
foreach(script IN LISTS scripts)
  get_filename_component(name ${script} NAME_WE)
  add_test(NAME web_${name} COMMAND node --test ${script} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

# Each check starts Node, so these are the folders that lean on the dependencies and on the system.
foreach(name files fit linearize periodic published solve sweep)
  add_test(NAME models_${name} COMMAND /usr/bin/python3 tests/models/run.py ${PROJECT_BINARY_DIR}/qdot tests/models/${name}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()
