"""How any report describes the data, and a model in words."""

from engine.data.dataset import Dataset
from engine.lattice.sets import members, union
from engine.lattice.system import Model, System
from engine.report.blocks import Column, Fact, Facts, Table

_MOST_NAMES = 10
_MOST_RELATIONS = 6


def data_facts(data: Dataset, entropy: float, of_ivs: float, of_dv: float) -> Facts:
    facts = [Fact("State Space Size", data.state_space)]
    if not data.function_values:
        facts.append(Fact("Sample Size", data.training.total))
        if data.test:
            facts.append(Fact("Sample Size (test)", data.test.total))
    facts.append(Fact("H(data)", entropy))
    others = [v.abbreviation for place, v in enumerate(data.variables) if place != data.dv]
    if data.dv is None:
        facts.append(Fact(f"Variables in use ({len(others)})", " ".join(others)))
    else:
        facts += [
            Fact("H(IV)", of_ivs),
            Fact("H(DV)", of_dv),
            # Rounded, so that exact independence shows as 0.
            Fact("T(IV:DV)", max(0.0, round(of_ivs + of_dv - entropy, 13))),
            Fact(f"IVs in use ({len(others)})", " ".join(others)),
            Fact("DV", data.variables[data.dv].abbreviation),
        ]
    return Facts("data", "Data", tuple(facts))


def variables_table(data: Dataset) -> Table:
    def role(place: int) -> str:
        return "variable" if data.dv is None else "dependent" if place == data.dv else "independent"

    return Table(
        "variables",
        "Variables",
        (
            Column("role", "Role"),
            Column("abbreviation", "Abbreviation"),
            Column("name", "Name"),
            Column("cardinality", "Cardinality", "integer"),
            Column("states", "States"),
        ),
        tuple(
            (role(place), v.abbreviation, v.name, v.cardinality, _listed(list(v.states), ", "))
            for place, v in enumerate(data.variables)
        ),
    )


def in_words(system: System, model: Model) -> str:
    """Such as "APOE and Education each predict CaseControl." """
    parts = sorted(model, key=members)
    alone = union(part for part in parts if part.bit_count() == 1)
    related = [part for part in parts if part.bit_count() > 1]

    def names(variables: int) -> str:
        return _listed([system.variables[place].name for place in members(variables)])

    if system.directed:
        dv = names(system.outcome)
        if not union(model):
            return f"{dv} is independent of the IVs."
        clauses = [f"{names(part)} together" for part in related]
        if not alone and len(related) == 1:
            return f"{clauses[0]} predict {dv}."
        if not related:
            return f"{names(alone)} {'each predict' if alone.bit_count() > 1 else 'predicts'} {dv}."
        if alone:
            clauses.append(names(alone) + (" each alone" if alone.bit_count() > 1 else " alone"))
        return f"{dv} is predicted by {_joined(clauses, '; by ', '; and by ', 'terms')}."

    if not related:
        return "All the variables are independent of each other."
    sentence = (
        f"Associations link {_joined([names(part) for part in related], '; ', '; and ', 'sets')}."
    )
    return sentence + (f" The model takes {names(alone)} as independent." if alone else "")


def _listed(names: list[str], last: str = " and ") -> str:
    if len(names) > _MOST_NAMES:
        return f"{', '.join(names[: _MOST_NAMES - 1])} and {len(names) - _MOST_NAMES + 1:,} more"
    return last.join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _joined(clauses: list[str], between: str, last: str, noun: str) -> str:
    if len(clauses) > _MOST_RELATIONS:
        hidden = len(clauses) - _MOST_RELATIONS + 1
        clauses = [*clauses[: _MOST_RELATIONS - 1], f"{hidden:,} more {noun}"]
    return last.join(filter(None, [between.join(clauses[:-1]), clauses[-1]]))
