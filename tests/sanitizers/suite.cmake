if(QDOT_SANITIZE)
  target_sources(qdot PRIVATE tests/sanitizers/leaks.c)
  target_sources(qdot_test_support INTERFACE ${CMAKE_CURRENT_LIST_DIR}/leaks.c)
endif()
