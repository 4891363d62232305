"""Checking a user's own function. Start at `checking.check`.

The function is declared as a framework of one API (`declaration`), handed to an ordinary worker (`handover`), and
judged like any other target.
"""
