// fontconfig, which cairo loads, keeps its configuration behind offsets that LeakSanitizer cannot follow.
#define HOOK __attribute__((visibility("default")))

HOOK const char *__lsan_default_suppressions(void);
HOOK const char *__lsan_default_options(void);

const char *__lsan_default_suppressions(void) { return "leak:libfontconfig.so"; }

const char *__lsan_default_options(void) { return "print_suppressions=0"; }
