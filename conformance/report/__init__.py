"""Results for people: on a terminal, and as Markdown, HTML and JUnit.

Start with `overview`, which arranges a run for `terminal`, `summary`, `html` and `junit`. `document` is the model of
a page that can be written in any form, `grids` pictures one example, and `text` makes users' words safe to show.
"""
