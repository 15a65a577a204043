# Written by `make stubs` from the methods' declared settings.
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from glassmine.estimators.adapter import Classifier, Regressor

class ID3Classifier(Classifier):
    """The textbook tree: a branch for each value, chosen by information gain, and never pruned.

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
    min_leaf : default=1
        Fewest rows in at least two branches of a split.
    bins : default=5
        Most bins of a numeric input.
    softness : default=0.0
        Width of each numeric cut, in its input's standard deviations at the node. 0: hard cuts; 'cv':
        chosen by cross-validation.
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
        min_leaf: int = 1,
        bins: int = 5,
        softness: float | Literal["cv"] = 0.0,
        random_state: int = 0,
        costs: Mapping[Any, float] | None = None,
        positive: object = None,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...

class C45Classifier(Classifier):
    """A branch for each level, chosen by gain ratio, with pessimistic pruning and subtree raising.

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
    prune : default=True
        Whether to prune by estimated errors.
    raising : default=True
        Whether pruning may put a node's heaviest branch in its place.
    softness : default=0.0
        Width of each numeric cut, in its input's standard deviations at the node. 0: hard cuts; 'cv':
        chosen by cross-validation.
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
        prune: bool = True,
        raising: bool = True,
        softness: float | Literal["cv"] = 0.0,
        random_state: int = 0,
        costs: Mapping[Any, float] | None = None,
        positive: object = None,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...

class C45RulesClassifier(Classifier):
    """Short rules drawn from a C4.5 tree, ordered by class. The first that holds decides.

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
    prune : default=True
        Whether to prune by estimated errors.
    raising : default=True
        Whether pruning may put a node's heaviest branch in its place.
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
        prune: bool = True,
        raising: bool = True,
        random_state: int = 0,
        costs: Mapping[Any, float] | None = None,
        positive: object = None,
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
    winnow : default=False
        Whether to drop first the inputs that a trial tree can spare.
    soft_thresholds : default=False
        Whether a row near a numeric cut is shared between its two sides.
    softness : default=0.0
        Width of each numeric cut, in its input's standard deviations at the node. 0: hard cuts; 'cv':
        chosen by cross-validation.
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
        winnow: bool = False,
        soft_thresholds: bool = False,
        softness: float | Literal["cv"] = 0.0,
        random_state: int = 0,
        costs: Mapping[Any, float] | None = None,
        positive: object = None,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...

class C50RulesClassifier(Classifier):
    """Short rules drawn from a C5.0 tree. They may overlap, and then they vote.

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
    winnow : default=False
        Whether to drop first the inputs that a trial tree can spare.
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
        winnow: bool = False,
        random_state: int = 0,
        costs: Mapping[Any, float] | None = None,
        positive: object = None,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...

class C50BoostClassifier(Classifier):
    """C5.0 trees that vote, each grown on the errors of those before. Accurate, but not readable.

    Parameters
    ----------
    max_depth : default=None
        Most splits on any path.
    max_rules : default=None
        Most leaves of all the trees together.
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
    winnow : default=False
        Whether to drop first the inputs that a trial tree can spare.
    trials : default=10
        Most trees.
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
        winnow: bool = False,
        trials: int = 10,
        random_state: int = 0,
        costs: Mapping[Any, float] | None = None,
        positive: object = None,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...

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
    cp : default=0.001
        Share of the root's risk that a split must save.
    prune : default='cv'
        'cv': the one-standard-error tree; 'cp': the tree at `cp`; None: all that was grown.
    prune_folds : default=10
        Folds of the cross-validation that prunes.
    softness : default=0.0
        Width of each numeric cut, in its input's standard deviations at the node. 0: hard cuts; 'cv':
        chosen by cross-validation.
    surrogates : default=5
        Most stand-ins per split for a missing value.
    priors : default=None
        Class probabilities to assume, by class or 'equal'. Default: those of the data.
    criterion : default='gini'
        What a split of classes is scored by.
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
        cp: float = 0.001,
        prune: Literal["cv", "cp"] | None = "cv",
        prune_folds: int = 10,
        softness: float | Literal["cv"] = 0.0,
        surrogates: int = 5,
        priors: Literal["equal"] | dict[str, float] | None = None,
        criterion: Literal["gini", "entropy", "twoing"] = "gini",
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
    cp : default=0.001
        Share of the root's risk that a split must save.
    prune : default='cv'
        'cv': the one-standard-error tree; 'cp': the tree at `cp`; None: all that was grown.
    prune_folds : default=10
        Folds of the cross-validation that prunes.
    softness : default=0.0
        Width of each numeric cut, in its input's standard deviations at the node. 0: hard cuts; 'cv':
        chosen by cross-validation.
    surrogates : default=5
        Most stand-ins per split for a missing value.
    priors : default=None
        Class probabilities to assume, by class or 'equal'. Default: those of the data.
    criterion : default='gini'
        What a split of classes is scored by.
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
        cp: float = 0.001,
        prune: Literal["cv", "cp"] | None = "cv",
        prune_folds: int = 10,
        softness: float | Literal["cv"] = 0.0,
        surrogates: int = 5,
        priors: Literal["equal"] | dict[str, float] | None = None,
        criterion: Literal["gini", "entropy", "twoing"] = "gini",
        random_state: int = 0,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...

class SDRTreeRegressor(Regressor):
    """Regression with a branch for each level, split by the reduction of the standard deviation.

    Parameters
    ----------
    max_depth : default=30
        Most splits on any path.
    max_rules : default=None
        Most leaves or rules.
    first_split : default=None
        The input that the root must split on.
    min_split : default=10
        Fewest rows in a node that may be split.
    min_leaf : default=5
        Fewest rows in a leaf, or covered by a rule.
    cp : default=0.001
        Share of the root's risk that a split must save.
    prune : default='cv'
        'cv': the one-standard-error tree; 'cp': the tree at `cp`; None: all that was grown.
    prune_folds : default=10
        Folds of the cross-validation that prunes.
    softness : default=0.0
        Width of each numeric cut, in its input's standard deviations at the node. 0: hard cuts; 'cv':
        chosen by cross-validation.
    min_deviation : default=0.05
        Share of the root's standard deviation that a node needs to be split.
    min_variation : default=0.0
        Standard deviation, over the size of its mean, that a node needs to be split.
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
        min_split: int = 10,
        min_leaf: int = 5,
        cp: float = 0.001,
        prune: Literal["cv", "cp"] | None = "cv",
        prune_folds: int = 10,
        softness: float | Literal["cv"] = 0.0,
        min_deviation: float = 0.05,
        min_variation: float = 0.0,
        random_state: int = 0,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...

class CHAIDClassifier(Classifier):
    """Multiway splits on merged categories, each backed by a test of significance.

    Parameters
    ----------
    max_depth : default=5
        Most splits on any path.
    max_rules : default=None
        Most leaves or rules.
    first_split : default=None
        The input that the root must split on.
    min_split : default=None
        Fewest rows in a node that may be split. Default: twice `min_leaf`.
    min_leaf : default=None
        Fewest rows in a leaf. Default: 2% of the rows, from 5 to 50.
    alpha_split : default=0.05
        Largest p-value at which a node is split.
    across_inputs : default=True
        Whether `alpha_split` is divided by the number of inputs.
    bonferroni : default='groupings'
        What a p-value is multiplied by: the possible groupings, or nothing. With 'tests', exhaustive CHAID
        counts only the comparisons that it makes, too few for many levels.
    statistic : default='pearson'
        The chi-square for a target of unordered classes.
    bins : default=10
        Most bins of a numeric input.
    binning : default='nearest'
        Whether a cut goes in the gap nearest to its quantile, or the last gap not above it.
    sizes_first : default=True
        Whether `min_leaf` is applied before an input is chosen. If not, it can end a branch.
    softness : default=0.0
        Width of each numeric cut, in its input's standard deviations at the node. 0: hard cuts; 'cv':
        chosen by cross-validation.
    alpha_merge : default=0.05
        Largest p-value at which two groups stay apart.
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
        max_depth: int | None = 5,
        max_rules: int | None = None,
        first_split: str | None = None,
        min_split: int | None = None,
        min_leaf: int | None = None,
        alpha_split: float = 0.05,
        across_inputs: bool = True,
        bonferroni: Literal["groupings", "tests"] | None = "groupings",
        statistic: Literal["pearson", "likelihood"] = "pearson",
        bins: int = 10,
        binning: Literal["nearest", "below"] = "nearest",
        sizes_first: bool = True,
        softness: float | Literal["cv"] = 0.0,
        alpha_merge: float = 0.05,
        random_state: int = 0,
        costs: Mapping[Any, float] | None = None,
        positive: object = None,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...

class CHAIDRegressor(Regressor):
    """Multiway splits on merged categories, each backed by a test of significance.

    Parameters
    ----------
    max_depth : default=5
        Most splits on any path.
    max_rules : default=None
        Most leaves or rules.
    first_split : default=None
        The input that the root must split on.
    min_split : default=None
        Fewest rows in a node that may be split. Default: twice `min_leaf`.
    min_leaf : default=None
        Fewest rows in a leaf. Default: 2% of the rows, from 5 to 50.
    alpha_split : default=0.05
        Largest p-value at which a node is split.
    across_inputs : default=True
        Whether `alpha_split` is divided by the number of inputs.
    bonferroni : default='groupings'
        What a p-value is multiplied by: the possible groupings, or nothing. With 'tests', exhaustive CHAID
        counts only the comparisons that it makes, too few for many levels.
    statistic : default='pearson'
        The chi-square for a target of unordered classes.
    bins : default=10
        Most bins of a numeric input.
    binning : default='nearest'
        Whether a cut goes in the gap nearest to its quantile, or the last gap not above it.
    sizes_first : default=True
        Whether `min_leaf` is applied before an input is chosen. If not, it can end a branch.
    softness : default=0.0
        Width of each numeric cut, in its input's standard deviations at the node. 0: hard cuts; 'cv':
        chosen by cross-validation.
    alpha_merge : default=0.05
        Largest p-value at which two groups stay apart.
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
        max_depth: int | None = 5,
        max_rules: int | None = None,
        first_split: str | None = None,
        min_split: int | None = None,
        min_leaf: int | None = None,
        alpha_split: float = 0.05,
        across_inputs: bool = True,
        bonferroni: Literal["groupings", "tests"] | None = "groupings",
        statistic: Literal["pearson", "likelihood"] = "pearson",
        bins: int = 10,
        binning: Literal["nearest", "below"] = "nearest",
        sizes_first: bool = True,
        softness: float | Literal["cv"] = 0.0,
        alpha_merge: float = 0.05,
        random_state: int = 0,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...

class ExhaustiveCHAIDClassifier(Classifier):
    """CHAID that tries every stage of merging, and keeps the most significant.

    Parameters
    ----------
    max_depth : default=5
        Most splits on any path.
    max_rules : default=None
        Most leaves or rules.
    first_split : default=None
        The input that the root must split on.
    min_split : default=None
        Fewest rows in a node that may be split. Default: twice `min_leaf`.
    min_leaf : default=None
        Fewest rows in a leaf. Default: 2% of the rows, from 5 to 50.
    alpha_split : default=0.05
        Largest p-value at which a node is split.
    across_inputs : default=True
        Whether `alpha_split` is divided by the number of inputs.
    bonferroni : default='groupings'
        What a p-value is multiplied by: the possible groupings, or nothing. With 'tests', exhaustive CHAID
        counts only the comparisons that it makes, too few for many levels.
    statistic : default='pearson'
        The chi-square for a target of unordered classes.
    bins : default=10
        Most bins of a numeric input.
    binning : default='nearest'
        Whether a cut goes in the gap nearest to its quantile, or the last gap not above it.
    sizes_first : default=True
        Whether `min_leaf` is applied before an input is chosen. If not, it can end a branch.
    softness : default=0.0
        Width of each numeric cut, in its input's standard deviations at the node. 0: hard cuts; 'cv':
        chosen by cross-validation.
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
        max_depth: int | None = 5,
        max_rules: int | None = None,
        first_split: str | None = None,
        min_split: int | None = None,
        min_leaf: int | None = None,
        alpha_split: float = 0.05,
        across_inputs: bool = True,
        bonferroni: Literal["groupings", "tests"] | None = "groupings",
        statistic: Literal["pearson", "likelihood"] = "pearson",
        bins: int = 10,
        binning: Literal["nearest", "below"] = "nearest",
        sizes_first: bool = True,
        softness: float | Literal["cv"] = 0.0,
        random_state: int = 0,
        costs: Mapping[Any, float] | None = None,
        positive: object = None,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...

class ExhaustiveCHAIDRegressor(Regressor):
    """CHAID that tries every stage of merging, and keeps the most significant.

    Parameters
    ----------
    max_depth : default=5
        Most splits on any path.
    max_rules : default=None
        Most leaves or rules.
    first_split : default=None
        The input that the root must split on.
    min_split : default=None
        Fewest rows in a node that may be split. Default: twice `min_leaf`.
    min_leaf : default=None
        Fewest rows in a leaf. Default: 2% of the rows, from 5 to 50.
    alpha_split : default=0.05
        Largest p-value at which a node is split.
    across_inputs : default=True
        Whether `alpha_split` is divided by the number of inputs.
    bonferroni : default='groupings'
        What a p-value is multiplied by: the possible groupings, or nothing. With 'tests', exhaustive CHAID
        counts only the comparisons that it makes, too few for many levels.
    statistic : default='pearson'
        The chi-square for a target of unordered classes.
    bins : default=10
        Most bins of a numeric input.
    binning : default='nearest'
        Whether a cut goes in the gap nearest to its quantile, or the last gap not above it.
    sizes_first : default=True
        Whether `min_leaf` is applied before an input is chosen. If not, it can end a branch.
    softness : default=0.0
        Width of each numeric cut, in its input's standard deviations at the node. 0: hard cuts; 'cv':
        chosen by cross-validation.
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
        max_depth: int | None = 5,
        max_rules: int | None = None,
        first_split: str | None = None,
        min_split: int | None = None,
        min_leaf: int | None = None,
        alpha_split: float = 0.05,
        across_inputs: bool = True,
        bonferroni: Literal["groupings", "tests"] | None = "groupings",
        statistic: Literal["pearson", "likelihood"] = "pearson",
        bins: int = 10,
        binning: Literal["nearest", "below"] = "nearest",
        sizes_first: bool = True,
        softness: float | Literal["cv"] = 0.0,
        random_state: int = 0,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...

class QUESTClassifier(Classifier):
    """Binary splits on inputs chosen by tests, which do not favour those with many values.

    Parameters
    ----------
    max_depth : default=30
        Most splits on any path.
    max_rules : default=None
        Most leaves or rules.
    first_split : default=None
        The input that the root must split on.
    min_split : default=10
        Fewest rows in a node that may be split.
    min_leaf : default=5
        Fewest rows in a leaf, or covered by a rule.
    cp : default=0.001
        Share of the root's risk that a split must save.
    prune : default='cv'
        'cv': the one-standard-error tree; 'cp': the tree at `cp`; None: all that was grown.
    prune_folds : default=10
        Folds of the cross-validation that prunes.
    softness : default=0.0
        Width of each numeric cut, in its input's standard deviations at the node. 0: hard cuts; 'cv':
        chosen by cross-validation.
    surrogates : default=5
        Most stand-ins per split for a missing value.
    priors : default=None
        Class probabilities to assume, by class or 'equal'. Default: those of the data.
    alpha_split : default=0.05
        Largest p-value, times the number of tests, at which a node is split.
    sizes_first : default=True
        Whether `min_leaf` is applied before an input is chosen. If not, it can end a branch.
    score_levels : default='node'
        Whether a nominal input's levels are put in order at each node, or once on all rows.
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
        min_split: int = 10,
        min_leaf: int = 5,
        cp: float = 0.001,
        prune: Literal["cv", "cp"] | None = "cv",
        prune_folds: int = 10,
        softness: float | Literal["cv"] = 0.0,
        surrogates: int = 5,
        priors: Literal["equal"] | dict[str, float] | None = None,
        alpha_split: float = 0.05,
        sizes_first: bool = True,
        score_levels: Literal["node", "once"] = "node",
        random_state: int = 0,
        costs: Mapping[Any, float] | None = None,
        positive: object = None,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...

class SoftTreeClassifier(Classifier):
    """A small tree of learnt gates on several inputs at once, with smooth predictions.

    Parameters
    ----------
    max_depth : default=8
        Most splits on any path.
    max_rules : default=32
        Most leaves or rules.
    first_split : default=None
        The input that the root must split on.
    min_split : default=10
        Fewest rows in a node that may be split.
    min_leaf : default=5
        Fewest rows in a leaf, or covered by a rule.
    sparsity : default=None
        Lasso penalty on the gates; more leaves fewer terms. Default: chosen on held-out rows.
    max_levels : default=64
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
        max_depth: int | None = 8,
        max_rules: int | None = 32,
        first_split: str | None = None,
        min_split: int = 10,
        min_leaf: int = 5,
        sparsity: float | None = None,
        max_levels: int = 64,
        random_state: int = 0,
        costs: Mapping[Any, float] | None = None,
        positive: object = None,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...

class SoftTreeRegressor(Regressor):
    """A small tree of learnt gates on several inputs at once, with smooth predictions.

    Parameters
    ----------
    max_depth : default=8
        Most splits on any path.
    max_rules : default=32
        Most leaves or rules.
    first_split : default=None
        The input that the root must split on.
    min_split : default=10
        Fewest rows in a node that may be split.
    min_leaf : default=5
        Fewest rows in a leaf, or covered by a rule.
    sparsity : default=None
        Lasso penalty on the gates; more leaves fewer terms. Default: chosen on held-out rows.
    max_levels : default=64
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
        max_depth: int | None = 8,
        max_rules: int | None = 32,
        first_split: str | None = None,
        min_split: int = 10,
        min_leaf: int = 5,
        sparsity: float | None = None,
        max_levels: int = 64,
        random_state: int = 0,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...

class AQClassifier(Classifier):
    """Rules for each class, generalised from seed rows

    Parameters
    ----------
    noise : default=True
        Let rules cover some rows of other classes; otherwise they fit the rows exactly.
    w : default=0.25
        With noise: the weight of cover against precision in the quality Q.
    alpha : default=0.05
        Significance that a rule and each condition must reach; 1 tests nothing.
    max_star : default=5
        Complexes kept in a star.
    criteria : default=None
        The lexicographic evaluation, from quality, new, positives, negatives and selectors; otherwise
        quality (or new, without noise), then selectors.
    tolerances : default=()
        For each criterion, the share by which a complex may trail the best and go on.
    trim : default='general'
        Leave a rule general, or shrink its own conditions (minimal) or all (specific) to its rows.
    flexible : default=False
        Give a row that no rule covers to the nearest rule, rather than to the default.
    bins : default=None
        Equal shares into which a number is cut, besides the cuts between classes; otherwise the cube root
        of the rows, from 10 to 32.
    min_leaf : default=None
        Fewest rows covered by a rule; otherwise 2, or one in 2,000 of a larger table.
    max_rules : default=None
        Most leaves or rules.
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
        noise: bool = True,
        w: float = 0.25,
        alpha: float = 0.05,
        max_star: int = 5,
        criteria: tuple[Literal["quality", "new", "positives", "negatives", "selectors"], ...] | None = None,
        tolerances: tuple[float, ...] = (),
        trim: Literal["general", "minimal", "specific"] = "general",
        flexible: bool = False,
        bins: int | None = None,
        min_leaf: int | None = None,
        max_rules: int | None = None,
        random_state: int = 0,
        costs: Mapping[Any, float] | None = None,
        positive: object = None,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...

class CN2Classifier(Classifier):
    """Significant if-then rules, ordered or unordered

    Parameters
    ----------
    ordered : default=True
        A list in which the first rule that holds decides, or else rules for each class.
    quality : default='m-estimate'
        What a rule should maximise: m-estimate, laplace (1991) or entropy (1989).
    m : default=None
        Imagined average rows in the m-estimate, where more gives broader rules; otherwise the square root
        of the rows.
    alpha : default=0.025
        Significance that a rule and each condition must reach; 1 tests nothing.
    simplify : default=True
        Test each condition, regroup levels and drop misleading unordered rules.
    beam : default=10
        Complexes kept at each step of the search.
    max_length : default=6
        Most steps of the search, each adding a condition.
    bins : default=None
        Equal shares into which a number is cut, besides the cuts between classes; otherwise the cube root
        of the rows, from 10 to 32.
    min_leaf : default=None
        Fewest rows covered by a rule; otherwise 2, or one in 2,000 of a larger table.
    max_rules : default=None
        Most leaves or rules.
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
        ordered: bool = True,
        quality: Literal["m-estimate", "laplace", "entropy"] = "m-estimate",
        m: float | None = None,
        alpha: float = 0.025,
        simplify: bool = True,
        beam: int = 10,
        max_length: int = 6,
        bins: int | None = None,
        min_leaf: int | None = None,
        max_rules: int | None = None,
        random_state: int = 0,
        costs: Mapping[Any, float] | None = None,
        positive: object = None,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...

class CN4Classifier(Classifier):
    """CN2 with intervals, unknown values and costs of inputs

    Parameters
    ----------
    ordered : default=True
        A list in which the first rule that holds decides, or else rules for each class.
    quality : default='m-estimate'
        What a rule should maximise: m-estimate, laplace (1991) or entropy (1989).
    m : default=None
        Imagined average rows in the m-estimate, where more gives broader rules; otherwise the square root
        of the rows.
    alpha : default=0.025
        Significance that a rule and each condition must reach; 1 tests nothing.
    simplify : default=True
        Test each condition, regroup levels and drop misleading unordered rules.
    beam : default=10
        Complexes kept at each step of the search.
    max_length : default=6
        Most steps of the search, each adding a condition.
    bins : default=None
        Equal shares into which a number is cut, besides the cuts between classes; otherwise the cube root
        of the rows, from 10 to 32.
    min_leaf : default=None
        Fewest rows covered by a rule; otherwise 2, or one in 2,000 of a larger table.
    max_rules : default=None
        Most leaves or rules.
    unknown : default='value'
        An unknown cell is a `value` of its own, the most `common` one, a `fraction` of each or `any` that
        is asked for; `ignore` searches the complete rows only.
    input_costs : default=None
        What each input costs to measure, by name. Others are free.
    cost_weight : default=0.5
        How much the costs of inputs count, from 0 to 1.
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
        ordered: bool = True,
        quality: Literal["m-estimate", "laplace", "entropy"] = "m-estimate",
        m: float | None = None,
        alpha: float = 0.025,
        simplify: bool = True,
        beam: int = 10,
        max_length: int = 6,
        bins: int | None = None,
        min_leaf: int | None = None,
        max_rules: int | None = None,
        unknown: Literal["value", "ignore", "common", "fraction", "any"] = "value",
        input_costs: dict[str, float] | None = None,
        cost_weight: float = 0.5,
        random_state: int = 0,
        costs: Mapping[Any, float] | None = None,
        positive: object = None,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...

class ItruleClassifier(Classifier):
    """The most informative rules, by the J-measure

    Parameters
    ----------
    top : default=2000
        How many rules of highest J-measure to find.
    max_length : default=2
        Most conditions in a rule.
    select : default=True
        Keep only the rules that improve the predictions of those before them.
    subsumed : default=False
        Also list a rule whose J-measure is no higher than that of a more general one.
    bins : default=None
        Equal shares into which a number is cut; otherwise it is cut between classes.
    min_leaf : default=2
        Fewest rows in a leaf, or covered by a rule.
    max_rules : default=None
        Most leaves or rules.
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
        top: int = 2000,
        max_length: int = 2,
        select: bool = True,
        subsumed: bool = False,
        bins: int | None = None,
        min_leaf: int = 2,
        max_rules: int | None = None,
        random_state: int = 0,
        costs: Mapping[Any, float] | None = None,
        positive: object = None,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...

class ESODClassifier(Classifier):
    """Weighted rules whose evidence adds up (KEX)

    Parameters
    ----------
    max_length : default=1
        Most conditions in a rule.
    alpha : default=0.05
        Significance at which a validity differs from the composed weight.
    min_validity : default=0.0
        Least share of a rule's rows that are in its class, or outside it.
    guard : default=True
        Keep a rule only if it improves the fit of the rules so far.
    bins : default=None
        Equal shares into which a number is cut; otherwise it is cut between classes.
    min_leaf : default=5
        Fewest rows in a leaf, or covered by a rule.
    max_rules : default=None
        Most leaves or rules.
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
        max_length: int = 1,
        alpha: float = 0.05,
        min_validity: float = 0.0,
        guard: bool = True,
        bins: int | None = None,
        min_leaf: int = 5,
        max_rules: int | None = None,
        random_state: int = 0,
        costs: Mapping[Any, float] | None = None,
        positive: object = None,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...

class PittsburghClassifier(Classifier):
    """A decision list bred by a genetic algorithm

    Parameters
    ----------
    start : default='rows'
        The first generation: drawn from `rows`, `random`, a method's name, or rules as text, such as
        str(model).
    bins : default=16
        Equal shares into which a number is cut, besides the cuts between classes.
    min_leaf : default=None
        Fewest rows covered by a rule; otherwise 2, or one in 2,000 of a larger table.
    max_rules : default=None
        Most leaves or rules.
    fitness : default='accuracy'
        accuracy, precision, completeness or interestingness, or a weight for several of them.
    population : default=100
        Decision lists in a generation.
    generations : default=5000
        Most generations.
    patience : default=400
        Generations without progress before it stops.
    parsimony : default=None
        Rows that each condition must put right; otherwise 0.3 times the fourth root of the rows.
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
        start: str = "rows",
        bins: int = 16,
        min_leaf: int | None = None,
        max_rules: int | None = None,
        fitness: Literal["accuracy", "precision", "completeness", "interestingness"]
        | dict[Literal["accuracy", "precision", "completeness", "interestingness"], float] = "accuracy",
        population: int = 100,
        generations: int = 5000,
        patience: int = 400,
        parsimony: float | None = None,
        random_state: int = 0,
        costs: Mapping[Any, float] | None = None,
        positive: object = None,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...

class MichiganClassifier(Classifier):
    """Rules bred one by one (UCS), then compacted

    Parameters
    ----------
    start : default='rows'
        The first generation: drawn from `rows`, `random`, a method's name, or rules as text, such as
        str(model).
    bins : default=16
        Equal shares into which a number is cut, besides the cuts between classes.
    min_leaf : default=None
        Fewest rows covered by a rule; otherwise 2, or one in 2,000 of a larger table.
    max_rules : default=None
        Most leaves or rules.
    fitness : default='precision'
        accuracy, precision, completeness or interestingness, or a weight for several of them.
    population : default=2000
        Most rules, counting copies.
    presentations : default=None
        Rows presented; otherwise 30 times the table, from 10,000 to 300,000.
    power : default=10
        The power to which fitness is raised; lower suits noisy data.
    m : default=None
        Imagined average rows in the m-estimate, where more gives broader rules; otherwise the square root
        of the rows.
    alpha : default=0.1
        Significance that a rule and each condition must reach; 1 tests nothing.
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
        start: str = "rows",
        bins: int = 16,
        min_leaf: int | None = None,
        max_rules: int | None = None,
        fitness: Literal["accuracy", "precision", "completeness", "interestingness"]
        | dict[Literal["accuracy", "precision", "completeness", "interestingness"], float] = "precision",
        population: int = 2000,
        presentations: int | None = None,
        power: int = 10,
        m: float | None = None,
        alpha: float = 0.1,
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
        Training rows with a missing input: 'drop' them, 'impute' the input, or 'auto', which drops them if
        they are at most 5 % of the rows and ordinary in their target.
    reference : default=None
        By column, the level that the others are read against; otherwise the first.
    max_levels : default=100
        Most levels of an input that are told apart; rarer ones are pooled.
    inference : default='wald'
        'profile' gives profile-likelihood intervals and likelihood-ratio tests, by refitting.
    stepwise : default=None
        Select inputs step by step, by 'aic', 'bic' or 'p' (in at 0.05, out at 0.1).
    direction : default='both'
        Of stepwise selection: 'both' starts from all inputs and 'forward' from none, and either may step
        back; 'backward' only removes.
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
        inference: Literal["wald", "profile"] = "wald",
        stepwise: Literal["aic", "bic", "p"] | None = None,
        direction: Literal["both", "backward", "forward"] = "both",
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
        Training rows with a missing input: 'drop' them, 'impute' the input, or 'auto', which drops them if
        they are at most 5 % of the rows and ordinary in their target.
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

class PerceptronClassifier(Classifier):
    """Rosenblatt's unit, which learns from its mistakes; averaged if it does not converge

    Parameters
    ----------
    incomplete : default='auto'
        Training rows with a missing input: 'drop' them, 'impute' the input, or 'auto', which drops them if
        they are at most 5 % of the rows and ordinary in their target.
    reference : default=None
        By column, the level that the others are read against; otherwise the first.
    max_levels : default=100
        Most levels of an input that are told apart; rarer ones are pooled.
    epochs : default=None
        Most passes over the rows; otherwise 1,000, and fewer on a large table.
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
        epochs: int | None = None,
        random_state: int = 0,
        costs: Mapping[Any, float] | None = None,
        positive: object = None,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...

class AdalineClassifier(Classifier):
    """Widrow and Hoff's unit, trained by the delta rule

    Parameters
    ----------
    incomplete : default='auto'
        Training rows with a missing input: 'drop' them, 'impute' the input, or 'auto', which drops them if
        they are at most 5 % of the rows and ordinary in their target.
    reference : default=None
        By column, the level that the others are read against; otherwise the first.
    max_levels : default=100
        Most levels of an input that are told apart; rarer ones are pooled.
    epochs : default=None
        Most passes over the rows; otherwise 1,000, and fewer on a large table.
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
        epochs: int | None = None,
        random_state: int = 0,
        costs: Mapping[Any, float] | None = None,
        positive: object = None,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...

class HebbClassifier(Classifier):
    """Weights that are the inputs' correlations with the class, or Oja's principal component

    Parameters
    ----------
    incomplete : default='auto'
        Training rows with a missing input: 'drop' them, 'impute' the input, or 'auto', which drops them if
        they are at most 5 % of the rows and ordinary in their target.
    reference : default=None
        By column, the level that the others are read against; otherwise the first.
    max_levels : default=100
        Most levels of an input that are told apart; rarer ones are pooled.
    rule : default='hebb'
        hebb: one pass with the classes; oja: the first principal component, without them.
    epochs : default=None
        Most passes over the rows; otherwise 1,000, and fewer on a large table.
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
        rule: Literal["hebb", "oja"] = "hebb",
        epochs: int | None = None,
        random_state: int = 0,
        costs: Mapping[Any, float] | None = None,
        positive: object = None,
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
    sparsity : default=0.0
        Penalty that prunes whole inputs, against the summed loss; try 5.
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
        sparsity: float = 0.0,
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
    sparsity : default=0.0
        Penalty that prunes whole inputs, against the summed loss; try 5.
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
        sparsity: float = 0.0,
        max_levels: int = 100,
        random_state: int = 0,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...

class RBFClassifier(Classifier):
    """Gaussian units at k-means centres, with a penalised output layer

    Parameters
    ----------
    centres : default=None
        About how many Gaussian units; otherwise suited to the rows and classes.
    spread : default=None
        A unit's width, in distances to its nearest centres; otherwise 0.5, 1, 2 or 4.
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
        centres: int | None = None,
        spread: float | None = None,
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

class RBFRegressor(Regressor):
    """Gaussian units at k-means centres, with a penalised output layer

    Parameters
    ----------
    centres : default=None
        About how many Gaussian units; otherwise suited to the rows and classes.
    spread : default=None
        A unit's width, in distances to its nearest centres; otherwise 0.5, 1, 2 or 4.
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
        centres: int | None = None,
        spread: float | None = None,
        max_levels: int = 100,
        random_state: int = 0,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...

class SOMClassifier(Classifier):
    """A Kohonen map whose units are labelled with the classes of their rows

    Parameters
    ----------
    rows : default=None
        Rows of units; otherwise about 5√n units, at most 400.
    columns : default=None
        Columns of units; otherwise suited to the table.
    topology : default='hexagonal'
        hexagonal or square units.
    epochs : default=20
        Steps in which the neighbourhood shrinks.
    radius : default=0.7
        The neighbourhood's last radius. Less fits closer; more keeps order.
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
        rows: int | None = None,
        columns: int | None = None,
        topology: Literal["hexagonal", "square"] = "hexagonal",
        epochs: int = 20,
        radius: float = 0.7,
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

class MLPRulesClassifier(Classifier):
    """A few rules that imitate a neural network, with their measured fidelity to it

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
    sparsity : default=0.0
        Penalty that prunes whole inputs, against the summed loss; try 5.
    max_levels : default=100
        Most levels of an input that are told apart; rarer ones are pooled.
    max_rules : default=8
        Most leaves or rules.
    intervals : default=4
        For a numeric target: how many equally filled intervals to tell apart, or their cuts.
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
        sparsity: float = 0.0,
        max_levels: int = 100,
        max_rules: int | None = 8,
        intervals: int | tuple[float, ...] = 4,
        random_state: int = 0,
        costs: Mapping[Any, float] | None = None,
        positive: object = None,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...

class MLPRulesRegressor(Regressor):
    """A few rules that imitate a neural network, with their measured fidelity to it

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
    sparsity : default=0.0
        Penalty that prunes whole inputs, against the summed loss; try 5.
    max_levels : default=100
        Most levels of an input that are told apart; rarer ones are pooled.
    max_rules : default=8
        Most leaves or rules.
    intervals : default=4
        For a numeric target: how many equally filled intervals to tell apart, or their cuts.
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
        sparsity: float = 0.0,
        max_levels: int = 100,
        max_rules: int | None = 8,
        intervals: int | tuple[float, ...] = 4,
        random_state: int = 0,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...

class ANFISClassifier(Classifier):
    """Fuzzy rules with linear conclusions and tuned bell-shaped sets

    Parameters
    ----------
    sets : default=2
        Fuzzy sets of each input.
    max_inputs : default=8
        Most inputs that the rules may use.
    max_rules : default=64
        Most leaves or rules.
    epochs : default=100
        Most steps of tuning the sets.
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
        sets: int = 2,
        max_inputs: int = 8,
        max_rules: int | None = 64,
        epochs: int = 100,
        random_state: int = 0,
        costs: Mapping[Any, float] | None = None,
        positive: object = None,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...

class ANFISRegressor(Regressor):
    """Fuzzy rules with linear conclusions and tuned bell-shaped sets

    Parameters
    ----------
    sets : default=2
        Fuzzy sets of each input.
    max_inputs : default=8
        Most inputs that the rules may use.
    max_rules : default=64
        Most leaves or rules.
    epochs : default=100
        Most steps of tuning the sets.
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
        sets: int = 2,
        max_inputs: int = 8,
        max_rules: int | None = 64,
        epochs: int = 100,
        random_state: int = 0,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...

class NEFCLASSClassifier(Classifier):
    """A few fuzzy rules in words, with tuned membership functions

    Parameters
    ----------
    sets : default=3
        Fuzzy sets of each input.
    max_inputs : default=12
        Most inputs that the rules may use.
    rules_per_class : default=3
        Rules of each class before pruning.
    max_rules : default=None
        Most leaves or rules.
    epochs : default=30
        Steps of tuning the sets, each time.
    sum_to_one : default=False
        Keep the degrees of each input's sets adding up to 1.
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
        sets: int = 3,
        max_inputs: int = 12,
        rules_per_class: int = 3,
        max_rules: int | None = None,
        epochs: int = 30,
        sum_to_one: bool = False,
        random_state: int = 0,
        costs: Mapping[Any, float] | None = None,
        positive: object = None,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...

class FAMClassifier(Classifier):
    """A table of fuzzy rules on a few chosen inputs, learnt as by Wang and Mendel

    Parameters
    ----------
    sets : default=5
        Fuzzy sets of each input.
    max_inputs : default=5
        Most inputs that the rules may use.
    max_rules : default=200
        Most leaves or rules.
    min_leaf : default=2
        Fewest rows in a leaf, or covered by a rule.
    conclusion : default='mean'
        What a rule concludes: the 'mean' of its rows, or the set of the 'strongest' one.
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
        sets: int = 5,
        max_inputs: int = 5,
        max_rules: int | None = 200,
        min_leaf: int = 2,
        conclusion: Literal["mean", "strongest"] = "mean",
        random_state: int = 0,
        costs: Mapping[Any, float] | None = None,
        positive: object = None,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...

class FAMRegressor(Regressor):
    """A table of fuzzy rules on a few chosen inputs, learnt as by Wang and Mendel

    Parameters
    ----------
    sets : default=5
        Fuzzy sets of each input.
    max_inputs : default=5
        Most inputs that the rules may use.
    max_rules : default=200
        Most leaves or rules.
    min_leaf : default=2
        Fewest rows in a leaf, or covered by a rule.
    conclusion : default='mean'
        What a rule concludes: the 'mean' of its rows, or the set of the 'strongest' one.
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
        sets: int = 5,
        max_inputs: int = 5,
        max_rules: int | None = 200,
        min_leaf: int = 2,
        conclusion: Literal["mean", "strongest"] = "mean",
        random_state: int = 0,
        weights: str | None = None,
        exclude: Sequence[str] | None = None,
        types: Mapping[str, Any] | None = None,
        prepare: Sequence[Any] | None = None,
        n_jobs: int | None = None,
    ) -> None: ...
