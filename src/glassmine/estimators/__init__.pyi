# Written by `make stubs` from the methods' declared settings.
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from glassmine.estimators.adapter import Classifier, Regressor

class CARTClassifier(Classifier):
    """Binary splits with surrogates for missing values, pruned by cross-validation.

    Parameters
    ----------
    max_depth : default=30
        Most splits on any path.
    max_rules : default=None
        Most leaves or rules.
    first_split : default=None
        The input that the root must split on.
    min_split : default=20
        Fewest rows in a node that may be split.
    min_leaf : default=7
        Fewest rows in a leaf, or covered by a rule.
    criterion : default='gini'
        What a split of classes is scored by.
    cp : default=0.001
        Share of the root's risk that a split must save.
    prune : default='cv'
        'cv': the one-standard-error tree; 'cp': the tree at `cp`; None: all that was grown.
    folds : default=10
        Folds of the cross-validation that prunes.
    surrogates : default=5
        Most stand-ins per split for a missing value.
    priors : default=None
        Class probabilities to assume, by class or 'equal'. Default: those of the data.
    random_state : default=0
        Seed of every random step.
    costs : default=None
        The cost of each (actual, predicted) mistake.
    positive : default=None
        The class of interest. The default is the rarest.
    weights : default=None
        The column of X that holds each row's weight.
    exclude : default=None
        Columns of X to leave out.
    types : default=None
        Column types, as for ``gm.read``.
    prepare : default=None
        Preparation steps, from ``gm.steps``.
    n_jobs : default=None
        Threads to use. The default is every core.
    """

    def __init__(
        self,
        *,
        max_depth: int | None = 30,
        max_rules: int | None = None,
        first_split: str | None = None,
        min_split: int = 20,
        min_leaf: int = 7,
        criterion: Literal["gini", "entropy", "twoing"] = "gini",
        cp: float = 0.001,
        prune: Literal["cv", "cp"] | None = "cv",
        folds: int = 10,
        surrogates: int = 5,
        priors: Literal["equal"] | dict[str, float] | None = None,
        random_state: int = 0,
        costs: Mapping[Any, float] | None = None,
        positive: object = None,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...

class CARTRegressor(Regressor):
    """Binary splits with surrogates for missing values, pruned by cross-validation.

    Parameters
    ----------
    max_depth : default=30
        Most splits on any path.
    max_rules : default=None
        Most leaves or rules.
    first_split : default=None
        The input that the root must split on.
    min_split : default=20
        Fewest rows in a node that may be split.
    min_leaf : default=7
        Fewest rows in a leaf, or covered by a rule.
    criterion : default='gini'
        What a split of classes is scored by.
    cp : default=0.001
        Share of the root's risk that a split must save.
    prune : default='cv'
        'cv': the one-standard-error tree; 'cp': the tree at `cp`; None: all that was grown.
    folds : default=10
        Folds of the cross-validation that prunes.
    surrogates : default=5
        Most stand-ins per split for a missing value.
    priors : default=None
        Class probabilities to assume, by class or 'equal'. Default: those of the data.
    random_state : default=0
        Seed of every random step.
    weights : default=None
        The column of X that holds each row's weight.
    exclude : default=None
        Columns of X to leave out.
    types : default=None
        Column types, as for ``gm.read``.
    prepare : default=None
        Preparation steps, from ``gm.steps``.
    n_jobs : default=None
        Threads to use. The default is every core.
    """

    def __init__(
        self,
        *,
        max_depth: int | None = 30,
        max_rules: int | None = None,
        first_split: str | None = None,
        min_split: int = 20,
        min_leaf: int = 7,
        criterion: Literal["gini", "entropy", "twoing"] = "gini",
        cp: float = 0.001,
        prune: Literal["cv", "cp"] | None = "cv",
        folds: int = 10,
        surrogates: int = 5,
        priors: Literal["equal"] | dict[str, float] | None = None,
        random_state: int = 0,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...

class C50Classifier(Classifier):
    """Multiway splits by gain ratio, with grouped levels and pessimistic pruning.

    Parameters
    ----------
    max_depth : default=None
        Most splits on any path.
    max_rules : default=None
        Most leaves or rules.
    first_split : default=None
        The input that the root must split on.
    min_split : default=2
        Fewest rows in a node that may be split.
    min_leaf : default=2
        Fewest rows in at least two branches of a split.
    confidence : default=0.25
        Confidence level of pruning. A lower one prunes more.
    subsets : default=True
        Whether a branch may hold several levels of an input.
    global_pruning : default=True
        Whether to prune the tree as a whole once more.
    random_state : default=0
        Seed of every random step.
    costs : default=None
        The cost of each (actual, predicted) mistake.
    positive : default=None
        The class of interest. The default is the rarest.
    weights : default=None
        The column of X that holds each row's weight.
    exclude : default=None
        Columns of X to leave out.
    types : default=None
        Column types, as for ``gm.read``.
    prepare : default=None
        Preparation steps, from ``gm.steps``.
    n_jobs : default=None
        Threads to use. The default is every core.
    """

    def __init__(
        self,
        *,
        max_depth: int | None = None,
        max_rules: int | None = None,
        first_split: str | None = None,
        min_split: int = 2,
        min_leaf: int = 2,
        confidence: float = 0.25,
        subsets: bool = True,
        global_pruning: bool = True,
        random_state: int = 0,
        costs: Mapping[Any, float] | None = None,
        positive: object = None,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...

class LogisticClassifier(Classifier):
    """Odds ratios with intervals and p-values, for two classes or more

    Parameters
    ----------
    incomplete : default='auto'
        Training rows with a missing input: 'drop' them, 'impute' the input, or 'auto', which drops them if they are at most 5 % of the rows and ordinary in their target.
    reference : default=None
        By column, the level that the others are read against; otherwise the first.
    max_levels : default=100
        Most levels of an input that are told apart; rarer ones are pooled.
    random_state : default=0
        Seed of every random step.
    costs : default=None
        The cost of each (actual, predicted) mistake.
    positive : default=None
        The class of interest. The default is the rarest.
    weights : default=None
        The column of X that holds each row's weight.
    exclude : default=None
        Columns of X to leave out.
    types : default=None
        Column types, as for ``gm.read``.
    prepare : default=None
        Preparation steps, from ``gm.steps``.
    n_jobs : default=None
        Threads to use. The default is every core.
    """

    def __init__(
        self,
        *,
        incomplete: Literal["auto", "drop", "impute"] = "auto",
        reference: dict[str, str | bool | int | float] | None = None,
        max_levels: int = 100,
        random_state: int = 0,
        costs: Mapping[Any, float] | None = None,
        positive: object = None,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...

class LinearRegressor(Regressor):
    """Least squares, with intervals and p-values

    Parameters
    ----------
    incomplete : default='auto'
        Training rows with a missing input: 'drop' them, 'impute' the input, or 'auto', which drops them if they are at most 5 % of the rows and ordinary in their target.
    reference : default=None
        By column, the level that the others are read against; otherwise the first.
    max_levels : default=100
        Most levels of an input that are told apart; rarer ones are pooled.
    random_state : default=0
        Seed of every random step.
    weights : default=None
        The column of X that holds each row's weight.
    exclude : default=None
        Columns of X to leave out.
    types : default=None
        Column types, as for ``gm.read``.
    prepare : default=None
        Preparation steps, from ``gm.steps``.
    n_jobs : default=None
        Threads to use. The default is every core.
    """

    def __init__(
        self,
        *,
        incomplete: Literal["auto", "drop", "impute"] = "auto",
        reference: dict[str, str | bool | int | float] | None = None,
        max_levels: int = 100,
        random_state: int = 0,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...

class MLPClassifier(Classifier):
    """A multilayer perceptron, with its weight decay chosen by validation

    Parameters
    ----------
    hidden : default=None
        Units in each hidden layer, as 5 or 64,32; otherwise one layer sized to the table.
    transfer : default='relu'
        The hidden units: relu, logistic, tanh, gaussian, linear or piecewise.
    decay : default=None
        Penalty on squared weights against the summed loss; otherwise chosen by validation.
    solver : default='auto'
        lbfgs, adam or momentum; auto is lbfgs up to 3,000 rows, then adam.
    max_iter : default=None
        Most iterations of lbfgs (1,000), or the epochs of the others (suited to the table).
    starts : default=3
        Random starts of lbfgs; the best is kept.
    learning_rate : default=None
        First step size of adam (0.01) or momentum (0.1).
    batch_size : default=128
        Rows in a step of adam or momentum.
    max_levels : default=100
        Most levels of an input that are told apart; rarer ones are pooled.
    random_state : default=0
        Seed of every random step.
    costs : default=None
        The cost of each (actual, predicted) mistake.
    positive : default=None
        The class of interest. The default is the rarest.
    weights : default=None
        The column of X that holds each row's weight.
    exclude : default=None
        Columns of X to leave out.
    types : default=None
        Column types, as for ``gm.read``.
    prepare : default=None
        Preparation steps, from ``gm.steps``.
    n_jobs : default=None
        Threads to use. The default is every core.
    """

    def __init__(
        self,
        *,
        hidden: int | tuple[int, ...] | str | None = None,
        transfer: Literal["relu", "logistic", "tanh", "gaussian", "linear", "piecewise"] = "relu",
        decay: float | None = None,
        solver: Literal["auto", "lbfgs", "adam", "momentum"] = "auto",
        max_iter: int | None = None,
        starts: int = 3,
        learning_rate: float | None = None,
        batch_size: int = 128,
        max_levels: int = 100,
        random_state: int = 0,
        costs: Mapping[Any, float] | None = None,
        positive: object = None,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...

class MLPRegressor(Regressor):
    """A multilayer perceptron, with its weight decay chosen by validation

    Parameters
    ----------
    hidden : default=None
        Units in each hidden layer, as 5 or 64,32; otherwise one layer sized to the table.
    transfer : default='relu'
        The hidden units: relu, logistic, tanh, gaussian, linear or piecewise.
    decay : default=None
        Penalty on squared weights against the summed loss; otherwise chosen by validation.
    solver : default='auto'
        lbfgs, adam or momentum; auto is lbfgs up to 3,000 rows, then adam.
    max_iter : default=None
        Most iterations of lbfgs (1,000), or the epochs of the others (suited to the table).
    starts : default=3
        Random starts of lbfgs; the best is kept.
    learning_rate : default=None
        First step size of adam (0.01) or momentum (0.1).
    batch_size : default=128
        Rows in a step of adam or momentum.
    max_levels : default=100
        Most levels of an input that are told apart; rarer ones are pooled.
    random_state : default=0
        Seed of every random step.
    weights : default=None
        The column of X that holds each row's weight.
    exclude : default=None
        Columns of X to leave out.
    types : default=None
        Column types, as for ``gm.read``.
    prepare : default=None
        Preparation steps, from ``gm.steps``.
    n_jobs : default=None
        Threads to use. The default is every core.
    """

    def __init__(
        self,
        *,
        hidden: int | tuple[int, ...] | str | None = None,
        transfer: Literal["relu", "logistic", "tanh", "gaussian", "linear", "piecewise"] = "relu",
        decay: float | None = None,
        solver: Literal["auto", "lbfgs", "adam", "momentum"] = "auto",
        max_iter: int | None = None,
        starts: int = 3,
        learning_rate: float | None = None,
        batch_size: int = 128,
        max_levels: int = 100,
        random_state: int = 0,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...
