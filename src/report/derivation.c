#include "report/reporter.h"

void qd_describe_derivation(qd_reporter *r) { qd_section_begin(r, "derivation"); }
