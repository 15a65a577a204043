"""Mined rules: the WHERE clause of one, and association rules or itemsets as a PMML AssociationModel."""

from glassmine.base.errors import GlassmineError
from glassmine.base.words import counted
from glassmine.export.pmml_text import document, element, typed
from glassmine.export.where import where
from glassmine.learners.guha.found import Found
from glassmine.logic.condition import all_of, any_of, conditions

MOST_RULES = 500_000


def finding_where(found: Found, i: int, dialect: str) -> str:
    """The rows that rule ``i`` covers. A fuzzy condition counts where its degree is over a half."""
    if found.of_baskets and not found.fields:
        raise GlassmineError(
            "These rules are about lists of items, not a table's rows. See `rows` for the baskets of one."
        )
    formulas = {role: cedents.formula(i) for role, cedents in found.cedents.items()}
    parts = [formulas[role] for role in ("condition", "antecedent", "items") if role in formulas]
    if "second_set" in formulas:
        parts.append(any_of([formulas["first_set"], formulas["second_set"]]))
    tested = {condition.column for part in parts for condition in conditions(part)}
    if found.making is not None and found.making.leading_to(tested).chain.transforms:
        raise GlassmineError(
            "This rule is about rows or columns that `prepare` made, so no plain condition selects its rows. "
            "See `rows` for them."
        )
    return where(all_of(parts), found.fields, dialect)


def findings_pmml(found: Found) -> str:
    """Its output ``recommendation`` is the consequent of the most confident rule that adds to a basket."""
    if not found.of_baskets:
        raise GlassmineError(
            "PMML's association rules join items, and cannot hold the intervals, sets and quantifiers of GUHA. "
            "Save these findings as a table, or ask for a rule's WHERE clause."
        )
    if len(found) > MOST_RULES:
        raise GlassmineError(
            f"{counted(len(found), 'rule')} are too many for one PMML file. Keep at most {MOST_RULES:,}."
        )
    items: dict[str, int] = {}
    sets: dict[tuple[int, ...], int] = {}
    sides = {}
    for role, cedents in found.cedents.items():
        members = (
            tuple(items.setdefault(str(item), len(items) + 1) for (item,) in cedents.clauses(i))
            for i in range(len(found))
        )
        sides[role] = [sets.setdefault(own, len(sets) + 1) for own in members]
    support = found.column("support").tolist()
    supports, rules, confidence = dict(zip(sides.get("items", ()), support, strict=False)), [], [0.0]
    if found.four_fold:
        confidence, lift = (found.column(name).tolist() for name in ("confidence", "lift"))
        rows = zip(sides["antecedent"], sides["succedent"], support, confidence, lift, strict=True)
        rules = [
            element(
                "AssociationRule",
                id=number,
                antecedent=left,
                consequent=right,
                support=s,
                confidence=c,
                lift=gain,
            )
            for number, (left, right, s, c, gain) in enumerate(rows, 1)
        ]
    model = element(
        "AssociationModel",
        element(
            "MiningSchema",
            element("MiningField", name="basket", usageType="group"),
            element("MiningField", name="item"),
        ),
        element(
            "Output",
            element(
                "OutputField",
                name="recommendation",
                feature="consequent",
                algorithm="exclusiveRecommendation",
                rankBasis="confidence",
                **typed("text"),
            ),
        ),
        *(element("Item", id=number, value=item) for item, number in items.items()),
        *(
            element(
                "Itemset",
                *(element("ItemRef", itemRef=item) for item in own),
                id=number,
                support=supports.get(number),
            )
            for own, number in sets.items()
        ),
        *rules,
        functionName="associationRules",
        numberOfTransactions=found.n_rows,
        minimumSupport=min(support, default=0.0),
        minimumConfidence=min(confidence, default=0.0),
        numberOfItems=len(items),
        numberOfItemsets=len(sets),
        numberOfRules=len(rules),
    )
    return document(
        "association rules",
        [element("DataField", name=name, **typed("text")) for name in ("basket", "item")],
        model,
    )
