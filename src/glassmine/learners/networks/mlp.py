"""The multilayer perceptron, for classes and for numbers (Rumelhart, Hinton and Williams, 1986).

Weight decay, chosen on held-out rows, takes the place of early stopping. Small tables are fitted by L-BFGS
and large ones by Adam (Kingma and Ba, 2015) with a falling rate.
"""

import math
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, structs

from glassmine.base.arrays import Array, Floats
from glassmine.base.errors import GlassmineError
from glassmine.base.notices import note, silenced, warn
from glassmine.base.threads import parallel_map
from glassmine.base.words import counted, listing
from glassmine.data.dataset import TrainingSet
from glassmine.data.folds import stratified_folds
from glassmine.forms.coding import Coder, Coding
from glassmine.forms.network import Network, Solver, Training, Transfer, Trial
from glassmine.forms.scores import log_softmax
from glassmine.learners.coding import UNSCALED, MaxLevels, learn_coding, target_moments
from glassmine.learners.method import Method, Settings
from glassmine.learners.networks import decay as decays
from glassmine.learners.networks.pruning import pruned
from glassmine.learners.networks.summed import refined, starting_rows
from glassmine.learners.networks.training import Run, Trainer, coded_table, weight_count
from glassmine.learners.reuse import once
from glassmine.learners.targets import SHUFFLED_ROWS

MOST_FOR_LBFGS = 3000  # rows
FEWEST_TO_VALIDATE = 20  # rows; with fewer, a held-out row is unlike the rest and the empty network wins
SMALL_TABLE_DECAY = 0.3
MOST_WEIGHTS = 2_000_000
ROW_VISITS = 1_000_000  # what descent aims at over all its epochs
ITERATIONS, TRIAL_ITERATIONS = 1000, 150
TOLERANCE = 1e-3
NOISE = 1e-6  # a smaller rise in a row's loss is no reliance

Units = Annotated[int, Meta(ge=1, le=10_000)]


class MlpSettings(Settings, frozen=True, kw_only=True):
    hidden: Annotated[
        Units | tuple[Units, ...] | Annotated[str, Meta(pattern=r"^[1-9]\d{0,3}(, ?[1-9]\d{0,3})*$")] | None,
        Meta(
            description="Units in each hidden layer, as 5 or 64,32; otherwise one layer sized to the table."
        ),
    ] = None
    transfer: Annotated[
        Transfer, Meta(description="The hidden units: relu, logistic, tanh, gaussian, linear or piecewise.")
    ] = "relu"
    decay: Annotated[
        Annotated[float, Meta(ge=0, le=1e6)] | None,
        Meta(
            description="Penalty on squared weights against the summed loss; otherwise chosen by validation."
        ),
    ] = None
    solver: Annotated[
        Literal["auto", "lbfgs", "adam", "momentum"],
        Meta(description="lbfgs, adam or momentum; auto is lbfgs up to 3,000 rows, then adam."),
    ] = "auto"
    max_iter: Annotated[
        Annotated[int, Meta(ge=1, le=1_000_000)] | None,
        Meta(
            description="Most iterations of lbfgs (1,000), or the epochs of the others (suited to the table)."
        ),
    ] = None
    starts: Annotated[int, Meta(ge=1, le=1000, description="Random starts of lbfgs; the best is kept.")] = 3
    learning_rate: Annotated[
        Annotated[float, Meta(gt=0, le=1000)] | None,
        Meta(description="First step size of adam (0.01) or momentum (0.1)."),
    ] = None
    batch_size: Annotated[int, Meta(ge=1, le=65_536, description="Rows in a step of adam or momentum.")] = 128
    sparsity: Annotated[
        float,
        Meta(ge=0, le=1e6, description="Penalty that prunes whole inputs, against the summed loss; try 5."),
    ] = 0.0
    max_levels: MaxLevels = 100


def fit(data: TrainingSet, settings: MlpSettings) -> Network:
    """The settings may be a subclass's, whose own do not bear on the network."""
    own = MlpSettings(**{name: getattr(settings, name) for name in MlpSettings.__struct_fields__})
    return once(_trained, data, own)


def _trained(whole: TrainingSet, settings: MlpSettings) -> Network:
    regression, rng = whole.schema.regression, np.random.default_rng(settings.random_state)
    coding = learn_coding(whole, settings.max_levels)
    mean, sd = target_moments(whole) if regression else UNSCALED

    def target_of(part: TrainingSet) -> Array:
        return (part.target.cells - mean) / (sd or 1.0) if regression else part.target.cells

    data = whole if whole.in_memory else starting_rows(whole, settings.random_state)
    target = target_of(data)
    solver: Solver = "lbfgs" if data.n_rows <= MOST_FOR_LBFGS else "adam"
    if settings.solver != "auto":
        solver = settings.solver
    trainer = _trainer(coding, data, target, solver, settings, whole)
    if settings.sparsity and coding.width > 1:
        with silenced():
            run, training = _train(trainer, data, settings, rng)
        coding = pruned(coding, trainer, run.point, training.decay, settings.sparsity, rng)
        if dropped := [c.name for at, c in enumerate(data.inputs) if at not in coding.positions()]:
            note(
                f"Pruned from the network, as `sparsity` is {settings.sparsity:g}: {listing(dropped, most=20)}."
            )
        trainer = _trainer(coding, data, target, solver, settings, whole)
    run, training = _train(trainer, data, settings, rng)
    if not whole.in_memory:
        point, passes = refined(trainer, run.point, training.decay, coding, whole, target_of)
        run = run._replace(point=point)
        note(
            f"Over partitions, the network was started on {counted(data.n_rows, 'row')} and then trained on the summed "
            f"gradients of all, in {counted(passes, 'pass', 'passes')}. It may differ from one machine's."
        )
    *inner, last = (layer.astype(np.float64, order="C") for layer in trainer.layers(run.point))
    network = Network(data.schema, coding, (*inner, last), settings.transfer, np.zeros(0), training)
    reliance = _reliance(network, data, target, rng)
    last = last * sd
    last[0] += mean
    return structs.replace(network, layers=(*inner, last), reliance=reliance)


def _trainer(
    coding: Coding,
    data: TrainingSet,
    target: Array,
    solver: Solver,
    settings: MlpSettings,
    whole: TrainingSet,
) -> Trainer:
    return Trainer(
        sizes=_sizes(coding.width - 1, whole, settings),
        table=coded_table(coding, data, target),
        transfer=settings.transfer,
        regression=data.schema.regression,
        solver=solver,
        batch_size=settings.batch_size,
        learning_rate=settings.learning_rate or (0.01 if solver == "adam" else 0.1),
    )


def _sizes(columns: int, data: TrainingSet, settings: MlpSettings) -> tuple[int, ...]:
    outputs, hidden = len(data.schema.classes) or 1, settings.hidden
    if hidden is None:  # more rows can feed more units, and more classes need them
        classes = max(2, outputs)
        hidden = 16 * max(2, min(round(math.sqrt(data.n_rows * classes) / 64), 2 * classes, 12))
    if isinstance(hidden, str):
        hidden = tuple(map(int, hidden.split(",")))
    sizes = (columns, *([hidden] if isinstance(hidden, int) else hidden), outputs)
    if (weights := weight_count(sizes)) > MOST_WEIGHTS:
        raise GlassmineError(
            f"This network would have {weights:,} weights, and the limit is {MOST_WEIGHTS:,}. "
            "Ask for fewer `hidden` units, or leave inputs out with `exclude`."
        )
    return sizes


def _train(
    trainer: Trainer, data: TrainingSet, settings: MlpSettings, rng: np.random.Generator
) -> tuple[Run, Training]:
    lbfgs, null = trainer.solver == "lbfgs", _null_loss(data)
    steps = settings.max_iter or (ITERATIONS if lbfgs else min(max(ROW_VISITS // data.n_rows, 10), 300))
    seed = int(rng.integers(2**62))
    decay = settings.decay
    trials: tuple[Trial, ...] = ()
    if decay is None and data.n_rows < FEWEST_TO_VALIDATE:
        decay = SMALL_TABLE_DECAY
        note(f"The table has too few rows to choose the weight decay by validation, so it is {decay:g}.")
    if decay is None:
        fold = stratified_folds(data, decays.FOLDS, rng)
        trials = decays.try_decays(
            trainer, fold, min(steps, TRIAL_ITERATIONS) if lbfgs else steps, null, seed
        )
        decay = decays.best_decay(trials, null)
    rows = np.arange(data.n_rows)
    runs = parallel_map(
        lambda start: trainer.train(rows, decay, steps, TOLERANCE, seed + start),
        range(settings.starts if lbfgs else 1),
    )
    run = min(runs, key=lambda run: run.losses[-1])
    # Any network can give the constant prediction, so one that does worse has not found its minimum.
    converged = run.converged and run.losses[-1] < 1.02 * null + 0.01
    training = Training(trainer.solver, decay, run.losses, bool(converged), trials)
    if run.setbacks:
        warn(
            f"Training diverged {counted(run.setbacks, 'time')}, and resumed from sound weights "
            f"with a rate of {trainer.learning_rate / 4**run.setbacks:.2g}. Set a lower `learning_rate`."
        )
    if not converged:
        remedy = "Raise `max_iter`" + ("" if lbfgs else ", or change `learning_rate`")
        warn(f"The network had not converged after {training.length}. {remedy}.")
    return run, training


def _null_loss(data: TrainingSet) -> float:
    """A row's loss under the best constant prediction."""
    if data.schema.regression:
        return 0.5
    priors = data.class_weights() / data.class_weights().sum()
    return float(-priors @ np.log(np.where(priors > 0, priors, 1)))  # a sample may lack a class


def _reliance(network: Network, data: TrainingSet, target: Array, rng: np.random.Generator) -> Floats:
    """The rise in loss when each input's values are dealt to other rows (Breiman, 2001)."""
    # Rows are taken evenly along the sorted target, so that a rare class has its share.
    ordered = np.argsort(target, kind="stable")
    rows = ordered[np.linspace(0, data.n_rows - 1, min(data.n_rows, SHUFFLED_ROWS)).astype(np.int64)]
    (block,) = Coder(network.coding, data.schema, data.take(rows))
    actual, weights = target[rows], data.row_weights()[rows]

    def loss(potentials: Floats) -> float:
        scores = network.onward(potentials)
        if data.schema.regression:
            return float(np.average((scores[:, 0] - actual) ** 2 / 2, weights=weights))
        return float(np.average(-log_softmax(scores)[np.arange(len(rows)), actual], weights=weights))

    potentials, shuffle = block.times(network.layers[0]), rng.permutation(len(rows))
    plain, reliance = loss(potentials), np.zeros(len(data.inputs))
    effects = network.coding.effects(block, network.layers[0])
    for index, effect in zip(network.coding.positions(), effects, strict=True):
        reliance[index] = loss(potentials - effect + effect[shuffle]) - plain
    return np.where(reliance > NOISE, reliance, 0.0)


METHOD = Method(
    name="mlp",
    title="neural network",
    summary="A multilayer perceptron, with its weight decay chosen by validation",
    settings=MlpSettings,
    fit=fit,
    problems=("classification", "regression"),
)
