"""The dashboard and the report.

The address holds the view (`context`). Panels are functions of the view (`panels`), and buttons run
actions that change it (`actions`). `pages` and `workspace` hold the panels and actions themselves.
"""
