"""What the reports say, as blocks of plain text that know nothing of HTML or Markdown."""
