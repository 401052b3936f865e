"""Training a model, watching it learn, and its latent space."""

from dash import html

from phasescope.vae.settings import TrainSettings
from phasescope_server import orders
from phasescope_server.briefs import RunBrief
from phasescope_server.facts import RunFacts
from phasescope_server.schemas import Job
from phasescope_ui import text
from phasescope_ui import widgets as w
from phasescope_ui.actions import Fields, Outcome, action, address, change
from phasescope_ui.context import Context
from phasescope_ui.figures.charts import loss_figure, variance_figure
from phasescope_ui.figures.maps import latent_figure
from phasescope_ui.forms import Form, parse
from phasescope_ui.pages import records
from phasescope_ui.panels import Node
from phasescope_ui.workspace import current, maps, selecting

_PRESETS = {"default": "Phasescope's: fast, nothing to tune", "paper": "As in the paper"}


def caveats(run: Job, prefix: str = "") -> list[Node]:
    """What must be read beside a finished run's loss and predictions."""
    return [w.note(prefix + note, "finding") for note in run.brief(RunBrief).notes]


async def untrained(context: Context, why: str) -> list[Node]:
    """What stands in for details that need a finished run."""
    run = await current.run(context)
    if run and run.ended is None:
        return [w.box("empty", w.note(why), w.note("It is being trained."))]
    finished, _ = await current.attempts(context, "train")
    ended = run and w.note(f"{records.title(run)} has no result ({run.state}).")
    if finished:
        way_on = w.go(f"Open {records.title(finished)}", run=finished.id, layer="")
    else:
        way_on = w.button(context, train, "Train a model", look="filled")
    return [w.box("empty", w.note(why), ended, way_on)]


@action
async def ask_training(context: Context, _: str, __: Fields) -> Outcome:
    form = Form(context, train)
    about = "The paper's networks keep one latent vector per shot, and train far more slowly."
    preset = form.select("preset", "Model", _PRESETS, "default", about)
    rest = form.settings(TrainSettings, ["seed", "latents"], without=["preset"])
    return Outcome(dialog=("Train a model", form("Start training", preset, rest)))


@action
async def train(context: Context, _: str, fields: Fields) -> Outcome:
    settings = parse(TrainSettings, fields)
    plan = await context.api.plan(orders.Train(dataset=context.get("data"), settings=settings))
    if plan.warning is None:
        return await start_training(context, settings.model_dump_json(), {})
    anyway = w.button(context, start_training, "Train anyway", settings.model_dump_json(), "filled")
    return Outcome(
        dialog=("This will take long", w.box("form", html.P(plan.warning), w.box("submit", anyway)))
    )


@action
async def start_training(context: Context, settings: str, _: Fields) -> Outcome:
    chosen = TrainSettings.model_validate_json(settings)
    name = records.next_name("Run ", await context.jobs("train"))
    job = await context.api.submit(
        orders.Train(dataset=context.get("data"), name=name, settings=chosen)
    )
    return Outcome(change(run=job.id, layer="", tab="", part="", z=""))


async def training(context: Context) -> Node:
    run = await current.run(context)
    if run is None:
        return await untrained(context, "No model has been trained on this data set.")
    heading = w.box("row", html.H2(records.title(run), className="grow"), records.state(run))
    if run.state == "done":
        facts = await context.facts(run.id, RunFacts)
        history, settings, active = facts.history, facts.settings, facts.active
        rows = {name.replace("_", " "): text.setting(value) for name, value in settings.items()}
        compare = html.A(
            "Compare",
            href=address(page="compare", data=run.dataset, run=run.id),
            className="button",
        )
        summary = [
            run.notes and html.P(run.notes, className="notes"),
            w.facts(records.scores(run)),
            *caveats(run),
            w.note(f"The held-out loss is {text.HELDOUT_LOSS}"),
            w.box("row", context.member and compare, *records.controls(context, run)),
            html.Details([html.Summary("Settings"), w.facts(rows)]),
        ]
    else:
        history = (await context.api.live(run.id)).history if run.state == "running" else {}
        active = None
        failure = run.error and w.note(run.error.detail, "problem")
        summary = [failure, run.ended and w.box("row", *records.controls(context, run))]
    curves = history.get("step") and [
        w.graph(variance_figure(history, active), "Each latent's log σ²"),
        w.note(text.LOG_VARIANCE),
        w.graph(loss_figure(history), "Training loss"),
    ]
    return [heading, *summary, *(curves or [])]


async def latent_space(context: Context) -> Node:
    run = await current.trained(context)
    if run is None:
        return await untrained(context, "The latent space belongs to a trained model.")
    if not (latents := current.latent_keys(run)):
        return [w.box("empty", html.P(text.NO_STRUCTURE))]
    titles = {info.key: info.title for info in run.maps}
    x = context.choice("across", titles, latents[0])
    y = context.choice("up", titles, [*latents, "change"][1])
    layers = [await context.layer(run.id, key) for key in (x, y, "regime")]
    marks, point = await maps.marks(context), await current.point(context)
    figure = maps.armed(context, latent_figure(layers[0], layers[1], layers[2], marks, point))
    return [
        w.box("fields", w.select("Across", "across", titles, x), w.select("Up", "up", titles, y)),
        w.graph(figure, "Latent space", selecting.LATENT_SPACE, selecting.on_map),
        w.note("Each dot is a θ point. Lassos and clicks show here and on the map alike."),
    ]
