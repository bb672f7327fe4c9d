# The Python package, from the build folder. An interpreter cannot load a library built with ASan.
if(NOT QDOT_SANITIZE)
  add_test(NAME python COMMAND /usr/bin/python3 -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_LIST_DIR})
  set_tests_properties(python PROPERTIES
    ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;OPENBLAS_NUM_THREADS=1")
endif()
