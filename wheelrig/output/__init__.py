"""What a run leaves behind: statistics, files, plots and the report on the terminal."""
