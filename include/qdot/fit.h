// Fitting parameters and start values to measurements, by least squares.
#ifndef QDOT_FIT_H
#define QDOT_FIT_H

#include "qdot.h"
#include "qdot/figure.h"

#ifdef __cplusplus
extern "C" {
#endif

// A COLUMN is a number from 1 or a header's name; "COLUMN -> UNIT" gives it a unit.
typedef struct {
  const char *data;        // the path of a file of delimited text
  const char *const *free; // parameters and start values; the model's values are the first guess
  int n_free;
  const char *const *matches; // "EXPR=COLUMN" or "EXPR -> UNIT=COLUMN"
  int n_matches;
  const char *time; // a COLUMN; NULL for the one named `t` or `time`, else the first
  double from, to;  // the rows used, by the file's own time in seconds; both ends are included
  double tolerance; // of the integration
  qdot_progress progress;
} qdot_fit_options;

typedef struct {
  const char *name, *unit; // the SI unit; "" if it has none
  double value;
  bool determined; // by the data, on its own. If not, the next three are NAN
  double standard_error;
  double low, high;         // the 95% interval
  bool at_bound;            // it would be unphysical beyond this value
  const char *written_unit; // the unit that the model writes it in, else `unit`
  double written_factor;    // that unit, in SI
} qdot_fit_parameter;

// What the data determine of parameters that they cannot tell apart.
typedef struct {
  const char *formula, *unit; // "b/m"
  double value, standard_error;
} qdot_fit_combination;

// One match. Times are the file's own, and values are SI.
typedef struct {
  const char *expression, *unit;
  int column;              // from 1
  const char *header;      // "" if it has none
  const char *column_unit; // what its numbers were taken to be in; "" for SI
  double column_factor;    // that unit, in SI
  const double *measured;  // [rows]; NAN where the cell is empty
  const double *fitted;    // [rows]
  const double *curve;     // [n_curve_points]
  double rms;              // of its residuals
  double autocorrelation;  // of each residual with the next
} qdot_fit_series;

typedef struct {
  const char *data;
  int rows, n_residuals;
  int empty_cells; // left out
  double rms;      // of all residuals
  double aic, bic; // information criteria: of two fits to the same rows, the lower is the better
  bool weighted;   // each column by its own scatter, since they differ in unit or in scatter
  int64_t runs;    // simulations that it took

  int n_parameters;
  const qdot_fit_parameter *parameters;
  const double *correlations; // [n_parameters][n_parameters]; NAN for one that is not determined
  int n_combinations;
  const qdot_fit_combination *combinations;

  int n_series;
  const qdot_fit_series *series;
  const double *times; // [rows]; the first is the model's t = 0
  int n_curve_points;
  const double *curve_times; // evenly spaced, for drawing

  const char *json; // what `qdot fit --json` prints
} qdot_fit;

QDOT_API qdot_fit_options qdot_fit_defaults(void);
// A fit that cannot be trusted as it stands comes with warnings. Free it before the model.
QDOT_API qdot_status qdot_fit_run(const qdot_model *model, const qdot_fit_options *options, qdot_fit **fit,
                                  qdot_messages *messages);
QDOT_API void qdot_fit_free(qdot_fit *fit);

// The model's text with the fitted values, and those of its settings, in place. It lives as long as the fit.
QDOT_API qdot_status qdot_fit_model_text(qdot_fit *fit, const char **text, qdot_messages *messages);
// Draws each match's data, fit and residual.
QDOT_API qdot_status qdot_fit_plot(const qdot_fit *fit, qdot_figure_format format, qdot_document *document,
                                   qdot_messages *messages);

#ifdef __cplusplus
}
#endif

#endif
