"""The old forms' values, as our forms take them. The fields' names are the same."""

from contextlib import suppress

ANALYSIS_OF_ACTION = {
    "search": "search",
    "advanced": "search",
    "fit": "fit",
    "fitbatch": "fit",
    "SBsearch": "sb-search",
    "SBfit": "sb-fit",
    "compare": "compare",
}
_LEAST = {"searchwidth": 1, "searchlevels": 0, "width": 1, "levels": 0}
_NEAREST_LAYOUT = {"bipartite": "Sugiyama", "GraphOpt": "Fruchterman-Reingold"}


def translated(sent: dict[str, str]) -> dict[str, str]:
    """A script's values, with OCCAM's defaults and its leniency about numbers and layouts."""
    values = {"searchtype": "all", "beam": "y"}
    values |= {name: value for name, value in sent.items() if value.strip()}
    for name, least in _LEAST.items():
        with suppress(KeyError, ValueError, OverflowError):  # the form says what is wrong
            values[name] = str(max(least, int(float(values[name]) + 0.5)))
    if "layout" in values:
        values["layout"] = _NEAREST_LAYOUT.get(values["layout"], values["layout"])
    if values.get("refmodel") == "specific":
        del values["refmodel"]
    else:
        values.pop("specificrefmodel", None)
    if values.get("action") == "fitbatch":
        values |= {"skipresiduals": "y", "skipivitables": "y"}
    return values
