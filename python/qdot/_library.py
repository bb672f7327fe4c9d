"""libqdot's structures and functions, as its header declares them."""

import ctypes
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any

OK, BAD_MODEL, BAD_ARGUMENT, NO_SOLUTION, NO_MEMORY, CANCELLED = range(6)
IN_RUN, AT_EQUILIBRIUM, AT_STEADY = range(3)  # qdot_eval_place and qdot_sweep_kind
VARY_LIST, VARY_CASES, VARY_UNIFORM, VARY_NORMAL = range(1, 5)
BALANCE_AT_STEADY, BALANCE_AT_START = 1, 2
METHODS = ("auto", "events", "steps")
LEDGER = ("kinetic", "potential", "total", "dissipated", "supplied", "error")

doubles, strings = POINTER(c_double), POINTER(c_char_p)


def structure(c_name: str, /, **fields: Any) -> Any:
    return type(c_name, (ctypes.Structure,), {"_fields_": list(fields.items())})


# Its two arguments are of no use here, and the calling convention lets a callee ignore them.
Poll = ctypes.CFUNCTYPE(c_bool)
Progress = structure("qdot_progress", report=Poll, context=c_void_p)
Message = structure(
    "qdot_message",
    severity=c_int,
    text=c_char_p,
    hint=c_char_p,
    file=c_char_p,
    line=c_int,
    column=c_int,
    width=c_int,
    source_line=c_char_p,
    source_column=c_int,
)
Document = structure("qdot_document", bytes=c_void_p, length=c_size_t)

# ---- Models and runs ----

Input = structure(
    "qdot_input", kind=c_int, name=c_char_p, unit=c_char_p, value=c_double, structural=c_bool, internal=c_bool
)
Part = structure("qdot_part", kind=c_char_p, name=c_char_p, line=c_int)
ModelInfo = structure(
    "qdot_model_info",
    path=c_char_p,
    text=c_char_p,
    has_units=c_bool,
    duration=c_double,
    n_parameters=c_int,
    n_coordinates=c_int,
    n_states=c_int,
    n_inputs=c_int,
    inputs=POINTER(Input),
    n_outputs=c_int,
    outputs=strings,
    n_parts=c_int,
    parts=POINTER(Part),
    n_files=c_int,
    files=strings,
)
SolverOptions = structure("qdot_solver_options", size=c_size_t, method=c_int, step=c_double, verify=c_bool)
Request = structure(
    "qdot_request",
    trajectory=c_bool,
    expressions=strings,
    n_expressions=c_int,
    until=c_char_p,
    interpret=c_bool,
)
Column = structure("qdot_column", name=c_char_p, unit=c_char_p, expression=c_int)
Event = structure("qdot_event", t=c_double, kind=c_int, part=c_char_p)
SimOptions = structure(
    "qdot_sim_options",
    tolerance=c_double,
    duration=c_double,
    on_event=c_void_p,
    event_context=c_void_p,
    progress=Progress,
)
SimInfo = structure(
    "qdot_sim_info",
    t=c_double,
    stopped=c_bool,
    until_met=c_bool,
    stiff=c_bool,
    steps=c_int64,
    evaluations=c_int64,
    events=c_int64,
)
RunOptions = structure(
    "qdot_run_options",
    duration=c_double,
    every=c_double,
    tolerance=c_double,
    expressions=strings,
    n_expressions=c_int,
    load_seconds=c_double,
    progress=Progress,
)
RunInfo = structure(
    "qdot_run_info",
    columns=POINTER(Column),
    n_columns=c_int,
    energy_unit=c_char_p,
    native=c_bool,
    start=doubles,
    final=doubles,
    start_energy=doubles,
    final_energy=doubles,
    events=POINTER(Event),
    n_events=c_int,
    complete=c_bool,
    sim=SimInfo,
    setup_seconds=c_double,
    solve_seconds=c_double,
)
Rows = structure(
    "qdot_rows",
    count=c_int64,
    capacity=c_int64,
    n_columns=c_int,
    values=c_void_p,
    failed=POINTER(c_bool),
    messages=strings,
)
EvalOptions = structure(
    "qdot_eval_options",
    expressions=strings,
    n_expressions=c_int,
    place=c_int,
    until=c_char_p,
    t=c_double,
    tolerance=c_double,
    progress=Progress,
)
Evaluation = structure(
    "qdot_evaluation", t=c_double, columns=POINTER(Column), values=doubles, n_columns=c_int, json=c_char_p
)
Timing = structure(
    "qdot_timing", size=c_size_t, end=c_char_p, skip=c_char_p, from_equilibrium=c_bool, rows_at=c_char_p
)
SolveOptions = structure(
    "qdot_solve_options",
    size=c_size_t,
    eval=EvalOptions,
    find=strings,
    n_find=c_int,
    conditions=strings,
    n_conditions=c_int,
    objective=c_char_p,
    maximize=c_bool,
)
Solution = structure(
    "qdot_solution",
    n_found=c_int,
    found=c_void_p,
    objective=c_double,
    n_others=c_int,
    others=doubles,
    t=c_double,
    n_columns=c_int,
    columns=POINTER(Column),
    values=doubles,
    trials=c_int64,
    json=c_char_p,
)
PlotOptions = structure(
    "qdot_plot_options",
    duration=c_double,
    tolerance=c_double,
    plots=strings,
    n_plots=c_int,
    progress=Progress,
)
FmuOptions = structure(
    "qdot_fmu_options",
    size=c_size_t,
    version=c_int,
    name=c_char_p,
    inputs=strings,
    n_inputs=c_int,
    tolerance=c_double,
)
ExportOptions = structure("qdot_export_options", language=c_int, tolerance=c_double)

# ---- Derivations ----

DERIVE_FORMATS = ("text", "latex", "markdown", "sympy", "json")
DeriveOptions = structure(
    "qdot_derive_options",
    expressions=strings,
    n_expressions=c_int,
    assumptions=strings,
    n_assumptions=c_int,
    steps=c_bool,
    solved=c_bool,
)
DeriveRequest = structure(
    "qdot_derive_request",
    size=c_size_t,
    options=DeriveOptions,
    about=strings,
    n_about=c_int,
    find=strings,
    n_find=c_int,
    integrals=strings,
    n_integrals=c_int,
    hamiltonian=c_bool,
)
Formula = structure("qdot_formula", model=c_char_p, text=c_char_p, latex=c_char_p, sympy=c_char_p)
NamedFormula = structure("qdot_named_formula", name=c_char_p, formula=Formula)
Formulas = structure("qdot_formulas", count=c_int, at=POINTER(NamedFormula))
Block = structure("qdot_block", text=c_char_p, latex=c_char_p)
Section = structure("qdot_section", title=c_char_p, n_blocks=c_int, blocks=POINTER(Block))
Derivation = structure(
    "qdot_derivation",
    equations=Formulas,
    forces=Formulas,
    force_units=strings,
    states=Formulas,
    constraints=Formulas,
    frictions=Formulas,
    cyclic=Formulas,
    conserves_energy=c_bool,
    energy=Formulas,
    mass=Formulas,
    solved=Formulas,
    expressions=Formulas,
    pieces=Formulas,
    n_sections=c_int,
    sections=POINTER(Section),
)

# ---- Studies ----

Variation = structure(
    "qdot_variation", name=c_char_p, kind=c_int, a=c_double, b=c_double, count=c_int64, values=doubles
)
SweepOptions = structure(
    "qdot_sweep_options",
    expressions=strings,
    n_expressions=c_int,
    variations=POINTER(Variation),
    n_variations=c_int,
    cases=c_char_p,
    samples=c_int64,
    seed=c_uint64,
    kind=c_int,
    until=c_char_p,
    t=c_double,
    tolerance=c_double,
)
SweepInfo = structure(
    "qdot_sweep_info",
    n_runs=c_int64,
    n_varied=c_int,
    n_columns=c_int,
    columns=POINTER(Column),
    variations=POINTER(Variation),
    fingerprint=c_uint64,
)
FitOptions = structure(
    "qdot_fit_options",
    data=c_char_p,
    free=strings,
    n_free=c_int,
    matches=strings,
    n_matches=c_int,
    time=c_char_p,
    **{"from": c_double},
    to=c_double,
    tolerance=c_double,
    progress=Progress,
)
Experiments = structure(
    "qdot_experiments",
    size=c_size_t,
    data=strings,
    n_data=c_int,
    each=strings,
    n_each=c_int,
    settings=strings,
    n_settings=c_int,
    inputs=strings,
    n_inputs=c_int,
)
FitFile = structure(
    "qdot_fit_file",
    data=c_char_p,
    start=c_double,
    first_row=c_int,
    rows=c_int,
    first_curve_point=c_int,
    n_curve_points=c_int,
    rms=doubles,
)
FitParameter = structure(
    "qdot_fit_parameter",
    name=c_char_p,
    unit=c_char_p,
    value=c_double,
    determined=c_bool,
    standard_error=c_double,
    low=c_double,
    high=c_double,
    at_bound=c_bool,
    written_unit=c_char_p,
    written_factor=c_double,
)
FitSeries = structure(
    "qdot_fit_series",
    expression=c_char_p,
    unit=c_char_p,
    column=c_int,
    header=c_char_p,
    column_unit=c_char_p,
    column_factor=c_double,
    measured=doubles,
    fitted=doubles,
    curve=doubles,
    rms=c_double,
    autocorrelation=c_double,
)
FitInfo = structure(
    "qdot_fit",
    data=c_char_p,
    rows=c_int,
    n_residuals=c_int,
    empty_cells=c_int,
    rms=c_double,
    aic=c_double,
    bic=c_double,
    weighted=c_bool,
    runs=c_int64,
    n_parameters=c_int,
    parameters=POINTER(FitParameter),
    correlations=doubles,
    n_combinations=c_int,
    combinations=c_void_p,
    n_series=c_int,
    series=POINTER(FitSeries),
    times=doubles,
    n_curve_points=c_int,
    curve_times=doubles,
    json=c_char_p,
)
Variables = structure("qdot_variables", count=c_int, names=strings, units=strings)
Notes = structure("qdot_notes", count=c_int, at=strings)
Linearization = structure("qdot_linearization", about=c_int, frictionless=c_bool)
Mode = structure(
    "qdot_mode",
    real=c_double,
    imaginary=c_double,
    omega=c_double,
    frequency=c_double,
    damping=c_double,
    shape=doubles,
    shape_imaginary=doubles,
)
ModesInfo = structure(
    "qdot_modes",
    coordinates=Variables,
    states=Variables,
    position=doubles,
    velocity=doubles,
    state_values=doubles,
    count=c_int,
    at=POINTER(Mode),
    n_eigenvalues=c_int,
    eigenvalues=doubles,
    mass=doubles,
    damping=doubles,
    stiffness=doubles,
    notes=Notes,
)
BalanceOptions = structure("qdot_balance_options", size=c_size_t, stable=c_bool)
StaticsOptions = structure(
    "qdot_statics_options",
    size=c_size_t,
    find=strings,
    n_find=c_int,
    moving=c_bool,
    expressions=strings,
    n_expressions=c_int,
)
LinearizeOptions = structure(
    "qdot_linearize_options",
    size=c_size_t,
    how=Linearization,
    inputs=strings,
    n_inputs=c_int,
    measures=strings,
    n_measures=c_int,
    every=c_double,
)
SearchRange = structure("qdot_search_range", coordinate=c_char_p, low=c_double, high=c_double)
BranchEnd = structure("qdot_branch_end", kind=c_int, value=c_double, reason=c_char_p)
PeriodicOptions = structure(
    "qdot_periodic_options",
    size=c_size_t,
    expressions=strings,
    n_expressions=c_int,
    period=c_char_p,
    section=c_char_p,
    here=c_bool,
    follow=c_char_p,
    where=c_char_p,
    samples=c_int,
    tolerance=c_double,
    progress=Progress,
)
PeriodicInfo = structure(
    "qdot_periodic",
    variables=Variables,
    n_columns=c_int,
    columns=POINTER(Column),
    orbit=c_void_p,
    n_samples=c_int,
    n_sample_columns=c_int,
    sample_columns=POINTER(Column),
    samples=doubles,
    parameter=c_char_p,
    unit=c_char_p,
    n_points=c_int,
    points=c_void_p,
    n_special=c_int,
    special=c_void_p,
    n_solutions=c_int,
    solutions=c_void_p,
    ends=BranchEnd * 2,
    json=c_char_p,
)
BranchOptions = structure(
    "qdot_branch_options",
    size=c_size_t,
    follow=c_char_p,
    ranges=POINTER(SearchRange),
    n_ranges=c_int,
    progress=Progress,
)
BranchesInfo = structure(
    "qdot_branches",
    coordinates=Variables,
    states=Variables,
    parameter=c_char_p,
    unit=c_char_p,
    count=c_int,
    at=c_void_p,
    n_special=c_int,
    special=c_void_p,
    notes=Notes,
    json=c_char_p,
)
ResponseOptions = structure(
    "qdot_response_options",
    how=Linearization,
    force=c_char_p,
    input=c_char_p,
    measure=c_char_p,
    low=c_double,
    high=c_double,
    count=c_int,
)

# The other functions return a status or nothing, and take only pointers and ints.
RESULTS = {
    "qdot_version": c_char_p,
    "qdot_messages_create": c_void_p,
    "qdot_messages_at": POINTER(Message),
    "qdot_message_format": c_size_t,
    "qdot_model_describe": POINTER(ModelInfo),
    "qdot_event_kind_name": c_char_p,
    "qdot_run_stepped": c_double,
    "qdot_run_errors": doubles,
    "qdot_run_parting": c_double,
    "qdot_evaluation_errors": doubles,
    "qdot_sim_defaults": SimOptions,
    "qdot_sim_describe": SimInfo,
    "qdot_run_describe": POINTER(RunInfo),
    "qdot_sweep_describe": POINTER(SweepInfo),
    "qdot_fit_defaults": FitOptions,
    "qdot_fit_file_at": POINTER(FitFile),
    "qdot_figure_format_of": c_bool,
    "qdot_derivation_write": c_void_p,
    "qdot_checked_json": c_void_p,
    "qdot_statics_json": c_void_p,
    "qdot_equilibria_json": c_void_p,
    "qdot_response_json": c_void_p,
    "qdot_modes_json": c_void_p,
    "qdot_state_space_json": c_void_p,
}


def load() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(str(Path(__file__).with_name("libqdot.so")))
    except OSError as error:
        raise ImportError(
            f"{error}. qdot needs the system libraries jansson and utf8proc; "
            "on Debian: apt install libjansson4 libutf8proc2"
        ) from error
    for name, result in RESULTS.items():
        getattr(library, name).restype = result
    return library


lib = load()  # ctypes releases the GIL for each call
