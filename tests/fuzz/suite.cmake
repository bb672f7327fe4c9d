# tests/fuzz/run builds and runs the targets with clang. They are compiled here to keep them in step with the library.
file(GLOB fuzz_sources CONFIGURE_DEPENDS tests/fuzz/fuzz_*.c)
add_library(qdot_fuzz_targets OBJECT ${fuzz_sources})
target_link_libraries(qdot_fuzz_targets PRIVATE qdot_test_support)
