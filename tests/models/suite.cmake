# One test for each folder of model files; run.py says how a file states what it expects.
file(GLOB entries CONFIGURE_DEPENDS LIST_DIRECTORIES true tests/models/*)
foreach(entry IN LISTS entries)
  get_filename_component(name ${entry} NAME)
  if(IS_DIRECTORY ${entry})
    add_test(NAME models_${name}
             COMMAND /usr/bin/python3 ${CMAKE_CURRENT_LIST_DIR}/run.py $<TARGET_FILE:qdot> ${entry})
  endif()
endforeach()
