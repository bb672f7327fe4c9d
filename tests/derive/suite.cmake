add_test(NAME derive_command COMMAND /usr/bin/python3 -B -m pytest -q -p no:cacheprovider tests/derive
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(derive_command PROPERTIES ENVIRONMENT QDOT=$<TARGET_FILE:qdot>)
