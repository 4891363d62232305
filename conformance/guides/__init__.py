"""Mapping pages and migration guides, measured on the installed frameworks. Start at `page`."""
