"""One module for each agent CLI: its call, its output, its folders and its hook format."""
