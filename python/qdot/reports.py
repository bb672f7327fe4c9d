"""The HTML report, and figures."""

import ctypes
import html
from collections.abc import Mapping, Sequence
from ctypes import byref, c_int
from pathlib import Path

from . import _library as c
from ._calls import FilePath, Interrupts, call, document, encode, save, strings
from ._library import lib
from ._loaded import Loaded
from .errors import ArgumentError, NoSolution


class Report:
    """One self-contained page. A notebook shows it in place."""

    def __init__(self, model: Loaded, plots: Sequence[str], duration: float, tolerance: float) -> None:
        interrupts = Interrupts()
        options = c.PlotOptions(duration, tolerance, *strings(plots), interrupts.progress)
        with document() as page:
            try:
                call(lib.qdot_report, model, byref(options), byref(page), interrupts=interrupts)
            except NoSolution:
                if not page.length:  # otherwise the page shows how far the run got, and why it ended
                    raise
            self.html = ctypes.string_at(page.bytes, page.length).decode()

    def save(self, path: FilePath) -> None:
        Path(path).write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        """In a frame, so that the page and the notebook keep their own styles and scripts."""
        return (
            '<iframe sandbox="allow-scripts allow-downloads" style="width: 100%; height: 720px; border: 0" '
            f'srcdoc="{html.escape(self.html)}"></iframe>'
        )


def figure_format(path: FilePath) -> c_int:
    found = c_int()
    if not lib.qdot_figure_format_of(encode(path), byref(found)):
        raise ArgumentError(f"a figure is an .svg, .png or .pdf file, not {str(path)!r}")
    return found


def save_plot(
    variants: Mapping[str, Loaded], path: FilePath, plots: Sequence[str], duration: float, tolerance: float
) -> None:
    """The keys are the legend; a single run has an empty one."""
    models = (ctypes.c_void_p * len(variants))(
        *(model._as_parameter_._as_parameter_ for model in variants.values())
    )
    interrupts = Interrupts()
    options = c.PlotOptions(duration, tolerance, *strings(plots), interrupts.progress)
    labels = None if "" in variants else strings(list(variants))[0]
    arguments = models, labels, len(variants), byref(options), figure_format(path)
    save(path, lib.qdot_plot_variants, *arguments, interrupts=interrupts)
