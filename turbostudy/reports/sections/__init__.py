"""Each module builds one section of the report, with no blocks if it has nothing to show."""
