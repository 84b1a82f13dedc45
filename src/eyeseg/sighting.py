"""An eye that the locator proposed and the segmenter has looked at."""

from typing import NamedTuple

from eyeseg.locate import Proposal
from eyeseg.patch import Box
from eyeseg.result import Side
from eyeseg.view import View


class Sighting(NamedTuple):
    proposal: Proposal
    view: View
    face: int | None = None  # the same for both eyes of a face, within one search
    side: Side | None = None

    @property
    def box(self) -> Box:
        return self.view.eye_box

    @property
    def evidence(self) -> float:
        """The sum of both networks' logits."""
        return self.proposal.logit + self.view.present
