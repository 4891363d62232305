"""Targets, the supervised processes that run their frameworks, and how an answer comes to be trusted.

Start at `observing.Observer`, which asks a `session.Session` until it can trust the reply. `starting` makes sessions.
A session's `supervisor.Supervisor` starts `guard.py`, which forks `worker.py`, and talks to that through `wire`.
"""
