"""The steps of `creditml init`: from a table's columns to the text of a scenario."""
