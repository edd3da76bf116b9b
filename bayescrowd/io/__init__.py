"""Files: labels as people have them, and result tables for spreadsheets."""
