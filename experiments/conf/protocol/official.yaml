# The splits of an OpenML task; other data is refused.
name: official
