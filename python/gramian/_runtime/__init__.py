"""Inputs, outputs, jobs and checks: what a call needs, whatever the measure."""
