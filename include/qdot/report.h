// A model's report: one self-contained HTML page with its animation, diagrams, plots and mathematics.
#ifndef QDOT_REPORT_H
#define QDOT_REPORT_H

#include "qdot/figure.h"

#ifdef __cplusplus
extern "C" {
#endif

// The options' plots are shown beside the usual ones. The page lists all that `messages` holds by the end,
// so pass the list that the model was loaded with. With QDOT_NO_SOLUTION the document, unless it is empty,
// shows the run as far as it got, and why it ended.
QDOT_API qdot_status qdot_report(const qdot_model *model, const qdot_plot_options *options,
                                 qdot_document *document, qdot_messages *messages);

#ifdef __cplusplus
}
#endif

#endif
