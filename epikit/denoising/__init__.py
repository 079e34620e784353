"""Measuring noise, and removing it from pictures and clips."""
