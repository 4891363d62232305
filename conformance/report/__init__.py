"""Results for people: on a terminal, and as Markdown, HTML and JUnit.

Start with `overview`, which arranges a run for `brief` (one screen), `summary` (Markdown) and `html`. `comparison`
does the same for one target against another, and `against` shows that. `document` is the model of a page, which
`screen`, `markdown` and `web` write. `grids` pictures one example, and `text` makes users' words safe to show.
"""
