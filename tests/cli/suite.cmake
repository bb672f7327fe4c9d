# The command as a user meets it.
file(GLOB scripts CONFIGURE_DEPENDS tests/cli/test_*.py)
foreach(script IN LISTS scripts)
  string(REGEX MATCH "test_([^/]+)\\.py$" _ ${script})
  add_test(NAME cli_${CMAKE_MATCH_1} COMMAND /usr/bin/python3 -B -m pytest -q -p no:cacheprovider ${script})
  set_tests_properties(cli_${CMAKE_MATCH_1} PROPERTIES ENVIRONMENT QDOT=$<TARGET_FILE:qdot>)
endforeach()
