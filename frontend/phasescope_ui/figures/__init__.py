"""Plotly figures as pure functions of arrays, shared by the dashboard and the report.

A figure is a plain dict: Plotly's own classes validate for longer than the browser takes to draw.
"""
