"""Evidence tiers: how much a result can show, given the data that it rests on."""

from trialbook.records.notebook import Notebook
from trialbook.records.protocol import verdict_requests
from trialbook.records.record import Json
from trialbook.records.seeds import SEALED_ROLES

TIERS = ("mechanics", "pilot", "exploratory", "development", "held-out", "final")  # weakest first
_TIER_OF_ROLE = {"none": "mechanics", "training": "exploratory"}


def lowest(*tiers: str) -> str:
    return min(tiers, key=TIERS.index)


def supported_tier(notebook: Notebook, protocol: Json) -> str:
    """The highest tier that a complete protocol's data supports."""
    data = protocol["data"]
    tier = _TIER_OF_ROLE.get(data["role"], data["role"])
    if data["role"] not in SEALED_ROLES:
        return tier
    # Data counts as held out only if its reads can be counted: leased seeds, or a dataset known by its hash.
    datasets = filter(None, (notebook.get(dataset_id, "dataset") for dataset_id in data["datasets"]))
    roles = [holder["role"] for holder in (*verdict_requests(protocol), *(dataset.data for dataset in datasets))]
    sealed = [role for role in roles if role in SEALED_ROLES]
    return lowest(tier, max(sealed, key=TIERS.index)) if sealed and "reuse" not in data else "development"


def claimed_tier(notebook: Notebook, protocol: Json) -> str:
    return lowest(supported_tier(notebook, protocol), protocol.get("tier", TIERS[-1]))
