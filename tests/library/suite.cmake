find_package(Threads REQUIRED)
target_link_libraries(library_threads PRIVATE Threads::Threads)
target_link_options(library_memory PRIVATE
  LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=reallocarray,--wrap=strdup)
