"""What the labels on a difference mean."""

NATURES: dict[str, str] = {
    "fault": "It crashes, hangs, varies, touches memory that is not its own, or contradicts itself.",
    "contradiction": "Its own documentation promises something else.",
    "convention": "It follows a known rule of its own, which may be meant.",
    "unknown": "No known rule explains it.",
}
BETWEEN_TARGETS = {
    "default": "The two have other defaults. An added argument gives the same numbers.",
    **NATURES,
    "refused": "It raises an error on a call that the other answers.",
    "unsupported": "It has no call for a case that the other answers, so the two were not compared.",
}
