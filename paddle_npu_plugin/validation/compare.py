"""The verdict on one model."""

import gc

import paddle

from paddle_npu_plugin.tracing import trace
from paddle_npu_plugin.validation.exported import Exported
from paddle_npu_plugin.validation.layers import first_different_layer
from paddle_npu_plugin.validation.report import (
    ROUNDING,
    SCATTER_FACTOR,
    TOLERANCE,
    Report,
    Run,
    Settings,
)
from paddle_npu_plugin.validation.training import Subject
from paddle_npu_plugin.zoo.model import Model


def validate(name: str, model: Model | Exported, settings: Settings | None = None) -> Report:
    """The reference is always the CPU in float32."""
    settings = settings or Settings()
    report = Report(name)
    subject = Subject(model) if isinstance(model, Model) else model
    plain = Settings(settings.steps)

    def run_on(device: str, mode: Settings) -> Run:
        return (
            subject.infer(device) if isinstance(subject, Exported) else subject.train(device, mode)
        )

    reference = run_on("cpu", plain)
    gc.collect()  # Or an earlier model, freed during this run, would hide part of its memory.
    paddle.device.reset_max_memory_allocated("npu:0")
    before = paddle.device.memory_allocated("npu:0")
    with trace() as whole:
        run = run_on("npu", settings)
    report.errors = run.errors(reference)
    report.launches, report.syncs = len(run.last_step.launches), run.last_step.syncs
    report.fallbacks = sorted(set(whole.fallbacks))
    report.peak_memory_bytes = paddle.device.max_memory_allocated("npu:0") - before
    for device, each in (("npu", run), ("cpu", reference)):
        report.seconds[device] = each.seconds
        report.losses[device] = list(map(float, each.values.get("loss", ())))

    if isinstance(subject, Exported):
        report.status = "ok" if report.errors["output"] <= TOLERANCE["float32"] else "differs"
    elif max(report.errors.values()) > TOLERANCE[settings.dtype]:
        look_closer(report, subject, settings, reference)
    if isinstance(subject, Subject) and not subject.training:
        report.note += "; " * bool(report.note) + "run in eval mode, as its training is random"
    return report


def look_closer(report: Report, subject: Subject, settings: Settings, reference: Run) -> None:
    """Deep models amplify rounding, and one value that crosses a ReLU's kink moves a gradient.

    So a model beyond the tolerance still passes if every layer is right by itself and the CPU
    strays about as far from its own result once its weights are rounded differently.
    """
    tolerance = TOLERANCE[settings.dtype]
    if found := first_different_layer(subject, settings):
        report.status, report.first_different_layer = "differs", found[0]
        report.note = f"first different layer: {found[0]}; {found[1]}"
        return
    for noise in (ROUNDING[settings.dtype], 8 * ROUNDING[settings.dtype]):
        scatter = subject.train("cpu", Settings(settings.steps), noise).errors(reference)
        limits = {name: max(tolerance, SCATTER_FACTOR * error) for name, error in scatter.items()}
        beyond = [name for name, error in report.errors.items() if not error <= limits[name]]
        if not beyond:
            worst = max(scatter.values())
            report.note = f"every layer agrees; rounding alone moves the CPU by {worst:.0e}"
            return
        if settings.amp:
            break
    report.status = "differs"
    report.note = f"the {beyond[0]} differs, though each layer agrees by itself"
