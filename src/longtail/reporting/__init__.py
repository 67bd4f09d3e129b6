"""Views of stored results: tables, the report and live progress."""
