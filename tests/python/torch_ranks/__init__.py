"""Tests that every rank of a job of three runs, in step."""
