"""The validated scenario."""
