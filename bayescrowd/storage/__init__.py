"""Stored fits, replays and settings: their formats, and the migrations between versions."""
