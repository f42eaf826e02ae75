"""How a project is prepared, tested and linted, as its files tell. Each ecosystem is one file; nothing here runs."""
