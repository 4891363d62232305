"""Recipes: several calls that together compute an operation which no single API of a framework can.

A recipe rewrites one need into smaller needs and glue, in neutral terms. The search spells each need with the
framework's declared APIs and the glue with its dialect's idioms, so no recipe knows of any framework.
"""

from conformance.lowering.recipes.search import port_plans, recipe_plans

__all__ = ["port_plans", "recipe_plans"]
