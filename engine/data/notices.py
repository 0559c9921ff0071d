"""The kinds of notice that an analysis may drop or pass on. Any other is a plain `str`."""


class DefaultBinsNotice(str):
    """Names the measurements that were binned by default."""


class LeftOutNotice(str):
    """Counts the rows that were left out."""
