"""What a campaign tests: a model, where it runs, and how it is probed."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass

from assocore.base.errors import AssocoreError
from assocore.golden.measure import Measurer
from assocore.sim.recall import check_back_end, recall_each
from assocore.spec.config import core_config
from assocore.spec.faults import Site
from assocore.spec.recalls import Recalls, Request
from assocore.spec.stores import check_sites
from assocore.studies.core.tolerance import MOST_TESTED


@dataclass(frozen=True, eq=False)
class Subject(Measurer):
    """A measurer that recalls ``on`` any back end. ``sites`` are faulty in all of its maps."""

    on: str = "golden"
    lanes: int | None = None
    _: KW_ONLY
    sites: tuple[Site, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.test:
            if self.test.labels is not None and not self.by_label:
                raise AssocoreError("a test set with labels has no exact pairs")
            # So that the success without faults is the figure that ``evaluate`` gives.
            object.__setattr__(self, "count", self.count or min(len(self.stored), MOST_TESTED))
        check_back_end(self.on)
        core_config(self.model, self.lanes)
        check_sites(self.sites, self.model)

    def _recall(self, requests: list[Request]) -> Iterable[Recalls]:
        return recall_each(self.model, requests, on=self.on, lanes=self.lanes)
