# CVODE is linked statically: it then costs nothing at start-up, and brings none of its package's dependencies.
find_library(CVODE_ARCHIVE libsundials_cvode.a REQUIRED)
target_link_libraries(qdot_core PUBLIC ${CVODE_ARCHIVE} m)
target_link_options(qdot_core INTERFACE LINKER:--exclude-libs,libsundials_cvode.a)

# Packs are passed only to functions that are always inlined, so no calling convention is at stake.
target_compile_options(qdot_core PRIVATE -Wno-psabi)
