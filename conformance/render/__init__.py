"""Results for people: on a terminal, and as Markdown, HTML and JUnit. `overview` arranges a run for all of them."""
