# The manual's commands and models, a test for each page. The sanitizers have seen each command elsewhere.
if(NOT QDOT_SANITIZE)
  file(GLOB pages CONFIGURE_DEPENDS README.md docs/*/*.md)
  foreach(page IN LISTS pages)
    get_filename_component(name ${page} NAME_WE)
    add_test(NAME docs_${name}
             COMMAND /usr/bin/python3 ${CMAKE_CURRENT_LIST_DIR}/run.py $<TARGET_FILE:qdot> ${page})
  endforeach()
  add_test(NAME docs_references COMMAND /usr/bin/python3 ${CMAKE_CURRENT_LIST_DIR}/references.py $<TARGET_FILE:qdot>)
endif()
