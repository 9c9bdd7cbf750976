"""The two ways in which long NEAT runs are known to go wrong. Each is announced when it begins."""

from dataclasses import dataclass, field
from statistics import fmean

_SETTLING = 25  # generations for the founders' species to sort themselves out
_SPECIES_SPELL = 5  # generations in a row with too few or too many species
_TOO_MANY = 3  # times the number aimed at
_BLOAT_EVERY, _BLOAT_FROM = 25, 100
_LINK_GROWTH, _SCORE_GAIN = 0.15, 0.01


@dataclass
class Health:
    """A value for each generation so far. Links and scores are means over the population."""

    links: list[float] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)
    species: list[int] = field(default_factory=list)
    standing: list[str] = field(default_factory=list)  # troubles that are already announced

    def new_warnings(self, links: float, score: float, species: int, wanted_species: int) -> list[str]:
        self.links.append(links)
        self.scores.append(score)
        self.species.append(species)
        troubles = self._bloat() | self._species_trouble(wanted_species)
        warnings = [text for name, text in troubles.items() if name not in self.standing]
        self.standing = list(troubles)
        return warnings

    def _bloat(self) -> dict[str, str]:
        """Compares the last two quarters of the run, since links may take thousands of generations to pile up."""
        end = len(self.links) // _BLOAT_EVERY * _BLOAT_EVERY
        if end < _BLOAT_FROM:
            return {}
        quarters = slice(end // 2, 3 * end // 4), slice(3 * end // 4, end)
        (links_before, links), (score_before, score) = (
            [fmean(values[quarter]) for quarter in quarters] for values in (self.links, self.scores)
        )
        if links <= links_before * (1 + _LINK_GROWTH) or score > score_before + abs(score_before) * _SCORE_GAIN:
            return {}
        return {
            "bloat": f"links keep growing ({links_before:.0f} to {links:.0f} a genome since generation {end // 2}) "
            f"while the score stalls ({score_before:.1f} to {score:.1f}). "
            "Bring add_link and delete_link closer together, and add_node and delete_node."
        }

    def _species_trouble(self, wanted: int) -> dict[str, str]:
        recent = self.species[_SETTLING:][-_SPECIES_SPELL:]
        if len(recent) < _SPECIES_SPELL:
            return {}
        if max(recent) == 1 and wanted > 2:
            return {
                "collapse": f"the species have collapsed to one, of {wanted} aimed at, so nothing protects a new idea. "
                "Lower threshold_floor."
            }
        if min(recent) >= _TOO_MANY * max(wanted, 2):
            return {
                "explosion": f"the species have exploded to {recent[-1]}, of {wanted} aimed at, so each is too small "
                "to select in. Raise threshold_floor a little, or mutate less."
            }
        return {}
