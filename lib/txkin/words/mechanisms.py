"""Groups that are fitted together, in plain words."""

import pandas as pd

from txkin.rules import AIC_CUT, LEVEL
from txkin.words.findings import Findings, Mechanisms
from txkin.words.fit import chi_squared, estimate_columns, label, most
from txkin.words.layout import Parts
from txkin.words.numbers import listed

METHODS = (
    "Groups were fitted jointly, with all but the stated rates shared. That restriction was tested "
    f"by likelihood ratio, and choices of rates within {AIC_CUT:g} of the best AIC were kept."
)


def verdict(found: Mechanisms) -> str:
    """Returns which rates differ between the groups, and whether those are enough."""
    rates, test = listed(found.tested.split("+")), chi_squared(found.restriction)
    if found.restriction["p_value"] < LEVEL:
        best = " That is the best of the choices tried." * int(found.table["asked"].sum() > 1)
        return (
            f"No change in a rate is claimed, because the groups differ in more than {rates} "
            f"({test}).{best}"
        )
    if "none" in found.plausible:
        return "No rate is shown to differ between the groups."
    if found.table["asked"].sum() == 1:
        enough = f" ({test})" if found.restriction["df"] > 0 else ""
        return (
            f"A change in {rates} alone can explain how the groups differ{enough}. Other rates "
            "might do so too: to try them, use --changes any."
        )
    said = [f"The groups differ in {listed(found.changed)}."] * bool(found.changed)
    for some in found.either:
        who = "They also" if said else "The groups"
        said.append(f"{who} differ in {listed(some, 'or')}: the counts cannot say which.")
    choices = listed([" with ".join(name.split("+")) for name in found.plausible], "or")
    return " ".join([*said, f"The changes that fit are in {choices}."])


def tables(found: Mechanisms, shared: pd.DataFrame, reference: Findings) -> Parts:
    """Returns the mechanisms, and the reference's rates under the best of them."""
    table, quantities = found.table, reference.model.quantities
    columns = {
        "log-likelihood": table["log_likelihood"].map("{:,.1f}".format),
        "AIC over the best": table["delta_aic"].map("{:,.1f}".format),
        **(
            {"across models": table["any_delta_aic"].map("{:,.1f}".format)}
            if reference.rivals
            else {}
        ),
        "ruled out": table["plausible"].map({True: "no", False: "yes"}),
    }
    closed = shared["profile_low"].ne(0) & (shared.abs() < float("inf")).all(axis=1)
    rows = {
        label(quantities[name]): estimate_columns(row, most(quantities[name]))
        for name, row in shared.assign(identified=closed).iterrows()
        if name in quantities
    }
    rates = listed(found.mechanism.split("+"))
    return [
        f"Each choice of the rates that differ, under the {reference.name} model. One is ruled out "
        f"if its AIC is over {AIC_CUT:g} above the best, both there and across any other models.",
        pd.DataFrame(columns),
        f"The reference's rates, {reference.unit}, from all groups if only {rates} may differ.",
        pd.DataFrame(rows).T,
    ]
