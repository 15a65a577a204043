"""Findings, and the account of a search, as sentences."""

from collections.abc import Mapping, Sequence

import msgspec

from glassmine.base.words import amount, counted, joined, rounded
from glassmine.logic.fourfold import FourFold

_MOST_CATEGORIES = 8  # named in the sentence about a histogram

_CORRECTIONS = {
    "layered": "a layered Bonferroni correction",
    "bonferroni": "Bonferroni's correction",
    "tarone": "Tarone's correction",
    "lamp": "the LAMP correction",
}
_REASONS = {
    "chance": "that could be chance",
    "unproductive": "not clearly better than a shorter rule",
    "no_better": "no better than a shorter rule",
    "same_cover": "with a literal that changes nothing",
    "same_table": "with the same counts as a shorter rule",
    "implied": "that follow from another rule",
    "variants": "about much the same rows as a rule that is shown",
    "weaker": "weaker than those shown",
    "filtered": "removed by a filter",
}


class Account(msgspec.Struct, frozen=True, omit_defaults=True):
    """How a result came about. ``hidden`` counts, by reason, the true rules that were met and are not shown.

    ``space`` is the number of rules that the task allows, if it has one, and ``counted`` the number whose
    rows were counted; bounds ruled out the rest.
    """

    space: float | None = None
    counted: int = 0
    longest: int = 0
    correction: str | None = None
    alpha: float = 0.05
    hidden: dict[str, int] = {}
    cut_short: str | None = None
    remarks: tuple[str, ...] = ()
    retest: str | None = None


def size(count: float) -> str:
    return f"{count:,.0f}" if count < 1e15 else f"{count:.1e}"


def summary(account: Account) -> str:
    parts = []
    if account.cut_short:
        parts.append(f"The search was cut short, so rules are missing: {account.cut_short}.")
    if account.space is not None:
        tested = f"Tested {size(account.space)} possible rules of up to {counted(account.longest, 'literal')}"
        if account.cut_short:
            tested = f"Counted {account.counted:,} of {size(account.space)} possible rules"
        parts.append(f"{tested}{_correction(account)}.")
    if account.hidden:
        reasons = [f"{account.hidden[key]:,} {why}" for key, why in _REASONS.items() if key in account.hidden]
        parts.append(f"Hidden: {joined(reasons)}.")
    return " ".join([*parts, *account.remarks, *filter(None, [account.retest])])


def _correction(account: Account) -> str:
    level = f"{100 * account.alpha:g}%"
    if account.correction is None:
        return ", with no correction: some of those found may be chance"
    if account.correction == "fdr":
        return f", keeping the false discovery rate under {level} (Benjamini and Yekutieli)"
    if account.correction == "holdout":
        return f" on half the rows, then the best on the other half with Holm's correction at {level}"
    return f", with {_CORRECTIONS[account.correction]}, which keeps the chance of showing any fluke under {level}"


def sentence(
    procedure: str,
    texts: Mapping[str, str],
    axes: Mapping[str, tuple[str, Sequence[str]]],
    cells: Sequence[float],
    values: Mapping[str, float],
) -> str:
    condition = texts.get("condition", "always")
    among = "" if condition == "always" else f"among rows where {condition}: "
    if procedure == "itemsets":
        text = f"{counted(cells[0], 'basket')} ({_share(values['support'], 1)}) with {texts['items']}"
    elif procedure == "associations":
        t = FourFold(*cells)
        text = (
            f"of {counted(t.cover, 'basket')} with {texts['antecedent']}, {amount(t.a)} ({_share(t.a, t.cover)}) "
            f"also hold {texts['succedent']}, against {_share(t.a + t.c, t.total)} of all baskets"
        )
    elif procedure == "4ft":
        t = FourFold(*cells)
        text = (
            f"{among}{_when(texts['antecedent'])}{texts['succedent']} in {_part(t)}, "
            f"against {_share(t.a + t.c, t.total)} overall"
        )
    elif procedure == "sd4ft":
        second = f"where {texts['second_set']}" if "second_set" in texts else "elsewhere"
        text = (
            f"{among}{_when(texts['antecedent'])}{texts['succedent']} in {_part(FourFold(*cells[:4]))} "
            f"where {texts['first_set']}, but in {_part(FourFold(*cells[4:]))} {second}"
        )
    elif procedure == "kl":
        text = (
            f"{among}{axes['target'][0]} goes with {axes['versus'][0]} in {counted(sum(cells), 'row')} "
            f"(Kendall's tau {values['kendall']:.2f}, chi-square {rounded(values['chi_square'], 3)})"
        )
    else:
        opening = among + _when(texts["antecedent"]) if procedure == "uic" else _when(condition)
        text = opening + _histogram(*axes["target"], cells)
    if "degree" in values:
        text += f"; true to degree {values['degree']:.2f}"
    return f"{text[0].upper()}{text[1:]}."


def _when(cedent: str) -> str:
    return "on the whole, " if cedent == "always" else f"when {cedent}, "


def _share(part: float, whole: float) -> str:
    if not whole:
        return "none"
    share = part / whole
    return (
        f"{share:.0%}"
        if share in (0, 1) or 0.095 <= share < 0.99
        else f"{share:.{1 + (min(share, 1 - share) < 0.001)}%}"
    )


def _part(table: FourFold) -> str:
    return f"{amount(table.a)} of {counted(table.cover, 'row')} ({_share(table.a, table.cover)})"


def _histogram(column: str, labels: Sequence[str], cells: Sequence[float]) -> str:
    h, g = cells[: len(labels)], cells[len(labels) :]
    telling = sorted(range(len(h)), key=lambda k: -abs(h[k] * sum(g) - g[k] * sum(h)))[:_MOST_CATEGORIES]
    shares = [
        f"{labels[k]} in {_share(h[k], sum(h))} (overall {_share(g[k], sum(g))})" for k in sorted(telling)
    ]
    return f"{column} is {joined(shares)} of {counted(sum(h), 'row')}"
