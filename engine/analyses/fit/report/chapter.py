"""One model's part of the report."""

from dataclasses import dataclass, field, replace

from engine.report.blocks import Block, Folded


@dataclass
class Chapter:
    """Blocks, with the order of their keys on the page and in the sheet, as a Report has them."""

    blocks: list[Block] = field(default_factory=list)
    page: list[str | Folded] = field(default_factory=list)
    sheet: list[str] = field(default_factory=list)

    def add(self, *blocks: Block, page: bool = True, sheet: bool = True) -> None:
        self.blocks += blocks
        keys = [block.key for block in blocks]
        self.page += keys if page else []
        self.sheet += keys if sheet else []

    def extend(self, other: "Chapter", key: str = "{}", fold: str = "") -> None:
        """Append a chapter, with `key` as its keys' pattern, and folded under any title `fold`."""
        self.blocks += [replace(block, key=key.format(block.key)) for block in other.blocks]
        self.sheet += map(key.format, other.sheet)
        page = [
            key.format(each)
            if isinstance(each, str)
            else Folded(each.title, list(map(key.format, each.keys)))
            for each in other.page
        ]
        self.page += (
            [Folded(fold, [each for each in page if isinstance(each, str)])] if fold else page
        )
